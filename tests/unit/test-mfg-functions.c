/* The vector forms of sin(), pow() and the like, against libm; and intervals, against what they
 * bound. */
#include "support.h"

#include "mfg/backends/host.h"
#include "mfg/ir/bounds.h"

#include <float.h>

enum {
    LANES = 64,
    MOST_ULPS = 3,
};

/* Ordinary numbers, edge cases, and any bits at all. */
static KlWord random_word(gboolean is_float)
{
    static const float floats[] = { 0,   -0.0f,   1,       -1,       0.5f,      2,  10,
                                    255, FLT_MIN, FLT_MAX, INFINITY, -INFINITY, NAN };
    static const gint32 integers[] = { 0, 1, -1, 2, 31, 32, 255, 65535, G_MAXINT32, G_MININT32 };
    double ordinary = ldexp(g_test_rand_double_range(-1, 1), g_test_rand_int_range(-3, 12));

    switch (g_test_rand_int_range(0, 5)) {
    case 0:
        return (KlWord){ .i = g_test_rand_int() };
    case 1:
        return is_float
                   ? (KlWord){ .f = floats[g_test_rand_int_range(0, G_N_ELEMENTS(floats))] }
                   : (KlWord){ .i = integers[g_test_rand_int_range(0, G_N_ELEMENTS(integers))] };
    default:
        return is_float ? (KlWord){ .f = (float)ordinary } : (KlWord){ .i = (gint32)ordinary };
    }
}

static gboolean is_close(KlOpcode code, float actual, float expected)
{
    /* Near a zero of a wave, what counts is the error in the angle. */
    float scale = code >= KL_OP_SIN && code <= KL_OP_TAN ? 1e-2f : FLT_MIN;

    if (!isfinite(expected) || code == KL_OP_REM_F)
        return actual == expected || (isnan(actual) && isnan(expected));
    if (code == KL_OP_TAN && fabsf(expected) > 100)
        return is_close(code, 1 / actual, 1 / expected);
    return fabsf(actual - expected) <= MOST_ULPS * FLT_EPSILON * fmaxf(fabsf(expected), scale);
}

static void test_accuracy(const void *level)
{
    static const KlOpcode codes[] = {
        KL_OP_SIN, KL_OP_COS,  KL_OP_TAN,     KL_OP_EXP,   KL_OP_EXP2,
        KL_OP_LOG, KL_OP_LOG2, KL_OP_POWER_F, KL_OP_ATAN2, KL_OP_REM_F
    };
    const KlHostOps *ops =
        kl_host_ops_get(MIN((KlCpuLevel)GPOINTER_TO_INT(level), kl_cpu_best_level()));

    for (int round = 0; round < (test_is_slow() ? 200000 : 5000) && !g_test_failed(); round++) {
        KlOpcode code = codes[round % G_N_ELEMENTS(codes)];
        KlWord a[LANES], b[LANES], out[LANES];

        for (int i = 0; i < LANES; i++) {
            a[i] = random_word(TRUE);
            b[i] = random_word(TRUE);
        }
        g_assert_true(ops->find_function(code) != ops->plain_functions[code]);
        ops->find_function(code)(out, a, b, b, LANES);
        for (int i = 0; i < LANES; i++) {
            float expected = kl_op_compute(code, (KlWord[3]){ a[i], b[i] }).f;

            if (!is_close(code, out[i].f, expected))
                g_test_fail_printf("%s of %a and %a is %a, not %a", kl_pure_ops[code].name, a[i].f,
                                   b[i].f, out[i].f, expected);
        }
    }
}

static void test_whole_powers(void)
{
    KlLaneFunc *power = kl_host_ops_get(kl_cpu_best_level())->find_function(KL_OP_POWER_F);

    for (int base = 0; base <= 255; base++) {
        for (gint64 exponent = 0, exact = 1; exponent <= 3; exponent++, exact *= base) {
            KlWord a = { .f = (float)base }, b = { .f = (float)exponent }, out;

            power(&out, &a, &b, &b, 1);
            g_assert_cmpfloat(out.f, ==, exact);
        }
    }
}

static gboolean takes_float(KlOpcode code, int operand)
{
    if (code == KL_OP_SELECT_F)
        return operand > 0;
    return code >= KL_OP_ADD_F && code != KL_OP_TO_FLOAT && code != KL_OP_U_TO_FLOAT;
}

/* Each operand's interval is that of three values, and every choice among those must fit. */
static void check_bounds(KlOpcode code)
{
    gboolean is_float = kl_pure_ops[code].is_float;
    KlWord values[3][3];
    KlBounds operands[3];

    for (int k = 0; k < 3; k++) {
        gboolean single = g_test_rand_bit();

        operands[k] = (KlBounds){ KL_RANGE_EMPTY };
        for (int i = 0; i < 3; i++) {
            values[k][i] = i > 0 && single ? values[k][0] : random_word(takes_float(code, k));
            if (code == KL_OP_TO_SMALL && k == 1)
                values[k][i].f = 255;

            KlBounds one = kl_bounds_of_word(values[k][i], takes_float(code, k));

            kl_bounds_include(&operands[k], &one);
        }
    }

    KlBounds bounds = kl_bounds_compute(
        code, (const KlBounds *[]){ operands, operands + 1, operands + 2 }, FALSE);

    for (int i = 0; i < 27; i++) {
        KlWord words[] = { values[0][i % 3], values[1][i / 3 % 3], values[2][i / 9] };
        KlWord word = kl_op_compute(code, words);
        double value = is_float ? (double)word.f : (double)word.i;

        if (isnan(value) ? !bounds.may_be_nan
                         : !(value >= bounds.range.min && value <= bounds.range.max))
            g_test_fail_printf("%s of %#x and %#x is %g, outside %g to %g", kl_pure_ops[code].name,
                               words[0].i, words[1].i, value, bounds.range.min, bounds.range.max);
    }
}

static void test_bounds(void)
{
    for (int round = 0; round < (test_is_slow() ? 4000000 : 200000) && !g_test_failed(); round++)
        check_bounds(round % KL_N_PURE_OPS);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_data_func("/accuracy/baseline", GINT_TO_POINTER(KL_CPU_BASELINE), test_accuracy);
    g_test_add_data_func("/accuracy/avx2", GINT_TO_POINTER(KL_CPU_AVX2), test_accuracy);
    g_test_add_func("/whole-powers", test_whole_powers);
    g_test_add_func("/bounds", test_bounds);
    return g_test_run();
}
