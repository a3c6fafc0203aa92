/* What the first and the last operators of a model reveal about the numbers that it takes and
 * gives. */
#pragma once

#include "nn/model.h"

typedef struct {
    gboolean is_trained;    /* else it is a formula that somebody wrote, and may mean any result */
    gboolean has_attention; /* a softmax weighs the terms of a product */

    /* Before any layer, the model takes @centres from its input, and multiplies the rest by @gain.
     */
    gboolean normalises;
    float centres[3], gain;

    gboolean ends_in_tanh, ends_in_relu;
} KlModelEnds;

/* For @input of @model, and its first output. */
KlModelEnds kl_model_ends(const KlModel *model, int input);

/* Makes the first @count outputs real numbers: for one that names the winners of an ArgMax, their
 * scores; and for other integers, the same as floats. Nothing else may have seen @model yet. */
void kl_model_make_outputs_real(KlModel *model, int count);
