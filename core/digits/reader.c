#include "digits/reader.h"

struct KlNumberReader {
    KlClassifier *classifier;

    /* Of the last call. */
    KlWriting *drawn;         /* if that had strokes */
    const KlWriting *writing; /* that one, or the caller's; NULL for a blank */
    KlPrediction *predictions;
    int chosen[KL_MAX_PLACES];

    /* The candidate that was scored last, and the classifier's count of runs after that. */
    int scored;
    guint64 scored_at;
};

enum {
    NO_CANDIDATE = -1
};

KlNumberReader *kl_number_reader_new(KlClassifier *classifier)
{
    KlNumberReader *self = g_new0(KlNumberReader, 1);

    self->classifier = classifier;
    return self;
}

void kl_number_reader_free(KlNumberReader *self)
{
    g_clear_pointer(&self->drawn, kl_writing_free);
    g_free(self->predictions);
    g_free(self);
}

static const KlDigitInput *input_at(const KlWriting *writing, guint candidate)
{
    return &g_array_index(writing->inputs, KlDigitInput, candidate);
}

static gboolean recall(const KlNumberReader *self, const KlStrokes *strokes,
                       KlPrediction *prediction)
{
    for (guint i = 0; strokes && self->drawn && i < self->drawn->inputs->len; i++) {
        if (kl_strokes_equal(strokes, input_at(self->drawn, i)->strokes)) {
            *prediction = self->predictions[i];
            return TRUE;
        }
    }
    return FALSE;
}

/* One at a time: a batch of another size would need a new plan. Adds to @total, if there is one. */
static gboolean score(KlNumberReader *self, const KlWriting *writing, int candidate,
                      KlPrediction *prediction, KlCost *total, GError **error)
{
    KlCost cost;

    if (!kl_classifier_run(self->classifier, input_at(writing, candidate), 1, prediction,
                           total ? &cost : NULL, error))
        return FALSE;
    self->scored = candidate;
    self->scored_at = kl_classifier_count_runs(self->classifier);
    if (total) {
        total->upload_ms += cost.upload_ms;
        total->compute_ms += cost.compute_ms;
        total->download_ms += cost.download_ms;
    }
    return TRUE;
}

gboolean kl_number_reader_read(KlNumberReader *self, KlNumberInput input, KlNumber *number,
                               KlCost *cost, GError **error)
{
    g_autoptr(KlWriting) drawn = input.strokes ? kl_writing_new(input.strokes) : NULL;
    const KlWriting *writing = drawn ? drawn : input.writing;
    int count = writing ? (int)writing->inputs->len : 0;
    g_autofree KlPrediction *predictions = g_new(KlPrediction, count);

    *number = (KlNumber){ 0 };
    if (cost)
        *cost = (KlCost){ 0 };
    self->writing = NULL;
    self->scored = NO_CANDIDATE;
    for (int i = 0; i < count; i++) {
        if (!recall(self, input_at(writing, i)->strokes, &predictions[i]) &&
            !score(self, writing, i, &predictions[i], cost, error))
            return FALSE;
    }
    if (writing)
        kl_writing_read(writing, predictions, number, self->chosen);
    g_clear_pointer(&self->drawn, kl_writing_free);
    g_free(self->predictions);
    self->writing = writing;
    self->drawn = g_steal_pointer(&drawn);
    self->predictions = g_steal_pointer(&predictions);
    return TRUE;
}

gboolean kl_number_reader_focus(KlNumberReader *self, int place, GError **error)
{
    KlPrediction known;

    if (self->scored == self->chosen[place] &&
        self->scored_at == kl_classifier_count_runs(self->classifier))
        return TRUE;
    return score(self, self->writing, self->chosen[place], &known, NULL, error);
}
