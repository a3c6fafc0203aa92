/* Compiled once for each instruction set, with KL_ELEMENT_OPS naming its table. */
#include "nn/simd/element-ops.h"

#include <float.h>

/* Callers pass kinds and strides as constants, which only pays if the function is inlined. */
#define INLINE static inline __attribute__((always_inline))

/* ---- Functions of one number ---- */

typedef union {
    float value;
    guint32 bits;
} Float;

/* A call of expf() would keep a loop from being vectorised. e^x is 2^n e^r, where n is whole and r
 * is so small that a short series gives e^r to the last digit. */
INLINE float exponential(float x)
{
    const float rounder = 0x1.8p23f; /* added to a number, leaves its whole part in the low bits */

    x = kl_clip(x, -104, 89);

    Float rounded = { x * (float)M_LOG2E + rounder };
    float n = rounded.value - rounder;
    /* ln 2 in two parts, of which the first is short enough for an exact product. */
    float r = x - n * 0.693359375f - n * (float)(M_LN2 - 0.693359375);
    float tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    /* 2^n in two factors, as it may lie just beyond the range of a float. */
    guint32 exponents = rounded.bits - (Float){ rounder }.bits + 2 * 127;
    Float first = { .bits = exponents / 2 << 23 };
    Float second = { .bits = (exponents - exponents / 2) << 23 };

    return (1 + r * (1 + r * (0.5f + r * (1.0f / 6 + r * tail)))) * first.value * second.value;
}

/* Of a positive float that is not tiny. It is 2^n m, with m so near 1 that a series converges fast.
 */
INLINE float logarithm(float x)
{
    guint32 lowest = (Float){ (float)M_SQRT1_2 }.bits;
    guint32 above = (Float){ x }.bits - lowest;
    float n = (float)((gint32)above >> 23);
    float m = (Float){ .bits = lowest + above % (1 << 23) }.value;
    float t = (m - 1) / (m + 1);
    float s = t * t;

    return n * (float)M_LN2 +
           t * (2 + s * (2.0f / 3 + s * (2.0f / 5 + s * (2.0f / 7 + s * (2.0f / 9)))));
}

/* Near zero, the formula would lose its digits in the subtraction, and the series takes over. */
INLINE float hyperbolic_tangent(float x)
{
    float s = x * x;
    float near =
        x + x * s * (-1.0f / 3 + s * (2.0f / 15 + s * (-17.0f / 315 + s * (62.0f / 2835))));
    float far = 1 - 2 / (exponential(kl_clip(2 * x, -40, 40)) + 1);

    return s < 0.1f ? near : far;
}

/* The share of a normal distribution that lies above @a, from 0 to 8, to within 2e-7. It is a power
 * of 2, whose exponent is a polynomial that was fitted for the least greatest error. */
INLINE float normal_tail(float a)
{
    const float rounder = 0x1.8p23f + 126; /* leaves the exponent of 2^(n - 1) in the low bits */
    float high =
        -5.08918194e-4f + a * (-3.56937308e-5f + a * (9.12035193e-6f - a * 4.70435992e-7f));
    float low = -0.459112555f + a * (-0.0528168976f + a * (0.00754706096f + a * high));
    float power = a * (-1.15111434f + a * low);
    Float rounded = { power + rounder };
    float r = power - (rounded.value - rounder);
    float rest = 0.0555073392f + r * (0.00967152278f + r * 0.00132646932f);

    return (1 + r * (0.693146977f + r * (0.240222419f + r * rest))) *
           (Float){ .bits = rounded.bits << 23 }.value;
}

INLINE float gelu(float x)
{
    float a = fabsf(x) < 8 ? fabsf(x) : 8;

    return (x < 0 ? 0 : x) - a * normal_tail(a);
}

/* Near zero, as for the hyperbolic tangent, a series takes over. */
INLINE float error_function(float x)
{
    float s = x * x;
    float near = (float)M_2_SQRTPI * x *
                 (1 + s * (-1.0f / 3 + s * (1.0f / 10 + s * (-1.0f / 42 + s * (1.0f / 216)))));
    float far = copysignf(1 - 2 * normal_tail(kl_clip(fabsf(x) * (float)M_SQRT2, 0, 8)), x);

    return s < 0.1f ? near : far;
}

INLINE float sigmoid(float x)
{
    return 1 / (1 + exponential(kl_clip(-x, -80, 80)));
}

