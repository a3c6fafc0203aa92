/* Vectors of the instruction set's own width. A vector holds whole pixels, a lane to a channel, and
 * four vectors make a block. Only the functions at the end need to know the instruction set. */
#pragma once

#include "base/inner-loops.h"
#include "builtins/simd/row-ops.h"

#include <math.h>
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

typedef float Floats __attribute__((vector_size(16 * VECTOR_PIXELS)));
typedef gint32 Ints __attribute__((vector_size(16 * VECTOR_PIXELS)));
typedef guint32 Uints __attribute__((vector_size(16 * VECTOR_PIXELS)));
typedef gint16 Shorts __attribute__((vector_size(16 * VECTOR_PIXELS)));

/* Unlike fminf() and fmaxf(), these leave a plain loop fit for vectors. */
INLINE float least_of(float a, float b)
{
    return a < b ? a : b;
}

INLINE float most_of(float a, float b)
{
    return a > b ? a : b;
}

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

/* Rounds toward zero. */
INLINE Ints to_ints(Floats v)
{
    return __builtin_convertvector(v, Ints);
}

INLINE Floats square_root(Floats v)
{
    _Pragma("GCC unroll 1") for (int i = 0; i < 4 * VECTOR_PIXELS; i++) v[i] = sqrtf(v[i]);
    return v;
}

/* Lane by lane, which is no slower than AVX2's instruction for it. */
INLINE Floats look_up(const float *table, Ints index)
{
    Floats v = { 0 };

    UNROLLED
    for (int i = 0; i < 4 * VECTOR_PIXELS; i++)
        v[i] = table[(guint32)index[i]];
    return v;
}

/* @a where @mask is set, else @b. */
INLINE Floats choose(Ints mask, Floats a, Floats b)
{
    return (Floats)(((Ints)a & mask) | ((Ints)b & ~mask));
}

/* One channel of each pixel, in all four of its lanes. */
#define SPREAD(v, channel)                                                                         \
    __builtin_shufflevector(v, v, EACH_PIXEL(channel, channel, channel, channel))

/* In __builtin_shufflevector(), the first lane of the second vector. */
#define SECOND (4 * VECTOR_PIXELS)

/* Channel i of the result is the alpha of @block[i]. */
INLINE Floats gather_alphas(const Floats block[4])
{
    Floats a =
        __builtin_shufflevector(block[0], block[1], EACH_PIXEL(3, 3, SECOND + 3, SECOND + 3));
    Floats b =
        __builtin_shufflevector(block[2], block[3], EACH_PIXEL(3, 3, SECOND + 3, SECOND + 3));

    return __builtin_shufflevector(a, b, EACH_PIXEL(0, 2, SECOND, SECOND + 2));
}

/* From a block of pixels to one vector for each channel, or back. */
INLINE void transpose(Floats block[4])
{
    Floats pairs[4];

    UNROLLED
    for (int i = 0; i < 4; i += 2) {
        pairs[i] =
            __builtin_shufflevector(block[i], block[i + 1], EACH_PIXEL(0, SECOND, 1, SECOND + 1));
        pairs[i + 1] = __builtin_shufflevector(block[i], block[i + 1],
                                               EACH_PIXEL(2, SECOND + 2, 3, SECOND + 3));
    }
    UNROLLED
    for (int i = 0; i < 4; i += 2) {
        block[i] = __builtin_shufflevector(pairs[i / 2], pairs[i / 2 + 2],
                                           EACH_PIXEL(0, 1, SECOND, SECOND + 1));
        block[i + 1] = __builtin_shufflevector(pairs[i / 2], pairs[i / 2 + 2],
                                               EACH_PIXEL(2, 3, SECOND + 2, SECOND + 3));
    }
}

INLINE Floats swap_red_blue(Floats v)
{
    return __builtin_shufflevector(v, v, EACH_PIXEL(2, 1, 0, 3));
}

/* The colours of @colour with the alpha of @alpha. */
INLINE Floats with_alpha(Floats colour, Floats alpha)
{
    return __builtin_shufflevector(colour, alpha, EACH_PIXEL(0, 1, 2, SECOND + 3));
}

/* - widen() reads a block of pixels of @depth bits. narrow() rounds, clamps and writes one.
 * - repeat_pixel() fills a vector with one pixel. add_pixels() adds up those of a vector.
 * - at_most() lowers each lane to @limit.
 * - add_bytes() gives (@a + @b) << @shift for each byte, in the order that is quickest.
 *   store_added_bytes() writes two such vectors in the order of the bytes.
 * - times_fraction() gives @v * @weight / 32768, rounded. Neither may be negative.
 * - stretch_bytes() gives each byte x 257, in the order of add_bytes(). high_product() gives
 *   @v * @weight / 65536, rounded down, for lanes that have no sign.
 * - spread_weights() gives each pixel of the two vectors one of @weights.
 * - to_bytes() packs two vectors of numbers from 0 to 255. */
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

