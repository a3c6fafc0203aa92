/* Predicts what a stage will take from what its filter last took, and so how small a draft must be
 * for a drag to run smoothly. */
#pragma once

#include "compute/chooser.h"
#include "render/graph.h"

typedef struct KlPace KlPace;

KlPace *kl_pace_new(gboolean is_gpu);
void kl_pace_free(KlPace *self);

/* @stage ran in a chain of @scale. If it was not @finished, it would have taken longer. */
void kl_pace_note(KlPace *self, const KlStage *stage, double scale, double elapsed_ms,
                  gboolean finished);

double kl_pace_predict_ms(const KlPace *self, const KlStage *stage, double scale);

/* For all the stages of @exact, a planned chain. */
KlEstimate kl_pace_estimate(const KlPace *self, const KlChain *exact);

/* The scale for a draft of @exact, a planned chain that is shown at @zoom: a power of two, and 1
 * for no draft. It gives at least half the view's resolution, unless @may_coarsen and filters that
 * are made from text would then be too slow. */
double kl_pace_draft_scale(KlPace *self, const KlChain *exact, double zoom, gboolean may_coarsen);
