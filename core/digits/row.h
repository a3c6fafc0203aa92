/* Which of the marks on a sheet of paper belong to its row of digits. */
#pragma once

#include "digits/marks.h"

#define KL_SMALLEST_DIGIT 7 /* pixels */

typedef struct {
    KlRect area;         /* of the picture */
    int factor;          /* by which all below is smaller than that */
    KlPlane *contrast;   /* see kl_paper_remove() */
    KlMarks *marks;      /* of that */
    gboolean *kept;      /* for each mark, whether it is in the row */
    KlRect bounds;       /* of those */
    gboolean is_clutter; /* there is too much else for this to be writing on paper */
} KlRow;

/* Takes @contrast. The caller fills in the area and the factor. */
KlRow *kl_row_new(KlPlane *contrast);
void kl_row_free(KlRow *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlRow, kl_row_free)

/* 1 in the marks that are kept, and 0 elsewhere. */
KlPlane *kl_row_mask(const KlRow *self);

/* How much of each pixel the @wanted marks cover, from 0 to 1, within their bounds. @wanted is like
 * the row's @kept, and has at least one. Specks beside a greater mark are left out. */
KlPlane *kl_row_cut_out(const KlRow *self, const gboolean *wanted);
