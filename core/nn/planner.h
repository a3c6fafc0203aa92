/* A model on one device, with its most recent plans. */
#pragma once

#include "nn/plan.h"

/* It belongs to its device's thread, and must be freed before the device. */
typedef struct KlPlanner KlPlanner;

/* With no @model, it serves only kl_planner_get_for(). */
KlPlanner *kl_planner_new(KlModel *model, KlDevice *device);
void kl_planner_free(KlPlanner *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlPlanner, kl_planner_free)

/* The memory within which it keeps plans besides the newest. At first, the device's budget. */
void kl_planner_set_budget(KlPlanner *self, gsize budget_bytes);

/* Like kl_plan_new(), but equal arguments give the same plan again. Release it with
 * kl_plan_unref(). */
KlPlan *kl_planner_get(KlPlanner *self, const KlPlanInput *inputs, const KlPlanOptions *options,
                       GError **error);

/* The same for any @model. */
KlPlan *kl_planner_get_for(KlPlanner *self, KlModel *model, const KlPlanInput *inputs,
                           const KlPlanOptions *options, GError **error);

/* Plans, uploads, runs and downloads. Takes a host tensor for each input, and returns an array of
 * one for each output. Inputs that hold several times the model's fixed batch run as a batch. */
GPtrArray *kl_planner_run(KlPlanner *self, KlTensor *const *inputs, GError **error);
