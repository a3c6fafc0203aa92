#include "codecs/jpeg/jpeg-trailer.h"

#include "codecs/jpeg/jpeg-segments.h"
#include "codecs/metadata/embedded.h"
#include "codecs/metadata/ifd.h"

/* An entry of the index starts with the picture's type. */
enum {
    TAG_ENTRIES = 0xb002,
    ENTRY_BYTES = 16,
    CLASS_LARGE_THUMBNAIL = 1,

    MAX_PICTURES = 64,
    MAX_NOTES_BYTES = 8192,
    GAIN_MAP_HEADER_BYTES = 4096,
};

static guint32 word_at(const guint8 *data, gboolean big_endian)
{
    guint32 word = 0;

    memcpy(&word, data, sizeof word);
    return big_endian ? GUINT32_FROM_BE(word) : GUINT32_FROM_LE(word);
}

/* Programs that change the metadata often leave the offsets wrong, so the order decides. */
static gboolean is_preview(const guint8 *index, gsize index_bytes, gsize number)
{
    KlIfdFile file;

    if (!kl_ifd_file_init(&file, index, index_bytes))
        return FALSE;

    g_autoptr(KlIfd) tags = kl_ifd_read(&file, file.first, NULL);
    const KlIfdEntry *entries = kl_ifd_find(tags, TAG_ENTRIES);

    if (!entries || kl_ifd_entry_bytes(entries) < (number + 1) * ENTRY_BYTES)
        return FALSE;

    guint32 type = word_at((const guint8 *)entries->values + number * ENTRY_BYTES, file.big_endian);

    return (type >> 16 & 0xff) == CLASS_LARGE_THUMBNAIL;
}

static gboolean is_gain_map(const guint8 *picture, gsize size_bytes)
{
    gsize header_bytes = MIN(size_bytes, GAIN_MAP_HEADER_BYTES);

    return kl_bytes_contain(picture, header_bytes, "hdr-gain-map") ||
           kl_bytes_contain(picture, header_bytes, "HDRGainMap") ||
           kl_bytes_contain(picture, header_bytes, "iso:ts:21496");
}

/* The offset of a picture that comes after nothing but padding, or else @size_bytes. */
static gsize find_picture(const guint8 *data, gsize size_bytes)
{
    const guint8 *start = size_bytes ? memmem(data, size_bytes, "\xff\xd8\xff", 3) : NULL;

    return start && !kl_is_more_than_padding(data, start - data) ? (gsize)(start - data)
                                                                 : size_bytes;
}

/* Samsung's phones end every photo with a few short notes, which are found from the file's end.
 * They put videos and depth maps there too. */
static gboolean is_maker_notes(const guint8 *trailer, gsize size_bytes)
{
    return size_bytes > 4 && size_bytes <= MAX_NOTES_BYTES &&
           memcmp(trailer + size_bytes - 4, "SEFT", 4) == 0 &&
           !kl_embedded_picture_in(trailer, size_bytes) &&
           !kl_bytes_contain(trailer, size_bytes, "ftyp");
}

void kl_jpeg_survey_trailer(KlMetadata *metadata, const guint8 *trailer, gsize size_bytes,
                            const guint8 *index, gsize index_bytes)
{
    KlParts *parts = &metadata->unread;

    for (gsize number = 1; number < MAX_PICTURES; number++) {
        gsize start = find_picture(trailer, size_bytes);
        gsize length = start < size_bytes ? kl_jpeg_length(trailer + start, size_bytes - start) : 0;

        if (length == 0)
            break;
        if (is_gain_map(trailer + start, length))
            parts->kinds |= KL_PART_GAIN_MAP;
        else
            parts->kinds |=
                is_preview(index, index_bytes, number) ? KL_PART_PREVIEW : KL_PART_PICTURES;
        trailer += start + length;
        size_bytes -= start + length;
    }
    if (is_maker_notes(trailer, size_bytes))
        metadata->trailer = g_bytes_new(trailer, size_bytes);
    else
        kl_parts_add_trailer(parts, trailer, size_bytes);
}
