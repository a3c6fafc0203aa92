#include "codecs/png/png-chunks.h"

#include "base/mapping.h"
#include "codecs/metadata/embedded.h"
#include "codecs/metadata/exif.h"
#include "codecs/png/png-colour.h"
#include "codecs/png/png-text.h"

#include <png.h>
#include <zlib.h>

enum {
    HEADER_BYTES = 13,
    AT_DEPTH = 8,
    AT_COLOUR_TYPE = 9,
    ANIMATION_BYTES = 8,
};

typedef struct {
    KlImage *image;
    KlPngColour colour;
    GByteArray *colour_chunks;
    KlPngTexts texts;
    gboolean has_header;
    gboolean is_turned; /* by ImageMagick's copy of EXIF's orientation */
    int bits, colour_type;
    KlPngChunk palette, transparency, background;
} Reader;

guint32 kl_png_checksum(const char *type, const void *data, gsize size_bytes)
{
    return crc32(crc32(0, (const guint8 *)type, 4), data, size_bytes);
}

void kl_png_keep_chunk(KlMetadata *metadata, const KlPngChunk *chunk, KlKeep needs, GBytes *xmp)
{
    kl_metadata_add_extra(metadata, chunk->data - 8, chunk->size_bytes + KL_PNG_FRAMING_BYTES,
                          needs, xmp);
}

static gboolean is_among(const KlPngChunk *chunk, const char *const *types)
{
    return g_strv_contains(types, chunk->type);
}

/* A small last letter marks a chunk that stays true whatever happens to the pixels. */
static void read_other(KlMetadata *metadata, const KlPngChunk *chunk)
{
    static const char *const of_storage[] = { "IDAT", "acTL", "fcTL", "hIST",
                                              "iDOT", "sBIT", "sPLT", NULL };
    static const char *const of_display[] = { "cLLI", "cLLi", "mDCV", "mDCv", NULL };
    static const char *const lasting[] = { "pCAL", "sCAL", "sTER", "tIME", NULL };

    if (is_among(chunk, of_storage))
        return;
    if (is_among(chunk, (const char *[]){ "gmAP", "gdAT", NULL }))
        metadata->unread.kinds |= KL_PART_GAIN_MAP;
    else if (g_str_equal(chunk->type, "caBX"))
        metadata->unread.kinds |= KL_PART_CREDENTIALS;
    else if (is_among(chunk, of_display))
        kl_png_keep_chunk(metadata, chunk, KL_KEEP_PUBLIC, NULL);
    else if (is_among(chunk, lasting) ||
             (g_ascii_islower(chunk->type[0]) && g_ascii_islower(chunk->type[3]) &&
              !kl_embedded_picture_in(chunk->data, chunk->size_bytes)))
        kl_png_keep_chunk(metadata, chunk, KL_KEEP_ALL, NULL);
    else
        kl_parts_add_unknown(&metadata->unread, "%s", chunk->type);
}

/* libpng has found it sound. */
static void read_header(Reader *reader, const guint8 *data)
{
    reader->has_header = TRUE;
    reader->bits = data[AT_DEPTH];
    reader->colour_type = data[AT_COLOUR_TYPE];
}

static void read_chunk(Reader *reader, const KlPngChunk *chunk)
{
    KlMetadata *metadata = &reader->image->metadata;
    const guint8 *data = chunk->data;
    gsize size = chunk->size_bytes;

    if (g_str_equal(chunk->type, "IHDR") && size == HEADER_BYTES && !reader->has_header)
        read_header(reader, data);
    else if (kl_png_colour_take(&reader->colour, chunk->type, data, size))
        g_byte_array_append(reader->colour_chunks, data - 8, size + KL_PNG_FRAMING_BYTES);
    else if (g_str_equal(chunk->type, "iCCP") && !metadata->profile)
        metadata->profile = kl_png_chunk_contents(chunk, &reader->texts);
    else if (g_str_equal(chunk->type, "eXIf"))
        kl_exif_keep(reader->image, data, size);
    else if (g_str_equal(chunk->type, "orNT") && size == 1)
        reader->is_turned = data[0] > 1;
    else if (is_among(chunk, (const char *[]){ "tEXt", "zTXt", "iTXt", NULL }))
        kl_png_read_text(reader->image, chunk, &reader->texts);
    else if (g_str_equal(chunk->type, "pHYs") && size == KL_PNG_RESOLUTION_BYTES)
        metadata->resolution =
            kl_resolution_new(png_get_uint_32(data), png_get_uint_32(data + 4),
                              data[8] == PNG_RESOLUTION_METER ? KL_INCHES_PER_METRE : 0);
    else if (g_str_equal(chunk->type, "fdAT") ||
             (g_str_equal(chunk->type, "acTL") && size == ANIMATION_BYTES &&
              png_get_uint_32(data) > 1))
        metadata->unread.kinds |= KL_PART_FRAMES;
    else if (g_str_equal(chunk->type, "PLTE"))
        reader->palette = *chunk;
    else if (g_str_equal(chunk->type, "tRNS"))
        reader->transparency = *chunk;
    else if (g_str_equal(chunk->type, "bKGD"))
        reader->background = *chunk;
    else
        read_other(metadata, chunk);
}

