#include "codecs/deflate.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    /* Higher levels take several times as long for a slightly smaller file. */
    SEARCH_LEVEL = 4,
    /* Indices repeat from afar, and are a fraction of the bytes. */
    INDEX_LEVEL = 8,
    MEMORY_LEVEL = 8,
    FLUSH_BYTES = 16,
    SAMPLES = 4,
    SAMPLE_BYTES = 8 << 10,
    MIN_SAMPLED_BYTES = 8 * SAMPLES * SAMPLE_BYTES,
    WORTHWHILE_PERCENT = 6,
};

/* Sets the bytes of @strip, unless there is too little memory. */
static void deflate_into(KlStrip *strip, const guint8 *data, gsize size_bytes, int level,
                         int strategy, gboolean joined)
{
    z_stream stream = { .next_in = data, .avail_in = size_bytes };

    if (deflateInit2(&stream, level, Z_DEFLATED, joined ? -MAX_WBITS : MAX_WBITS, MEMORY_LEVEL,
                     strategy) != Z_OK)
        return;
    stream.avail_out = deflateBound(&stream, size_bytes) + FLUSH_BYTES;
    stream.next_out = strip->bytes = g_malloc(stream.avail_out);
    deflate(&stream, joined && !strip->is_last ? Z_SYNC_FLUSH : Z_FINISH);
    strip->size_bytes = stream.total_out;
    deflateEnd(&stream);
}

static gsize deflated_size(const guint8 *data, gsize size_bytes, int strategy)
{
    KlStrip trial = { 0 };

    deflate_into(&trial, data, size_bytes, SEARCH_LEVEL, strategy, TRUE);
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

gboolean kl_deflate_strip(const KlEncoding *encoding, KlStrip *strip, const guint8 *data,
                          gsize size_bytes, gboolean joined, GError **error)
{
    if (encoding->palette)
        deflate_into(strip, data, size_bytes, INDEX_LEVEL, Z_DEFAULT_STRATEGY, joined);
    else
        deflate_into(strip, data, size_bytes, SEARCH_LEVEL, choose_strategy(data, size_bytes),
                     joined);
    return strip->bytes || kl_fail(error, KL_ERROR_TOO_LARGE, "%s", g_strerror(ENOMEM));
}
