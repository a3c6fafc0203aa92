/* A chunk is the length of its data, four letters, the data, and a checksum of the last two. */
#include "image/png-chunks.h"

#include "image/exif.h"
#include "image/png-colour.h"

#include <math.h>
#include <png.h>
#include <string.h>
#include <zlib.h>

#define SIGNATURE "\x89PNG\r\n\x1a\n"

enum {
    SIGNATURE_BYTES = 8,
    FRAMING_BYTES = 12,
    RESOLUTION_BYTES = 9,
    ANIMATION_BYTES = 8,
};

typedef struct {
    char type[5];
    const guint8 *data;
    gsize size_bytes;
} Chunk;

typedef struct {
    KlImage *image;
    KlPngColour colour;
    GByteArray *colour_chunks;
    Chunk exif_text;
} Reader;

static guint32 checksum(const char *type, const void *data, gsize size_bytes)
{
    return crc32(crc32(0, (const guint8 *)type, 4), data, size_bytes);
}

/* What follows the keyword, inflated. Empty if it is damaged or too large. */
static GBytes *chunk_contents(const Chunk *chunk)
{
    gsize skipped = strnlen((const char *)chunk->data, chunk->size_bytes) + 1;
    gboolean deflated = !g_str_equal(chunk->type, "tEXt");

    skipped += deflated; /* the method */
    if (skipped >= chunk->size_bytes)
        return g_bytes_new(NULL, 0);
    if (!deflated)
        return g_bytes_new(chunk->data + skipped, chunk->size_bytes - skipped);

    uLongf size_bytes = MIN(chunk->size_bytes * KL_MAX_DEFLATE_RATIO, 2 * KL_PNG_MAX_PROFILE_BYTES);
    g_autofree guint8 *contents = g_malloc(size_bytes);
    int status =
        uncompress(contents, &size_bytes, chunk->data + skipped, chunk->size_bytes - skipped);

    return g_bytes_new(contents, status == Z_OK ? size_bytes : 0);
}

/* How ImageMagick and GIMP stored EXIF before it had a chunk. */
static gboolean is_exif_text(const Chunk *chunk)
{
    static const char keyword[] = "Raw profile type exif";

    return (g_str_equal(chunk->type, "zTXt") || g_str_equal(chunk->type, "tEXt")) &&
           chunk->size_bytes > sizeof keyword && memcmp(chunk->data, keyword, sizeof keyword) == 0;
}

/* An empty line, a name, a length, and then lines of hexadecimal digits. */
static void read_exif_text(KlImage *image, const Chunk *chunk)
{
    g_autoptr(GBytes) contents = chunk_contents(chunk);
    g_autoptr(GByteArray) exif = g_byte_array_new();
    gsize length = 0;
    const char *text = g_bytes_get_data(contents, &length);
    int line = 0;

    for (gsize i = 0; i + 1 < length; i++) {
        line += text[i] == '\n';
        if (line >= 3 && g_ascii_isxdigit(text[i]) && g_ascii_isxdigit(text[i + 1])) {
            guint8 byte = g_ascii_xdigit_value(text[i]) << 4 | g_ascii_xdigit_value(text[i + 1]);

            g_byte_array_append(exif, &byte, 1);
            i++;
        }
    }
    kl_exif_keep(image, exif->data, exif->len);
}

static void read_chunk(Reader *reader, const Chunk *chunk)
{
    KlMetadata *metadata = &reader->image->metadata;
    const guint8 *data = chunk->data;
    gsize size = chunk->size_bytes;

    if (kl_png_colour_take(&reader->colour, chunk->type, data, size))
        g_byte_array_append(reader->colour_chunks, data - 8, size + FRAMING_BYTES);
    else if (g_str_equal(chunk->type, "iCCP") && !metadata->profile)
        metadata->profile = chunk_contents(chunk);
    else if (g_str_equal(chunk->type, "eXIf"))
        kl_exif_keep(reader->image, data, size);
    else if (is_exif_text(chunk))
        reader->exif_text = *chunk;
    else if (g_str_equal(chunk->type, "pHYs") && size == RESOLUTION_BYTES)
        metadata->resolution =
            kl_resolution_new(png_get_uint_32(data), png_get_uint_32(data + 4),
                              data[8] == PNG_RESOLUTION_METER ? KL_INCHES_PER_METRE : 0);
    else if (g_str_equal(chunk->type, "acTL") && size == ANIMATION_BYTES &&
             png_get_uint_32(data) > 1 && !reader->image->notice)
        kl_codec_notice_animation(reader->image);
}

