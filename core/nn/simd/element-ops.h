/* The inner loops of the operators that do little with each element. They are plain loops, in
 * element-ops.c, which the compiler vectorises for each instruction set. */
#pragma once

#include "base/cpu.h"
#include "nn/arithmetic.h"

typedef struct {
    /* @dst[i] = activation(@src[i] x @scale + @shift). @dst may be @src. */
    void (*activate)(float *dst, const float *src, int count, float scale, float shift,
                     KlActivation activation);

    /* @dst[i] = binary(@a[i x @a_stride], @b[i x @b_stride]), where a stride is 0 or 1. @dst may be
     * @a. */
    void (*combine)(float *dst, const float *a, int a_stride, const float *b, int b_stride,
                    int count, KlBinary binary);

    /* Element x of row y of @dst is @src[y x @row_stride + x x @stride]. */
    void (*copy_block)(float *dst, int dst_stride, const float *src, int stride, int row_stride,
                       int width, int rows);

    /* @dst[i] += @src[i] x @weight */
    void (*add_scaled)(float *dst, const float *src, int count, float weight);

    /* @dst[i] is the sum of @src[@offsets[j]] x @weights[j], for j = tap x @count + i. */
    void (*resample)(float *dst, const float *src, const int *offsets, const float *weights,
                     int count, int taps);

    /* Of @src[i], and of (@src[i] - @centre)². They add floats, so @count should be at most a few
     * thousand. */
    float (*sum)(const float *src, int count);
    float (*sum_squares)(const float *src, int count, float centre);

    /* Adds each of @rows rows to @sums. */
    void (*sum_rows)(double *sums, const float *src, int row_stride, int width, int rows);
} KlElementOps;

extern const KlElementOps kl_element_ops_baseline, kl_element_ops_avx2;

static inline const KlElementOps *kl_element_ops_get(KlCpuLevel level)
{
    return KL_TABLE_FOR_LEVEL(kl_element_ops, level);
}
