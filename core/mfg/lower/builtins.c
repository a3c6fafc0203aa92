/* The built-in functions that are not about colour. Their arguments have been checked. */
#include "mfg/lower/lower.h"

#include <math.h>

/* One item of the result, from the same item of each argument. */
typedef KlItem (*ItemFunc)(KlLowering *self, const KlItem *args, int detail);

static KlMfgValue map(const KlCall *call, ItemFunc func, int detail)
{
    int count = 1;

    for (int k = 0; k < call->count; k++)
        count = MAX(count, call->args[k].count);

    KlMfgValue result = kl_value_new(call->lowering, count);

    for (int i = 0; i < count; i++) {
        KlItem args[3] = { 0 };

        for (int k = 0; k < call->count; k++)
            args[k] = kl_value_item(call->args[k], i);
        result.items[i] = func(call->lowering, args, detail);
    }
    return result;
}

/* Defines @name as a built-in whose body works out one item from @args. */
#define FOR_EACH_ITEM(name)                                                                        \
    static KlItem name##_item(KlLowering *self, const KlItem *args, int detail);                   \
    static KlMfgValue name(const KlCall *call, const KlBuiltin *builtin)                           \
    {                                                                                              \
        return map(call, name##_item, builtin->detail);                                            \
    }                                                                                              \
    static KlItem name##_item(KlLowering *self, const KlItem *args, int detail)

static KlItem real(KlLowering *self, float value)
{
    return (KlItem){ kl_build_float(self->builder, value), KL_F32 };
}

static KlItem apply(KlLowering *self, KlOpcode code, KlItem a, KlItem b)
{
    return (KlItem){ kl_build2(self->builder, code, a.id, b.id), a.type };
}

static KlItem choose(KlLowering *self, int condition, KlItem a, KlItem b)
{
    return (KlItem){ kl_build_select(self->builder, condition, a.id, b.id), a.type };
}

static KlItem clamp_between(KlLowering *self, KlItem x, KlItem low, KlItem high)
{
    return kl_item_least(self, kl_item_greatest(self, x, low), high);
}

FOR_EACH_ITEM(same)
{
    return args[0];
}

FOR_EACH_ITEM(cast)
{
    return kl_item_cast(self, args[0], detail);
}

FOR_EACH_ITEM(unary)
{
    return (KlItem){ kl_build1(self->builder, detail, args[0].id), KL_F32 };
}

FOR_EACH_ITEM(binary)
{
    return apply(self, detail, args[0], args[1]);
}

FOR_EACH_ITEM(fract)
{
    return apply(self, KL_OP_SUB_F, args[0], unary_item(self, args, KL_OP_FLOOR));
}

FOR_EACH_ITEM(saturate)
{
    return clamp_between(self, args[0], real(self, 0), real(self, 1));
}

FOR_EACH_ITEM(sign)
{
    KlItem zero = real(self, 0);
    KlItem not_positive = choose(self, kl_item_is_less(self, args[0], zero), real(self, -1), zero);

    return choose(self, kl_item_is_less(self, zero, args[0]), real(self, 1), not_positive);
}

FOR_EACH_ITEM(is_nan)
{
    return (KlItem){ apply(self, KL_OP_UNEQUAL_F, args[0], args[0]).id, KL_I32 };
}

FOR_EACH_ITEM(is_infinite)
{
    KlItem size = unary_item(self, args, KL_OP_ABS_F);

    return (KlItem){ apply(self, KL_OP_EQUAL_F, size, real(self, INFINITY)).id, KL_I32 };
}

FOR_EACH_ITEM(absolute)
{
    KlItem zero = { kl_build_int(self->builder, 0), args[0].type };

    if (args[0].type == KL_F32)
        return unary_item(self, args, KL_OP_ABS_F);
    if (args[0].type == KL_U32)
        return args[0];
    return apply(self, KL_OP_MAX, args[0], apply(self, KL_OP_SUB, zero, args[0]));
}

FOR_EACH_ITEM(clamp)
{
    return clamp_between(self, args[0], args[1], args[2]);
}

FOR_EACH_ITEM(mix)
{
    KlItem way = apply(self, KL_OP_SUB_F, args[1], args[0]);
    KlItem share = kl_item_cast(self, args[2], KL_F32);

    return kl_item_add(self, args[0], apply(self, KL_OP_MUL_F, way, share));
}

FOR_EACH_ITEM(step)
{
    return choose(self, kl_item_is_less(self, args[1], args[0]), real(self, 0), real(self, 1));
}

FOR_EACH_ITEM(smoothstep)
{
    KlItem past = apply(self, KL_OP_SUB_F, args[2], args[0]);
    KlItem share = apply(self, KL_OP_DIV_F, past, apply(self, KL_OP_SUB_F, args[1], args[0]));
    KlItem s = saturate_item(self, &share, 0);
    KlItem slope = apply(self, KL_OP_SUB_F, real(self, 3), kl_item_add(self, s, s));

    return apply(self, KL_OP_MUL_F, apply(self, KL_OP_MUL_F, s, s), slope);
}

static KlMfgValue extreme(const KlCall *call, const KlBuiltin *builtin)
{
    KlMfgValue result = kl_value_copy(call->lowering, call->args[0]);

    for (int k = 1; k < call->count; k++) {
        for (int i = 0; i < result.count; i++)
            result.items[i] = (builtin->detail == KL_OP_MIN ? kl_item_least : kl_item_greatest)(
                call->lowering, result.items[i], call->args[k].items[i]);
    }
    return result;
}

static KlItem dot_product(KlLowering *self, KlMfgValue a, KlMfgValue b)
{
    KlItem sum = apply(self, KL_OP_MUL_F, a.items[0], b.items[0]);

    for (int i = 1; i < a.count; i++)
        sum = kl_item_add(self, sum, apply(self, KL_OP_MUL_F, a.items[i], b.items[i]));
    return sum;
}

static KlMfgValue dot(const KlCall *call, const KlBuiltin *builtin)
{
    return kl_value_of(call->lowering, dot_product(call->lowering, call->args[0], call->args[1]).id,
                       KL_F32);
}

/* With two arguments, their distance. */
static KlMfgValue length(const KlCall *call, const KlBuiltin *builtin)
{
    KlLowering *self = call->lowering;
    KlMfgValue v = call->count == 1 ? call->args[0] : map(call, binary_item, KL_OP_SUB_F);

    return kl_value_of(self, kl_build1(self->builder, KL_OP_SQRT, dot_product(self, v, v).id),
                       KL_F32);
}

static KlMfgValue normalize(const KlCall *call, const KlBuiltin *builtin)
{
    KlLowering *self = call->lowering;
    KlItem size = length(call, builtin).items[0];
    KlMfgValue result = kl_value_new(self, call->args[0].count);

    for (int i = 0; i < result.count; i++) {
        KlItem scaled = apply(self, KL_OP_DIV_F, call->args[0].items[i], size);

        result.items[i] = choose(self, kl_item_is_true(self, size), scaled, real(self, 0));
    }
    return result;
}

static KlMfgValue cross(const KlCall *call, const KlBuiltin *builtin)
{
    KlLowering *self = call->lowering;
    const KlItem *a = call->args[0].items;
    const KlItem *b = call->args[1].items;
    KlMfgValue result = kl_value_new(self, 3);

    for (int i = 0; i < 3; i++) {
        KlItem forward = apply(self, KL_OP_MUL_F, a[(i + 1) % 3], b[(i + 2) % 3]);

        result.items[i] = apply(self, KL_OP_SUB_F, forward,
                                apply(self, KL_OP_MUL_F, a[(i + 2) % 3], b[(i + 1) % 3]));
    }
    return result;
}

static KlMfgValue all_or_any(const KlCall *call, const KlBuiltin *builtin)
{
    KlLowering *self = call->lowering;
    int outcome = kl_item_is_true(self, call->args[0].items[0]);

    for (int i = 1; i < call->args[0].count; i++)
        outcome = kl_build2(self->builder, builtin->detail, outcome,
                            kl_item_is_true(self, call->args[0].items[i]));
    return kl_value_of(self, outcome, KL_I32);
}

static KlMfgValue repeat(const KlCall *call, const KlBuiltin *builtin)
{
    KlMfgValue result = kl_value_new(call->lowering, builtin->detail);

    for (int i = 0; i < result.count; i++)
        result.items[i] = call->args[0].items[0];
    return result;
}

/* A hash, not a sequence, so that elements can be computed in any order and on any device. */
static KlMfgValue draw(const KlCall *call, const KlBuiltin *builtin)
{
    KlLowering *self = call->lowering;
    KlBuilder *b = self->builder;
    int count = kl_build_get(b, self->draws);
    int keys[] = { kl_build_int(b, self->tasks_begun), self->position[1], self->position[0],
                   count };
    int bits = kl_build_global(b, KL_SLOT_SEED, FALSE, "seed");

    kl_build_set(b, self->draws, kl_build2(b, KL_OP_ADD, count, kl_build_int(b, 1)));
    for (guint i = 0; i < G_N_ELEMENTS(keys); i++)
        bits = kl_build2(b, KL_OP_HASH, bits, keys[i]);
    bits = kl_build1(b, KL_OP_TO_FLOAT, kl_build2(b, KL_OP_SHR_U, bits, kl_build_int(b, 8)));
    return kl_value_of(self, kl_build2(b, KL_OP_MUL_F, bits, kl_build_float(b, 0x1p-24f)), KL_F32);
}

static KlMfgValue to_ncoord(const KlCall *call, const KlBuiltin *builtin)
{
    KlLowering *self = call->lowering;
    KlBuilder *b = self->builder;
    KlMfgValue result = kl_value_new(self, 2);

    if (!self->filling || self->in_function)
        kl_lower_fail(self, call->node,
                      _("to_ncoord needs the size of a tensor, so it works only in a top-level "
                        "def, and not in a fn"));
    for (int i = 0; i < 2; i++) {
        KlItem last = { kl_build2(b, KL_OP_SUB, self->filling->extents[i], kl_build_int(b, 1)),
                        KL_I32 };
        KlItem place = kl_item_cast(self, call->args[0].items[i], KL_F32);
        KlItem divisor = { kl_build_with(b, last.id, KL_OP_MAX, 1), KL_I32 };
        KlItem share = apply(self, KL_OP_DIV_F, place, kl_item_cast(self, divisor, KL_F32));

        result.items[i] = choose(self, last.id, share, real(self, 0));
    }
    return result;
}

const KlBuiltin kl_math_builtins[] = {
    { "i32", "A", cast, KL_I32 },
    { "u32", "A", cast, KL_U32 },
    { "f32", "A", cast, KL_F32 },
    { "u8", "A", cast, KL_U8 },
    { "u16", "A", cast, KL_U16 },
    { "else", "A", same },
    { "sin", "F", unary, KL_OP_SIN },
    { "cos", "F", unary, KL_OP_COS },
    { "tan", "F", unary, KL_OP_TAN },
    { "exp", "F", unary, KL_OP_EXP },
    { "exp2", "F", unary, KL_OP_EXP2 },
    { "log", "F", unary, KL_OP_LOG },
    { "log2", "F", unary, KL_OP_LOG2 },
    { "sqrt", "F", unary, KL_OP_SQRT },
    { "floor", "F", unary, KL_OP_FLOOR },
    { "ceil", "F", unary, KL_OP_CEIL },
    { "trunc", "F", unary, KL_OP_TRUNC },
    { "round", "F", unary, KL_OP_ROUND },
    { "fract", "F", fract },
    { "saturate", "F", saturate },
    { "sign", "F", sign },
    { "isnan", "F", is_nan },
    { "isinf", "F", is_infinite },
    { "abs", "A", absolute },
    { "atan2", "G=", binary, KL_OP_ATAN2 },
    { "min", "N=+", extreme, KL_OP_MIN },
    { "max", "N=+", extreme, KL_OP_MAX },
    { "clamp", "N~~", clamp },
    { "mix", "G=t", mix },
    { "step", "~G", step },
    { "smoothstep", "~~G", smoothstep },
    { "dot", "V=", dot },
    { "distance", "V=", length },
    { "length", "V", length },
    { "normalize", "V", normalize },
    { "cross", "3=", cross },
    { "all", "I", all_or_any, KL_OP_AND },
    { "any", "I", all_or_any, KL_OP_OR },
    { "xor", "I=", binary, KL_OP_XOR },
    { "vec2", "S", repeat, 2 },
    { "vec3", "S", repeat, 3 },
    { "vec4", "S", repeat, 4 },
    { "rand", "", draw },
    { "to_ncoord", "2", to_ncoord },
    { NULL },
};
