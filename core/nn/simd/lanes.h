/* Vectors of floats at the width of the instruction set that a file is compiled for. */
#pragma once

#include "base/inner-loops.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* In a shuffle, the same choice for each four lanes. */
#define QUAD(at, a, b, c, d) (at) + (a), (at) + (b), (at) + (c), (at) + (d)

#if defined(__AVX512F__)
#define LANES 16
#define REGISTERS 32
#define EACH_QUAD(...)                                                                             \
    QUAD(0, __VA_ARGS__), QUAD(4, __VA_ARGS__), QUAD(8, __VA_ARGS__), QUAD(12, __VA_ARGS__)
#elif defined(__AVX2__)
#define LANES 8
#define REGISTERS 16
#define EACH_QUAD(...) QUAD(0, __VA_ARGS__), QUAD(4, __VA_ARGS__)
#else
#define LANES 4
#define REGISTERS 16
#define EACH_QUAD(...) QUAD(0, __VA_ARGS__)
#endif

/* The registers that a product can fill with sums. The others hold its factors. */
#define SUMS (REGISTERS * 3 / 4)

/* These may lie at any float's address. */
typedef float Floats __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
typedef float Quad __attribute__((vector_size(4 * sizeof(float)), aligned(4), may_alias));
typedef gint32 Mask __attribute__((vector_size(LANES * sizeof(float))));

INLINE Floats repeat(float x)
{
    return x - (Floats){ 0 };
}

/* @a where @mask is set, else @b. */
INLINE Floats choose(Mask mask, Floats a, Floats b)
{
    return (Floats)(((Mask)a & mask) | ((Mask)b & ~mask));
}

/* As kl_clip(), so NaN stays NaN. */
INLINE Floats clip(Floats x, Floats low, Floats high)
{
#if defined(__AVX512F__)
    return _mm512_min_ps(high, _mm512_max_ps(low, x));
#elif defined(__AVX2__)
    return _mm256_min_ps(high, _mm256_max_ps(low, x));
#else
    x = choose(x < low, low, x);
    return choose(x > high, high, x);
#endif
}

/* Lane i is @v[@picks[i]]. */
INLINE Floats pick(Floats v, Mask picks)
{
#if defined(__AVX512F__)
    return _mm512_permutexvar_ps((__m512i)picks, v);
#elif defined(__AVX2__)
    return _mm256_permutevar8x32_ps(v, (__m256i)picks);
#else
    return (Floats){ v[picks[0]], v[picks[1]], v[picks[2]], v[picks[3]] };
#endif
}

/* A vector of four floats from @from, four from @stride floats further on, and so on. */
INLINE Floats load_quads(const float *from, gsize stride)
{
#if defined(__AVX512F__)
    __m512 v = _mm512_castps128_ps512(_mm_loadu_ps(from));

    v = _mm512_insertf32x4(v, _mm_loadu_ps(from + stride), 1);
    v = _mm512_insertf32x4(v, _mm_loadu_ps(from + 2 * stride), 2);
    return _mm512_insertf32x4(v, _mm_loadu_ps(from + 3 * stride), 3);
#elif defined(__AVX2__)
    return _mm256_loadu2_m128(from + stride, from);
#else
    return *(const Floats *)from;
#endif
}

/* Transposes each 4 x 4 square of four vectors, of any width. @each is EACH_QUAD or ONE_QUAD. */
#define ONE_QUAD(...) __VA_ARGS__
#define TRANSPOSE_QUADS(v, lanes, each)                                                            \
    do {                                                                                           \
        __auto_type low01 =                                                                        \
            __builtin_shufflevector((v)[0], (v)[1], each(0, lanes, 1, (lanes) + 1));               \
        __auto_type low23 =                                                                        \
            __builtin_shufflevector((v)[2], (v)[3], each(0, lanes, 1, (lanes) + 1));               \
        __auto_type top01 =                                                                        \
            __builtin_shufflevector((v)[0], (v)[1], each(2, (lanes) + 2, 3, (lanes) + 3));         \
        __auto_type top23 =                                                                        \
            __builtin_shufflevector((v)[2], (v)[3], each(2, (lanes) + 2, 3, (lanes) + 3));         \
        (v)[0] = __builtin_shufflevector(low01, low23, each(0, 1, lanes, (lanes) + 1));            \
        (v)[1] = __builtin_shufflevector(low01, low23, each(2, 3, (lanes) + 2, (lanes) + 3));      \
        (v)[2] = __builtin_shufflevector(top01, top23, each(0, 1, lanes, (lanes) + 1));            \
        (v)[3] = __builtin_shufflevector(top01, top23, each(2, 3, (lanes) + 2, (lanes) + 3));      \
    } while (0)

/* Of @rows, which is LANES or 4, by four columns. */
INLINE void transpose_block(float *dst, gsize dst_stride, const float *src, gsize src_stride,
                            int rows)
{
    Floats wide[4];
    Quad narrow[4];

    if (rows == LANES) {
        UNROLLED
        for (int i = 0; i < 4; i++)
            wide[i] = load_quads(src + i * src_stride, 4 * src_stride);
        TRANSPOSE_QUADS(wide, LANES, EACH_QUAD);
        UNROLLED
        for (int i = 0; i < 4; i++)
            *(Floats *)(dst + i * dst_stride) = wide[i];
        return;
    }
    UNROLLED
    for (int i = 0; i < 4; i++)
        narrow[i] = *(const Quad *)(src + i * src_stride);
    TRANSPOSE_QUADS(narrow, 4, ONE_QUAD);
    UNROLLED
    for (int i = 0; i < 4; i++)
        *(Quad *)(dst + i * dst_stride) = narrow[i];
}

/* The last block along each axis overlaps the one before it. */
INLINE void transpose_by(float *dst, gsize dst_stride, const float *src, gsize src_stride, int rows,
                         int columns, int block_rows)
{
    for (int column = 0; column < columns; column += 4) {
        gsize x = MIN(column, columns - 4);

        for (int row = 0; row < rows; row += block_rows) {
            gsize y = MIN(row, rows - block_rows);

            transpose_block(dst + x * dst_stride + y, dst_stride, src + y * src_stride + x,
                            src_stride, block_rows);
        }
    }
}

/* @dst[x][y] = @src[y][x], for a source of @rows by @columns. */
INLINE void transpose(float *dst, gsize dst_stride, const float *src, gsize src_stride, int rows,
                      int columns)
{
    /* NOLINTNEXTLINE(bugprone-branch-clone): the first two differ unless LANES is 4 */
    if (rows >= LANES && columns >= 4) {
        transpose_by(dst, dst_stride, src, src_stride, rows, columns, LANES);
    } else if (rows >= 4 && columns >= 4) {
        transpose_by(dst, dst_stride, src, src_stride, rows, columns, 4);
    } else if (rows < columns) {
        for (int y = 0; y < rows; y++) {
            for (int x = 0; x < columns; x++)
                dst[x * dst_stride + y] = src[y * src_stride + x];
        }
    } else {
        for (int x = 0; x < columns; x++) {
            for (int y = 0; y < rows; y++)
                dst[x * dst_stride + y] = src[y * src_stride + x];
        }
    }
}
