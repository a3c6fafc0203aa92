/* Each strip is filtered and deflated by itself, and flushed to a whole byte. Such pieces join into
 * one ordinary zlib stream, whose checksum can be worked out from theirs. */
#include "codecs/png/png-pixels.h"

#include "codecs/deflate.h"
#include "codecs/png/png-header.h"

#include <zlib.h>

enum {
    STRIP_BYTES = 1 << 20,
    FILTER_NONE = 0,
    FILTER_PAETH = 4,
    /* Rows have this many bytes before and after them, and are filtered so many at a time. */
    LANES = 16,
};

/* With the byte that names its filter. */
static gsize file_row_bytes(const KlEncoding *encoding)
{
    return 1 + kl_encoding_row_bytes(encoding);
}

static inline gint16 magnitude(int value)
{
    return MAX((gint16)value, (gint16)-value);
}

/* Paeth's filter subtracts the neighbour that is nearest to left + up - corner. A fixed count and
 * 16-bit values let the compiler make vector code of it. */
static void filter_lanes(guint8 *restrict out, const guint8 *restrict row,
                         const guint8 *restrict above, int step)
{
    for (int i = 0; i < LANES; i++) {
        guint8 left = row[i - step];
        guint8 up = above[i];
        guint8 corner = above[i - step];
        gint16 to_left = magnitude(up - corner);
        gint16 to_up = magnitude(left - corner);
        gint16 to_corner = magnitude(left + up - 2 * corner);
        guint8 other = to_up <= to_corner ? up : corner;

        out[i] = row[i] - (to_left <= MIN(to_up, to_corner) ? left : other);
    }
}

static guint8 *filter_rows(const KlEncoding *encoding, KlRect rect)
{
    gsize row_bytes = file_row_bytes(encoding);
    gsize padded_bytes = LANES + row_bytes + LANES;
    int step = kl_encoding_pixel_bytes(encoding);
    g_autofree guint8 *packed = g_malloc0_n(2, padded_bytes);
    guint8 *rows[] = { packed + LANES, packed + padded_bytes + LANES };
    guint8 *filtered = g_malloc(rect.height * row_bytes + LANES);

    if (rect.y > 0)
        kl_encoding_pack_row(encoding, rect.y - 1, TRUE, rows[1]);
    for (int y = 0; y < rect.height; y++) {
        guint8 *out = filtered + y * row_bytes;

        kl_encoding_pack_row(encoding, rect.y + y, TRUE, rows[y % 2]);
        *out++ = FILTER_PAETH;
        for (gsize i = 0; i < row_bytes - 1; i += LANES)
            filter_lanes(out + i, rows[y % 2] + i, rows[1 - y % 2] + i, step);
    }
    return filtered;
}

/* The differences between indices mean nothing. */
static guint8 *pack_indices(const KlEncoding *encoding, KlRect rect)
{
    gsize row_bytes = file_row_bytes(encoding);
    guint8 *rows = g_malloc(rect.height * row_bytes);

    for (int y = 0; y < rect.height; y++) {
        rows[y * row_bytes] = FILTER_NONE;
        kl_encoding_pack_row(encoding, rect.y + y, TRUE, rows + y * row_bytes + 1);
    }
    return rows;
}

static gboolean compress_strip(const KlEncoding *encoding, KlStrip *strip, GError **error)
{
    gsize size_bytes = strip->rect.height * file_row_bytes(encoding);
    g_autofree guint8 *filtered =
        (encoding->palette ? pack_indices : filter_rows)(encoding, strip->rect);

    strip->checksum = adler32(1, filtered, size_bytes);
    return kl_deflate_strip(encoding, strip, filtered, size_bytes, TRUE, error);
}

static gboolean write_strip(const KlEncoding *encoding, const KlStrip *strip, void *data,
                            GError **error)
{
    static const guint8 zlib_header[] = { 0x78, 0x5e }; /* deflate, with a window of 32 KB */
    guint32 *checksum = data;
    gsize filtered_bytes = strip->rect.height * file_row_bytes(encoding);
    g_autoptr(GByteArray) chunk = g_byte_array_new();

    *checksum = adler32_combine(*checksum, strip->checksum, (z_off_t)filtered_bytes);

    guint32 trailer = GUINT32_TO_BE(*checksum);

    if (strip->index == 0)
        g_byte_array_append(chunk, zlib_header, sizeof zlib_header);
    g_byte_array_append(chunk, strip->bytes, strip->size_bytes);
    if (strip->is_last)
        g_byte_array_append(chunk, (const guint8 *)&trailer, sizeof trailer);
    return kl_png_write_chunk(encoding, "IDAT", chunk->data, chunk->len, error);
}

gboolean kl_png_write_pixels(const KlEncoding *encoding, GError **error)
{
    guint32 checksum = 1;
    int rows = (int)(STRIP_BYTES / file_row_bytes(encoding)) + 1;
    KlStripEncoder encoder = { rows, compress_strip, write_strip, &checksum };

    return kl_strips_encode(encoding, &encoder, error) &&
           kl_png_write_chunk(encoding, "IEND", "", 0, error);
}
