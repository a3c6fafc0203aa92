/* Compiled once for each instruction set. */
#include "nn/simd/tensor-ops.h"

#include "nn/simd/lanes.h"

#include <string.h>

/* ---- Matrix products ---- */

enum {
    MAX_VECTORS = 8
};

/* Steps through the vectors of c. A line ends with one that overlaps the one before it. */
typedef struct {
    gsize b_line, c_line;
    int column;
} Cursor;

/* The sums stay in registers for the whole depth, and each value loaded is used several times. */
INLINE void multiply_tile(const KlProduct *p, int row, Cursor *at, int rows, int vectors)
{
    Floats sums[KL_TILE_ROWS][MAX_VECTORS];
    const float *a = p->a + row * (gsize)p->depth;
    const float *b[MAX_VECTORS];
    gsize c[MAX_VECTORS];

    UNROLLED
    for (int v = 0; v < vectors; v++) {
        int column = MIN(at->column, p->columns - LANES);

        b[v] = p->b + at->b_line + column;
        c[v] = at->c_line + column;
        at->column += LANES;
        if (at->column >= p->columns)
            *at = (Cursor){ at->b_line + p->b_line_stride, at->c_line + p->c_line_stride };
        UNROLLED
        for (int r = 0; r < rows; r++)
            sums[r][v] = repeat(p->bias ? p->bias[row + r] : 0);
    }
    for (int k = 0; k < p->depth; k++, a++) {
        gssize offset = p->b_rows[k];

        UNROLLED
        for (int r = 0; r < rows; r++) {
            UNROLLED
            for (int v = 0; v < vectors; v++)
                sums[r][v] += a[r * (gsize)p->depth] * *(const Floats *)(b[v] + offset);
        }
    }

    Floats low = repeat(p->bounds.low), high = repeat(p->bounds.high);
    gsize stride = p->c_row_stride;
    float *to = p->c + row * stride;

    UNROLLED
    for (int r = 0; r < rows; r++, to += stride) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            *(Floats *)(to + c[v]) = clip(sums[r][v], low, high);
    }
}

INLINE void multiply_rows(const KlProduct *p, int row, int rows)
{
    int left = p->lines * ((p->columns + LANES - 1) / LANES);
    int most = MIN((REGISTERS - 1) / (rows + 1), MAX_VECTORS); /* b and a need registers too */

    Cursor at = { 0 };

    for (; left >= most; left -= most)
        multiply_tile(p, row, &at, rows, most);
    for (; most > 4 && left >= 4; left -= 4)
        multiply_tile(p, row, &at, rows, 4);
    for (; left >= 2; left -= 2)
        multiply_tile(p, row, &at, rows, 2);
    if (left > 0)
        multiply_tile(p, row, &at, rows, 1);
}

INLINE void multiply_column(const KlProduct *p, int row, const float *b, float *c, int rows)
{
    const float *a = p->a + row * (gsize)p->depth;
    float sums[KL_TILE_ROWS];

    UNROLLED
    for (int r = 0; r < rows; r++)
        sums[r] = p->bias ? p->bias[row + r] : 0;
    for (int k = 0; k < p->depth; k++, a++) {
        UNROLLED
        for (int r = 0; r < rows; r++)
            sums[r] += a[r * (gsize)p->depth] * b[p->b_rows[k]];
    }
    UNROLLED
    for (int r = 0; r < rows; r++)
        c[(row + r) * p->c_row_stride] = kl_clip(sums[r], p->bounds.low, p->bounds.high);
}

/* For lines that are shorter than any vector. */
G_GNUC_UNUSED static void multiply_singly(const KlProduct *p)
{
    for (int i = 0; i < p->lines * p->columns; i++) {
        const float *b = p->b + i / p->columns * p->b_line_stride + i % p->columns;
        float *c = p->c + i / p->columns * p->c_line_stride + i % p->columns;
        int row = 0;

        for (; row + KL_TILE_ROWS <= p->rows; row += KL_TILE_ROWS)
            multiply_column(p, row, b, c, KL_TILE_ROWS);
        for (; row < p->rows; row++)
            multiply_column(p, row, b, c, 1);
    }
}

