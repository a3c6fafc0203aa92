/* One pixel at a time, a lane to a channel: for filters whose neighbours in a row read far apart.
 */
#pragma once

#include "builtins/simd/block.h"

typedef gint32 Channels __attribute__((vector_size(16)));

/* Calls @function with the @format of an image as a constant first argument. */
#define WITH_IMAGE_FORMAT(function, format, ...)                                                   \
    ((format) == KL_FORMAT_OPAQUE8    ? function(KL_FORMAT_OPAQUE8, __VA_ARGS__)                   \
     : (format) == KL_FORMAT_ALPHA8   ? function(KL_FORMAT_ALPHA8, __VA_ARGS__)                    \
     : (format) == KL_FORMAT_OPAQUE16 ? function(KL_FORMAT_OPAQUE16, __VA_ARGS__)                  \
                                      : function(KL_FORMAT_ALPHA16, __VA_ARGS__))

INLINE KlFloat4 choose_channels(Channels mask, KlFloat4 a, KlFloat4 b)
{
    return (KlFloat4)(((Channels)a & mask) | ((Channels)b & ~mask));
}

INLINE KlFloat4 clamp_channels(KlFloat4 v, float most)
{
#ifdef __AVX2__
    return _mm_min_ps(_mm_max_ps(v, _mm_setzero_ps()), _mm_set1_ps(most));
#else
    v = choose_channels(v > 0, v, (KlFloat4){ 0 });
    return choose_channels(v < most, v, (KlFloat4){ 0 } + most);
#endif
}

/* As it is stored. */
INLINE Channels load_channels(const void *from, KlFormat format)
{
#ifdef __AVX2__
    return (Channels)(kl_format_depth(format) == 8 ? _mm_cvtepu8_epi32(_mm_loadu_si32(from))
                                                   : _mm_cvtepu16_epi32(_mm_loadu_si64(from)));
#else
    return (Channels){ kl_pixel_channel(from, format, 0), kl_pixel_channel(from, format, 1),
                       kl_pixel_channel(from, format, 2), kl_pixel_channel(from, format, 3) };
#endif
}

/* Clamps and rounds. */
INLINE void store_channels(void *to, KlFloat4 v, KlFormat format)
{
    float max = (float)kl_format_max(format);
#ifdef __AVX2__
    __m128i ints = _mm_cvtps_epi32(_mm_min_ps(v, _mm_set1_ps(max)));
    __m128i words = _mm_packus_epi32(ints, ints);

    if (kl_format_depth(format) == 8)
        _mm_storeu_si32(to, _mm_packus_epi16(words, words));
    else
        _mm_storeu_si64(to, words);
#else
    for (int c = 0; c < 4; c++)
        kl_pixel_set_channel(to, format, c, (int)(CLAMP(v[c], 0, max) + 0.5f));
#endif
}

/* To colour x alpha, and alpha, on the image's own scale; and back. */
INLINE KlFloat4 load_pixel(const void *from, KlFormat format)
{
    KlFloat4 v = __builtin_convertvector(load_channels(from, format), KlFloat4);

    if (kl_format_is_opaque(format))
        return v;
    return __builtin_shufflevector(v * (v[3] * (1.0f / (float)kl_format_max(format))), v, 0, 1, 2,
                                   7);
}

INLINE void store_pixel(void *to, KlFloat4 v, KlFormat format)
{
    if (!kl_format_is_opaque(format)) {
        float factor = v[3] > LEAST_ALPHA ? (float)kl_format_max(format) / v[3] : 0;

        v = __builtin_shufflevector(v * factor, v, 0, 1, 2, 7);
    }
    store_channels(to, v, format);
}
