/* sRGB's curve, between stored values and linear light, both from 0 to 1. The fast backends use
 * polynomials instead; see simd/light-ops.c. */
#pragma once

#include <math.h>

static inline double kl_srgb_to_linear(double value)
{
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static inline double kl_srgb_from_linear(double light)
{
    return light <= 0.0031308 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
}
