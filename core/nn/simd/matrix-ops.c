/* Compiled once for each instruction set, which KL_INSTRUCTION_SET names. */
#include "nn/simd/matrix-ops.h"

#include "nn/simd/lanes.h"

#include <math.h>

/* The sums of a tile fill three quarters of the registers, and its factors the rest. */
#define TILE_VECTORS (REGISTERS * 3 / 4 / KL_PANEL_ROWS)

/* A long row is added up in pieces of this many floats, and the pieces as doubles. */
#define PIECE 2048

typedef guint32 Bits __attribute__((vector_size(sizeof(Floats))));

INLINE Floats load(const float *from)
{
    return *(const Floats *)from;
}

/* ---- Packing ---- */

/* Rows that are a power of two apart evict each other from the cache, so each cache line is read
 * and written in one go, by way of a small square. */
static void transpose_rows(float *dst, gsize dst_stride, const float *src, gsize src_stride,
                           int rows, int columns)
{
    enum {
        SIDE = 16
    };
    float square[SIDE][SIDE];

    if (rows < SIDE || columns < SIDE) {
        transpose(dst, dst_stride, src, src_stride, rows, columns);
        return;
    }
    for (int top = 0; top < rows; top += SIDE) {
        for (int left = 0; left < columns; left += SIDE) {
            gsize y = MIN(top, rows - SIDE), x = MIN(left, columns - SIDE);

            for (int i = 0; i < SIDE; i += LANES)
                transpose_by(&square[0][i], SIDE, src + (y + i) * src_stride + x, src_stride, LANES,
                             SIDE, LANES);
            for (int i = 0; i < SIDE; i++) {
                for (int j = 0; j < SIDE; j += LANES)
                    *(Floats *)(dst + (x + i) * dst_stride + y + j) = load(&square[i][j]);
            }
        }
    }
}

/* Short rows would spend longer calling memcpy() than copying. */
INLINE void copy_few(float *dst, const float *src, int count)
{
    if (count >= 4) {
        UNROLLED
        for (int i = 0; i < KL_PANEL_COLUMNS; i += 4)
            *(Quad *)(dst + MIN(i, count - 4)) = *(const Quad *)(src + MIN(i, count - 4));
    } else {
        dst[0] = src[0];
        dst[count / 2] = src[count / 2];
        dst[count - 1] = src[count - 1];
    }
}

static void pack(float *packed, KlMatrix b, int depth, int columns)
{
    for (int left = 0; left < columns; left += KL_PANEL_COLUMNS) {
        const float *from = b.data + left * b.column_stride;
        float *panel = packed + (gsize)left * depth;
        int width = MIN(KL_PANEL_COLUMNS, columns - left);

        if (width < KL_PANEL_COLUMNS)
            memset(panel, 0, sizeof(float) * KL_PANEL_COLUMNS * depth);
        if (b.column_stride != 1 && width > 1) {
            transpose_rows(panel, KL_PANEL_COLUMNS, from, b.column_stride, width, depth);
        } else if (width == KL_PANEL_COLUMNS) {
            for (gsize k = 0; k < (gsize)depth; k++)
                memcpy(panel + k * KL_PANEL_COLUMNS, from + k * b.row_stride,
                       sizeof(float) * KL_PANEL_COLUMNS);
        } else {
            for (gsize k = 0; k < (gsize)depth; k++)
                copy_few(panel + k * KL_PANEL_COLUMNS, from + k * b.row_stride, width);
        }
    }
}

/* ---- Products ---- */

/* The first @count floats from @from, and then @filling. */
INLINE Floats load_some(const float *from, int count, float filling)
{
    Floats x = repeat(filling);

    if (count >= LANES)
        return load(from);
    copy_few((float *)&x, from, count);
    return x;
}

INLINE void store_some(float *to, Floats x, int count)
{
    if (count >= LANES)
        *(Floats *)to = x;
    else
        copy_few(to, (const float *)&x, count);
}

/* The sums stay in registers for the whole depth. Only the last vector may jut out of c. */
INLINE void multiply_tile(const KlPackedProduct *p, gsize row, int column, const Floats *bias,
                          int rows, int vectors)
{
    gsize panel_floats = (gsize)p->depth * KL_PANEL_COLUMNS;
    gsize a_stride = p->a.row_stride;
    gsize c_stride = p->c_row_stride;
    const float *a = p->a.data + row * a_stride;
    const float *b = p->b + column / KL_PANEL_COLUMNS * panel_floats + column % KL_PANEL_COLUMNS;
    float *c = p->c + row * c_stride + column;
    int last = p->columns - column - (vectors - 1) * LANES;
    Floats sums[KL_PANEL_ROWS][TILE_VECTORS];

    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sums[r][v] = bias[v];
    }
    for (const float *end = b + panel_floats; b < end; b += KL_PANEL_COLUMNS) {
        UNROLLED
        for (int r = 0; r < rows; r++) {
            UNROLLED
            for (int v = 0; v < vectors; v++)
                sums[r][v] +=
                    a[r * a_stride] *
                    load(b + (LANES == KL_PANEL_COLUMNS ? v * panel_floats : (gsize)v * LANES));
        }
        a += p->a.column_stride;
    }
    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            store_some(c + r * c_stride + v * LANES, sums[r][v], v < vectors - 1 ? LANES : last);
    }
}

