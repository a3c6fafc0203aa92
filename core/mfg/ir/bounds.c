#include "mfg/ir/bounds.h"

#include <float.h>

#define ALL_INTEGERS ((KlRange){ G_MININT32, G_MAXINT32 })
#define ALL_FLOATS ((KlRange){ -INFINITY, INFINITY })

/* Far more than any backend's sin(), exp() or pow() is off by. */
#define FUNCTION_ERROR 1e-5

KlBounds kl_bounds_of_anything(gboolean is_float)
{
    return (KlBounds){
        is_float ? ALL_FLOATS : ALL_INTEGERS, is_float, FALSE, { ALL_FLOATS, ALL_FLOATS }
    };
}

KlBounds kl_bounds_of_word(KlWord word, gboolean is_float)
{
    double value = is_float ? (double)word.f : (double)word.i;

    if (isnan(value))
        return kl_bounds_of_anything(TRUE);
    return (KlBounds){ { value, value }, FALSE, TRUE, { ALL_FLOATS, ALL_FLOATS } };
}

static KlWord word_of(double value, gboolean is_float)
{
    return is_float ? (KlWord){ .f = (float)value } : (KlWord){ .i = (gint32)value };
}

KlWord kl_bounds_word(const KlBounds *self, gboolean is_float)
{
    return word_of(self->range.min, is_float);
}

gboolean kl_bounds_include(KlBounds *self, const KlBounds *other)
{
    gboolean grows = !kl_range_within(other->range, self->range.min, self->range.max) ||
                     (other->may_be_nan && !self->may_be_nan);

    if (kl_range_is_empty(self->range)) {
        *self = *other;
        return grows;
    }
    self->range = kl_range_hull(self->range, other->range);
    self->may_be_nan |= other->may_be_nan;
    self->tight = FALSE;
    for (int axis = 0; axis < 2; axis++)
        self->offset[axis] = kl_range_hull(self->offset[axis], other->offset[axis]);
    return grows;
}

static gboolean has_zero(KlRange range)
{
    return range.min <= 0 && range.max >= 0;
}

static double magnitude(KlRange range)
{
    return MAX(-range.min, range.max);
}

static double at_corner(KlOpcode code, double a, double b)
{
    switch (code) {
    case KL_OP_MUL:
        return a * b;
    case KL_OP_DIV:
        return trunc(a / b);
    case KL_OP_SHL:
        return ldexp(a, (int)b);
    case KL_OP_SHR:
        return floor(ldexp(a, (int)-b));
    case KL_OP_POWER:
        return pow(a, b);
    default: {
        KlWord value = kl_op_compute(code, (KlWord[3]){ { .f = (float)a }, { .f = (float)b } });

        return kl_pure_ops[code].is_float ? (double)value.f : (double)value.i;
    }
    }
}

/* For an operation that only rises or only falls with each operand. A NaN makes its range empty. */
static KlRange corners(KlOpcode code, KlRange a, KlRange b)
{
    KlRange range = KL_RANGE_EMPTY;

    for (int corner = 0; corner < (b.min == b.max ? 2 : 4); corner++) {
        double value = at_corner(code, corner & 1 ? a.max : a.min, corner & 2 ? b.max : b.min);

        if (isnan(value))
            return KL_RANGE_EMPTY;
        range = kl_range_hull(range, (KlRange){ value, value });
    }
    return range;
}

static KlRange quotient(KlRange a, KlRange b)
{
    KlRange range = has_zero(b) ? (KlRange){ 0, 0 } : KL_RANGE_EMPTY;

    if (b.max > 0)
        range = kl_range_hull(range, corners(KL_OP_DIV, a, (KlRange){ MAX(b.min, 1), b.max }));
    if (b.min < 0)
        range = kl_range_hull(range, corners(KL_OP_DIV, a, (KlRange){ b.min, MIN(b.max, -1) }));
    return range;
}

/* It has the sign of @a, and is no larger than @a or @most. */
static KlRange rest(KlRange a, double most)
{
    return (KlRange){ CLAMP(a.min, -most, 0), CLAMP(a.max, 0, most) };
}

static double fill_bits(double value)
{
    return value < 1 ? 0 : ldexp(1, (int)g_bit_storage((gulong)value)) - 1;
}