void kl_png_read_chunks(KlImage *image, const guint8 *data, gsize size_bytes)
{
    g_autoptr(GByteArray) colour_chunks = g_byte_array_new();
    Reader reader = { image, .colour_chunks = colour_chunks };

    for (gsize at = SIGNATURE_BYTES; at + FRAMING_BYTES <= size_bytes;) {
        Chunk chunk = { .data = data + at + 8, .size_bytes = png_get_uint_32(data + at) };

        memcpy(chunk.type, data + at + 4, 4);
        at += FRAMING_BYTES + chunk.size_bytes;
        if (at > size_bytes || g_str_equal(chunk.type, "IEND"))
            break;
        /* A small first letter marks a chunk that the picture can do without. */
        if (g_ascii_islower(chunk.type[0]) &&
            checksum(chunk.type, chunk.data, chunk.size_bytes) == png_get_uint_32(data + at - 4))
            read_chunk(&reader, &chunk);
    }
    if (reader.exif_text.data)
        read_exif_text(image, &reader.exif_text);
    if (colour_chunks->len > 0)
        image->metadata.png_colour = g_bytes_new(colour_chunks->data, colour_chunks->len);
    image->icc_profile = kl_png_colour_profile(&reader.colour);
}

gboolean kl_png_write_chunk(const KlEncoding *encoding, const char *type, const void *data,
                            gsize size_bytes, GError **error)
{
    guint32 length = GUINT32_TO_BE(size_bytes);
    guint32 crc = checksum(type, data, size_bytes);

    crc = GUINT32_TO_BE(crc);
    return kl_encoding_put(encoding, &length, sizeof length, error) &&
           kl_encoding_put(encoding, type, 4, error) &&
           kl_encoding_put(encoding, data, size_bytes, error) &&
           kl_encoding_put(encoding, &crc, sizeof crc, error);
}

static gboolean write_shape(const KlEncoding *encoding, GError **error)
{
    const KlPixels *pixels = &encoding->image->pixels;
    guint8 data[13] = { 0 };

    png_save_uint_32(data, pixels->rect.width);
    png_save_uint_32(data + 4, pixels->rect.height);
    data[8] = kl_format_depth(pixels->format);
    data[9] = (encoding->grey ? 0 : PNG_COLOR_MASK_COLOR) |
              (kl_format_is_opaque(pixels->format) ? 0 : PNG_COLOR_MASK_ALPHA);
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
    const KlMetadata *metadata = &encoding->image->metadata;
    GBytes *chunks = metadata->png_colour;

    if (chunks &&
        !kl_encoding_put(encoding, g_bytes_get_data(chunks, NULL), g_bytes_get_size(chunks), error))
        return FALSE;
    /* A profile that was only made from the chunks would add nothing. */
    return !encoding->profile || (chunks && !metadata->profile) || write_profile(encoding, error);
}

static gboolean write_resolution(const KlEncoding *encoding, GError **error)
{
    KlResolution resolution = encoding->resolution;
    gboolean as_it_is = resolution.is_ratio && resolution.x == round(resolution.x) &&
                        resolution.y == round(resolution.y);
    guint8 data[RESOLUTION_BYTES];

    png_save_uint_32(data, as_it_is ? resolution.x : kl_resolution_per_metre(resolution.x));
    png_save_uint_32(data + 4, as_it_is ? resolution.y : kl_resolution_per_metre(resolution.y));
    data[8] = resolution.is_ratio ? PNG_RESOLUTION_UNKNOWN : PNG_RESOLUTION_METER;
    return kl_png_write_chunk(encoding, "pHYs", data, sizeof data, error);
}

gboolean kl_png_write_header(const KlEncoding *encoding, GError **error)
{
    GBytes *exif = encoding->exif;

    return kl_encoding_put(encoding, SIGNATURE, SIGNATURE_BYTES, error) &&
           write_shape(encoding, error) && write_colour(encoding, error) &&
           (encoding->resolution.x == 0 || write_resolution(encoding, error)) &&
           (!exif || kl_png_write_chunk(encoding, "eXIf", g_bytes_get_data(exif, NULL),
                                        g_bytes_get_size(exif), error));
}
