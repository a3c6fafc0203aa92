/* The inner loops of inference on the cpu backend. They are written once, in tensor-ops.c, and
 * compiled for each instruction set at its own vector width. */
#pragma once

#include "base/cpu.h"
#include "nn/arithmetic.h"

#define KL_TILE_ROWS 4     /* multiply() is quickest for multiples of these, */
#define KL_TILE_COLUMNS 24 /* which fill the registers */
#define KL_COLUMN_MULTIPLE 8

/* c = a x b. The rows of b can lie anywhere, and may overlap, so for a convolution they are just
 * the input, shifted by each tap. */
typedef struct {
    int rows, depth;
    int columns; /* a multiple of KL_COLUMN_MULTIPLE */
    const float *a;
    gsize a_row_stride, a_depth_stride;
    const float *b;
    const int *b_rows; /* where in b each of its @depth rows starts */
    float *c;          /* with no gap between its rows */
} KlProduct;

typedef struct {
    void (*multiply)(const KlProduct *product);

    /* For rows so short that a call of memcpy() for each would cost more than the copy. */
    void (*copy_rows)(float *dst, int dst_stride, const float *src, int src_stride, int width,
                      int rows);

    /* @dst[i] = @src[i x @stride]. */
    void (*gather)(float *dst, const float *src, int stride, int count);
} KlTensorOps;

extern const KlTensorOps kl_tensor_ops_baseline, kl_tensor_ops_avx2;

static inline const KlTensorOps *kl_tensor_ops_get(KlCpuLevel level)
{
    return KL_TABLE_FOR_LEVEL(kl_tensor_ops, level);
}
