#include "image/pixels.h"

#include "base/parallel.h"

#include <math.h>
#include <string.h>

/* Below this, waking another core takes longer than copying. */
enum {
    MIN_BAND_PIXELS = 1 << 18
};

typedef struct {
    const KlPixels *dst, *src;
    KlRect area;
    int bands;
} Copy;

static void copy_band(int index, void *data)
{
    const Copy *copy = data;
    KlRect band = kl_rect_band(copy->area, index, copy->bands);
    gsize row_bytes = band.width * kl_format_pixel_bytes(copy->src->format);

    for (int y = band.y; y < kl_rect_bottom(band); y++)
        memcpy(kl_pixels_at(copy->dst, band.x, y), kl_pixels_at(copy->src, band.x, y), row_bytes);
}

void kl_pixels_copy(const KlPixels *dst, const KlPixels *src, KlRect area)
{
    int bands = (int)CLAMP(kl_rect_pixels(area) / MIN_BAND_PIXELS, 1, kl_parallel_threads());
    Copy copy = { dst, src, area, bands };

    g_assert(dst->format == src->format);
    kl_parallel_for(bands, copy_band, &copy);
}

static double pixel_difference(const void *a, const void *b, KlFormat format)
{
    int alpha_a = kl_pixel_channel(a, format, 3);
    int alpha_b = kl_pixel_channel(b, format, 3);
    double weight =
        format == KL_FORMAT_DISPLAY ? 1 : (double)MIN(alpha_a, alpha_b) / kl_format_max(format);
    double worst = abs(alpha_a - alpha_b);

    for (int c = 0; c < 3; c++)
        worst = fmax(worst,
                     weight * abs(kl_pixel_channel(a, format, c) - kl_pixel_channel(b, format, c)));
    return worst;
}

double kl_pixels_difference(const KlPixels *a, const KlPixels *b, KlRect area)
{
    double worst = 0;

    for (int y = area.y; y < kl_rect_bottom(area); y++) {
        for (int x = area.x; x < kl_rect_right(area); x++)
            worst = fmax(worst,
                         pixel_difference(kl_pixels_at(a, x, y), kl_pixels_at(b, x, y), a->format));
    }
    return worst;
}

gboolean kl_pixels_are_grey(const KlPixels *self)
{
    KlFormat format = self->format;
    const guint8 *end = self->data + kl_pixels_size_bytes(self);

    for (const guint8 *p = self->data; p < end; p += kl_format_pixel_bytes(format)) {
        int green = kl_pixel_channel(p, format, 1);

        if (kl_pixel_channel(p, format, 0) != green || kl_pixel_channel(p, format, 2) != green)
            return FALSE;
    }
    return TRUE;
}

gboolean kl_pixels_have_alpha(const KlPixels *self, int alpha)
{
    KlFormat format = self->format;
    const guint8 *end = self->data + kl_pixels_size_bytes(self);

    for (const guint8 *p = self->data; p < end; p += kl_format_pixel_bytes(format)) {
        if (kl_pixel_channel(p, format, 3) != alpha)
            return FALSE;
    }
    return TRUE;
}

void kl_pixels_clear_hidden_colours(const KlPixels *self, const KlPixels *spared)
{
    KlFormat format = self->format;

    for (int y = self->rect.y; !kl_format_is_opaque(format) && y < kl_rect_bottom(self->rect);
         y++) {
        for (int x = self->rect.x; x < kl_rect_right(self->rect); x++) {
            void *pixel = kl_pixels_at(self, x, y);

            if (kl_pixel_channel(pixel, format, 3) == 0 &&
                !(spared && kl_pixel_channel(kl_pixels_at(spared, x, y), spared->format, 3) == 0))
                memset(pixel, 0, kl_format_pixel_bytes(format));
        }
    }
}
