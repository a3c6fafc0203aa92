/* The equation of an Einsum, such as "...ij,...jk->...ik". */
#pragma once

#include "nn/tensor.h"

#define KL_MAX_EQUATION_BYTES 1000
#define KL_MAX_EQUATION_TERMS 32
#define KL_ELLIPSIS '.'

/* A letter for each axis, and at most one KL_ELLIPSIS for any further ones. Ends with a zero. */
typedef struct {
    char labels[KL_MAX_RANK + 2];
} KlTerm;

typedef struct {
    int n_inputs;
    KlTerm inputs[KL_MAX_EQUATION_TERMS];
    KlTerm
        output; /* worked out, if the text has none; its letters differ, and the inputs have them */
} KlEquation;

gboolean kl_equation_parse(KlEquation *self, const char *text, GError **error);

/* FALSE if @label would be one letter or ellipsis too many. */
gboolean kl_term_append(KlTerm *self, char label);

static inline gboolean kl_term_has(const KlTerm *self, char label)
{
    return strchr(self->labels, label) != NULL;
}
