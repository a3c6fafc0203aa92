/* sin(), exp(), pow() and the like, without branches, so that the C compiler vectorises them. Each
 * brings its argument near zero or one, where a few terms of Taylor's series are enough. They are
 * within 3 units of the last place. The rare arguments that need more care go to libm. */
#include "mfg/backends/host-private.h"

#include <float.h>
#include <math.h>

#define INLINE static inline __attribute__((always_inline))

/* Adding this rounds a float to a whole number, which its low bits then hold. */
#define ROUNDER 0x1.8p23f

INLINE gint32 bits_of(float value)
{
    return (KlWord){ .f = value }.i;
}

INLINE float float_of(guint32 bits)
{
    return (KlWord){ .i = (gint32)bits }.f;
}

/* A NaN stays one. */
INLINE float limit(float value, float least, float most)
{
    value = value < least ? least : value;
    return value > most ? most : value;
}

typedef struct {
    float sine, cosine; /* of what is left after the quarter turns */
    gint32 quarters;
} Angle;

INLINE gboolean is_vast_angle(float a, float b)
{
    return !(fabsf(a) < 0x1p20f);
}

INLINE Angle reduce_angle(float a)
{
    float rounded = a * (float)M_2_PI + ROUNDER;
    float r = (float)((double)a - (double)(rounded - ROUNDER) * M_PI_2);
    float r2 = r * r;
    float odd = -1 / 6.0f + r2 * (1 / 120.0f + r2 * (-1 / 5040.0f + r2 * (1 / 362880.0f)));
    float even = 1 / 24.0f + r2 * (-1 / 720.0f + r2 * (1 / 40320.0f + r2 * (-1 / 3628800.0f)));

    return (Angle){ r + r * r2 * odd, 1 + r2 * (-0.5f + r2 * even), bits_of(rounded) };
}

INLINE float wave(Angle angle, guint32 quarters)
{
    return float_of((guint32)bits_of(quarters & 1 ? angle.cosine : angle.sine) ^ (quarters & 2)
                                                                                     << 30);
}

INLINE float sine(float a, float b)
{
    Angle angle = reduce_angle(a);

    return wave(angle, angle.quarters);
}

INLINE float cosine(float a, float b)
{
    Angle angle = reduce_angle(a);

    return wave(angle, angle.quarters + 1U);
}

INLINE float tangent(float a, float b)
{
    Angle angle = reduce_angle(a);

    return wave(angle, angle.quarters) / wave(angle, angle.quarters + 1U);
}

/* In two steps, so that it may overflow or fade away as it should. */
INLINE float times_two_to(float value, gint32 exponent)
{
    guint32 half = exponent >> 1;

    return value * float_of((half + 127) << 23) * float_of((exponent - half + 127) << 23);
}

INLINE float small_exp(float r)
{
    float tail = 1 / 24.0f + r * (1 / 120.0f + r * (1 / 720.0f + r * (1 / 5040.0f)));

    return 1 + (r + r * r * (0.5f + r * (1 / 6.0f + r * tail)));
}

INLINE gint32 whole_of(float rounded)
{
    return (gint32)((guint32)bits_of(rounded) - (guint32)bits_of(ROUNDER));
}

INLINE float two_to(float a, float b)
{
    float y = limit(a, -160, 130);
    float rounded = y + ROUNDER;

    return times_two_to(small_exp((y - (rounded - ROUNDER)) * (float)M_LN2), whole_of(rounded));
}

INLINE float e_to(float a, float b)
{
    const float coarse_ln2 = 0x1.62ep-1f; /* its product with the exponent is exact */
    float x = limit(a, -110, 90);
    float rounded = x * (float)M_LOG2E + ROUNDER;
    float whole = rounded - ROUNDER;

    return times_two_to(small_exp(x - whole * coarse_ln2 - whole * (float)(M_LN2 - coarse_ln2)),
                        whole_of(rounded));
}

INLINE gboolean never(float a, float b)
{
    return FALSE;
}

INLINE gboolean is_abnormal(float a)
{
    return !((a >= FLT_MIN) & (a <= FLT_MAX));
}

/* a = mantissa × 2^exponent, with the mantissa between the roots of a half and of two. */
INLINE float split(float a, gint32 *exponent)
{
    *exponent = (gint32)((guint32)bits_of(a) - (guint32)bits_of((float)M_SQRT1_2)) >> 23;
    return float_of((guint32)bits_of(a) - ((guint32)*exponent << 23));
}

INLINE float small_log(float mantissa)
{
    float s = (mantissa - 1) / (mantissa + 1);
    float s2 = s * s;

    return 2 * s + s * s2 * (2 / 3.0f + s2 * (2 / 5.0f + s2 * (2 / 7.0f + s2 * (2 / 9.0f))));
}

/* Black, and colours that were pushed below it, are not rare. */
INLINE float at_most_zero(float a, float otherwise)
{
    return a > 0 ? otherwise : a == 0 ? -INFINITY : NAN;
}

INLINE gboolean has_odd_logarithm(float a, float b)
{
    return (a > 0) & is_abnormal(a);
}

INLINE float logarithm(float a, float b)
{
    gint32 exponent = 0;
    float rest = small_log(split(a, &exponent));

    return at_most_zero(a, (float)exponent * (float)M_LN2 + rest);
}

