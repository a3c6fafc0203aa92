/* What a device keeps of the models that ran on it: their plans, and what they found in overviews.
 * All of it goes with the device. */
#pragma once

#include "nn/planner.h"
#include "scripts/onnx/settings.h"

typedef struct KlWorkshop KlWorkshop;

/* Owned by @device. */
KlWorkshop *kl_workshop_of(KlDevice *device);

KlPlanner *kl_workshop_planner(KlWorkshop *self);

/* All that the results of a pass over an overview depend on. */
typedef struct {
    KlModel *model;
    int overview_serial;
    KlFeed feed;
} KlSurveyKey;

/* An array of KlTensor that lasts until the next one is kept, or NULL. */
const GPtrArray *kl_workshop_find_survey(KlWorkshop *self, const KlSurveyKey *key);

/* Keeps a copy of the outputs of @plan from @first on, and returns it likewise. */
const GPtrArray *kl_workshop_keep_survey(KlWorkshop *self, const KlSurveyKey *key,
                                         const KlPlan *plan, int first, GError **error);
