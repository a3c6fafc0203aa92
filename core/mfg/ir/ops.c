#include "mfg/ir/ops.h"

#include "mfg/ir/arithmetic.h"

#define IS_FLOAT_i FALSE
#define IS_FLOAT_f TRUE

const KlOpInfo kl_pure_ops[KL_N_PURE_OPS] = {
#define X(name, count, result, first, others, cost, c, opencl)                                     \
    { #name, count, IS_FLOAT_##result, cost, opencl },
    KL_PURE_OPS(X)
#undef X
};

KlWord kl_op_compute(KlOpcode code, const KlWord operands[3])
{
    switch (code) {
#define X(name, count, result, first, others, cost, formula, opencl)                               \
    case KL_OP_##name: {                                                                           \
        G_GNUC_UNUSED __auto_type a = operands[0].first;                                           \
        G_GNUC_UNUSED __auto_type b = operands[1].others;                                          \
        G_GNUC_UNUSED __auto_type c = operands[2].others;                                          \
        return (KlWord){ .result = (formula) };                                                    \
    }
        KL_PURE_OPS(X)
#undef X
    default:
        g_assert_not_reached();
    }
}

KlWord kl_fold_identity(KlOpcode code)
{
    if (code == KL_OP_MIN_F || code == KL_OP_MAX_F)
        return (KlWord){ .f = NAN };
    return (KlWord){ .i = code == KL_OP_MIN ? G_MAXINT32 : code == KL_OP_MAX ? G_MININT32 : 0 };
}

gboolean kl_code_has(KlCode code, KlOpcode wanted)
{
    for (int place = 0; place < code.n_ops; place++) {
        if (code.ops[place].code == wanted)
            return TRUE;
    }
    return FALSE;
}

int kl_code_array_words(KlCode code)
{
    int words = 0;

    for (int place = 0; place < code.n_ops; place++)
        words += code.ops[place].code == KL_OP_ARRAY ? code.ops[place].index : 0;
    return words;
}

int *kl_code_find_parents(KlCode code)
{
    int *parents = g_new0(int, code.n_ops);
    int open = -1;

    for (int place = 0; place < code.n_ops; place++) {
        KlOpcode opcode = code.ops[place].code;

        if (opcode == KL_OP_ELSE || opcode == KL_OP_END)
            open = parents[open];
        parents[place] = open;
        if (opcode == KL_OP_LOOP || opcode == KL_OP_IF || opcode == KL_OP_ELSE)
            open = place;
    }
    return parents;
}

gboolean kl_code_is_masked(KlCode code, const int *parents, const gboolean *varying, int place)
{
    for (int around = parents[place]; around > code.ops[place].operands[0];
         around = parents[around]) {
        if (varying[around])
            return TRUE;
    }
    return FALSE;
}

gboolean *kl_code_find_varying(KlCode code, guint axes)
{
    g_autofree int *parents = kl_code_find_parents(code);
    gboolean *varying = g_new0(gboolean, code.n_ops);

    for (gboolean changed = TRUE; changed;) {
        changed = FALSE;
        for (int place = 0; place < code.n_ops; place++) {
            const KlOp *op = &code.ops[place];

            varying[place] |= op->varies & axes || op->code == KL_OP_ARRAY;
            for (int k = 0; k < kl_op_count_operands(op); k++)
                varying[place] |= varying[op->operands[k]];
            if (op->code == KL_OP_IF)
                varying[op->index] = varying[place];
            if (kl_op_assigns(op) && !varying[op->operands[0]] &&
                (varying[place] || kl_code_is_masked(code, parents, varying, place)))
                changed = varying[op->operands[0]] = TRUE;
        }
    }
    return varying;
}

int *kl_code_count_uses(KlCode code)
{
    int *uses = g_new0(int, code.n_ops);

    for (const KlOp *op = code.ops; op != kl_code_end(code); op++) {
        for (int k = 0; k < kl_op_count_operands(op); k++)
            uses[op->operands[k]]++;
    }
    return uses;
}