INLINE float logarithm2(float a, float b)
{
    gint32 exponent = 0;
    float rest = small_log(split(a, &exponent));

    return at_most_zero(a, (float)exponent + rest * (float)M_LOG2E);
}

INLINE gboolean is_odd_power(float a, float b)
{
    return (is_abnormal(a) & !((bits_of(a) == 0) & (b > 0))) | !(fabsf(b) < 0x1p16f);
}

/* In doubles, so that 10 ^ 2 is 100, and x ^ 1 is x. */
INLINE float power(float a, float b)
{
    gint32 exponent = 0;
    double mantissa = split(a, &exponent);
    double s = (mantissa - 1) / (mantissa + 1);
    double s2 = s * s;
    double s4 = s2 * s2;
    double series =
        (1 + s2 * (1 / 3.0)) +
        s4 * ((1 / 5.0 + s2 * (1 / 7.0)) + s4 * (1 / 9.0 + s2 * (1 / 11.0) + s4 * (1 / 13.0)));
    double y = b * (exponent + 2 * M_LOG2E * s * series);
    float rounded = limit((float)y, -160, 130) + ROUNDER;
    double r = (y - (rounded - ROUNDER)) * M_LN2;
    double r2 = r * r;
    double growth =
        (1 + r) + r2 * ((1 / 2.0 + r * (1 / 6.0)) +
                        r2 * ((1 / 24.0 + r * (1 / 120.0)) +
                              r2 * (1 / 720.0 + r * (1 / 5040.0) + r2 * (1 / 40320.0))));
    float result = times_two_to((float)growth, whole_of(rounded));

    return float_of(bits_of(result) & -(bits_of(a) != 0) & -(whole_of(rounded) != -160));
}

INLINE gboolean has_odd_direction(float y, float x)
{
    return is_abnormal(fabsf(x) + fabsf(y));
}

INLINE float direction(float y, float x)
{
    gboolean steep = fabsf(y) > fabsf(x);
    float run = steep ? fabsf(y) : fabsf(x);
    float rise = steep ? fabsf(x) : fabsf(y);
    gboolean diagonal = rise > run * (float)(M_SQRT2 - 1);
    float u = (diagonal ? rise - run : rise) / (diagonal ? rise + run : run);
    float u2 = u * u;
    float tail = 1 / 9.0f + u2 * (-1 / 11.0f + u2 * (1 / 13.0f + u2 * (-1 / 15.0f)));
    float angle = u + u * u2 * (-1 / 3.0f + u2 * (1 / 5.0f + u2 * (-1 / 7.0f + u2 * tail)));

    angle += diagonal ? (float)M_PI_4 : 0;
    angle = steep ? (float)M_PI_2 - angle : angle;
    return copysignf(bits_of(x) < 0 ? (float)M_PI - angle : angle, y);
}

INLINE gboolean has_odd_rest(float a, float b)
{
    return is_abnormal(fabsf(b)) | !(fabsf(a) < fabsf(b) * 0x1p24f);
}

/* Exact, as a double holds the product. */
INLINE float rest(float a, float b)
{
    return copysignf((float)(a - trunc((double)a / b) * b), a);
}

/* clang-format off */
#define FUNCTIONS(X) \
    X(SIN,     sine,       is_vast_angle,     sinf(a)) \
    X(COS,     cosine,     is_vast_angle,     cosf(a)) \
    X(TAN,     tangent,    is_vast_angle,     tanf(a)) \
    X(EXP,     e_to,       never,             expf(a)) \
    X(EXP2,    two_to,     never,             exp2f(a)) \
    X(LOG,     logarithm,  has_odd_logarithm, logf(a)) \
    X(LOG2,    logarithm2, has_odd_logarithm, log2f(a)) \
    X(POWER_F, power,      is_odd_power,      powf(a, b)) \
    X(ATAN2,   direction,  has_odd_direction, atan2f(a, b)) \
    X(REM_F,   rest,       has_odd_rest,      fmodf(a, b))
/* clang-format on */

#define X(name, quick, is_rare, careful)                                                           \
    static void run_##name(KlWord *restrict out, const KlWord *as, const KlWord *bs,               \
                           const KlWord *cs, int count)                                            \
    {                                                                                              \
        gboolean any_rare = FALSE;                                                                 \
                                                                                                   \
        for (int lane = 0; lane < count; lane++) {                                                 \
            out[lane].f = quick(as[lane].f, bs[lane].f);                                           \
            any_rare |= is_rare(as[lane].f, bs[lane].f);                                           \
        }                                                                                          \
        for (int lane = 0; any_rare && lane < count; lane++) {                                     \
            float a = as[lane].f;                                                                  \
            float b = bs[lane].f;                                                                  \
                                                                                                   \
            if (is_rare(a, b))                                                                     \
                out[lane].f = careful;                                                             \
        }                                                                                          \
    }
FUNCTIONS(X)
#undef X

KlLaneFunc *KL_FOR_SET(kl_find_vector_function)(KlOpcode code)
{
    static KlLaneFunc *const functions[KL_N_PURE_OPS] = {
#define X(name, ...) [KL_OP_##name] = run_##name,
        FUNCTIONS(X)
#undef X
    };

    return functions[code];
}
