/* Pixel formats, and a borrowed rectangle of pixels in host memory. */
#pragma once

#include "base/rect.h"

/* Images have one of the first four formats: red, green, blue and straight alpha, in the host's
 * byte order. In the opaque ones alpha is stored too, and is always the maximum.
 * kernels/filters/common.cl repeats these numbers. */
typedef enum {
    KL_FORMAT_OPAQUE8,
    KL_FORMAT_ALPHA8,
    KL_FORMAT_OPAQUE16,
    KL_FORMAT_ALPHA16,
    KL_FORMAT_DISPLAY, /* blue, green, red, alpha; 8 bits, premultiplied: what GTK draws as it is */
    KL_FORMAT_FLOAT,   /* working rows: colour x alpha, and alpha, all on the image's own scale */
    KL_FORMAT_MASK,    /* one channel of 16 bits. Outside the rectangle, it is zero */
} KlFormat;

static inline KlFormat kl_format_for(int depth_bits, gboolean opaque)
{
    if (depth_bits == 16)
        return opaque ? KL_FORMAT_OPAQUE16 : KL_FORMAT_ALPHA16;
    return opaque ? KL_FORMAT_OPAQUE8 : KL_FORMAT_ALPHA8;
}

typedef struct {
    int depth_bits, pixel_bytes;
    gboolean is_opaque;
} KlFormatInfo;

/* Inline, so that a loop for one format is compiled with constants. */
static inline KlFormatInfo kl_format_info(KlFormat format)
{
    static const KlFormatInfo formats[] = {
        [KL_FORMAT_OPAQUE8] = { 8, 4, TRUE },   [KL_FORMAT_ALPHA8] = { 8, 4 },
        [KL_FORMAT_OPAQUE16] = { 16, 8, TRUE }, [KL_FORMAT_ALPHA16] = { 16, 8 },
        [KL_FORMAT_DISPLAY] = { 8, 4 },         [KL_FORMAT_FLOAT] = { 8, 16 },
        [KL_FORMAT_MASK] = { 16, 2, TRUE },
    };

    return formats[format];
}

static inline int kl_format_depth(KlFormat format)
{
    return kl_format_info(format).depth_bits;
}

static inline gboolean kl_format_is_opaque(KlFormat format)
{
    return kl_format_info(format).is_opaque;
}

static inline KlFormat kl_format_with_alpha(KlFormat format)
{
    return kl_format_for(kl_format_depth(format), FALSE);
}

/* The value of white, and of full alpha. */
static inline int kl_format_max(KlFormat format)
{
    return (1 << kl_format_depth(format)) - 1;
}

static inline gsize kl_format_pixel_bytes(KlFormat format)
{
    return kl_format_info(format).pixel_bytes;
}

/* Rows follow each other with no gap. Coordinates are those of the whole image, of which @rect
 * may be a part. */
typedef struct {
    guint8 *data;
    KlRect rect;
    KlFormat format;
} KlPixels;

static inline gsize kl_pixels_stride_bytes(const KlPixels *self)
{
    return self->rect.width * kl_format_pixel_bytes(self->format);
}

static inline gsize kl_pixels_size_bytes(const KlPixels *self)
{
    return self->rect.height * kl_pixels_stride_bytes(self);
}

static inline void *kl_pixels_at(const KlPixels *self, int x, int y)
{
    return self->data + (y - self->rect.y) * kl_pixels_stride_bytes(self) +
           (x - self->rect.x) * kl_format_pixel_bytes(self->format);
}

/* Its rows from @top on. */
static inline KlPixels kl_pixels_from_row(const KlPixels *self, int top)
{
    return (KlPixels){ kl_pixels_at(self, self->rect.x, top),
                       { self->rect.x, top, self->rect.width, kl_rect_bottom(self->rect) - top },
                       self->format };
}

/* Outside the rectangle, this is the nearest pixel inside. */
static inline void *kl_pixels_nearest(const KlPixels *self, int x, int y)
{
    return kl_pixels_at(self, CLAMP(x, self->rect.x, kl_rect_right(self->rect) - 1),
                        CLAMP(y, self->rect.y, kl_rect_bottom(self->rect) - 1));
}

/* Channel @channel of the pixel at @pixel, as stored. */
static inline int kl_pixel_channel(const void *pixel, KlFormat format, int channel)
{
    return kl_format_depth(format) == 16 ? ((const guint16 *)pixel)[channel]
                                         : ((const guint8 *)pixel)[channel];
}

static inline void kl_pixel_set_channel(void *pixel, KlFormat format, int channel, int value)
{
    if (kl_format_depth(format) == 16)
        ((guint16 *)pixel)[channel] = value;
    else
        ((guint8 *)pixel)[channel] = value;
}

/* Copies @area, which both must contain, on every core. The formats must be equal. */
void kl_pixels_copy(const KlPixels *dst, const KlPixels *src, KlRect area);

/* The largest difference within @area in alpha, or in colour weighted by alpha, in levels. */
double kl_pixels_difference(const KlPixels *a, const KlPixels *b, KlRect area);

/* Whether red, green and blue are equal everywhere. */
gboolean kl_pixels_are_grey(const KlPixels *self);

/* Whether every pixel has this @alpha. */
gboolean kl_pixels_have_alpha(const KlPixels *self, int alpha);

/* Makes the wholly transparent pixels black, so that they give nothing away; except for those that
 * are so in @spared too, which contains them, or is NULL. */
void kl_pixels_clear_hidden_colours(const KlPixels *self, const KlPixels *spared);