/* These columns of b stay in the cache while all the rows of a go by. */
INLINE void multiply_columns(const KlPackedProduct *p, int column, int vectors)
{
    Floats bias[TILE_VECTORS] = { 0 };
    int row = 0;

    for (int v = 0, at = column; p->bias && v < vectors; v++, at += LANES)
        bias[v] = load_some(p->bias + at, p->columns - at, 0);
    for (; row + KL_PANEL_ROWS <= p->rows; row += KL_PANEL_ROWS)
        multiply_tile(p, row, column, bias, KL_PANEL_ROWS, vectors);
    if ((p->rows - row) & 4)
        multiply_tile(p, row, column, bias, 4, vectors);
    else if ((p->rows - row) & 2)
        multiply_tile(p, row, column, bias, 2, vectors);
    if (p->rows & 1)
        multiply_tile(p, p->rows - 1, column, bias, 1, vectors);
}

static void multiply(const KlPackedProduct *product)
{
    for (int column = 0; column < product->columns;) {
        int vectors = (product->columns - column + LANES - 1) / LANES;

        if (vectors >= TILE_VECTORS)
            multiply_columns(product, column, vectors = TILE_VECTORS);
        else if (TILE_VECTORS > 2 && vectors >= 2)
            multiply_columns(product, column, vectors = 2);
        else
            multiply_columns(product, column, vectors = 1);
        column += vectors * LANES;
    }
}

/* ---- Rows ----
 *
 * A row is whole vectors and then a tail: its last vector, which may overlap the one before it, or
 * the few floats that there are. */

typedef struct {
    int whole; /* the floats before the tail's own */
    int start; /* of the tail */
    Mask own;  /* the lanes of the tail that no other vector has */
} Tail;

INLINE Tail find_tail(int length)
{
    Tail tail = { (length - 1) / LANES * LANES, MAX(length - LANES, 0) };

    for (int i = 0; i < LANES; i++)
        tail.own[i] = -(tail.start + i >= tail.whole && tail.start + i < length);
    return tail;
}

INLINE Floats greater(Floats a, Floats b)
{
    return clip(a, b, repeat(INFINITY));
}

/* Adds up the lanes, or finds the greatest. */
INLINE float across(Floats x, gboolean greatest)
{
    union {
        Floats all;
        Quad quads[LANES / 4];
    } parts = { x };
    Quad q = parts.quads[0];

    UNROLLED
    for (int i = 1; i < LANES / 4; i++) {
        for (int j = 0; j < 4; j++)
            q[j] = greatest ? MAX(q[j], parts.quads[i][j]) : q[j] + parts.quads[i][j];
    }
    return greatest ? MAX(MAX(q[0], q[2]), MAX(q[1], q[3])) : (q[0] + q[2]) + (q[1] + q[3]);
}

/* e^x for x up to 0, and 0 where that would be too small for a normal float. It is 2^n 2^r, where n
 * is whole, and a polynomial that was fitted to 2^r from -1/2 to 1/2 is within 1e-7 of it. */
INLINE Floats decay(Floats x)
{
    const float rounder = 0x1.8p23f + 127; /* leaves the bits of 2^n's exponent in the low ones */
    Floats power = greater(x * (float)M_LOG2E, repeat(-127));
    Floats rounded = power + rounder;
    Floats r = power - (rounded - rounder);
    Floats high = 0.0555073392f + r * (0.00967152278f + r * 0.00132646932f);

    return (1 + r * (0.693146977f + r * (0.240222419f + r * high))) * (Floats)((Bits)rounded << 23);
}

INLINE float find_greatest(const float *row, const Tail *tail, Floats last)
{
    Floats other = last;
    int i = 0;

    for (; i + 2 * LANES <= tail->whole; i += 2 * LANES) {
        last = greater(last, load(row + i));
        other = greater(other, load(row + i + LANES));
    }
    if (i < tail->whole)
        last = greater(last, load(row + i));
    return across(greater(last, other), TRUE);
}