static void multiply(const KlProduct *product)
{
    const KlProduct p = *product; /* which no store to c can change */
    int row = 0;

    if (p.columns < LANES) {
#ifdef __AVX512F__
        kl_tensor_ops_avx2.multiply(&p);
#else
        multiply_singly(&p);
#endif
        return;
    }
    for (; row + KL_TILE_ROWS <= p.rows; row += KL_TILE_ROWS)
        multiply_rows(&p, row, KL_TILE_ROWS);
    if (p.rows - row == 3)
        multiply_rows(&p, row, 3);
    else if (p.rows - row == 2)
        multiply_rows(&p, row, 2);
    else if (p.rows - row == 1)
        multiply_rows(&p, row, 1);
}

/* ---- Copies ---- */

/* A row ends with a vector that overlaps the one before it, instead of with single floats. */
static void copy_rows(float *dst, int dst_stride, const float *src, int src_stride, int width,
                      int rows)
{
    for (int y = 0; y < rows; y++, dst += dst_stride, src += src_stride) {
        if (width >= LANES) {
            for (int x = 0; x < width; x += LANES)
                *(Floats *)(dst + MIN(x, width - LANES)) = *(Floats *)(src + MIN(x, width - LANES));
        } else if (width >= 4) {
            for (int x = 0; x < width; x += 4)
                *(Quad *)(dst + MIN(x, width - 4)) = *(Quad *)(src + MIN(x, width - 4));
        } else {
            for (int x = 0; x < width; x++)
                dst[x] = src[x];
        }
    }
}

/* The even ones of 2 x LANES - 1 floats. */
INLINE Floats load_even(const float *from)
{
#define EVEN(i) (2 * (i) + (2 * (i) >= LANES))
#define FOUR_EVEN(i) EVEN(i), EVEN((i) + 1), EVEN((i) + 2), EVEN((i) + 3)
    return __builtin_shufflevector(*(const Floats *)from, *(const Floats *)(from + LANES - 1),
#if LANES == 16
                                   FOUR_EVEN(0), FOUR_EVEN(4), FOUR_EVEN(8), FOUR_EVEN(12)
#elif LANES == 8
                                   FOUR_EVEN(0), FOUR_EVEN(4)
#else
                                   FOUR_EVEN(0)
#endif
    );
}

static void gather_rows(float *dst, int dst_stride, const float *src, gsize src_stride, int step,
                        int width, int rows)
{
    for (int y = 0; y < rows; y++, dst += dst_stride, src += src_stride) {
        if (step == 2 && width >= LANES) {
            for (int x = 0; x < width; x += LANES) {
                gsize at = MIN(x, width - LANES);

                *(Floats *)(dst + at) = load_even(src + 2 * at);
            }
        } else {
            for (gsize x = 0; x < (gsize)width; x++)
                dst[x] = src[x * step];
        }
    }
}

/* ---- Enlarging ---- */

INLINE void enlarge_as(float *dst, const float *src, int src_count, const int *offsets,
                       const float *weights, int count, int taps)
{
    for (int x = 0; x < count; x += LANES) {
        gsize at = MIN(x, count - LANES);
        int first = MIN(offsets[at], src_count - LANES);
        Floats near = *(const Floats *)(src + first);
        Floats sum = { 0 };

        for (int tap = 0; tap < taps; tap++) {
            Mask picks;

            memcpy(&picks, offsets + at + (gsize)tap * count, sizeof picks);
            sum += pick(near, picks - first) * *(const Floats *)(weights + at + (gsize)tap * count);
        }
        *(Floats *)(dst + at) = sum;
    }
}

static void enlarge(float *dst, const float *src, int src_count, const int *offsets,
                    const float *weights, int count, int taps)
{
    if (taps == 2)
        enlarge_as(dst, src, src_count, offsets, weights, count, 2);
    else
        enlarge_as(dst, src, src_count, offsets, weights, count, taps);
}

static void mix(float *restrict dst, const float *a, float a_weight, const float *b, float b_weight,
                int count)
{
    for (int i = 0; i < count; i++)
        dst[i] = a[i] * a_weight + b[i] * b_weight;
}

const KlTensorOps FOR_THIS_SET(kl_tensor_ops) = {
    LANES, multiply, copy_rows, gather_rows, enlarge, mix, &FOR_THIS_SET(kl_winograd_ops),
};
