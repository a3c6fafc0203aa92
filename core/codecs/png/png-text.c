#include "codecs/png/png-text.h"

#include "codecs/metadata/embedded.h"
#include "codecs/metadata/exif.h"
#include "codecs/metadata/photoshop.h"
#include "codecs/metadata/xmp.h"

#include <zlib.h>

enum {
    MAX_CHUNK_BYTES = 2 * KL_PNG_MAX_PROFILE_BYTES,
    MAX_INFLATED_BYTES = 2 * MAX_CHUNK_BYTES,
    BYTES_PER_LINE = 36,
    IPTC_MARKER = 0x1c,
};

static gsize skip_string(const KlPngChunk *chunk, gsize at)
{
    return at < chunk->size_bytes
               ? at + strnlen((const char *)chunk->data + at, chunk->size_bytes - at) + 1
               : at;
}

GBytes *kl_png_chunk_contents(const KlPngChunk *chunk, KlPngTexts *texts)
{
    gsize at = skip_string(chunk, 0);
    gboolean deflated = !g_str_equal(chunk->type, "tEXt");

    /* A flag, the method, the language, and the keyword in that. */
    if (g_str_equal(chunk->type, "iTXt")) {
        deflated = at < chunk->size_bytes && chunk->data[at];
        at = skip_string(chunk, skip_string(chunk, at + 2));
    } else {
        at += deflated; /* the method */
    }
    if (at >= chunk->size_bytes)
        return g_bytes_new(NULL, 0);
    if (!deflated)
        return g_bytes_new(chunk->data + at, chunk->size_bytes - at);

    uLongf size_bytes = MIN(MIN(chunk->size_bytes * KL_MAX_DEFLATE_RATIO, MAX_CHUNK_BYTES),
                            MAX_INFLATED_BYTES - texts->inflated_bytes);
    g_autofree guint8 *contents = g_malloc(size_bytes + 1);
    int status = uncompress(contents, &size_bytes, chunk->data + at, chunk->size_bytes - at);

    texts->inflated_bytes += size_bytes;
    return g_bytes_new(contents, status == Z_OK ? size_bytes : 0);
}

/* An empty line, a name, a length, and then lines of hexadecimal digits. */
static GBytes *parse_raw_profile(GBytes *contents)
{
    GByteArray *block = g_byte_array_new();
    gsize length = 0;
    const char *text = g_bytes_get_data(contents, &length);
    int line = 0;

    for (gsize i = 0; i + 1 < length; i++) {
        line += text[i] == '\n';
        if (line >= 3 && g_ascii_isxdigit(text[i]) && g_ascii_isxdigit(text[i + 1])) {
            guint8 byte = g_ascii_xdigit_value(text[i]) << 4 | g_ascii_xdigit_value(text[i + 1]);

            g_byte_array_append(block, &byte, 1);
            i++;
        }
    }
    return g_byte_array_free_to_bytes(block);
}

GString *kl_png_format_raw_profile(const char *name, GBytes *block)
{
    gsize size_bytes = 0;
    const guint8 *data = g_bytes_get_data(block, &size_bytes);
    GString *text = g_string_new(KL_PNG_RAW_KEYWORD);

    g_string_append_len(text, name, (gssize)strlen(name) + 1);
    g_string_append_printf(text, "\n%s\n%8zu", name, size_bytes);
    for (gsize i = 0; i < size_bytes; i++)
        g_string_append_printf(text, "%s%02x", i % BYTES_PER_LINE ? "" : "\n", data[i]);
    return g_string_append_c(text, '\n');
}

