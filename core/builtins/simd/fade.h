/* What the loops that draw masks share. They always work on whole runs, so that a pixel goes
 * through the same instructions however the image is cut. */
#pragma once

#include "builtins/masks/drawing.h"
#include "builtins/simd/vector.h"

#define RUN 16

INLINE float saturate(float x)
{
    return least_of(most_of(x, 0), 1);
}

/* From 0 to 1, and level at both ends. */
INLINE float ease(float x)
{
    x = saturate(x);
    return x * x * (3 - 2 * x);
}

INLINE guint16 to_mask(float share)
{
    return (guint16)(int)(share * G_MAXUINT16 + 0.5f);
}
