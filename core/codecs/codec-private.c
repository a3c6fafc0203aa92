#include "codecs/codec-private.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

/* More than any scanner or microscope, and little enough for 32 bits a metre. */
#define MAX_PER_INCH 5e7

gboolean kl_codec_fail_truncated(GError **error)
{
    return kl_fail(error, KL_ERROR_FILE, _("The file ends before the image does"));
}

gboolean kl_codec_check_claim(gint64 width, gint64 height, double least_bytes, gsize file_bytes,
                              GError **error)
{
    if (!kl_image_check_size(width, height, error))
        return FALSE;
    if (least_bytes <= (double)file_bytes)
        return TRUE;
    return kl_fail(error, KL_ERROR_FILE,
                   _("The file ends before the image does: it is too short for %d × %d pixels"),
                   (int)width, (int)height);
}

gboolean kl_codec_check_loose_claim(gint64 width, gint64 height, gsize file_bytes, GError **error)
{
    double doubted = (double)width * (double)height - KL_BELIEVED_PIXELS;

    return kl_codec_check_claim(width, height, doubted / (256 * 256), file_bytes, error);
}

gboolean kl_codec_fail_invalid(const char *format_name, const char *detail, GError **error)
{
    if (!detail)
        /* Translators: %s is a file format, such as GIF. */
        return kl_fail(error, KL_ERROR_FILE, _("Invalid %s data"), format_name);

    g_autofree char *text = g_strstrip(g_strdelimit(g_utf8_make_valid(detail, -1), "\n", ' '));

    /* Translators: a file format such as GIF, and a library's own words. */
    return kl_fail(error, KL_ERROR_FILE, _("Invalid %s data (%s)"), format_name, text);
}

gboolean kl_codec_fail_memory(GError **error)
{
    return kl_fail(error, KL_ERROR_TOO_LARGE, "%s", g_strerror(ENOMEM));
}

void kl_codec_narrow(guint8 *out, const guint16 *pixels, int count)
{
    for (int i = 0; i < 4 * count; i++)
        out[i] = (pixels[i] + 128U) / 257;
}

guint32 kl_resolution_per_metre(double per_inch)
{
    return (guint32)lround(per_inch * KL_INCHES_PER_METRE);
}

/* 300 pixels an inch are stored as 11811 a metre, and should come back as 300. */
static double per_inch(double count, double inches)
{
    double exact = count / inches;

    return fabs(round(exact) - exact) * KL_INCHES_PER_METRE <= 0.5 ? round(exact) : exact;
}

KlResolution kl_resolution_new(double x, double y, double inches)
{
    KlResolution self = { x, y, TRUE };

    if (inches > 0)
        self = (KlResolution){ per_inch(x, inches), per_inch(y, inches) };

    gboolean sensible = self.x > 0 && self.y > 0 && MAX(self.x, self.y) < MAX_PER_INCH;

    return sensible && !(self.is_ratio && x == y) ? self : (KlResolution){ 0 };
}

gboolean kl_encoding_fetch(const KlEncoding *self, int top, int bottom, GError **error)
{
    KlFeed *feed = self->feed;
    KlPixels *pixels = &feed->at_hand;

    if (!kl_rows_get(feed->rows, top, bottom, pixels, error))
        return FALSE;
    if (kl_rect_bottom(pixels->rect) > feed->checked_rows) {
        KlPixels fresh = kl_pixels_from_row(pixels, MAX(feed->checked_rows, pixels->rect.y));
        gboolean grey = feed->grey && kl_pixels_are_grey(&fresh);
        gboolean opaque = feed->opaque && kl_pixels_have_alpha(&fresh, kl_format_max(fresh.format));

        feed->disproved = feed->checked_rows > 0 && (grey != feed->grey || opaque != feed->opaque);
        feed->grey = grey;
        feed->opaque = opaque;
        feed->checked_rows = kl_rect_bottom(pixels->rect);
    }
    if (feed->opaque)
        pixels->format = kl_format_for(kl_format_depth(pixels->format), TRUE);
    return !feed->disproved;
}