static KlRange masked(KlRange a, KlRange b)
{
    if (b.min == b.max && b.max == fill_bits(b.max) && kl_range_within(a, 0, b.max))
        return a;
    if (a.min < 0 && b.min < 0)
        return ALL_INTEGERS;
    return (KlRange){ 0, MIN(a.min < 0 ? b.max : a.max, b.min < 0 ? a.max : b.max) };
}

static KlRange truth(gboolean always, gboolean never)
{
    return (KlRange){ always, !never };
}

static KlRange compare(KlOpcode code, KlRange a, KlRange b, gboolean nan)
{
    gboolean same = a.min == a.max && b.min == b.max && a.min == b.min && !nan;
    gboolean apart = a.max < b.min || b.max < a.min;

    switch (code) {
    case KL_OP_EQUAL:
    case KL_OP_EQUAL_F:
        return truth(same, apart);
    case KL_OP_UNEQUAL:
    case KL_OP_UNEQUAL_F:
        return truth(apart, same);
    case KL_OP_LESS:
    case KL_OP_LESS_F:
    case KL_OP_LESS_U:
        return truth(a.max < b.min && !nan, a.min >= b.max);
    default:
        return truth(a.max <= b.min && !nan, a.min > b.max);
    }
}

static KlRange on_integers(KlOpcode code, KlRange a, KlRange b)
{
    gboolean natural = a.min >= 0 && b.min >= 0;
    gboolean is_shift = kl_range_within(b, 0, 31);

    switch (code) {
    case KL_OP_ADD:
        return kl_range_add(a, b);
    case KL_OP_SUB:
        return kl_range_add(a, kl_range_negate(b));
    case KL_OP_MUL:
        return corners(code, a, b);
    case KL_OP_DIV:
    case KL_OP_DIV_U:
        return natural || code == KL_OP_DIV ? quotient(a, b) : ALL_INTEGERS;
    case KL_OP_REM:
        return rest(a, MAX(magnitude(b) - 1, 0));
    case KL_OP_REM_U:
        return b.min < 0 ? ALL_INTEGERS : (KlRange){ 0, MAX(b.max - 1, 0) };
    case KL_OP_POWER:
        return natural && b.min == b.max ? corners(code, a, b) : ALL_INTEGERS;
    case KL_OP_AND:
        return masked(a, b);
    case KL_OP_OR:
    case KL_OP_XOR:
        return natural ? (KlRange){ code == KL_OP_OR ? MAX(a.min, b.min) : 0,
                                    fill_bits(MAX(a.max, b.max)) }
                       : ALL_INTEGERS;
    case KL_OP_SHL:
    case KL_OP_SHR:
        return is_shift ? corners(code, a, b) : ALL_INTEGERS;
    case KL_OP_SHR_U:
        return is_shift ? corners(KL_OP_SHR, a.min < 0 ? (KlRange){ 0, G_MAXUINT32 } : a, b)
                        : ALL_INTEGERS;
    case KL_OP_MIN:
        return (KlRange){ MIN(a.min, b.min), MIN(a.max, b.max) };
    case KL_OP_MAX:
        return (KlRange){ MAX(a.min, b.min), MAX(a.max, b.max) };
    case KL_OP_EQUAL:
    case KL_OP_UNEQUAL:
    case KL_OP_LESS:
    case KL_OP_AT_MOST:
        return compare(code, a, b, FALSE);
    case KL_OP_LESS_U:
    case KL_OP_AT_MOST_U:
        return natural ? compare(code, a, b, FALSE) : (KlRange){ 0, 1 };
    default:
        return ALL_INTEGERS;
    }
}

static KlRange loosen(KlRange range, double relative, double absolute)
{
    if (kl_range_is_empty(range))
        return range;

    double min = range.min * (range.min > 0 ? 1 - relative : 1 + relative) - absolute;
    double max = range.max * (range.max > 0 ? 1 + relative : 1 - relative) + absolute;

    /* A float that is nearly infinite may be rounded either way. */
    return (KlRange){ min < -FLT_MAX ? -INFINITY : (float)MIN(min, FLT_MAX / 2),
                      max > FLT_MAX ? INFINITY : (float)MAX(max, -FLT_MAX / 2) };
}

/* Of a function that is never negative. */
static KlRange loosen_positive(KlRange range)
{
    range = loosen(range, FUNCTION_ERROR, FLT_MIN);
    return (KlRange){ MAX(range.min, 0), range.max };
}

static gboolean passes(KlRange angles, double angle)
{
    return ceil((angles.min - angle) / (2 * G_PI)) <= floor((angles.max - angle) / (2 * G_PI));
}

