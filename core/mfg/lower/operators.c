/* Operators and casts: which type results, and which operation computes it. */
#include "mfg/lower/lower.h"

#define NO_FLOATS KL_N_PURE_OPS

typedef enum {
    ARITHMETIC,
    SHIFT,
    COMPARISON,
    SWAPPED_COMPARISON,
    LOGIC,
    POWER,
} Family;

typedef struct {
    const char *symbol;
    Family family;
    KlOpcode on_signed, on_unsigned, on_floats;
} Operator;

static const Operator operators[] = {
    { "+", ARITHMETIC, KL_OP_ADD, KL_OP_ADD, KL_OP_ADD_F },
    { "-", ARITHMETIC, KL_OP_SUB, KL_OP_SUB, KL_OP_SUB_F },
    { "*", ARITHMETIC, KL_OP_MUL, KL_OP_MUL, KL_OP_MUL_F },
    { "/", ARITHMETIC, KL_OP_DIV, KL_OP_DIV_U, KL_OP_DIV_F },
    { "%", ARITHMETIC, KL_OP_REM, KL_OP_REM_U, KL_OP_REM_F },
    { "&", ARITHMETIC, KL_OP_AND, KL_OP_AND, NO_FLOATS },
    { "|", ARITHMETIC, KL_OP_OR, KL_OP_OR, NO_FLOATS },
    { "<<", SHIFT, KL_OP_SHL, KL_OP_SHL, NO_FLOATS },
    { ">>", SHIFT, KL_OP_SHR, KL_OP_SHR_U, NO_FLOATS },
    { "==", COMPARISON, KL_OP_EQUAL, KL_OP_EQUAL, KL_OP_EQUAL_F },
    { "!=", COMPARISON, KL_OP_UNEQUAL, KL_OP_UNEQUAL, KL_OP_UNEQUAL_F },
    { "<", COMPARISON, KL_OP_LESS, KL_OP_LESS_U, KL_OP_LESS_F },
    { "<=", COMPARISON, KL_OP_AT_MOST, KL_OP_AT_MOST_U, KL_OP_AT_MOST_F },
    { ">", SWAPPED_COMPARISON, KL_OP_LESS, KL_OP_LESS_U, KL_OP_LESS_F },
    { ">=", SWAPPED_COMPARISON, KL_OP_AT_MOST, KL_OP_AT_MOST_U, KL_OP_AT_MOST_F },
    { "&&", LOGIC, KL_OP_AND },
    { "||", LOGIC, KL_OP_OR },
    { "^", POWER },
};

static gboolean is_small(KlScalar type)
{
    return type == KL_U8 || type == KL_U16;
}

KlItem kl_item_cast(KlLowering *self, KlItem item, KlScalar type)
{
    KlBuilder *b = self->builder;
    int most = type == KL_U8 ? G_MAXUINT8 : G_MAXUINT16;
    int id = item.id;

    if (item.type != KL_F32 && type == KL_F32)
        id = kl_build1(b, item.type == KL_U32 ? KL_OP_U_TO_FLOAT : KL_OP_TO_FLOAT, id);
    else if (item.type != KL_F32 && is_small(type))
        id = kl_build2(b, KL_OP_AND, id, kl_build_int(b, most));
    else if (item.type == KL_F32 && is_small(type))
        id = kl_build2(b, KL_OP_TO_SMALL, id, kl_build_float(b, (float)most));
    else if (item.type == KL_F32 && type != KL_F32)
        id = kl_build1(b, type == KL_U32 ? KL_OP_TO_UNSIGNED : KL_OP_TO_INT, id);
    return (KlItem){ id, type };
}

KlItem kl_item_add(KlLowering *self, KlItem a, KlItem b)
{
    KlOpcode code = a.type == KL_F32 ? KL_OP_ADD_F : KL_OP_ADD;

    return (KlItem){ kl_build2(self->builder, code, a.id, b.id), a.type };
}

int kl_item_is_less(KlLowering *self, KlItem a, KlItem b)
{
    KlOpcode code = a.type == KL_F32 ? KL_OP_LESS_F : a.type == KL_U32 ? KL_OP_LESS_U : KL_OP_LESS;

    return kl_build2(self->builder, code, a.id, b.id);
}

KlItem kl_item_least(KlLowering *self, KlItem a, KlItem b)
{
    a.id = a.type == KL_U32
               ? kl_build_select(self->builder, kl_item_is_less(self, a, b), a.id, b.id)
               : kl_build2(self->builder, a.type == KL_F32 ? KL_OP_MIN_F : KL_OP_MIN, a.id, b.id);
    return a;
}

KlItem kl_item_greatest(KlLowering *self, KlItem a, KlItem b)
{
    a.id = a.type == KL_U32
               ? kl_build_select(self->builder, kl_item_is_less(self, a, b), b.id, a.id)
               : kl_build2(self->builder, a.type == KL_F32 ? KL_OP_MAX_F : KL_OP_MAX, a.id, b.id);
    return a;
}

static gboolean is_comparison(KlOpcode code)
{
    return (code >= KL_OP_EQUAL && code <= KL_OP_AT_MOST_U) ||
           (code >= KL_OP_EQUAL_F && code <= KL_OP_AT_MOST_F);
}

int kl_item_is_true(KlLowering *self, KlItem item)
{
    KlBuilder *b = self->builder;

    if (is_comparison(kl_builder_op(b, item.id)->code))
        return item.id;
    return item.type == KL_F32 ? kl_build2(b, KL_OP_UNEQUAL_F, item.id, kl_build_float(b, 0))
                               : kl_build2(b, KL_OP_UNEQUAL, item.id, kl_build_int(b, 0));
}