gboolean kl_encoding_seek(const KlEncoding *self, guint64 offset, GError **error)
{
    return fseeko(self->stream, (off_t)offset, SEEK_SET) == 0 || kl_file_fail_errno(error);
}

gboolean kl_encoding_put(const KlEncoding *self, const void *bytes, gsize size_bytes,
                         GError **error)
{
    return fwrite(bytes, 1, size_bytes, self->stream) == size_bytes || kl_file_fail_errno(error);
}

gboolean kl_encoding_put_bytes(const KlEncoding *self, GBytes *bytes, GError **error)
{
    return kl_encoding_put(self, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

gboolean kl_encoding_put_extras(const KlEncoding *self, GError **error)
{
    for (guint i = 0; i < self->extras->len; i++) {
        if (!kl_encoding_put_bytes(self, self->extras->pdata[i], error))
            return FALSE;
    }
    return TRUE;
}

const guint8 *kl_encoding_row8(const KlEncoding *self, int y, gboolean flatten, guint8 *scratch)
{
    const KlPixels *pixels = &self->feed->at_hand;
    KlFormat format = pixels->format;
    float max = (float)kl_format_max(format);

    if (format == KL_FORMAT_OPAQUE8 || (format == KL_FORMAT_ALPHA8 && !flatten))
        return kl_pixels_at(pixels, 0, y);
    for (int x = 0; x < pixels->rect.width; x++) {
        const void *pixel = kl_pixels_at(pixels, x, y);
        float cover = flatten ? (float)kl_pixel_channel(pixel, format, 3) / max : 1;

        for (int c = 0; c < 4; c++) {
            float value = (float)kl_pixel_channel(pixel, format, c) / max;

            scratch[4 * x + c] = (guint8)((value * cover + 1 - cover) * 255 + 0.5f);
        }
        /* Rounding may finish what a filter began. */
        if (!flatten && self->image->metadata.recoloured && scratch[4 * x + 3] == 0)
            memset(scratch + 4 * x, 0, 4);
    }
    return scratch;
}

int kl_encoding_channels(const KlEncoding *self)
{
    return self->palette ? 1 : (self->grey ? 1 : 3) + (self->alpha ? 1 : 0);
}

int kl_encoding_channel_bits(const KlEncoding *self)
{
    return self->palette ? self->palette->bits : kl_format_depth(self->image->pixels.format);
}

gsize kl_encoding_row_bytes(const KlEncoding *self)
{
    return kl_ceil_div(self->image->pixels.rect.width * kl_encoding_channels(self) *
                           kl_encoding_channel_bits(self),
                       8);
}

int kl_encoding_pixel_bytes(const KlEncoding *self)
{
    return kl_encoding_channels(self) * kl_format_depth(self->image->pixels.format) / 8;
}

void kl_encoding_pack_row(const KlEncoding *self, int y, gboolean big_endian, guint8 *out)
{
    const KlPixels *pixels = &self->feed->at_hand;
    int width = pixels->rect.width;
    int channels = kl_encoding_channels(self);
    int first = self->grey ? 2 : 0; /* blue is as good as any, and alpha follows it */
    const guint8 *in8 = kl_pixels_at(pixels, 0, y);
    const guint16 *in16 = kl_pixels_at(pixels, 0, y);

    if (self->palette) {
        kl_palette_pack_row(self->palette, pixels, y, self->palette->bits, out);
    } else if (kl_format_depth(pixels->format) == 16) {
        for (int x = 0; x < width; x++, in16 += 4) {
            for (int c = first; c < first + channels; c++, out += 2) {
                guint16 stored = big_endian ? GUINT16_TO_BE(in16[c]) : GUINT16_TO_LE(in16[c]);

                memcpy(out, &stored, sizeof stored);
            }
        }
    } else if (self->grey) {
        for (int x = 0; x < width; x++, in8 += 4, out += channels)
            memcpy(out, in8 + first, 2);
    } else { /* each pixel is stored whole; with no alpha, the next one overwrites that */
        for (int x = 0; x < width; x++, in8 += 4, out += channels)
            memcpy(out, in8, 4);
    }
}
