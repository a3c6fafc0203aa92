/* MFG's arithmetic where C's own would trap, or be undefined, or not be vectorised. The folder
 * backends has the same for OpenCL C and for LLVM. */
#pragma once

#include <math.h>
#include <stdint.h>

static inline int kl_add(int a, int b)
{
    return (int)((unsigned)a + (unsigned)b);
}

static inline int kl_sub(int a, int b)
{
    return (int)((unsigned)a - (unsigned)b);
}

static inline int kl_mul(int a, int b)
{
    return (int)((unsigned)a * (unsigned)b);
}

static inline int kl_div(int a, int b)
{
    return b == 0 ? 0 : b == -1 ? kl_sub(0, a) : a / b;
}

static inline int kl_rem(int a, int b)
{
    return b == 0 || b == -1 ? 0 : a % b;
}

static inline int kl_div_u(unsigned a, unsigned b)
{
    return b == 0 ? 0 : (int)(a / b);
}

static inline int kl_rem_u(unsigned a, unsigned b)
{
    return b == 0 ? 0 : (int)(a % b);
}

static inline int kl_min(int a, int b)
{
    return a < b ? a : b;
}

static inline int kl_max(int a, int b)
{
    return a > b ? a : b;
}

/* If one is NaN, the other. */
static inline float kl_min_f(float a, float b)
{
    return (a < b) | __builtin_isnan(b) ? a : b;
}

static inline float kl_max_f(float a, float b)
{
    return (a > b) | __builtin_isnan(b) ? a : b;
}

/* Rounded once, where the processor can do that. */
static inline float kl_mul_add(float a, float b, float c)
{
#ifdef __FMA__
    return fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

static inline int kl_power(int base, unsigned exponent)
{
    int result = 1;

    for (; exponent; exponent >>= 1, base = kl_mul(base, base))
        result = exponent & 1 ? kl_mul(result, base) : result;
    return result;
}

/* Halves go away from zero. The constant is the float just below a half. */
static inline float kl_round(float a)
{
    return truncf(a + copysignf(0.49999997f, a));
}

/* These three saturate, and make 0 of NaN. */
static inline int kl_to_int(float a)
{
    return a >= 0x1p31f ? INT32_MAX : a > -0x1p31f ? (int)a : a < 0 ? INT32_MIN : 0;
}

static inline int kl_to_unsigned(float a)
{
    return a >= 0x1p32f ? -1 : a > 0 ? (int)(unsigned)a : 0;
}

static inline int kl_to_small(float a, float most)
{
    float positive = a > 0 ? a : 0;

    return (int)(positive < most ? positive : most);
}

/* Every bit of either argument moves about half of the result's. */
static inline int kl_hash(unsigned a, unsigned b)
{
    unsigned bits = a ^ (b * 0x9e3779b9u + 0x7f4a7c15u);

    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return (int)(bits ^ bits >> 16);
}
