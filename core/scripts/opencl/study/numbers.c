/* Arithmetic on what is known of numbers. */
#include "scripts/opencl/study/walk.h"

#include <math.h>
#include <string.h>

/* Multiplying or dividing by this much takes levels to fractions, or back. */
#define RESCALING 100

static const KlRange anything = { -INFINITY, INFINITY };

KlNumber kl_number_of(KlWalk *w, const KlFormula *formula)
{
    return formula ? (KlNumber){ formula, .is_set = TRUE } : kl_number_unknown(w);
}

KlNumber kl_number_within(KlWalk *w, double least, double most)
{
    gboolean is_exact = least == most && isfinite(least);
    KlNumber self = { kl_formula_number(w->algebra, is_exact ? least : 0), .is_set = TRUE };

    if (!is_exact)
        self.slack = least < most ? (KlRange){ least, most } : anything;
    return self;
}

KlNumber kl_number_unknown(KlWalk *w)
{
    return kl_number_within(w, -INFINITY, INFINITY);
}

KlRange kl_number_range(const KlNumber *self)
{
    double base = kl_formula_constant(self->known);

    if (!kl_formula_is_number(self->known))
        return anything;
    return (KlRange){ base + self->slack.min, base + self->slack.max };
}

static gboolean is_placed(const KlNumber *self)
{
    return kl_formula_has(self->known, KL_KINDS_PLACED);
}

static gboolean moves(const KlNumber *self)
{
    return kl_formula_has(self->known, KL_KINDS_MOVING);
}

/* Gives @result what it inherits from its operands. */
static KlNumber derive(KlNumber result, const KlNumber *a, const KlNumber *b)
{
    result.reads = a->reads | b->reads;
    result.raw = a->raw | b->raw;
    result.is_fractional = a->is_fractional || b->is_fractional;
    result.is_share = a->is_share || b->is_share;
    result.offset = 0;
    return result;
}

KlNumber kl_number_blur(KlWalk *w, KlNumber a, KlNumber b)
{
    gboolean is_place = (is_placed(&a) && !b.reads) || (is_placed(&b) && !a.reads);

    return derive(is_place ? kl_number_of(w, kl_formula_fresh(w->algebra, KL_SYMBOL_PLACE, NULL))
                           : kl_number_unknown(w),
                  &a, &b);
}

static KlNumber from_formula(KlWalk *w, const KlFormula *formula, KlNumber a, KlNumber b)
{
    if (!formula)
        return kl_number_blur(w, a, b);

    KlNumber result = derive(kl_number_of(w, formula), &a, &b);

    if (!kl_number_is_exact(&a) || !kl_number_is_exact(&b))
        result.slack = anything;
    return result;
}

static KlRange multiply_ranges(KlRange a, KlRange b)
{
    double corners[] = { a.min * b.min, a.min * b.max, a.max * b.min, a.max * b.max };
    KlRange product = { INFINITY, -INFINITY };

    for (gsize i = 0; i < G_N_ELEMENTS(corners); i++) {
        double corner = isnan(corners[i]) ? 0 : corners[i];

        product = (KlRange){ fmin(product.min, corner), fmax(product.max, corner) };
    }
    return product;
}

static KlNumber add(KlWalk *w, KlNumber a, double sign, KlNumber b)
{
    const KlFormula *known = kl_formula_add(w->algebra, a.known, sign, b.known);
    KlRange more = multiply_ranges(b.slack, (KlRange){ sign, sign });
    KlNumber sum = from_formula(w, known, a, b);

    if (known)
        sum.slack = (KlRange){ a.slack.min + more.min, a.slack.max + more.max };
    sum.is_packed = a.is_packed || b.is_packed;
    return sum;
}

static KlNumber multiply(KlWalk *w, KlNumber a, KlNumber b)
{
    if (kl_number_is_constant(&a) && !kl_number_is_constant(&b))
        return multiply(w, b, a);

    double factor = kl_formula_constant(b.known);
    KlNumber product = from_formula(w, kl_formula_multiply(w->algebra, a.known, b.known), a, b);
    KlRange range = multiply_ranges(kl_number_range(&a), kl_number_range(&b));

    if (!kl_number_is_constant(&b)) {
        product.is_share = FALSE;
        return kl_formula_is_number(a.known) && kl_formula_is_number(b.known)
                   ? derive(kl_number_within(w, range.min, range.max), &a, &b)
                   : product;
    }
    product.slack = multiply_ranges(a.slack, (KlRange){ factor, factor });
    product.is_packed = a.reads && factor >= 0x10000;
    if (fabs(factor) >= RESCALING || fabs(factor) * 2 * RESCALING <= 1)
        product.raw = 0;
    return product;
}