static KlRange wave(KlOpcode code, KlRange a)
{
    double crest = code == KL_OP_SIN ? G_PI_2 : 0;
    KlRange range = corners(code, a, (KlRange){ 0 });
    gboolean far = magnitude(a) > 1e6;

    if (!kl_range_is_empty(range))
        range = (KlRange){ far || passes(a, crest + G_PI) ? -1 : range.min,
                           far || passes(a, crest) ? 1 : range.max };
    return loosen(range, 0, FUNCTION_ERROR);
}

/* An empty range stands for anything, with NaN. */
static KlRange on_floats(KlOpcode code, KlRange a, KlRange b)
{
    gboolean endless = isinf(magnitude(a)) || isinf(magnitude(b));

    switch (code) {
    case KL_OP_MUL_F:
        return endless && (has_zero(a) || has_zero(b)) ? KL_RANGE_EMPTY : corners(code, a, b);
    case KL_OP_DIV_F:
        return has_zero(b) ? KL_RANGE_EMPTY : corners(code, a, b);
    case KL_OP_REM_F:
        return endless || has_zero(b) ? KL_RANGE_EMPTY : rest(a, magnitude(b));
    case KL_OP_POWER_F:
        return a.min < 0 || (a.min == 0 && b.min < 0) ? KL_RANGE_EMPTY
                                                      : loosen_positive(corners(code, a, b));
    case KL_OP_ATAN2:
        return loosen((KlRange){ -G_PI, G_PI }, FUNCTION_ERROR, 0);
    case KL_OP_ABS_F:
        return (KlRange){ has_zero(a) ? 0 : MIN(fabs(a.min), fabs(a.max)), magnitude(a) };
    case KL_OP_SIN:
    case KL_OP_COS:
        return wave(code, a);
    case KL_OP_TAN:
        return magnitude(a) > 1.5 ? KL_RANGE_EMPTY
                                  : loosen(corners(code, a, b), FUNCTION_ERROR, FLT_MIN);
    case KL_OP_EXP:
    case KL_OP_EXP2:
        return loosen_positive(corners(code, a, b));
    case KL_OP_LOG:
    case KL_OP_LOG2:
        return loosen(corners(code, a, b), FUNCTION_ERROR, FUNCTION_ERROR);
    case KL_OP_TO_FLOAT:
    case KL_OP_U_TO_FLOAT:
        return a.min < 0 && code == KL_OP_U_TO_FLOAT ? (KlRange){ 0, 0x1p32 }
                                                     : (KlRange){ (float)a.min, (float)a.max };
    default:
        return corners(code, a, b);
    }
}

/* They give the other operand for a NaN. */
static KlBounds extreme(KlOpcode code, const KlBounds *a, const KlBounds *b)
{
    KlBounds result = { corners(code, a->range, b->range), a->may_be_nan && b->may_be_nan };

    if (a->may_be_nan)
        result.range = kl_range_hull(result.range, b->range);
    if (b->may_be_nan)
        result.range = kl_range_hull(result.range, a->range);
    return result;
}

static KlRange to_integer(KlOpcode code, const KlBounds *a, KlRange b)
{
    KlRange range = corners(code, a->range, b);

    if (code == KL_OP_TO_UNSIGNED && a->range.max >= 0x1p31)
        return ALL_INTEGERS;
    return a->may_be_nan ? kl_range_hull(range, (KlRange){ 0, 0 }) : range;
}

static KlBounds choice(const KlBounds *const operands[3])
{
    KlBounds result = *operands[operands[0]->range.min == 0 && operands[0]->range.max == 0 ? 2 : 1];

    if (has_zero(operands[0]->range) && !kl_bounds_are_exact(operands[0]))
        kl_bounds_include(&result, operands[2]);
    return result;
}

static gboolean takes_floats(KlOpcode code)
{
    return code >= KL_OP_ADD_F && code != KL_OP_TO_FLOAT && code != KL_OP_U_TO_FLOAT;
}

