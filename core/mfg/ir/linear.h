/* An integer as a sum of multiples of other values. So (x + r + 1) - (x - r) is seen to be 2 r + 1,
 * however it was spelt. Integers wrap, which keeps every such rearrangement exact. */
#pragma once

#include "mfg/ir/builder.h"

#define KL_MAX_LINEAR_TERMS 12

typedef struct {
    struct {
        int id;
        gint32 factor;
    } terms[KL_MAX_LINEAR_TERMS];
    int n_terms;
    gint32 constant;
    gboolean too_long; /* then the rest means nothing */
} KlLinear;

/* Adds @factor times the value @id of @builder. */
void kl_linear_add(KlLinear *self, const KlBuilder *builder, int id, gint32 factor);

/* What its terms vary with. */
guint kl_linear_varies(const KlLinear *self, const KlBuilder *builder);

int kl_linear_build(const KlLinear *self, KlBuilder *builder);

/* Builds @a - @b, if nothing that varies with @banned is left in it. Else KL_NO_OPERAND. */
int kl_build_difference(KlBuilder *builder, int a, int b, guint banned);
