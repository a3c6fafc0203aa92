/* From strokes or pictures to ten scores, with any digit model on any backend. On OpenCL, drawing,
 * the network and the softmax all run on the device. It belongs to its device's thread. */
#pragma once

#include "compute/cost.h"
#include "digits/digit-model.h"
#include "digits/ink.h"
#include "digits/strokes.h"

#define KL_NO_DIGIT (-1)

/* At most one field is set; with none, it is a blank. */
typedef struct {
    const KlStrokes *strokes;
    const KlInk *ink;
    const KlDigitLevels *levels; /* neither fitted nor centred; quickest if all are in one array */
} KlDigitInput;

typedef struct {
    int digit;                 /* KL_NO_DIGIT for a blank, whose scores are all 0 */
    float scores[KL_N_DIGITS]; /* probabilities, given that it is a digit */
    float none;                /* the probability that it is not; 0 if the model cannot tell */
} KlPrediction;

typedef struct KlClassifier KlClassifier;

/* Borrows @device. Fails with KL_ERROR_FILE if @model is no digit model. */
KlClassifier *kl_classifier_new(KlModel *model, KlInputRange range, KlDevice *device,
                                GError **error);
void kl_classifier_free(KlClassifier *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlClassifier, kl_classifier_free)

/* Classifies @count inputs, in batches where the model allows. @cost may be NULL, which saves a GPU
 * from being waited for between the steps. Drawing counts as upload there. */
gboolean kl_classifier_run(KlClassifier *self, const KlDigitInput *inputs, int count,
                           KlPrediction *predictions, KlCost *cost, GError **error);

/* How often that was called. */
guint64 kl_classifier_count_runs(const KlClassifier *self);

/* After a run of one input: what the network saw. */
gboolean kl_classifier_read_seen(KlClassifier *self, KlDigitImage *image, GError **error);

/* And what its first convolutions made of that: host tensors of [channels, height, width]. */
GPtrArray *kl_classifier_read_maps(KlClassifier *self, GError **error);