/* A range does not tell 0 from -0, which some operations do. */
static gboolean is_known_exactly(KlOpcode code, const KlBounds *const operands[3], gboolean by_libm)
{
    gboolean is_function =
        code == KL_OP_POWER_F || code == KL_OP_ATAN2 || (code >= KL_OP_SIN && code <= KL_OP_LOG2);
    gboolean minds_sign = code == KL_OP_DIV_F || code == KL_OP_POWER_F || code == KL_OP_ATAN2;

    for (int k = 0; k < MIN(kl_pure_ops[code].n_operands, 3); k++) {
        if (!kl_bounds_are_exact(operands[k]) || (minds_sign && operands[k]->range.min == 0))
            return FALSE;
    }
    return by_libm || !is_function;
}

KlBounds kl_bounds_compute(KlOpcode code, const KlBounds *const operands[3], gboolean by_libm)
{
    const KlOpInfo *info = &kl_pure_ops[code];
    KlRange a = operands[0]->range;
    KlRange b = info->n_operands > 1 ? operands[1]->range : (KlRange){ 0 };
    gboolean nan = operands[0]->may_be_nan || (info->n_operands > 1 && operands[1]->may_be_nan);
    KlBounds result = kl_bounds_of_anything(info->is_float);
    KlRange range;

    if (code == KL_OP_SELECT || code == KL_OP_SELECT_F)
        return choice(operands);
    if (code == KL_OP_MUL_ADD) /* it is only made after the last survey */
        return result;
    if (is_known_exactly(code, operands, by_libm)) {
        KlWord words[3] = { word_of(a.min, takes_floats(code)),
                            word_of(b.min, takes_floats(code)) };

        return kl_bounds_of_word(kl_op_compute(code, words), info->is_float);
    }
    if (operands[0] == operands[1] && has_zero(a) && (code == KL_OP_MUL || code == KL_OP_MUL_F))
        a = b = (KlRange){ 0, magnitude(a) }; /* a square */
    if (code == KL_OP_MIN_F || code == KL_OP_MAX_F)
        return extreme(code, operands[0], operands[1]);
    if (info->is_float) {
        range = on_floats(code, a, b);
        /* pow() makes 1 of some NaNs. */
        if (!kl_range_is_empty(range) && !(nan && code == KL_OP_POWER_F))
            result = (KlBounds){ range, nan };
        return result;
    }
    range = code >= KL_OP_TO_INT  ? to_integer(code, operands[0], b)
            : code >= KL_OP_ADD_F ? compare(code, a, b, nan)
                                  : on_integers(code, a, b);
    if (kl_range_within(range, G_MININT32, G_MAXINT32)) {
        gboolean keeps_ends = code <= KL_OP_MUL || code == KL_OP_MIN || code == KL_OP_MAX;

        result.range = range;
        result.tight = keeps_ends && operands[0]->tight && operands[1]->tight &&
                       (a.min == a.max || b.min == b.max);
    }
    return result;
}

static gboolean is_whole(const KlBounds *self)
{
    return kl_bounds_are_exact(self) && self->range.min == floor(self->range.min);
}

static KlBounds sum(gboolean is_float, const KlBounds *start, const KlBounds *term, KlRange count)
{
    KlBounds result = kl_bounds_of_anything(is_float);
    double largest = magnitude(start->range) + count.max * magnitude(term->range);

    if (!(largest <= (is_float ? FLT_MAX / 2 : G_MAXINT32)))
        return result;
    result.range = kl_range_add(start->range, corners(KL_OP_MUL, term->range, count));
    result.may_be_nan = start->may_be_nan || term->may_be_nan;
    if (!is_float || (is_whole(start) && is_whole(term) && largest <= 0x1p24))
        return result;
    if (count.max > 0x1p21)
        return kl_bounds_of_anything(TRUE);

    /* In whatever order, each addition may be off by half of the last place. */
    double error = (count.max + 1) * FLT_EPSILON;

    result.range = start->range.min >= 0 && term->range.min >= 0
                       ? loosen(result.range, error, 0)
                       : loosen(result.range, 0, error * largest);
    return result;
}

KlBounds kl_bounds_fold(KlOpcode code, const KlBounds *start, const KlBounds *term, KlRange count)
{
    if (code == KL_OP_ADD || code == KL_OP_ADD_F)
        return sum(code == KL_OP_ADD_F, start, term, count);

    KlBounds result = kl_bounds_of_anything(FALSE);
    KlBounds once = kl_bounds_compute(code, (const KlBounds *[3]){ start, term, term }, FALSE);

    result.range = count.min > 0 ? once.range : kl_range_hull(once.range, start->range);
    result.may_be_nan = count.min > 0 ? once.may_be_nan : start->may_be_nan;
    return result;
}
