/* The inner loops of transformers: products with packed matrices, and functions of each row. They
 * are written once, in matrix-ops.c, and compiled for each instruction set at its own width. */
#pragma once

#include "nn/simd/wide-table.h"

#include <glib.h>

/* A packed matrix is cut into panels of this many columns, each with its rows one after another, so
 * that a product reads memory in order. Zeros fill the last panel. */
#define KL_PANEL_COLUMNS 16
#define KL_PANEL_ROWS 6 /* multiply() is quickest for multiples of this */

static inline gint64 kl_packed_floats(int depth, int columns)
{
    return (gint64)depth * ((columns + KL_PANEL_COLUMNS - 1) / KL_PANEL_COLUMNS) * KL_PANEL_COLUMNS;
}

/* Strides are in floats. */
typedef struct {
    const float *data;
    gsize row_stride, column_stride;
} KlMatrix;

/* c = a x b + bias */
typedef struct {
    int rows, depth, columns;
    KlMatrix a;
    const float *b;    /* packed */
    const float *bias; /* for each column, or NULL */
    float *c;
    gsize c_row_stride;
} KlPackedProduct;

/* The rows of pack() aside, those of these functions have no gaps between them. */
typedef struct {
    void (*pack)(float *packed, KlMatrix b, int depth, int columns);
    void (*multiply)(const KlPackedProduct *product);

    /* @dst may be @src. If there are @sums, the rows are left to be divided by them. */
    void (*softmax)(float *dst, const float *src, int length, int rows, float *sums);
    void (*divide_rows)(float *first, int length, int rows, const float *divisors);

    /* Each row less its mean, over its deviation, x @scale + @shift. @dst is not @src. */
    void (*standardise)(float *dst, const float *src, int length, int rows, const float *scale,
                        const float *shift, float epsilon);

    /* @dst[x][y] = @src[y][x], for a source of @rows by @columns. */
    void (*transpose)(float *dst, gsize dst_stride, const float *src, gsize src_stride, int rows,
                      int columns);
} KlMatrixOps;

extern const KlMatrixOps kl_matrix_ops_baseline, kl_matrix_ops_avx2, kl_matrix_ops_avx512;

static inline const KlMatrixOps *kl_matrix_ops_get(KlCpuLevel level)
{
    return KL_WIDE_TABLE_FOR_LEVEL(kl_matrix_ops, level);
}
