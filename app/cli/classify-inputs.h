/* What "classify" reads: pictures, a file of drawings, or a pair of IDX files. */
#pragma once

#include "digits/idx-file.h"
#include "digits/pen-file.h"
#include "digits/writing.h"

/* One picture, drawing or image. */
typedef struct {
    char *name;         /* of a picture, for people; else NULL */
    const char *label;  /* the right answer, or NULL */
    KlWriting *writing; /* NULL for a blank or an image of an IDX file: they have one candidate */
    guint first_candidate, n_candidates;
} KlClassifyItem;

typedef struct {
    GArray *items;
    GArray *candidates; /* the KlDigitInputs of all the items, in their order */
    int failures;       /* pictures that could not be read. They have been reported and left out. */

    /* What those point into. */
    KlPenFile *drawings;
    KlIdxFile *idx;
} KlClassifyInputs;

KlClassifyInputs *kl_classify_inputs_read(char **paths, const char *strokes_path, gboolean idx,
                                          GError **error);
void kl_classify_inputs_free(KlClassifyInputs *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlClassifyInputs, kl_classify_inputs_free)