INLINE void activate_as(float *dst, const float *src, int count, float scale, float shift,
                        KlActivation activation, KlActivationKind kind)
{
    activation.kind = kind;
    for (int i = 0; i < count; i++) {
        float x = src[i] * scale + shift;

        if (kind == KL_ACTIVATION_SIGMOID)
            dst[i] = sigmoid(x);
        else if (kind == KL_ACTIVATION_GELU)
            dst[i] = gelu(x);
        else if (kind == KL_ACTIVATION_GELU_TANH)
            dst[i] = x < -20 ? 0 : x * sigmoid(kl_gelu_gate(x));
        else if (kind == KL_ACTIVATION_ERF)
            dst[i] = error_function(x);
        else if (kind == KL_ACTIVATION_TANH)
            dst[i] = hyperbolic_tangent(x);
        else if (kind == KL_ACTIVATION_EXP)
            dst[i] = exponential(x);
        else
            dst[i] = kl_activate(activation, x);
    }
}

static void activate(float *dst, const float *src, int count, float scale, float shift,
                     KlActivation activation)
{
#define CASE(kind)                                                                                 \
    case kind:                                                                                     \
        activate_as(dst, src, count, scale, shift, activation, kind);                              \
        break

    switch ((KlActivationKind)activation.kind) {
        CASE(KL_ACTIVATION_NONE);
        CASE(KL_ACTIVATION_RELU);
        CASE(KL_ACTIVATION_SIGMOID);
        CASE(KL_ACTIVATION_TANH);
        CASE(KL_ACTIVATION_LEAKY_RELU);
        CASE(KL_ACTIVATION_CLIP);
        CASE(KL_ACTIVATION_HARD_SIGMOID);
        CASE(KL_ACTIVATION_HARD_SWISH);
        CASE(KL_ACTIVATION_GELU);
        CASE(KL_ACTIVATION_GELU_TANH);
        CASE(KL_ACTIVATION_ABS);
        CASE(KL_ACTIVATION_EXP);
        CASE(KL_ACTIVATION_FLOOR);
        CASE(KL_ACTIVATION_NEG);
        CASE(KL_ACTIVATION_SQRT);
        CASE(KL_ACTIVATION_COS);
        CASE(KL_ACTIVATION_ELU);
        CASE(KL_ACTIVATION_ERF);
        CASE(KL_ACTIVATION_LOG);
        CASE(KL_ACTIVATION_MISH);
        CASE(KL_ACTIVATION_RECIPROCAL);
        CASE(KL_ACTIVATION_SIN);
        CASE(KL_ACTIVATION_SOFTPLUS);
        CASE(KL_ACTIVATION_CEIL);
        CASE(KL_ACTIVATION_ROUND);
    }
#undef CASE
}

/* ---- Functions of two ---- */

INLINE void combine_as(float *dst, const float *a, int a_stride, const float *b, int b_stride,
                       int count, KlBinary binary)
{
    if (a_stride && b_stride) {
        for (int i = 0; i < count; i++)
            dst[i] = kl_combine(binary, a[i], b[i]);
    } else if (a_stride) {
        for (int i = 0; i < count; i++)
            dst[i] = kl_combine(binary, a[i], *b);
    } else {
        for (int i = 0; i < count; i++)
            dst[i] = kl_combine(binary, *a, b[i * b_stride]);
    }
}

/* As for a gamma curve. Leaves any base that is negative, tiny or infinite to powf(). */
static gboolean raise_quickly(float *dst, const float *bases, float exponent, int count)
{
    int odd = !(exponent > 0 && exponent <= FLT_MAX);

    for (int i = 0; i < count; i++)
        odd |= (bases[i] != 0) & !((bases[i] >= FLT_MIN) & (bases[i] <= FLT_MAX));
    if (odd)
        return FALSE;
    for (int i = 0; i < count; i++) {
        float power = exponential(exponent * logarithm(bases[i] > 0 ? bases[i] : 1));

        dst[i] = bases[i] > 0 ? power : 0;
    }
    return TRUE;
}

static void combine(float *dst, const float *a, int a_stride, const float *b, int b_stride,
                    int count, KlBinary binary)
{
#define CASE(binary)                                                                               \
    case binary:                                                                                   \
        combine_as(dst, a, a_stride, b, b_stride, count, binary);                                  \
        break

    if (binary == KL_BINARY_POW && a_stride && !b_stride && raise_quickly(dst, a, *b, count))
        return;
    switch (binary) {
        CASE(KL_BINARY_ADD);
        CASE(KL_BINARY_SUB);
        CASE(KL_BINARY_MUL);
        CASE(KL_BINARY_DIV);
        CASE(KL_BINARY_MAX);
        CASE(KL_BINARY_MIN);
        CASE(KL_BINARY_PRELU);
        CASE(KL_BINARY_POW);
        CASE(KL_BINARY_MOD);
        CASE(KL_BINARY_FMOD);
    }
#undef CASE
}