static KlNumber divide_floats(KlWalk *w, KlNumber a, KlNumber b)
{
    double divisor = kl_formula_constant(b.known);
    KlNumber quotient = kl_number_is_constant(&b) && divisor != 0
                            ? multiply(w, a, kl_number_within(w, 1 / divisor, 1 / divisor))
                            : kl_number_blur(w, a, b);

    quotient.raw &= b.known->n_terms == 1 && b.known->terms->factor >= 2 * RESCALING ? 0 : a.raw;
    quotient.is_fractional = TRUE;
    quotient.is_share |= is_placed(&a) && !kl_formula_is_number(b.known) && !moves(&b);
    w->study->has_shares |= quotient.is_share;
    return quotient;
}

static KlNumber divide(KlWalk *w, KlNumber a, KlNumber b)
{
    if (kl_number_is_exact(&a) && kl_number_is_exact(&b))
        return from_formula(w, kl_formula_apply(w->algebra, KL_SYMBOL_QUOTIENT, a.known, b.known),
                            a, b);
    return kl_number_convert(w, divide_floats(w, a, b), KL_CL_LONG);
}

static KlNumber take_remainder(KlWalk *w, KlNumber a, KlNumber b)
{
    KlAlgebra *algebra = w->algebra;

    /* Written so, (i / width) * width + i % width is i again. */
    if (is_placed(&a) && !kl_formula_is_number(b.known) && !moves(&b))
        return add(w, a, -1, multiply(w, divide(w, a, b), b));
    if (kl_number_is_exact(&a) && kl_number_is_exact(&b))
        return from_formula(w, kl_formula_apply(algebra, KL_SYMBOL_REMAINDER, a.known, b.known), a,
                            b);
    if (!kl_formula_is_number(b.known))
        return derive(kl_number_of(w, kl_formula_fresh(algebra, KL_SYMBOL_STEP, b.known)), &a, &b);

    KlNumber rest = derive(kl_number_within(w, 0, kl_number_range(&b).max - 1), &a, &b);

    rest.offset = a.offset;
    return rest;
}

static KlNumber shift(KlWalk *w, KlNumber a, gboolean is_left, KlNumber b)
{
    if (!kl_number_is_constant(&b))
        return kl_number_blur(w, a, b);

    int bits = (int)CLAMP(kl_formula_constant(b.known), 0, 63);
    KlNumber power = kl_number_within(w, ldexp(1, bits), ldexp(1, bits));
    KlNumber result = is_left ? multiply(w, a, power) : divide(w, a, power);

    result.is_packed = is_left && bits >= 16;
    result.offset = !is_left && a.offset && bits % 8 == 0 ? 1 + bits / 8 : 0;
    return result;
}

static KlNumber combine_bits(KlWalk *w, char symbol, KlNumber a, KlNumber b)
{
    if (kl_number_is_constant(&a) && !kl_number_is_constant(&b))
        return combine_bits(w, symbol, b, a);

    double mask = kl_number_is_constant(&b) ? kl_formula_constant(b.known) : -1;
    gboolean is_low_bits = mask > 0 && exp2(round(log2(mask + 1))) == mask + 1;
    KlNumber result;

    if (symbol == '&' && is_low_bits)
        result = take_remainder(w, a, kl_number_within(w, mask + 1, mask + 1));
    else if (symbol == '&' && mask > 0 && !is_placed(&a))
        result = derive(kl_number_within(w, 0, mask), &a, &b);
    else
        result = symbol == '|' ? add(w, a, 1, b) : kl_number_blur(w, a, b);
    result.offset = symbol == '&' ? a.offset : 0;
    result.is_packed = symbol == '&' && mask >= 0 ? mask > G_MAXUINT16 : a.is_packed || b.is_packed;
    return result;
}

