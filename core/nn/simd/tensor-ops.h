/* The inner loops of inference on the cpu backend. They are written once, in tensor-ops.c, and
 * compiled for each instruction set at its own vector width. */
#pragma once

#include "nn/simd/wide-table.h"
#include "nn/simd/winograd.h"

#define KL_TILE_ROWS 4       /* multiply() is quickest for multiples of this, */
#define KL_COLUMN_MULTIPLE 8 /* and slow for fewer columns than this */

/* c = a x b. The rows of b can lie anywhere, and may overlap, so for a convolution they are just
 * the input, shifted by each tap. */
typedef struct {
    int rows, depth;
    int lines, columns; /* a row of b or c is several lines, as a part of a picture is */
    const float *a;     /* with no gap between its rows */
    const float *b;
    const int *b_rows; /* where in b each of its @depth rows starts */
    float *c;
    gsize c_row_stride, b_line_stride, c_line_stride;
    const float *bias; /* for each row, or NULL */
    KlBounds bounds;
} KlProduct;

typedef struct {
    int lanes;

    void (*multiply)(const KlProduct *product);

    /* For rows so short that a call of memcpy() for each would cost more than the copy. */
    void (*copy_rows)(float *dst, int dst_stride, const float *src, int src_stride, int width,
                      int rows);

    /* The same, from floats that are @step apart. */
    void (*gather_rows)(float *dst, int dst_stride, const float *src, gsize src_stride, int step,
                        int width, int rows);

    /* As resample() of element-ops.h, if each vector of @dst needs only the vector of @src that
     * starts at its first offset. Both counts are at least @lanes. */
    void (*enlarge)(float *dst, const float *src, int src_count, const int *offsets,
                    const float *weights, int count, int taps);

    /* @dst[i] = @a[i] x @a_weight + @b[i] x @b_weight */
    void (*mix)(float *dst, const float *a, float a_weight, const float *b, float b_weight,
                int count);

    const KlWinogradOps *winograd;
} KlTensorOps;

extern const KlTensorOps kl_tensor_ops_baseline, kl_tensor_ops_avx2, kl_tensor_ops_avx512;

static inline const KlTensorOps *kl_tensor_ops_get(KlCpuLevel level)
{
    return KL_WIDE_TABLE_FOR_LEVEL(kl_tensor_ops, level);
}