KlMfgValue kl_lower_unary(KlLowering *self, const KlNode *node, KlMfgValue value)
{
    KlBuilder *b = self->builder;
    KlMfgValue result = kl_value_new(self, value.count);

    for (int i = 0; i < value.count; i++) {
        KlItem item = value.items[i];

        if (*node->name == '!')
            item =
                (KlItem){ kl_build2(b, KL_OP_XOR, kl_item_is_true(self, item), kl_build_int(b, 1)),
                          KL_I32 };
        else if (item.type == KL_F32)
            item.id = kl_build1(b, KL_OP_NEGATE_F, item.id);
        else
            item.id = kl_build2(b, KL_OP_SUB, kl_build_int(b, 0), item.id);
        result.items[i] = item;
    }
    return result;
}

/* What a float's pow() gives for an integer @base and a negative @exponent, on every device. */
static int negative_power(KlLowering *self, KlItem base, KlItem exponent)
{
    KlBuilder *b = self->builder;
    int zero = kl_build_int(b, 0);
    int one = kl_build_int(b, 1);
    int rounded = kl_item_cast(self, kl_item_cast(self, exponent, KL_F32), KL_I32).id;
    int of_unit = kl_build_select(b, kl_build2(b, KL_OP_AND, rounded, one), base.id, one);
    int unit = kl_build2(b, KL_OP_EQUAL, base.id, one);
    int infinity = kl_build_int(b, base.type == KL_U32 ? -1 : G_MAXINT32);

    if (base.type != KL_U32)
        unit =
            kl_build2(b, KL_OP_OR, unit, kl_build2(b, KL_OP_EQUAL, base.id, kl_build_int(b, -1)));
    return kl_build_select(b, base.id, kl_build_select(b, unit, of_unit, zero), infinity);
}

static KlItem power(KlLowering *self, KlItem base, KlItem exponent)
{
    KlBuilder *b = self->builder;
    KlItem real = kl_item_cast(self, base, KL_F32);
    int real_exponent = kl_item_cast(self, exponent, KL_F32).id;
    gboolean square = real_exponent == kl_build_float(b, 2);

    if (base.type == KL_F32 || exponent.type == KL_F32) {
        real.id = square ? kl_build2(b, KL_OP_MUL_F, real.id, real.id)
                         : kl_build2(b, KL_OP_POWER_F, real.id, real_exponent);
        base.id = kl_item_cast(self, real, is_small(base.type) ? KL_I32 : base.type).id;
        return base;
    }

    int negative = kl_item_is_less(self, exponent, (KlItem){ kl_build_int(b, 0), exponent.type });
    int exact = square ? kl_build2(b, KL_OP_MUL, base.id, base.id)
                       : kl_build2(b, KL_OP_POWER, base.id, exponent.id);

    base.id = kl_build_select(b, negative, negative_power(self, base, exponent), exact);
    return base;
}

/* Where a scalar meets a tuple, it is @spread, and u8 or u16 wins over i32. */
static KlScalar common_type(KlLowering *self, const KlNode *node, KlScalar a, KlScalar b,
                            gboolean spread)
{
    if (a == b)
        return a;
    if (a == KL_F32 || b == KL_F32)
        return KL_F32;
    if (a != KL_I32 && b != KL_I32)
        return a == KL_U32 || b == KL_U32 ? KL_U32 : KL_U16;
    if (a == KL_U32 || b == KL_U32)
        kl_context_fail(self->context, node->token->span,
                        _("i32 and u32 cannot be mixed. Convert one with i32(…) or u32(…), or end "
                          "a number with u, as in 16u"));
    return !spread ? KL_I32 : a == KL_I32 ? b : a;
}

static KlItem combine(KlLowering *self, const Operator *op, const KlNode *node, KlItem a, KlItem b,
                      gboolean spread)
{
    if (op->family == POWER)
        return power(self, a, b);
    if (op->family == LOGIC) {
        int left = kl_item_is_true(self, a);

        return (KlItem){ kl_build2(self->builder, op->on_signed, left, kl_item_is_true(self, b)),
                         KL_I32 };
    }
    if (op->on_floats == NO_FLOATS && (a.type == KL_F32 || b.type == KL_F32))
        kl_context_fail(self->context, node->token->span,
                        _("“%s” needs integers, but one side is f32"), op->symbol);

    KlScalar type = op->family == SHIFT ? a.type : common_type(self, node, a.type, b.type, spread);
    KlOpcode code = type == KL_F32   ? op->on_floats
                    : type == KL_U32 ? op->on_unsigned
                                     : op->on_signed;
    int left = type == KL_F32 ? kl_item_cast(self, a, type).id : a.id;
    int right = type == KL_F32 ? kl_item_cast(self, b, type).id : b.id;
    int id = op->family == SWAPPED_COMPARISON ? kl_build2(self->builder, code, right, left)
                                              : kl_build2(self->builder, code, left, right);

    return (KlItem){ id, is_comparison(code) ? KL_I32 : type };
}

KlMfgValue kl_lower_binary(KlLowering *self, const char *symbol, const KlNode *node,
                           KlMfgValue left, KlMfgValue right)
{
    const Operator *op = operators;
    KlMfgValue result = kl_value_new(self, MAX(left.count, right.count));
    gboolean spread = left.count != right.count;

    while (!g_str_equal(op->symbol, symbol))
        op++;
    if (spread && MIN(left.count, right.count) > 1)
        kl_context_fail(self->context, node->token->span,
                        _("“%s” cannot combine %s with %s: tuples must have the same length"),
                        symbol, kl_value_type_name(self, left), kl_value_type_name(self, right));
    for (int i = 0; i < result.count; i++)
        result.items[i] =
            combine(self, op, node, kl_value_item(left, i), kl_value_item(right, i), spread);
    return result;
}
