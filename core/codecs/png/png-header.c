#include "codecs/png/png-header.h"

#include "codecs/png/png-text.h"

#include <math.h>
#include <png.h>
#include <string.h>
#include <zlib.h>

gboolean kl_png_write_chunk(const KlEncoding *encoding, const char *type, const void *data,
                            gsize size_bytes, GError **error)
{
    guint32 length = GUINT32_TO_BE(size_bytes);
    guint32 crc = kl_png_checksum(type, data, size_bytes);

    crc = GUINT32_TO_BE(crc);
    return kl_encoding_put(encoding, &length, sizeof length, error) &&
           kl_encoding_put(encoding, type, 4, error) &&
           kl_encoding_put(encoding, data, size_bytes, error) &&
           kl_encoding_put(encoding, &crc, sizeof crc, error);
}

static gboolean has_palette(const KlEncoding *encoding)
{
    return encoding->palette && !encoding->grey;
}

static gboolean write_shape(const KlEncoding *encoding, GError **error)
{
    const KlPixels *pixels = &encoding->image->pixels;
    guint8 data[13] = { 0 };

    png_save_uint_32(data, pixels->rect.width);
    png_save_uint_32(data + 4, pixels->rect.height);
    data[8] = kl_encoding_channel_bits(encoding);
    data[9] = has_palette(encoding) ? PNG_COLOR_TYPE_PALETTE
                                    : (encoding->grey ? 0 : PNG_COLOR_MASK_COLOR) |
                                          (encoding->alpha ? PNG_COLOR_MASK_ALPHA : 0);
    return kl_png_write_chunk(encoding, "IHDR", data, sizeof data, error);
}

static gboolean write_profile(const KlEncoding *encoding, GError **error)
{
    static const char start[] = "ICC profile\0"; /* a name, and method 0 */
    gsize size_bytes = 0;
    const guint8 *profile = g_bytes_get_data(encoding->profile, &size_bytes);
    uLongf deflated_bytes = compressBound(size_bytes);
    g_autofree guint8 *data = g_malloc(sizeof start + deflated_bytes);

    memcpy(data, start, sizeof start);
    compress(data + sizeof start, &deflated_bytes, profile, size_bytes);
    return kl_png_write_chunk(encoding, "iCCP", data, sizeof start + deflated_bytes, error);
}

static gboolean write_colour(const KlEncoding *encoding, GError **error)
{
    GBytes *chunks = encoding->image->metadata.png_colour;

    return (!chunks || kl_encoding_put_bytes(encoding, chunks, error)) &&
           (!encoding->profile || write_profile(encoding, error));
}

static gboolean write_palette(const KlEncoding *encoding, GError **error)
{
    const KlPalette *palette = encoding->palette;
    guint8 colours[KL_PALETTE_MAX_COLOURS][3], alphas[KL_PALETTE_MAX_COLOURS];
    int n_alphas = 0;

    for (int i = 0; i < palette->count; i++) {
        memcpy(colours[i], palette->colours[i], 3);
        alphas[i] = palette->colours[i][3];
        n_alphas = alphas[i] < 255 ? i + 1 : n_alphas;
    }
    return kl_png_write_chunk(encoding, "PLTE", colours, 3 * (gsize)palette->count, error) &&
           (n_alphas == 0 || kl_png_write_chunk(encoding, "tRNS", alphas, n_alphas, error));
}

static guint8 nearest_index(const KlPalette *palette, const guint16 *colour)
{
    int best = 0;
    int least = G_MAXINT;

    for (int i = 0; i < palette->count; i++) {
        int distance = 0;

        for (int c = 0; c < 3; c++)
            distance += ABS(palette->colours[i][c] * 257 - colour[c]);
        best = distance < least ? i : best;
        least = MIN(least, distance);
    }
    return best;
}

/* It is stored as a pixel is. */
static gboolean write_background(const KlEncoding *encoding, GError **error)
{
    const guint16 *colour = encoding->image->metadata.background;
    guint8 data[6];

    if (has_palette(encoding)) {
        data[0] = nearest_index(encoding->palette, colour);
        return kl_png_write_chunk(encoding, "bKGD", data, 1, error);
    }
    for (gsize c = 0; c < 3; c++)
        png_save_uint_16(data + 2 * c, colour[encoding->grey ? 1 : c] >>
                                           (16 - kl_encoding_channel_bits(encoding)));
    return kl_png_write_chunk(encoding, "bKGD", data, encoding->grey ? 2 : 6, error);
}

static gboolean write_resolution(const KlEncoding *encoding, GError **error)
{
    KlResolution resolution = encoding->resolution;
    gboolean as_it_is = resolution.is_ratio && resolution.x == round(resolution.x) &&
                        resolution.y == round(resolution.y);
    guint8 data[KL_PNG_RESOLUTION_BYTES];

    png_save_uint_32(data, as_it_is ? resolution.x : kl_resolution_per_metre(resolution.x));
    png_save_uint_32(data + 4, as_it_is ? resolution.y : kl_resolution_per_metre(resolution.y));
    data[8] = resolution.is_ratio ? PNG_RESOLUTION_UNKNOWN : PNG_RESOLUTION_METER;
    return kl_png_write_chunk(encoding, "pHYs", data, sizeof data, error);
}

static gboolean write_xmp(const KlEncoding *encoding, GError **error)
{
    /* Not deflated, and in no language. */
    static const char start[] = KL_PNG_XMP_KEYWORD "\0\0\0\0";
    g_autoptr(GString) data = g_string_new_len(start, sizeof start);

    g_string_append_len(data, g_bytes_get_data(encoding->xmp, NULL),
                        (gssize)g_bytes_get_size(encoding->xmp));
    return kl_png_write_chunk(encoding, "iTXt", data->str, data->len, error);
}

static gboolean write_resources(const KlEncoding *encoding, GError **error)
{
    g_autoptr(GString) data = kl_png_format_raw_profile("iptc", encoding->photoshop);

    return kl_png_write_chunk(encoding, "tEXt", data->str, data->len, error);
}

/* Some extras must come before the palette, and none need come after it. */
gboolean kl_png_write_header(const KlEncoding *encoding, GError **error)
{
    GBytes *exif = encoding->exif;

    return kl_encoding_put(encoding, KL_PNG_SIGNATURE, KL_PNG_SIGNATURE_BYTES, error) &&
           write_shape(encoding, error) && write_colour(encoding, error) &&
           kl_encoding_put_extras(encoding, error) &&
           (!has_palette(encoding) || write_palette(encoding, error)) &&
           (!encoding->image->metadata.has_background || encoding->keep == KL_KEEP_NOTHING ||
            write_background(encoding, error)) &&
           (encoding->resolution.x == 0 || write_resolution(encoding, error)) &&
           (!exif || kl_png_write_chunk(encoding, "eXIf", g_bytes_get_data(exif, NULL),
                                        g_bytes_get_size(exif), error)) &&
           (!encoding->xmp || write_xmp(encoding, error)) &&
           (!encoding->photoshop || write_resources(encoding, error));
}