static KlNumber take_extreme(KlWalk *w, gboolean is_min, KlNumber a, KlNumber b)
{
    double (*pick)(double, double) = is_min ? fmin : fmax;
    KlRange left = kl_number_range(&a), right = kl_number_range(&b);

    if (moves(&a) || moves(&b))
        return derive(is_placed(&a) || !moves(&b) ? a : b, &a, &b);
    if (kl_number_is_exact(&a) && kl_number_is_exact(&b))
        return from_formula(
            w,
            kl_formula_apply(w->algebra, is_min ? KL_SYMBOL_MIN : KL_SYMBOL_MAX, a.known, b.known),
            a, b);
    if (is_min && !isfinite(left.max) && kl_number_is_exact(&b) && !kl_number_is_constant(&b))
        return take_remainder(w, a, add(w, b, 1, kl_number_within(w, 1, 1)));
    return derive(kl_number_within(w, pick(left.min, right.min), pick(left.max, right.max)), &a,
                  &b);
}

static KlNumber compare(KlWalk *w, const char *symbol, KlNumber a, KlNumber b)
{
    KlNumber truth = kl_number_within(w, 0, 1);
    gboolean is_greater = symbol[0] == '>';

    truth.reads = a.reads | b.reads;
    if (symbol[0] == '&' || symbol[0] == '|') {
        truth.margin = a.margin;
    } else if (symbol[0] != '=' && kl_number_is_exact(&a) && kl_number_is_exact(&b)) {
        truth.margin = kl_formula_add(w->algebra, is_greater ? a.known : b.known, -1,
                                      is_greater ? b.known : a.known);
        truth.margin =
            kl_formula_plus(w->algebra, truth.margin, symbol[0] != '!' && symbol[1] == '=');
    }
    return truth;
}

KlNumber kl_number_apply(KlWalk *w, const char *symbol, KlNumber a, KlNumber b, gboolean is_float)
{
    static const char *const comparisons[] = { "<", ">", "<=", ">=", "==", "!=", "&&", "||", NULL };

    kl_note_operation(w, symbol, &a, &b);
    if (g_strv_contains(comparisons, symbol))
        return compare(w, symbol, a, b);
    switch (*symbol) {
    case '+':
    case '-':
        return add(w, a, *symbol == '+' ? 1 : -1, b);
    case '*':
        return multiply(w, a, b);
    case '/':
        return is_float ? divide_floats(w, a, b) : divide(w, a, b);
    case '%':
        return take_remainder(w, a, b);
    case '<':
    case '>':
        return shift(w, a, *symbol == '<', b);
    case 'm':
        return take_extreme(w, g_str_equal(symbol, "min"), a, b);
    default:
        return combine_bits(w, *symbol, a, b);
    }
}

KlNumber kl_number_merge(KlWalk *w, KlNumber old, KlNumber new)
{
    KlRange left = kl_number_range(&old), right = kl_number_range(&new);
    KlNumber merged = old;

    if (!old.is_set || !new.is_set)
        return old.is_set ? old : new;
    if (kl_formula_is_number(old.known) && kl_formula_is_number(new.known))
        merged = kl_number_within(w, fmin(left.min, right.min), fmax(left.max, right.max));
    else if (is_placed(&new) > is_placed(&old) || moves(&new) > moves(&old) ||
             (kl_number_is_constant(&old) && !new.reads))
        merged = new;
    merged = derive(merged, &old, &new);
    merged.is_packed = old.is_packed || new.is_packed;
    merged.offset = !old.reads                               ? new.offset
                    : !new.reads || old.offset == new.offset ? old.offset
                                                             : 0;
    return merged;
}

KlNumber kl_number_convert(KlWalk *w, KlNumber self, KlClScalar scalar)
{
    KlRange range = kl_number_range(&self);
    KlNumber whole = self;

    if (scalar >= KL_CL_HALF || !self.is_set)
        return self;
    if (self.is_fractional)
        kl_note_range(w, &self, KL_CL_HINTS_LEVELS);
    if (scalar == KL_CL_UCHAR && self.reads && (range.min < 0 || range.max > G_MAXUINT8))
        whole = derive(kl_number_within(w, 0, G_MAXUINT8), &self, &self);
    else if (!self.is_fractional)
        return self;
    else if (kl_formula_is_number(self.known))
        whole =
            derive(kl_number_within(w, trunc(range.min), trunc(range.max + 1e-3)), &self, &self);
    else if (moves(&self))
        whole = kl_number_blur(w, self, self);
    else
        whole = from_formula(w,
                             kl_formula_apply(w->algebra, KL_SYMBOL_QUOTIENT, self.known,
                                              kl_formula_number(w->algebra, 1)),
                             self, self);
    whole.offset = self.offset;
    whole.is_fractional = whole.is_share = FALSE;
    return whole;
}
