/* Replaces slow operations with quick ones. No processor divides vectors of integers, so where the
 * ranges allow, that is done in floats, with a result that is still exact. */
#include "mfg/passes/rewrite.h"

/* A reciprocal and a product may together be off by 3.5 in 2^23, even on a GPU. Below this, that is
 * less than a half. */
#define FLOATS_SUFFICE 0x1p20

enum {
    MAX_MULTIPLIED_POWER = 8,
    MAX_CURVE_POWER = 3,
    MAX_CHECKED_DIVIDEND = 255,
};

static int build_quotient(KlBuilder *b, int dividend, int divisor, gboolean small)
{
    int inverse =
        kl_build2(b, KL_OP_DIV_F, kl_build_float(b, 1), kl_build1(b, KL_OP_TO_FLOAT, divisor));
    int middle =
        kl_build2(b, KL_OP_ADD_F, kl_build1(b, KL_OP_TO_FLOAT, dividend), kl_build_float(b, 0.5f));

    if (small)
        return kl_build1(b, KL_OP_FIT_INT, kl_build2(b, KL_OP_MUL_F, middle, inverse));

    /* Rounded to the nearest, the guess is right or one too large. Then the rest is negative. */
    int guess = kl_build1(
        b, KL_OP_FIT_INT,
        kl_build2(b, KL_OP_ADD_F,
                  kl_build2(b, KL_OP_MUL_F, kl_build1(b, KL_OP_TO_FLOAT, dividend), inverse),
                  kl_build_float(b, 0.5f)));
    int rest = kl_build2(b, KL_OP_SUB, dividend, kl_build2(b, KL_OP_MUL, guess, divisor));

    return kl_build2(b, KL_OP_ADD, guess, kl_build_with(b, rest, KL_OP_SHR, 31));
}

static int divide(KlRewrite *self, int place, gboolean wants_rest)
{
    KlBuilder *b = self->builder;
    KlRange dividends = kl_rewrite_operand_range(self, place, 0);
    KlRange divisors = kl_rewrite_operand_range(self, place, 1);
    int dividend = kl_rewrite_operand(self, place, 0);
    int divisor = kl_rewrite_operand(self, place, 1);
    int most = (int)divisors.max;

    if (dividends.min < 0 || divisors.min < 1)
        return KL_NO_OPERAND;
    if (divisors.min == most && (most & (most - 1)) == 0)
        return wants_rest ? kl_build_with(b, dividend, KL_OP_AND, most - 1)
                          : kl_build_with(b, dividend, KL_OP_SHR, g_bit_nth_msf(most, -1));
    if (dividends.max / divisors.min >= FLOATS_SUFFICE)
        return KL_NO_OPERAND;

    int quotient = build_quotient(b, dividend, divisor, dividends.max < FLOATS_SUFFICE);

    if (!wants_rest)
        return quotient;

    /* The clamp changes nothing, but a survey could not tell the range without it. */
    int rest = kl_build2(b, KL_OP_SUB, dividend, kl_build2(b, KL_OP_MUL, quotient, divisor));

    return kl_build2(b, KL_OP_MIN, kl_build_with(b, rest, KL_OP_MAX, 0),
                     kl_build_with(b, divisor, KL_OP_SUB, 1));
}

/* A byte over a constant is the sum of two products, if that is the same to the bit for every byte.
 */
static int divide_byte(KlRewrite *self, int place)
{
    const KlOp *ops = self->old.ops;
    const KlOp *divisor = &ops[ops[place].operands[1]];
    KlBuilder *b = self->builder;

    if (ops[ops[place].operands[0]].code != KL_OP_TO_FLOAT || divisor->code != KL_OP_CONSTANT ||
        !(divisor->constant.f >= 1) ||
        !kl_range_within(kl_rewrite_operand_range(self, place, 0), 0, MAX_CHECKED_DIVIDEND))
        return KL_NO_OPERAND;

    KlWord coarse = { .f = 1 / divisor->constant.f };

    coarse.i &= ~0xff; /* so that its product with a byte is exact */

    float fine = (float)(1.0 / divisor->constant.f - coarse.f);

    for (int byte = 0; byte <= MAX_CHECKED_DIVIDEND; byte++) {
        if ((float)byte * coarse.f + (float)byte * fine != (float)byte / divisor->constant.f)
            return KL_NO_OPERAND;
    }

    int dividend = kl_rewrite_operand(self, place, 0);

    return kl_build2(b, KL_OP_ADD_F,
                     kl_build2(b, KL_OP_MUL_F, dividend, kl_build_float(b, coarse.f)),
                     kl_build2(b, KL_OP_MUL_F, dividend, kl_build_float(b, fine)));
}

static int multiply_out(KlRewrite *self, int place, KlOpcode times)
{
    KlRange exponent = kl_rewrite_operand_range(self, place, 1);
    int base = kl_rewrite_operand(self, place, 0);
    int product = base;

    if (self->old.ops[self->old.ops[place].operands[1]].code != KL_OP_CONSTANT ||
        !kl_range_within(exponent, 1, MAX_MULTIPLIED_POWER) || exponent.min != floor(exponent.min))
        return KL_NO_OPERAND;
    for (int bit = g_bit_nth_msf((gulong)exponent.min, -1); bit-- > 0;) {
        product = kl_build2(self->builder, times, product, product);
        if ((int)exponent.min >> bit & 1)
            product = kl_build2(self->builder, times, product, base);
    }
    return product;
}

/* A curve such as gamma has no whole results to hit exactly, as pow() takes care to. */
static int raise_float(KlRewrite *self, int place)
{
    const KlOp *exponent = &self->old.ops[self->old.ops[place].operands[1]];
    KlBuilder *b = self->builder;

    if (exponent->code != KL_OP_CONSTANT || !(exponent->constant.f > 0) ||
        exponent->constant.f > MAX_CURVE_POWER || fmodf(exponent->constant.f, 0.25f) == 0 ||
        self->edit->options->target != KL_TARGET_HOST)
        return multiply_out(self, place, KL_OP_MUL_F);
    return kl_build1(b, KL_OP_EXP2,
                     kl_build2(b, KL_OP_MUL_F,
                               kl_build1(b, KL_OP_LOG2, kl_rewrite_operand(self, place, 0)),
                               kl_rewrite_operand(self, place, 1)));
}

static int replacement(KlRewrite *self, int place)
{
    switch (self->old.ops[place].code) {
    case KL_OP_DIV:
    case KL_OP_DIV_U:
        return divide(self, place, FALSE);
    case KL_OP_REM:
    case KL_OP_REM_U:
        return divide(self, place, TRUE);
    case KL_OP_DIV_F:
        return divide_byte(self, place);
    case KL_OP_POWER:
        return multiply_out(self, place, KL_OP_MUL);
    case KL_OP_POWER_F:
        return raise_float(self, place);
    default:
        return KL_NO_OPERAND;
    }
}

static gboolean visit(KlRewrite *self, int place)
{
    return self->old.ops[place].varies && !kl_range_is_empty(self->bounds[place].range) &&
           kl_rewrite_replace(self, place, replacement(self, place));
}

void kl_pass_arithmetic(KlEdit *edit)
{
    if (kl_edit_task(edit)->kind != KL_TASK_KERNEL)
        return;

    g_autofree KlBounds *bounds = kl_edit_survey(edit);

    kl_rewrite_task(edit, bounds, visit, NULL);
}
