/* Which pixels have lost their detail, and the node that shows them in a view. */
#pragma once

#include "filter/filter.h"

typedef enum {
    KL_CLIPPED_BLACK, /* every channel is at the bottom; one alone is only a pure colour */
    KL_CLIPPED_WHITE, /* some channel is at the top */
    KL_NOT_CLIPPED,
} KlClipping;

/* A channel's @value, rounded to 8 bits as an export would be. */
static inline int kl_level_of(int value, KlFormat format)
{
    return kl_format_depth(format) == 16 ? (value + 128) / 257 : value;
}

/* As in kernels/library/clipping.cl. */
static inline KlClipping kl_pixel_clipping(const void *pixel, KlFormat format)
{
    int most = MAX(kl_pixel_channel(pixel, format, 0), kl_pixel_channel(pixel, format, 1));
    int level = kl_level_of(MAX(most, kl_pixel_channel(pixel, format, 2)), format);

    return level == 0 ? KL_CLIPPED_BLACK : level == 255 ? KL_CLIPPED_WHITE : KL_NOT_CLIPPED;
}

extern const KlFilter kl_filter_clipping;
