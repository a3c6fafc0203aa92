/* Each strip is filtered and deflated by itself, and flushed to a whole byte. Such pieces join into
 * one ordinary zlib stream, whose checksum can be worked out from theirs. */
#include "image/png-pixels.h"

#include "base/error.h"
#include "image/strips.h"

#include <errno.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    STRIP_BYTES = 1 << 20,
    FILTER_PAETH = 4,
    /* Rows have this many bytes before and after them, and are filtered so many at a time. */
    LANES = 16,

    /* Higher levels take several times as long for a slightly smaller file. */
    SEARCH_LEVEL = 4,
    MEMORY_LEVEL = 8,
    FLUSH_BYTES = 16,
    SAMPLES = 4,
    SAMPLE_BYTES = 8 << 10,
    MIN_SAMPLED_BYTES = 8 * SAMPLES * SAMPLE_BYTES,
    WORTHWHILE_PERCENT = 6,
};

static int file_pixel_bytes(KlFormat format)
{
    return (kl_format_is_opaque(format) ? 3 : 4) * kl_format_depth(format) / 8;
}

/* With the byte that names its filter. */
static gsize file_row_bytes(const KlPixels *pixels)
{
    return 1 + (gsize)pixels->rect.width * file_pixel_bytes(pixels->format);
}