INLINE Floats repeat_pixel(const KlFloat4 *pixel)
{
    return _mm256_broadcast_ps((const __m128 *)pixel);
}

INLINE KlFloat4 add_pixels(Floats v)
{
    return _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
}

INLINE Floats at_most(Floats v, float limit)
{
    return _mm256_min_ps(v, _mm256_set1_ps(limit));
}

INLINE void add_bytes(Shorts sums[2], Ints a, Ints b, int shift)
{
    __m256i scale = _mm256_set1_epi8((char)(1 << shift));

    sums[0] = (Shorts)_mm256_maddubs_epi16(_mm256_unpacklo_epi8((__m256i)a, (__m256i)b), scale);
    sums[1] = (Shorts)_mm256_maddubs_epi16(_mm256_unpackhi_epi8((__m256i)a, (__m256i)b), scale);
}

INLINE void store_added_bytes(void *to, const Shorts sums[2])
{
    __m256i *out = to;

    _mm256_storeu_si256(out, _mm256_permute2x128_si256((__m256i)sums[0], (__m256i)sums[1], 0x20));
    _mm256_storeu_si256(out + 1,
                        _mm256_permute2x128_si256((__m256i)sums[0], (__m256i)sums[1], 0x31));
}

INLINE Shorts times_fraction(Shorts v, gint16 weight)
{
    return (Shorts)_mm256_mulhrs_epi16((__m256i)v, _mm256_set1_epi16(weight));
}

INLINE void stretch_bytes(Shorts halves[2], Ints v)
{
    halves[0] = (Shorts)_mm256_unpacklo_epi8((__m256i)v, (__m256i)v);
    halves[1] = (Shorts)_mm256_unpackhi_epi8((__m256i)v, (__m256i)v);
}

INLINE Shorts high_product(Shorts v, guint16 weight)
{
    return (Shorts)_mm256_mulhi_epu16((__m256i)v, _mm256_set1_epi16((gint16)weight));
}

INLINE void spread_weights(Floats pair[2], const float *weights)
{
    __m256 four = _mm256_broadcast_ps((const __m128 *)weights);

    pair[0] = _mm256_permutevar_ps(four, _mm256_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1));
    pair[1] = _mm256_permutevar_ps(four, _mm256_setr_epi32(2, 2, 2, 2, 3, 3, 3, 3));
}

INLINE Ints to_bytes(Shorts a, Shorts b)
{
    return (Ints)_mm256_permute4x64_epi64(_mm256_packus_epi16((__m256i)a, (__m256i)b), 0xd8);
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

INLINE Floats repeat_pixel(const KlFloat4 *pixel)
{
    return *pixel;
}

INLINE KlFloat4 add_pixels(Floats v)
{
    return v;
}

INLINE Floats at_most(Floats v, float limit)
{
    return choose(v < limit, v, (Floats){ 0 } + limit);
}

INLINE void add_bytes(Shorts sums[2], Ints a, Ints b, int shift)
{
    Block16 words =
        __builtin_convertvector((Block8)a, Block16) + __builtin_convertvector((Block8)b, Block16);

    memcpy(sums, &words, sizeof words);
    sums[0] <<= shift;
    sums[1] <<= shift;
}

INLINE void store_added_bytes(void *to, const Shorts sums[2])
{
    memcpy(to, sums, 2 * sizeof *sums);
}

INLINE void stretch_bytes(Shorts halves[2], Ints v)
{
    Block16 words = __builtin_convertvector((Block8)v, Block16) * 257;

    memcpy(halves, &words, sizeof words);
}

/* Compilers know this loop as "multiply and keep the high half", which every vector unit has. */
INLINE Shorts high_product(Shorts v, guint16 weight)
{
    guint16 lanes[8];

    memcpy(lanes, &v, sizeof v);
    _Pragma("GCC unroll 1") for (int i = 0; i < 8; i++) lanes[i] = (guint32)lanes[i] * weight >> 16;
    memcpy(&v, lanes, sizeof v);
    return v;
}

/* The factors are doubled to keep one bit more, for rounding. */
INLINE Shorts times_fraction(Shorts v, gint16 weight)
{
    return (high_product(v << 1, 2 * weight) + 1) >> 1;
}

INLINE void spread_weights(Floats pair[2], const float *weights)
{
    pair[0] = (Floats){ 0 } + weights[0];
    pair[1] = (Floats){ 0 } + weights[1];
}

INLINE Ints to_bytes(Shorts a, Shorts b)
{
    Shorts both[2] = { a, b };
    Block16 words;

    memcpy(&words, both, sizeof words);
    return (Ints) __builtin_convertvector(words, Block8);
}

#endif
