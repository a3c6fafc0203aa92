/* MatMul and Gemm, as others see them. */
#pragma once

#include "nn/step.h"
#include "nn/walk.h"

/* What the params of a planned one start with. kernels/nn/matmul.cl repeats it. Strides are in
 * elements, and hide any transposition. */
typedef struct {
    KlWalk stack; /* which matrices of a and b make each matrix of the result */
    int matrices, b_matrices;
    int rows, columns, depth;
    int a_row_stride, a_depth_stride;
    int b_depth_stride, b_column_stride;
    int c_row_stride, c_column_stride;
    float alpha, beta;
    KlActivation activation;
} KlMatMul;

/* Makes the MatMul @self do the work of @next, the only reader of its result, if that adds a
 * constant to each column. */
gboolean kl_mat_mul_absorb_bias(KlNnNode *self, const KlNnNode *next);
