/* Predicts what a node will take from what its filter last took, and so how small a draft must be
 * for a drag to run smoothly. */
#pragma once

#include "compute/chooser.h"
#include "render/route.h"

typedef struct KlPace KlPace;

KlPace *kl_pace_new(gboolean is_gpu);
void kl_pace_free(KlPace *self);

/* Node @index of @route has run. If it was not @finished, it would have taken longer. */
void kl_pace_note(KlPace *self, const KlRoute *route, int index, double elapsed_ms,
                  gboolean finished);

/* 0 if the node need not run. */
double kl_pace_predict_ms(const KlPace *self, const KlRoute *route, int index);

/* For all that @route runs. */
KlEstimate kl_pace_estimate(const KlPace *self, const KlRoute *route);

/* The scale for a draft of the nodes of @exact after @start, which are shown at @zoom; 1 for no
 * draft. It gives at least half the view's resolution; or a quarter, if @may_coarsen and a filter
 * that allows it would be too slow. */
double kl_pace_draft_scale(KlPace *self, const KlRoute *exact, const KlNode *start, double zoom,
                           gboolean may_coarsen);
