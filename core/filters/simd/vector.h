/* Vectors of the instruction set's own width. A vector holds whole pixels, a lane to a channel, and
 * four vectors make a block. Only widening and narrowing need to know the instruction set. */
#pragma once

#include <glib.h>
#include <string.h>

#ifdef __AVX2__
#include <immintrin.h>
#define VECTOR_PIXELS 2
#define EACH_PIXEL(r, g, b, a) r, g, b, a, (r) + 4, (g) + 4, (b) + 4, (a) + 4
#define ALPHA_LANES 0, 0, 0, -1, 0, 0, 0, -1
#else
#define VECTOR_PIXELS 1
#define EACH_PIXEL(r, g, b, a) r, g, b, a
#define ALPHA_LANES 0, 0, 0, -1
#endif

#define BLOCK_PIXELS (4 * VECTOR_PIXELS)

/* Callers pass formats and counts as constants, which only pays if the function is inlined. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

typedef float Floats __attribute__((vector_size(16 * VECTOR_PIXELS)));
typedef gint32 Ints __attribute__((vector_size(16 * VECTOR_PIXELS)));

INLINE Ints load_ints(const void *from)
{
    Ints v;

    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store_ints(void *to, Ints v)
{
    memcpy(to, &v, sizeof v);
}

INLINE Floats to_floats(Ints v)
{
    return __builtin_convertvector(v, Floats);
}

/* @a where @mask is set, else @b. */
INLINE Floats choose(Ints mask, Floats a, Floats b)
{
    return (Floats)(((Ints)a & mask) | ((Ints)b & ~mask));
}

/* Each pixel's alpha, in all four of its lanes. */
INLINE Floats spread_alpha(Floats v)
{
    return __builtin_shufflevector(v, v, EACH_PIXEL(3, 3, 3, 3));
}

INLINE Floats swap_red_blue(Floats v)
{
    return __builtin_shufflevector(v, v, EACH_PIXEL(2, 1, 0, 3));
}

/* The colours of @colour with the alpha of @alpha. */
INLINE Floats with_alpha(Floats colour, Floats alpha)
{
    return choose((Ints){ ALPHA_LANES }, alpha, colour);
}

/* widen() reads a block of pixels of @depth bits. narrow() rounds, clamps and writes one. */
#ifdef __AVX2__

INLINE void widen(Ints block[4], const void *from, int depth)
{
    UNROLLED
    for (gsize i = 0; i < 4; i++) {
        if (depth == 8)
            block[i] = (Ints)_mm256_cvtepu8_epi32(_mm_loadu_si64((const guint8 *)from + 8 * i));
        else
            block[i] = (Ints)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from + i));
    }
}

INLINE void narrow(void *to, const Floats block[4], int depth)
{
    __m256i a = _mm256_cvtps_epi32(block[0]);
    __m256i b = _mm256_cvtps_epi32(block[1]);
    __m256i c = _mm256_cvtps_epi32(block[2]);
    __m256i d = _mm256_cvtps_epi32(block[3]);

    /* Packing works within each half of a register, so the pixels then need putting in order. */
    if (depth == 8) {
        __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));

        _mm256_storeu_si256(
            to, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    } else {
        _mm256_storeu_si256(to, _mm256_permute4x64_epi64(_mm256_packus_epi32(a, b), 0xd8));
        _mm256_storeu_si256((__m256i *)to + 1,
                            _mm256_permute4x64_epi64(_mm256_packus_epi32(c, d), 0xd8));
    }
}

#else

/* Compilers do well with these only if each conversion doubles or halves the lanes' size. */
typedef guint8 Block8 __attribute__((vector_size(16)));
typedef guint16 Block16 __attribute__((vector_size(32)));
typedef gint32 Block32 __attribute__((vector_size(64)));

INLINE void widen(Ints block[4], const void *from, int depth)
{
    Block8 bytes;
    Block16 words;

    if (depth == 8) {
        memcpy(&bytes, from, sizeof bytes);
        words = __builtin_convertvector(bytes, Block16);
    } else {
        memcpy(&words, from, sizeof words);
    }

    Block32 ints = __builtin_convertvector(words, Block32);

    memcpy(block, &ints, sizeof ints);
}

INLINE void narrow(void *to, const Floats block[4], int depth)
{
    Floats max = (Floats){ 0 } + (float)((1 << depth) - 1);
    Ints rounded[4];
    Block32 ints;

    UNROLLED
    for (int i = 0; i < 4; i++) {
        Floats v = choose(block[i] > 0, block[i], (Floats){ 0 });

        rounded[i] = __builtin_convertvector(choose(v < max, v, max) + 0.5f, Ints);
    }
    memcpy(&ints, rounded, sizeof ints);

    Block16 words = __builtin_convertvector(ints, Block16);
    Block8 bytes = __builtin_convertvector(words, Block8);

    if (depth == 8)
        memcpy(to, &bytes, sizeof bytes);
    else
        memcpy(to, &words, sizeof words);
}

#endif
