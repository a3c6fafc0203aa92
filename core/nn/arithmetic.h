/* What the operators compute for one element. kernels/nn/common.cl repeats all of this. */
#pragma once

#include <glib.h>
#include <math.h>

typedef enum {
    KL_ACTIVATION_NONE,
    KL_ACTIVATION_RELU,
    KL_ACTIVATION_SIGMOID,
    KL_ACTIVATION_TANH,
} KlActivation;

typedef enum {
    KL_BINARY_ADD,
    KL_BINARY_SUB,
    KL_BINARY_MUL,
    KL_BINARY_DIV,
    KL_BINARY_MAX,
} KlBinary;

static inline float kl_activate(KlActivation activation, float x)
{
    switch (activation) {
    case KL_ACTIVATION_RELU:
        return x < 0 ? 0 : x;
    case KL_ACTIVATION_SIGMOID:
        return 1 / (1 + expf(-x));
    case KL_ACTIVATION_TANH:
        return tanhf(x);
    default:
        return x;
    }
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
    default:
        return b > a ? b : a;
    }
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
    default:
        return MAX(a, b);
    }
}