/* Each pixel is stored whole. If the file has no alpha, the next one overwrites that. */
static void pack_row(const KlPixels *pixels, int y, guint8 *out)
{
    int step = file_pixel_bytes(pixels->format);
    int width = pixels->rect.width;

    if (kl_format_depth(pixels->format) == 8) {
        const guint32 *in = kl_pixels_at(pixels, 0, y);

        for (int x = 0; x < width; x++, out += step)
            memcpy(out, &in[x], sizeof *in);
        return;
    }

    const guint16 *in = kl_pixels_at(pixels, 0, y);

    for (int x = 0; x < width; x++, in += 4, out += step) {
        guint16 big_endian[] = { GUINT16_TO_BE(in[0]), GUINT16_TO_BE(in[1]), GUINT16_TO_BE(in[2]),
                                 GUINT16_TO_BE(in[3]) };

        memcpy(out, big_endian, sizeof big_endian);
    }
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

static guint8 *filter_rows(const KlPixels *pixels, KlRect rect)
{
    gsize row_bytes = file_row_bytes(pixels);
    gsize padded_bytes = LANES + row_bytes + LANES;
    int step = file_pixel_bytes(pixels->format);
    g_autofree guint8 *packed = g_malloc0_n(2, padded_bytes);
    guint8 *rows[] = { packed + LANES, packed + padded_bytes + LANES };
    guint8 *filtered = g_malloc(rect.height * row_bytes + LANES);

    if (rect.y > 0)
        pack_row(pixels, rect.y - 1, rows[1]);
    for (int y = 0; y < rect.height; y++) {
        guint8 *out = filtered + y * row_bytes;

        pack_row(pixels, rect.y + y, rows[y % 2]);
        *out++ = FILTER_PAETH;
        for (gsize i = 0; i < row_bytes - 1; i += LANES)
            filter_lanes(out + i, rows[y % 2] + i, rows[1 - y % 2] + i, step);
    }
    return filtered;
}

/* Sets the bytes of @strip, unless there is too little memory. */
static void deflate_into(KlStrip *strip, const guint8 *data, gsize size_bytes, int strategy)
{
    z_stream stream = { .next_in = data, .avail_in = size_bytes };

    if (deflateInit2(&stream, SEARCH_LEVEL, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, strategy) != Z_OK)
        return;
    stream.avail_out = deflateBound(&stream, size_bytes) + FLUSH_BYTES;
    stream.next_out = strip->bytes = g_malloc(stream.avail_out);
    deflate(&stream, strip->is_last ? Z_FINISH : Z_SYNC_FLUSH);
    strip->size_bytes = stream.total_out;
    deflateEnd(&stream);
}

static gsize deflated_size(const guint8 *data, gsize size_bytes, int strategy)
{
    KlStrip trial = { 0 };

    deflate_into(&trial, data, size_bytes, strategy);
    g_free(trial.bytes);
    return trial.size_bytes;
}

/* A filtered photograph repeats nothing but single bytes. Looking only for those is more than twice
 * as quick as a search, and no larger. Text and patterns do need the search, so a sample decides.
 */
static int choose_strategy(const guint8 *data, gsize size_bytes)
{
    guint8 sample[SAMPLES * SAMPLE_BYTES];

    if (size_bytes < MIN_SAMPLED_BYTES)
        return Z_DEFAULT_STRATEGY;
    for (gsize i = 0; i < SAMPLES; i++)
        memcpy(sample + i * SAMPLE_BYTES, data + size_bytes * (2 * i + 1) / SAMPLES / 2,
               SAMPLE_BYTES);

    gsize by_runs = deflated_size(sample, sizeof sample, Z_RLE);

    /* A sample that is nearly blank says nothing about the rest. */
    if (by_runs < sizeof sample / 100)
        return Z_DEFAULT_STRATEGY;

    gsize by_search = deflated_size(sample, sizeof sample, Z_DEFAULT_STRATEGY);

    return 100 * by_search < (100 - WORTHWHILE_PERCENT) * by_runs ? Z_DEFAULT_STRATEGY : Z_RLE;
}

static gboolean compress_strip(const KlEncoding *encoding, KlStrip *strip, GError **error)
{
    const KlPixels *pixels = &encoding->image->pixels;
    gsize size_bytes = strip->rect.height * file_row_bytes(pixels);
    g_autofree guint8 *filtered = filter_rows(pixels, strip->rect);

    strip->checksum = adler32(1, filtered, size_bytes);
    deflate_into(strip, filtered, size_bytes, choose_strategy(filtered, size_bytes));
    return strip->bytes || kl_fail(error, KL_ERROR_TOO_LARGE, "%s", g_strerror(ENOMEM));
}

static gboolean put_chunk(const KlEncoding *encoding, const char *type, const void *bytes,
                          gsize size_bytes, GError **error)
{
    guint32 length = GUINT32_TO_BE(size_bytes);
    guint32 crc = crc32(crc32(0, (const guint8 *)type, 4), bytes, size_bytes);

    crc = GUINT32_TO_BE(crc);
    return kl_strips_put(encoding, &length, sizeof length, error) &&
           kl_strips_put(encoding, type, 4, error) &&
           kl_strips_put(encoding, bytes, size_bytes, error) &&
           kl_strips_put(encoding, &crc, sizeof crc, error);
}

static gboolean write_strip(const KlEncoding *encoding, const KlStrip *strip, void *data,
                            GError **error)
{
    static const guint8 zlib_header[] = { 0x78, 0x5e }; /* deflate, with a window of 32 KB */
    guint32 *checksum = data;
    gsize filtered_bytes = strip->rect.height * file_row_bytes(&encoding->image->pixels);
    g_autoptr(GByteArray) chunk = g_byte_array_new();

    *checksum = adler32_combine(*checksum, strip->checksum, (z_off_t)filtered_bytes);

    guint32 trailer = GUINT32_TO_BE(*checksum);

    if (strip->index == 0)
        g_byte_array_append(chunk, zlib_header, sizeof zlib_header);
    g_byte_array_append(chunk, strip->bytes, strip->size_bytes);
    if (strip->is_last)
        g_byte_array_append(chunk, (const guint8 *)&trailer, sizeof trailer);
    return put_chunk(encoding, "IDAT", chunk->data, chunk->len, error);
}

gboolean kl_png_write_pixels(const KlEncoding *encoding, GError **error)
{
    guint32 checksum = 1;
    int rows = (int)(STRIP_BYTES / file_row_bytes(&encoding->image->pixels)) + 1;
    KlStripEncoder encoder = { rows, compress_strip, write_strip, &checksum };

    return kl_strips_encode(encoding, &encoder, error) && put_chunk(encoding, "IEND", "", 0, error);
}
