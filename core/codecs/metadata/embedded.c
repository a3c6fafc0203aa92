#include "codecs/metadata/embedded.h"

#include "codecs/jpeg/jpeg-segments.h"

enum {
    /* Trying a start may mean walking to the end. Real files have two or three. */
    MAX_WIPED = 16
};

/* Three bytes would also turn up by chance in maker notes, so the first marker must make sense. */
static const guint8 *find_jpeg(const guint8 *data, gsize size_bytes)
{
    for (gsize i = 0; i + 4 <= size_bytes; i++) {
        if (data[i] != 0xff || data[i + 1] != KL_JPEG_START || data[i + 2] != 0xff)
            continue;

        int marker = data[i + 3];

        if (kl_jpeg_marker_is_metadata(marker) || marker == KL_JPEG_QUANTISATION ||
            marker == KL_JPEG_HUFFMAN || marker == KL_JPEG_BASELINE)
            return data + i;
    }
    return NULL;
}

gboolean kl_embedded_picture_in(const void *data, gsize size_bytes)
{
    static const char *const starts[] = { "\x89PNG\r\n", "WEBPVP8",    "/9j/4",
                                          "/9j/2",       "iVBORw0KGg", "XRUJQVlA4" };

    for (gsize i = 0; i < G_N_ELEMENTS(starts); i++) {
        if (kl_bytes_contain(data, size_bytes, starts[i]))
            return TRUE;
    }
    return find_jpeg(data, size_bytes) != NULL;
}

void kl_embedded_wipe(guint8 *data, gsize size_bytes)
{
    const guint8 *found = find_jpeg(data, size_bytes);

    for (int i = 0; found && i < MAX_WIPED; i++) {
        gsize start = found - data;
        gsize length = kl_jpeg_length(found, size_bytes - start);

        memset(data + start, 0, length);
        found = find_jpeg(found + 1, size_bytes - start - 1);
    }
}

void kl_parts_add_trailer(KlParts *self, const guint8 *data, gsize size_bytes)
{
    if (kl_bytes_contain(data, size_bytes, "ftyp"))
        self->kinds |= KL_PART_VIDEO;
    else if (kl_embedded_picture_in(data, size_bytes))
        self->kinds |= KL_PART_PICTURES;
    else if (kl_is_more_than_padding(data, size_bytes))
        self->kinds |= KL_PART_TRAILER;
}
