/* What the operators compute for one element. kernels/nn/common.cl repeats all of this. */
#pragma once

#include <glib.h>
#include <math.h>

typedef enum {
    KL_ACTIVATION_NONE,
    KL_ACTIVATION_RELU,
    KL_ACTIVATION_SIGMOID,
    KL_ACTIVATION_TANH,
    KL_ACTIVATION_LEAKY_RELU,   /* alpha is the slope below zero */
    KL_ACTIVATION_CLIP,         /* from alpha to beta */
    KL_ACTIVATION_HARD_SIGMOID, /* alpha x + beta, from 0 to 1 */
    KL_ACTIVATION_HARD_SWISH,   /* x times that */
    KL_ACTIVATION_GELU,
    KL_ACTIVATION_GELU_TANH, /* its approximation */
    /* These are never fused, which keeps them out of every other kernel. */
    KL_ACTIVATION_ABS,
    KL_ACTIVATION_EXP,
    KL_ACTIVATION_FLOOR,
    KL_ACTIVATION_NEG,
    KL_ACTIVATION_SQRT,
    KL_ACTIVATION_COS,
    KL_ACTIVATION_ELU, /* alpha is the limit below zero, negated */
    KL_ACTIVATION_ERF,
    KL_ACTIVATION_LOG,
    KL_ACTIVATION_MISH,
    KL_ACTIVATION_RECIPROCAL,
    KL_ACTIVATION_SIN,
    KL_ACTIVATION_SOFTPLUS,
    KL_ACTIVATION_CEIL,
    KL_ACTIVATION_ROUND, /* halves to the even number */
} KlActivationKind;

/* A function of one number, with its constants. All zeros is the one that changes nothing. */
typedef struct {
    int kind;
    float alpha, beta;
} KlActivation;

typedef enum {
    KL_BINARY_ADD,
    KL_BINARY_SUB,
    KL_BINARY_MUL,
    KL_BINARY_DIV,
    KL_BINARY_MAX,
    KL_BINARY_MIN,
    KL_BINARY_PRELU,
    KL_BINARY_POW,
    KL_BINARY_MOD,  /* with the sign of the divisor */
    KL_BINARY_FMOD, /* with that of the dividend */
} KlBinary;

