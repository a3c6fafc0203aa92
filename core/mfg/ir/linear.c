#include "mfg/ir/linear.h"

#include "mfg/ir/arithmetic.h"

enum {
    MAX_VISITS = 200
};

static void add_term(KlLinear *self, int id, gint32 factor)
{
    int i = 0;

    while (i < self->n_terms && self->terms[i].id != id)
        i++;
    if (i == KL_MAX_LINEAR_TERMS) {
        self->too_long = TRUE;
        return;
    }
    if (i == self->n_terms)
        self->terms[self->n_terms++].factor = 0;
    self->terms[i].id = id;
    self->terms[i].factor = kl_add(self->terms[i].factor, factor);
    if (self->terms[i].factor == 0)
        self->terms[i] = self->terms[--self->n_terms];
}

static void add_value(KlLinear *self, const KlBuilder *builder, int id, gint32 factor, int *visits)
{
    const KlOp *op = kl_builder_op(builder, id);

    self->too_long |= ++*visits > MAX_VISITS;
    if (self->too_long)
        return;
    if (op->code == KL_OP_CONSTANT) {
        self->constant = kl_add(self->constant, kl_mul(op->constant.i, factor));
        return;
    }
    if (op->code == KL_OP_ADD || op->code == KL_OP_SUB) {
        add_value(self, builder, op->operands[0], factor, visits);
        add_value(self, builder, op->operands[1],
                  op->code == KL_OP_ADD ? factor : kl_sub(0, factor), visits);
        return;
    }
    for (int k = 0; op->code == KL_OP_MUL && k < 2; k++) {
        const KlOp *side = kl_builder_op(builder, op->operands[k]);

        if (side->code == KL_OP_CONSTANT) {
            add_value(self, builder, op->operands[1 - k], kl_mul(factor, side->constant.i), visits);
            return;
        }
    }
    add_term(self, id, factor);
}

void kl_linear_add(KlLinear *self, const KlBuilder *builder, int id, gint32 factor)
{
    int visits = 0;

    add_value(self, builder, id, factor, &visits);
}

guint kl_linear_varies(const KlLinear *self, const KlBuilder *builder)
{
    guint varies = 0;

    for (int i = 0; i < self->n_terms; i++)
        varies |= kl_builder_op(builder, self->terms[i].id)->varies;
    return varies;
}

/* Fixed terms come first, so that their sum can leave the loops. */
int kl_linear_build(const KlLinear *self, KlBuilder *builder)
{
    int sum = kl_build_int(builder, self->constant);

    for (int varying = FALSE; varying <= TRUE; varying++) {
        for (int i = 0; i < self->n_terms; i++) {
            int id = self->terms[i].id;
            gint32 factor = self->terms[i].factor;

            if ((kl_builder_op(builder, id)->varies != 0) != varying)
                continue;
            sum = factor == -1 ? kl_build2(builder, KL_OP_SUB, sum, id)
                               : kl_build2(builder, KL_OP_ADD, sum,
                                           kl_build_with(builder, id, KL_OP_MUL, factor));
        }
    }
    return sum;
}

int kl_build_difference(KlBuilder *builder, int a, int b, guint banned)
{
    KlLinear difference = { 0 };

    kl_linear_add(&difference, builder, a, 1);
    kl_linear_add(&difference, builder, b, -1);
    if (difference.too_long || kl_linear_varies(&difference, builder) & banned)
        return KL_NO_OPERAND;
    return kl_linear_build(&difference, builder);
}