/* Returns FALSE if it is of no kind that we know. Programs write the same data under several. */
static gboolean take_raw_profile(KlMetadata *metadata, const char *name, GBytes *block,
                                 KlPngTexts *texts)
{
    gsize size_bytes = 0;
    const guint8 *data = g_bytes_get_data(block, &size_bytes);
    gboolean is_iptc = g_ascii_strcasecmp(name, "iptc") == 0;

    if (g_ascii_strcasecmp(name, "exif") == 0 ||
        (g_ascii_strcasecmp(name, "app1") == 0 &&
         kl_bytes_contain(data, MIN(size_bytes, 4), "Exif")))
        kl_metadata_keep_block(metadata, &texts->exif, data, size_bytes);
    else if (is_iptc && size_bytes > 0 && data[0] == IPTC_MARKER)
        kl_metadata_keep_block(metadata, &metadata->iptc, data, size_bytes);
    else if (is_iptc || g_ascii_strcasecmp(name, "8bim") == 0)
        kl_photoshop_keep(metadata, data, size_bytes);
    else
        return FALSE;
    return TRUE;
}

/* Any other keyword may be the name of an EXIF tag, as ImageMagick writes the place. */
static KlKeep judge_keyword(const char *keyword)
{
    static const char *const public[] = { "artist",      "author",     "copyright", "creation time",
                                          "description", "disclaimer", "make",      "model",
                                          "software",    "title",      "warning",   NULL };
    g_autofree char *small = g_ascii_strdown(keyword, -1);

    if (g_strv_contains(public, small))
        return KL_KEEP_PUBLIC;
    return strstr(small, "makernote") || g_str_has_prefix(keyword, KL_PNG_RAW_KEYWORD)
               ? KL_KEEP_ALL
               : KL_KEEP_PRIVATE;
}

/* A packet for the same credit in another format, or NULL. */
static GBytes *credit_as_xmp(const char *keyword, const guint8 *data, gsize size_bytes)
{
    static const char *const names[][2] = {
        { "artist", "creator" },          { "author", "creator" }, { "copyright", "rights" },
        { "description", "description" }, { "title", "title" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(keyword, names[i][0]) != 0)
            continue;

        g_autofree char *text = kl_metadata_text(data, size_bytes);

        return text ? kl_xmp_new_credit(names[i][1], text) : NULL;
    }
    return NULL;
}

void kl_png_read_text(KlImage *image, const KlPngChunk *chunk, KlPngTexts *texts)
{
    KlMetadata *metadata = &image->metadata;
    g_autofree char *keyword = g_strndup((const char *)chunk->data, MIN(chunk->size_bytes, 80));
    g_autoptr(GBytes) text = kl_png_chunk_contents(chunk, texts);
    gboolean is_raw = g_str_has_prefix(keyword, KL_PNG_RAW_KEYWORD);
    g_autoptr(GBytes) block = is_raw ? parse_raw_profile(text) : g_bytes_ref(text);
    gsize size_bytes = 0;
    const guint8 *data = g_bytes_get_data(block, &size_bytes);
    gboolean is_xmp = g_str_equal(keyword, KL_PNG_XMP_KEYWORD) ||
                      g_ascii_strcasecmp(keyword, KL_PNG_RAW_KEYWORD "xmp") == 0;
    g_autoptr(GBytes) credit = size_bytes ? credit_as_xmp(keyword, data, size_bytes) : NULL;

    if (size_bytes == 0) /* or too large to look into */
        kl_png_keep_chunk(metadata, chunk, KL_KEEP_ALL, NULL);
    else if (is_xmp && (!metadata->xmp || g_bytes_equal(metadata->xmp, block)))
        kl_metadata_keep_block(metadata, &metadata->xmp, data, size_bytes);
    else if (is_raw &&
             take_raw_profile(metadata, keyword + strlen(KL_PNG_RAW_KEYWORD), block, texts))
        return;
    else if (kl_embedded_picture_in(data, size_bytes))
        metadata->unread.kinds |= KL_PART_PICTURES;
    else if (is_xmp)
        kl_png_keep_chunk(metadata, chunk, KL_KEEP_ALL, block);
    else
        kl_png_keep_chunk(metadata, chunk, judge_keyword(keyword), credit);
}

void kl_png_finish_texts(KlImage *image, KlPngTexts *texts)
{
    gsize size_bytes = 0;
    const guint8 *exif = kl_bytes_data(texts->exif, &size_bytes);

    kl_exif_keep(image, exif, size_bytes);
    g_clear_pointer(&texts->exif, g_bytes_unref);
}
