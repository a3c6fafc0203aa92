#include "mfg/ir/ops.h"

#include "mfg/ir/arithmetic.h"

#define IS_FLOAT_i FALSE
#define IS_FLOAT_f TRUE

const KlOpInfo kl_pure_ops[KL_N_PURE_OPS] = {
#define X(name, count, result, first, others, cost, c, opencl)                                     \
    { count, IS_FLOAT_##result, cost, #c, opencl },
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
