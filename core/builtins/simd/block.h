/* Blocks of pixels, to and from colour x alpha in floats. */
#pragma once

#include "builtins/simd/vector.h"

/* Far too faint to see, yet safe to divide by. */
#define LEAST_ALPHA 1e-20f

/* At the end of a row, @count is less than a block, and nothing after it may be touched. */
INLINE void load_raw(Ints block[4], const void *from, KlFormat format, int count)
{
    Ints padded[4] = { 0 };

    if (count < BLOCK_PIXELS)
        from = memcpy(padded, from, count * kl_format_pixel_bytes(format));
    if (format != KL_FORMAT_FLOAT) {
        widen(block, from, kl_format_depth(format));
        return;
    }
    UNROLLED
    for (gsize i = 0; i < 4; i++)
        block[i] = load_ints((const guint8 *)from + i * sizeof(Ints));
}

INLINE void load_block(Floats block[4], const void *from, KlFormat format, int count)
{
    Ints raw[4];

    load_raw(raw, from, format, count);
    UNROLLED
    for (int i = 0; i < 4; i++) {
        Floats v = format == KL_FORMAT_FLOAT ? (Floats)raw[i] : to_floats(raw[i]);

        if (format == KL_FORMAT_ALPHA8 || format == KL_FORMAT_ALPHA16)
            v = with_alpha(v * SPREAD(v, 3) * (1.0f / (float)kl_format_max(format)), v);
        block[i] = v;
    }
}

/* Channel i is what takes alpha out of the colours of @block[i]. Dividing is slow, so the whole
 * block shares one division. */
INLINE Floats find_factors(const Floats block[4], KlFormat format)
{
    Floats alphas = gather_alphas(block);

    return choose(alphas > LEAST_ALPHA, (float)kl_format_max(format) / alphas, (Floats){ 0 });
}

INLINE void store_with_factors(void *to, Floats block[4], Floats factors, KlFormat format,
                               int count)
{
    Ints padded[4];
    guint8 *out = count < BLOCK_PIXELS ? (void *)padded : to;
    Floats spread[4] = { SPREAD(factors, 0), SPREAD(factors, 1), SPREAD(factors, 2),
                         SPREAD(factors, 3) };

    UNROLLED
    for (gsize i = 0; i < 4; i++) {
        if (format == KL_FORMAT_FLOAT)
            store_ints(out + i * sizeof(Ints), (Ints)block[i]);
        else if (format == KL_FORMAT_DISPLAY)
            block[i] = swap_red_blue(block[i]);
        else if (!kl_format_is_opaque(format))
            block[i] =
                with_alpha(at_most(block[i] * spread[i], (float)kl_format_max(format)), block[i]);
    }
    if (format != KL_FORMAT_FLOAT)
        narrow(out, block, kl_format_depth(format));
    if (count < BLOCK_PIXELS)
        memcpy(to, padded, count * kl_format_pixel_bytes(format));
}

INLINE void store_block(void *to, Floats block[4], KlFormat format, int count)
{
    store_with_factors(to, block, find_factors(block, format), format, count);
}

/* Calls @function with @format as a constant first argument, so that each format gets a loop of its
 * own, with the conversions built in. */
#define WITH_FORMAT(function, format, ...)                                                         \
    ((format) == KL_FORMAT_OPAQUE8    ? function(KL_FORMAT_OPAQUE8, __VA_ARGS__)                   \
     : (format) == KL_FORMAT_ALPHA8   ? function(KL_FORMAT_ALPHA8, __VA_ARGS__)                    \
     : (format) == KL_FORMAT_OPAQUE16 ? function(KL_FORMAT_OPAQUE16, __VA_ARGS__)                  \
     : (format) == KL_FORMAT_ALPHA16  ? function(KL_FORMAT_ALPHA16, __VA_ARGS__)                   \
                                      : function(KL_FORMAT_FLOAT, __VA_ARGS__))

INLINE void fetch_ahead(KlAhead ahead, int x)
{
    __builtin_prefetch(ahead.pixels + x * ahead.pixel_bytes);
}

/* Rec. 709's weights in 65536ths. They add up to exactly one. */
INLINE guint32 luma(guint32 red, guint32 green, guint32 blue)
{
    return (red * 13933 + green * 46871 + blue * 4732 + 32768) >> 16;
}
