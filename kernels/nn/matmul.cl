/* Matrix products. b is read from a packed copy, in blocks of 8 columns. */

/* As in core/nn/ops/matmul.h. */
typedef struct {
    Walk stack;
    int matrices, b_matrices;
    int rows, columns, depth;
    int a_row_stride, a_depth_stride;
    int b_depth_stride, b_column_stride;
    int c_row_stride, c_column_stride;
    float alpha, beta;
    Activation activation;
} Product;

#define ITEM_ROWS 4

/* To [matrix][depth][column], with zeros to fill each row's last block. */
__kernel void matmul_pack(__global const float *b, __global float *packed, Product p)
{
    int id = get_global_id(0);
    int width = ceil_div(p.columns, 8) * 8;
    int column = id % width;
    int row = id / width;

    if (row >= p.b_matrices * p.depth)
        return;
    b += row / p.depth * p.depth * p.columns + row % p.depth * p.b_depth_stride;
    packed[id] = column < p.columns ? b[column * p.b_column_stride] : 0.0f;
}

__attribute__((always_inline)) void matmul_store(__global float *result, __global const float *c,
                                                 const Product *p, float8 sums, int matrix, int row,
                                                 int block)
{
    float lanes[8] = { sums.s0, sums.s1, sums.s2, sums.s3, sums.s4, sums.s5, sums.s6, sums.s7 };

#pragma unroll
    for (int i = 0; i < 8; i++) {
        int column = block * 8 + i;

        if (column < p->columns) {
            float added =
                c ? p->beta * c[row * p->c_row_stride + column * p->c_column_stride] : 0.0f;

            result[(matrix * p->rows + row) * p->columns + column] =
                activate(p->activation, p->alpha * lanes[i] + added);
        }
    }
}

/* Each work-item computes one block of four rows. */
__kernel void matmul(__global const float *restrict a, __global const float8 *restrict b,
                     __global const float *restrict c, __global float *restrict result, Product p)
{
    int id = get_global_id(0);
    int blocks = ceil_div(p.columns, 8);
    int bands = ceil_div(p.rows, ITEM_ROWS);
    int block = id % blocks;
    int top = id / blocks % bands * ITEM_ROWS;
    int matrix = id / blocks / bands;
    float8 sums[ITEM_ROWS];
    int starts[ITEM_ROWS];

    if (matrix >= p.matrices)
        return;

    int2 sources = walk_offsets(&p.stack, matrix);

    a += sources.x * p.rows * p.depth;
    b += sources.y * p.depth * blocks + block;
#pragma unroll
    for (int i = 0; i < ITEM_ROWS; i++) {
        sums[i] = 0.0f;
        starts[i] = min(top + i, p.rows - 1) * p.a_row_stride;
    }
#pragma unroll 4
    for (int k = 0; k < p.depth; k++) {
        float8 weights = b[k * blocks];

#pragma unroll
        for (int i = 0; i < ITEM_ROWS; i++)
            sums[i] += a[starts[i] + k * p.a_depth_stride] * weights;
    }
#pragma unroll
    for (int i = 0; i < ITEM_ROWS; i++) {
        if (top + i < p.rows)
            matmul_store(result, c, &p, sums[i], matrix, top + i, block);
    }
}

/* Each group computes one block of one row: its items share the depth, and then add up. */
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
matmul_shared(__global const float *restrict a, __global const float8 *restrict b,
              __global const float *restrict c, __global float *restrict result, Product p)
{
    __local float8 sums[GROUP];
    int item = get_local_id(0);
    int id = own_group();
    int blocks = ceil_div(p.columns, 8);
    int block = id % blocks;
    int row = id / blocks % p.rows;
    int matrix = id / blocks / p.rows;
    int2 sources = walk_offsets(&p.stack, matrix);
    float8 sum = 0.0f;

    a += sources.x * p.rows * p.depth + row * p.a_row_stride;
    b += sources.y * p.depth * blocks + block;
    for (int k = item; k < p.depth; k += GROUP)
        sum += a[k * p.a_depth_stride] * b[k * blocks];
    sums[item] = sum;
    for (int step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < step)
            sums[item] += sums[item + step];
    }
    if (item == 0)
        matmul_store(result, c, &p, sums[0], matrix, row, block);
}