/* Taking the greatest away changes no result, but keeps the powers from overflowing. */
INLINE float exponentiate(float *dst, const float *src, int length, const Tail *tail,
                          float greatest)
{
    Floats last = decay(load_some(src + tail->start, length, -INFINITY) - greatest);
    Floats sums = choose(tail->own, last, repeat(0));
    double sum = 0;
    int i = 0;

    do {
        for (int end = MIN(i + PIECE, tail->whole); i < end; i += LANES)
            sums += *(Floats *)(dst + i) = decay(load(src + i) - greatest);
        sum += across(sums, FALSE);
        sums = repeat(0);
    } while (i < tail->whole);
    store_some(dst + tail->start, last, length);
    return (float)sum;
}

INLINE void scale_row(float *row, int length, const Tail *tail, float factor)
{
    Floats last = load_some(row + tail->start, length, 0) * factor;

    for (int i = 0; i < tail->whole; i += LANES)
        *(Floats *)(row + i) *= factor;
    store_some(row + tail->start, last, length);
}

static void divide_rows(float *first, int length, int rows, const float *divisors)
{
    Tail tail = find_tail(length);

    for (gsize y = 0; y < (gsize)rows; y++)
        scale_row(first + y * length, length, &tail, 1 / divisors[y]);
}

/* Each stage of a short row waits for the one before it, so several rows go through it together. */
#define ROWS_TOGETHER 8

static void softmax(float *dst, const float *src, int length, int rows, float *sums)
{
    Tail tail = find_tail(length);
    float greatest[ROWS_TOGETHER], own_sums[ROWS_TOGETHER];

    for (gsize top = 0; top < (gsize)rows; top += ROWS_TOGETHER) {
        gsize count = MIN(ROWS_TOGETHER, rows - top);
        const float *from = src + top * length;
        float *to = dst + top * length;
        float *totals = sums ? sums + top : own_sums;

        for (gsize y = 0; y < count; y++)
            greatest[y] =
                find_greatest(from + y * length, &tail,
                              load_some(from + y * length + tail.start, length, -INFINITY));
        for (gsize y = 0; y < count; y++)
            totals[y] =
                exponentiate(to + y * length, from + y * length, length, &tail, greatest[y]);
        for (gsize y = 0; !sums && y < count; y++)
            scale_row(to + y * length, length, &tail, 1 / totals[y]);
    }
}

/* The mean of the distances from @centre, or of their squares. */
INLINE float mean_distance(const float *row, int length, const Tail *tail, float centre,
                           gboolean squared)
{
    Floats ones = repeat(1);
    Floats x = choose(tail->own, load_some(row + tail->start, length, 0) - centre, repeat(0));
    Floats sums = x * (squared ? x : ones);
    double sum = 0;
    int i = 0;

    do {
        for (int end = MIN(i + PIECE, tail->whole); i < end; i += LANES) {
            x = load(row + i) - centre;
            sums += x * (squared ? x : ones);
        }
        sum += across(sums, FALSE);
        sums = repeat(0);
    } while (i < tail->whole);
    return (float)sum / (float)length;
}

static void standardise(float *dst, const float *src, int length, int rows, const float *scale,
                        const float *shift, float epsilon)
{
    Tail tail = find_tail(length);
    Floats last_scale = load_some(scale + tail.start, length, 0);
    Floats last_shift = load_some(shift + tail.start, length, 0);
    float means[ROWS_TOGETHER], factors[ROWS_TOGETHER];

    for (gsize top = 0; top < (gsize)rows; top += ROWS_TOGETHER) {
        gsize count = MIN(ROWS_TOGETHER, rows - top);
        const float *from = src + top * length;
        float *to = dst + top * length;

        for (gsize y = 0; y < count; y++)
            means[y] = mean_distance(from + y * length, length, &tail, 0, FALSE);
        for (gsize y = 0; y < count; y++)
            factors[y] = 1 / sqrtf(mean_distance(from + y * length, length, &tail, means[y], TRUE) +
                                   epsilon);
        for (gsize y = 0; y < count; y++, from += length, to += length) {
            Floats last = (load_some(from + tail.start, length, 0) - means[y]) * factors[y];

            for (int i = 0; i < tail.whole; i += LANES)
                *(Floats *)(to + i) =
                    (load(from + i) - means[y]) * factors[y] * load(scale + i) + load(shift + i);
            store_some(to + tail.start, last * last_scale + last_shift, length);
        }
    }
}

const KlMatrixOps FOR_THIS_SET(kl_matrix_ops) = {
    pack, multiply, softmax, divide_rows, standardise, transpose_rows,
};
