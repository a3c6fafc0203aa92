/* What "classify" reads: pictures, a file of drawings, or a pair of IDX files. */
#pragma once

#include "digits/classifier.h"
#include "digits/idx-file.h"
#include "digits/pen-file.h"

typedef struct {
    GArray *inputs;   /* of KlDigitInput */
    GArray *labels;   /* an int for each, which may be KL_NO_LABEL; empty for pictures */
    GPtrArray *names; /* of the pictures, for people; else empty */
    int failures;     /* pictures that could not be read. They have been reported and left out. */

    /* What the inputs point into. */
    GPtrArray *inks;
    KlPenFile *drawings;
    KlIdxFile *idx;
} KlClassifyInputs;

KlClassifyInputs *kl_classify_inputs_read(char **paths, const char *strokes_path, gboolean idx,
                                          GError **error);
void kl_classify_inputs_free(KlClassifyInputs *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlClassifyInputs, kl_classify_inputs_free)
