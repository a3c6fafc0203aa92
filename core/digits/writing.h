/* Strokes or a picture, cut into the candidates for its digits (see grouping.h), and ready for a
 * classifier. Any thread may call these. */
#pragma once

#include "digits/grouping.h"

/* Read the fields freely. */
typedef struct {
    GArray *candidates; /* of KlCandidate; at least one */
    GArray *inputs;     /* a KlDigitInput for each, which this owns */
    int newest_part;
    gboolean is_clutter; /* no row of digits, but a page or a photograph: it is one candidate */
} KlWriting;

/* NULL if there are no strokes. */
KlWriting *kl_writing_new(const KlStrokes *strokes);

/* Finds a row of digits of any size, dark on light, light on dark, or of any colour on a
 * transparent background. Shading, grain and specks are left out. NULL if @picture is blank. */
KlWriting *kl_writing_find(const KlImage *picture);

void kl_writing_free(KlWriting *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlWriting, kl_writing_free)

/* Takes a prediction for each candidate. @chosen, which may be NULL, gets that of each place. */
void kl_writing_read(const KlWriting *self, const KlPrediction *predictions, KlNumber *number,
                     int chosen[KL_MAX_PLACES]);
