/* Compiled once for each instruction set, with KL_TENSOR_OPS naming its table. */
#include "nn/simd/tensor-ops.h"

#ifdef __AVX2__
#define LANES 8
#else
#define LANES 4
#endif

/* 4 x 3 sums, 3 vectors of b and 1 of a are all 16 registers of x86-64. */
#define TILE_VECTORS 3

/* Callers pass sizes and kinds as constants, which only pays if the function is inlined. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 6")

/* May lie at any float's address. */
typedef float Floats __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

/* ---- Matrix products ---- */

/* The sums stay in registers for the whole depth, and each value loaded is used 3 or 4 times. */
INLINE void multiply_tile(const KlProduct *p, int row, int column, int rows, int vectors)
{
    Floats sums[KL_TILE_ROWS][2 * TILE_VECTORS] = { 0 };
    const float *a = p->a + row * p->a_row_stride;

    for (int k = 0; k < p->depth; k++, a += p->a_depth_stride) {
        const Floats *b = (const Floats *)(p->b + column + p->b_rows[k]);

        UNROLLED
        for (int r = 0; r < rows; r++) {
            UNROLLED
            for (int v = 0; v < vectors; v++)
                sums[r][v] += a[r * p->a_row_stride] * b[v];
        }
    }
    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            ((Floats *)(p->c + (row + r) * p->columns + column))[v] = sums[r][v];
    }
}

INLINE void multiply_rows(const KlProduct *p, int row, int rows)
{
    int column = 0;

    /* Few rows need twice the columns, or each addition waits for the one before it. */
    for (; 2 * rows <= KL_TILE_ROWS && column + 2 * TILE_VECTORS * LANES <= p->columns;
         column += 2 * TILE_VECTORS * LANES)
        multiply_tile(p, row, column, rows, 2 * TILE_VECTORS);
    for (; column + TILE_VECTORS * LANES <= p->columns; column += TILE_VECTORS * LANES)
        multiply_tile(p, row, column, rows, TILE_VECTORS);
    if (p->columns - column == 2 * LANES)
        multiply_tile(p, row, column, rows, 2);
    else if (p->columns - column == LANES)
        multiply_tile(p, row, column, rows, 1);
}

static void multiply(const KlProduct *product)
{
    int row = 0;

    for (; row + KL_TILE_ROWS <= product->rows; row += KL_TILE_ROWS)
        multiply_rows(product, row, KL_TILE_ROWS);
    if (product->rows - row == 3)
        multiply_rows(product, row, 3);
    else if (product->rows - row == 2)
        multiply_rows(product, row, 2);
    else if (product->rows - row == 1)
        multiply_rows(product, row, 1);
}

/* ---- Copies ---- */

/* A row ends with a vector that overlaps the one before it, instead of with single floats. */
static void copy_rows(float *dst, int dst_stride, const float *src, int src_stride, int width,
                      int rows)
{
    for (int y = 0; y < rows; y++, dst += dst_stride, src += src_stride) {
        for (int x = 0; width < LANES && x < width; x++)
            dst[x] = src[x];
        for (int x = 0; width >= LANES && x < width; x += LANES) {
            int at = MIN(x, width - LANES);

            *(Floats *)(dst + at) = *(const Floats *)(src + at);
        }
    }
}

static void gather(float *restrict dst, const float *restrict src, int stride, int count)
{
    /* The usual stride is a constant, so that the compiler vectorises the loop. */
    for (gsize i = 0; stride == 2 && i < (gsize)count; i++)
        dst[i] = src[2 * i];
    for (int i = 0; stride != 2 && i < count; i++)
        dst[i] = src[i * stride];
}

const KlTensorOps KL_TENSOR_OPS = { multiply, copy_rows, gather };