static GBytes *read_palette(const Reader *reader)
{
    gsize count = MIN(reader->palette.size_bytes / 3, (gsize)1 << reader->bits);
    guint8 *colours = g_malloc_n(count, 4);

    for (gsize i = 0; i < count; i++) {
        memcpy(colours + 4 * i, reader->palette.data + 3 * i, 3);
        colours[4 * i + 3] =
            i < reader->transparency.size_bytes ? reader->transparency.data[i] : 255;
    }
    return g_bytes_new_take(colours, 4 * count);
}

/* It is stored as a pixel is. */
static void read_background(const Reader *reader, KlMetadata *metadata)
{
    const KlPngChunk *chunk = &reader->background;
    gboolean is_index = reader->colour_type == PNG_COLOR_TYPE_PALETTE;
    gsize step = reader->colour_type & PNG_COLOR_MASK_COLOR ? 2 : 0;
    int most = (1 << reader->bits) - 1;

    metadata->has_background =
        is_index ? chunk->size_bytes == 1 && chunk->data[0] < reader->palette.size_bytes / 3
                 : chunk->size_bytes == 2 + 2 * step;
    for (gsize c = 0; metadata->has_background && c < 3; c++)
        metadata->background[c] =
            is_index ? reader->palette.data[3 * (gsize)chunk->data[0] + c] * 257
                     : (png_get_uint_16(chunk->data + c * step) & most) * (G_MAXUINT16 / most);
}

/* Returns where the chunks end. */
static gsize read_all(Reader *reader, const guint8 *data, gsize size_bytes)
{
    KlMetadata *metadata = &reader->image->metadata;
    gsize at = KL_PNG_SIGNATURE_BYTES;

    while (at + KL_PNG_FRAMING_BYTES <= size_bytes) {
        KlPngChunk chunk = { .data = data + at + 8, .size_bytes = png_get_uint_32(data + at) };

        memcpy(chunk.type, data + at + 4, 4);
        if (chunk.size_bytes > size_bytes - at - KL_PNG_FRAMING_BYTES)
            return at;
        kl_mapping_pass(data, at, at + KL_PNG_FRAMING_BYTES + chunk.size_bytes);
        at += KL_PNG_FRAMING_BYTES + chunk.size_bytes;
        if (g_str_equal(chunk.type, "IEND"))
            return at;
        /* libpng checks the pixels' sums. */
        if (g_str_equal(chunk.type, "IDAT") ||
            kl_png_checksum(chunk.type, chunk.data, chunk.size_bytes) ==
                png_get_uint_32(data + at - 4))
            read_chunk(reader, &chunk);
        else
            metadata->unread.kinds |=
                g_str_equal(chunk.type, "iCCP") ? KL_PART_BAD_PROFILE : KL_PART_OTHER_METADATA;
    }
    return size_bytes;
}

void kl_png_read_chunks(KlImage *image, const guint8 *data, gsize size_bytes)
{
    g_autoptr(GByteArray) colour_chunks = g_byte_array_new();
    Reader reader = { image, .colour_chunks = colour_chunks, .bits = 8 };
    KlMetadata *metadata = &image->metadata;
    gsize end = read_all(&reader, data, size_bytes);

    kl_parts_add_trailer(&metadata->unread, data + end, size_bytes - end);
    kl_png_finish_texts(image, &reader.texts);
    if (reader.is_turned && !metadata->exif)
        kl_parts_add_unknown(&metadata->unread, "orNT");
    read_background(&reader, metadata);
    metadata->was_grey = !(reader.colour_type & PNG_COLOR_MASK_COLOR);
    metadata->had_alpha = (reader.colour_type & PNG_COLOR_MASK_ALPHA) != 0;
    if (reader.colour_type == PNG_COLOR_TYPE_PALETTE)
        metadata->palette = read_palette(&reader);
    if (metadata->palette || reader.bits < 8)
        metadata->index_bits = reader.bits;
    if (colour_chunks->len > 0)
        metadata->png_colour = g_bytes_new(colour_chunks->data, colour_chunks->len);
    kl_png_colour_apply(&reader.colour, image);
}