/* NaN stays NaN, and @high wins if the bounds cross. */
static inline float kl_clip(float x, float low, float high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

/* The approximate Gelu is x times the sigmoid of this. */
static inline float kl_gelu_gate(float x)
{
    return (float)(2 * M_2_SQRTPI * M_SQRT1_2) * x * (1 + 0.044715f * x * x);
}

/* log(1 + e^x), in a form that cannot overflow. */
static inline float kl_softplus(float x)
{
    return (x > 0 ? x : 0) + log1pf(expf(-fabsf(x)));
}

static inline float kl_activate(KlActivation activation, float x)
{
    switch (activation.kind) {
    case KL_ACTIVATION_RELU:
        return x < 0 ? 0 : x;
    case KL_ACTIVATION_SIGMOID:
        return 1 / (1 + expf(-x));
    case KL_ACTIVATION_TANH:
        return tanhf(x);
    case KL_ACTIVATION_LEAKY_RELU:
        return x * (x < 0 ? activation.alpha : 1);
    case KL_ACTIVATION_CLIP:
        return kl_clip(x, activation.alpha, activation.beta);
    case KL_ACTIVATION_HARD_SIGMOID:
        return kl_clip(activation.alpha * x + activation.beta, 0, 1);
    case KL_ACTIVATION_HARD_SWISH:
        return x * kl_clip(activation.alpha * x + activation.beta, 0, 1);
    case KL_ACTIVATION_GELU:
        return x / 2 * erfcf(-x * (float)M_SQRT1_2);
    case KL_ACTIVATION_GELU_TANH:
        return x / (1 + expf(-kl_gelu_gate(x)));
    case KL_ACTIVATION_ABS:
        return fabsf(x);
    case KL_ACTIVATION_EXP:
        return expf(x);
    case KL_ACTIVATION_FLOOR:
        return floorf(x);
    case KL_ACTIVATION_NEG:
        return -x;
    case KL_ACTIVATION_SQRT:
        return sqrtf(x);
    case KL_ACTIVATION_COS:
        return cosf(x);
    case KL_ACTIVATION_ELU:
        return x < 0 ? activation.alpha * expm1f(x) : x;
    case KL_ACTIVATION_ERF:
        return erff(x);
    case KL_ACTIVATION_LOG:
        return logf(x);
    case KL_ACTIVATION_MISH:
        return x * tanhf(kl_softplus(x));
    case KL_ACTIVATION_RECIPROCAL:
        return 1 / x;
    case KL_ACTIVATION_SIN:
        return sinf(x);
    case KL_ACTIVATION_SOFTPLUS:
        return kl_softplus(x);
    case KL_ACTIVATION_CEIL:
        return ceilf(x);
    case KL_ACTIVATION_ROUND:
        return rintf(x);
    default:
        return x;
    }
}

/* A fused PRelu is a leaky one with a slope for each channel. Otherwise @slopes is NULL. */
static inline KlActivation kl_activation_of_channel(KlActivation activation, const float *slopes,
                                                    int channel)
{
    if (slopes)
        activation.alpha = slopes[channel];
    return activation;
}

static inline float kl_modulo(float a, float b)
{
    float rest = fmodf(a, b);

    if (rest == 0)
        return copysignf(0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

static inline float kl_combine(KlBinary binary, float a, float b)
{
    switch (binary) {
    case KL_BINARY_ADD:
        return a + b;
    case KL_BINARY_SUB:
        return a - b;
    case KL_BINARY_MUL:
        return a * b;
    case KL_BINARY_DIV:
        return a / b;
    case KL_BINARY_MAX:
        return b > a ? b : a;
    case KL_BINARY_MIN:
        return b < a ? b : a;
    case KL_BINARY_PRELU:
        return a * (a < 0 ? b : 1);
    case KL_BINARY_MOD:
        return kl_modulo(a, b);
    case KL_BINARY_FMOD:
        return fmodf(a, b);
    default:
        return powf(a, b);
    }
}

/* Rounds towards zero, to the nearest that fits. NaN gives zero. */
static inline gint64 kl_truncate_to_int64(double x)
{
    if (fabs(x) < 0x1p63)
        return (gint64)x;
    return x > 0 ? G_MAXINT64 : x < 0 ? G_MININT64 : 0;
}

static inline gint64 kl_power_int64(gint64 base, gint64 exponent)
{
    guint64 result = 1;

    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    for (guint64 square = base, bits = exponent; bits; bits /= 2, square *= square)
        result *= bits % 2 ? square : 1;
    return (gint64)result;
}

/* Overflow wraps around, and dividing by zero gives zero. */
static inline gint64 kl_combine_int64(KlBinary binary, gint64 a, gint64 b)
{
    switch (binary) {
    case KL_BINARY_ADD:
        return (gint64)((guint64)a + (guint64)b);
    case KL_BINARY_SUB:
        return (gint64)((guint64)a - (guint64)b);
    case KL_BINARY_MUL:
        return (gint64)((guint64)a * (guint64)b);
    case KL_BINARY_DIV:
        if (b == -1)
            return (gint64)(0 - (guint64)a);
        return b == 0 ? 0 : a / b;
    case KL_BINARY_MAX:
        return MAX(a, b);
    case KL_BINARY_MIN:
        return MIN(a, b);
    case KL_BINARY_MOD:
    case KL_BINARY_FMOD:
        a = b == 0 || b == -1 ? 0 : a % b;
        return binary == KL_BINARY_MOD && a != 0 && (a < 0) != (b < 0) ? a + b : a;
    default:
        return kl_power_int64(a, b);
    }
}