/* ---- Copies ---- */

INLINE void copy_as(float *restrict dst, int dst_stride, const float *restrict src, int stride,
                    int row_stride, int width, int rows)
{
    for (gssize y = 0; y < rows; y++) {
        for (gssize x = 0; x < width; x++)
            dst[y * dst_stride + x] = src[y * row_stride + x * stride];
    }
}

/* With a small constant for the width or the stride, the compiler weaves planes together, or takes
 * them apart, by shuffling vectors. */
static void copy_block(float *dst, int dst_stride, const float *src, int stride, int row_stride,
                       int width, int rows)
{
    gboolean weaves = row_stride == 1 && dst_stride == width;

    if (weaves && width == 2)
        copy_as(dst, 2, src, stride, 1, 2, rows);
    else if (weaves && width == 3)
        copy_as(dst, 3, src, stride, 1, 3, rows);
    else if (weaves && width == 4)
        copy_as(dst, 4, src, stride, 1, 4, rows);
    else if (stride == 0)
        copy_as(dst, dst_stride, src, 0, row_stride, width, rows);
    else if (stride == 1 && width >= 16)
        copy_as(dst, dst_stride, src, 1, row_stride, width, rows);
    else if (stride == 2)
        copy_as(dst, dst_stride, src, 2, row_stride, width, rows);
    else if (stride == 3)
        copy_as(dst, dst_stride, src, 3, row_stride, width, rows);
    else
        copy_as(dst, dst_stride, src, stride, row_stride, width, rows);
}

/* ---- Weighted sums ---- */

static void add_scaled(float *restrict dst, const float *restrict src, int count, float weight)
{
    for (int i = 0; i < count; i++)
        dst[i] += src[i] * weight;
}

INLINE void resample_as(float *restrict dst, const float *restrict src, const int *offsets,
                        const float *weights, gssize count, int taps)
{
    for (gssize i = 0; i < count; i++) {
        float total = src[offsets[i]] * weights[i];

        for (int tap = 1; tap < taps; tap++)
            total += src[offsets[tap * count + i]] * weights[tap * count + i];
        dst[i] = total;
    }
}

static void resample(float *dst, const float *src, const int *offsets, const float *weights,
                     int count, int taps)
{
    if (taps == 1)
        resample_as(dst, src, offsets, weights, count, 1);
    else if (taps == 2)
        resample_as(dst, src, offsets, weights, count, 2);
    else if (taps == 4)
        resample_as(dst, src, offsets, weights, count, 4);
    else
        resample_as(dst, src, offsets, weights, count, taps);
}

/* ---- Totals ---- */

#define RUNNING_SUMS 32

INLINE float term(float x, float centre, gboolean squared)
{
    return squared ? (x - centre) * (x - centre) : x;
}

/* The compiler may not reorder a sum of floats, so this one is written as many, side by side. */
INLINE float sum_as(const float *src, int count, float centre, gboolean squared)
{
    float sums[RUNNING_SUMS] = { 0 };
    float rest = 0;

    for (; count >= RUNNING_SUMS; count -= RUNNING_SUMS, src += RUNNING_SUMS) {
        for (int i = 0; i < RUNNING_SUMS; i++)
            sums[i] += term(src[i], centre, squared);
    }
    for (int i = 0; i < count; i++)
        rest += term(src[i], centre, squared);
    for (int i = 0; i < RUNNING_SUMS / 4; i++)
        rest += (sums[i] + sums[i + RUNNING_SUMS / 4]) +
                (sums[i + RUNNING_SUMS / 2] + sums[i + RUNNING_SUMS * 3 / 4]);
    return rest;
}

static float sum(const float *src, int count)
{
    return sum_as(src, count, 0, FALSE);
}

static float sum_squares(const float *src, int count, float centre)
{
    return sum_as(src, count, centre, TRUE);
}

static void sum_rows(double *sums, const float *src, int row_stride, int width, int rows)
{
    for (gssize y = 0; y < rows; y++) {
        for (int x = 0; x < width; x++)
            sums[x] += src[y * row_stride + x];
    }
}

const KlElementOps KL_ELEMENT_OPS = {
    activate, combine, copy_block, add_scaled, resample, sum, sum_squares, sum_rows,
};
