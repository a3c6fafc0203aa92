#include "codecs/bmp/bmp-format.h"

#include <string.h>

static void put_number(guint8 *header, int offset, guint32 value)
{
    value = GUINT32_TO_LE(value);
    memcpy(header + offset, &value, sizeof value);
}

/* The oldest header that can hold the image, as that is the one most programs read. */
static gboolean write_header(const KlEncoding *encoding, int bits, GError **error)
{
    static const guint32 masks[] = { 0x00ff0000, 0x0000ff00, 0x000000ff, 0xff000000 };
    KlSize size = kl_image_size(encoding->image);
    gsize image_bytes = kl_bmp_stride_bytes(size.width, bits) * size.height;
    const KlPalette *palette = encoding->palette;
    gsize header_bytes = bits == 32 ? V5_HEADER : INFO_HEADER;
    gsize offset = FILE_HEADER + header_bytes + (palette ? 4 * palette->count : 0);
    guint8 header[FILE_HEADER + INFO_HEADER + 4 * KL_PALETTE_MAX_COLOURS] = "BM";

    put_number(header, AT_FILE_SIZE, offset + image_bytes);
    put_number(header, AT_PIXELS, offset);
    put_number(header, AT_HEADER_SIZE, header_bytes);
    put_number(header, AT_WIDTH, size.width);
    put_number(header, AT_HEIGHT, size.height);
    header[AT_PLANES] = 1;
    header[AT_BITS] = bits;
    put_number(header, AT_COMPRESSION, bits == 32 ? BIT_FIELDS : PLAIN);
    put_number(header, AT_IMAGE_SIZE, image_bytes);
    if (!encoding->resolution.is_ratio) {
        put_number(header, AT_X_PER_METRE, kl_resolution_per_metre(encoding->resolution.x));
        put_number(header, AT_Y_PER_METRE, kl_resolution_per_metre(encoding->resolution.y));
    }
    for (int c = 0; bits == 32 && c < 4; c++)
        put_number(header, AT_MASKS + 4 * c, masks[c]);
    put_number(header, AT_COLOUR_SPACE, SPACE_SRGB);
    put_number(header, AT_INTENT, INTENT_PERCEPTUAL);
    for (int i = 0; palette && i < palette->count; i++) {
        const guint8 *colour = palette->colours[i];

        put_number(header, AT_COLOURS, palette->count);
        put_number(header, FILE_HEADER + INFO_HEADER + 4 * i,
                   colour[0] << 16 | colour[1] << 8 | colour[2]);
    }
    return kl_encoding_put(encoding, header, offset, error);
}

static int bits_of(const KlEncoding *encoding)
{
    if (!encoding->palette)
        return encoding->alpha ? 32 : 24;
    return encoding->palette->bits == 2 ? 4 : encoding->palette->bits; /* few programs read 2 */
}

static void pack_row(const KlEncoding *encoding, int y, guint8 *scratch, guint8 *row)
{
    const KlPixels *pixels = &encoding->feed->at_hand;
    int channels = bits_of(encoding) / 8;

    if (encoding->palette) {
        kl_palette_pack_row(encoding->palette, pixels, y, bits_of(encoding), row);
        return;
    }

    const guint8 *rgba = kl_encoding_row8(encoding, y, FALSE, scratch);

    for (int x = 0; x < pixels->rect.width; x++, rgba += 4, row += channels) {
        row[channels - 1] = rgba[3];
        row[0] = rgba[2];
        row[1] = rgba[1];
        row[2] = rgba[0];
    }
}

/* The file has the last row first, so each run of rows goes to its own place. */
gboolean kl_bmp_write(const KlEncoding *encoding, GError **error)
{
    KlSize size = kl_image_size(encoding->image);
    int step = kl_rows_usual_step(encoding->image);
    gsize stride = kl_bmp_stride_bytes(size.width, bits_of(encoding));
    g_autofree guint8 *scratch = g_malloc_n(size.width, 4);
    g_autofree guint8 *run = g_malloc0_n(MIN(step, size.height), stride);

    if (!write_header(encoding, bits_of(encoding), error))
        return FALSE;

    guint64 end = ftello(encoding->stream) + stride * size.height;

    for (int top = 0; top < size.height; top += step) {
        int bottom = MIN(top + step, size.height);

        if (!kl_encoding_fetch(encoding, top, bottom, error))
            return FALSE;
        for (int y = top; y < bottom; y++)
            pack_row(encoding, y, scratch, run + (bottom - 1 - y) * stride);
        if (!kl_encoding_seek(encoding, end - bottom * stride, error) ||
            !kl_encoding_put(encoding, run, (bottom - top) * stride, error) ||
            !kl_progress_update(encoding->progress, (double)bottom / size.height, error))
            return FALSE;
    }
    return kl_encoding_seek(encoding, end, error);
}
