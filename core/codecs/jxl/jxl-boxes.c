#include "codecs/jxl/jxl-boxes.h"

#include "codecs/boxes.h"
#include "codecs/jxl/jxl-library.h"
#include "codecs/metadata/embedded.h"
#include "codecs/metadata/exif.h"

/* The level, and the codestream whole or in parts. */
#define PIXEL_BOXES "jxll jxlc jxlp"

enum {
    MAX_UNPACKED_BYTES = 32 << 20,
    MAX_METADATA_BOXES = 8,
};

static gboolean is_bare(const guint8 *data)
{
    return data[0] == 0xff;
}

static GByteArray *new_container(void)
{
    static const char start[] = "\0\0\0\x0cJXL \r\n\x87\n\0\0\0\x14"
                                "ftypjxl \0\0\0\0jxl ";

    return g_byte_array_append(g_byte_array_new(), (const guint8 *)start, sizeof start - 1);
}

/* libjxl has Brotli, but unpacks only the boxes of a file. So it gets one with just this @box. */
static GBytes *unpack(const KlBox *box)
{
    g_autoptr(GByteArray) file =
        g_byte_array_append(new_container(), box->start, kl_box_bytes(box));
    g_autofree guint8 *out = g_malloc(MAX_UNPACKED_BYTES);
    JxlDecoder *decoder = kl_jxl.DecoderCreate(NULL);
    JxlDecoderStatus status = JXL_DEC_BOX;

    /* Reaching the box after it shows that it is unpacked. */
    kl_box_end(file, kl_box_begin(file, "free"));
    kl_bytes_append_number(file, 0, 8);
    kl_jxl.DecoderSubscribeEvents(decoder, JXL_DEC_BOX);
    kl_jxl.DecoderSetDecompressBoxes(decoder, JXL_TRUE);
    kl_jxl.DecoderSetInput(decoder, file->data, file->len);
    for (int i = 0; i < 3 && status == JXL_DEC_BOX; i++) /* the container starts with two */
        status = kl_jxl.DecoderProcessInput(decoder);
    if (status == JXL_DEC_BOX) {
        kl_jxl.DecoderSetBoxBuffer(decoder, out, MAX_UNPACKED_BYTES);
        status = kl_jxl.DecoderProcessInput(decoder);
    }

    gsize size_bytes = MAX_UNPACKED_BYTES - kl_jxl.DecoderReleaseBoxBuffer(decoder);

    kl_jxl.DecoderDestroy(decoder);
    return status == JXL_DEC_BOX ? g_bytes_new(out, size_bytes) : NULL;
}

static void read_metadata(KlImage *image, const KlBox *box, const char *type)
{
    g_autoptr(GBytes) contents =
        kl_box_is(box, "brob") ? unpack(box)
                               : g_bytes_new_static(box->contents.data, box->contents.size_bytes);
    gsize size_bytes = 0;
    const guint8 *data = kl_bytes_data(contents, &size_bytes);

    if (!contents)
        image->metadata.unread.kinds |= KL_PART_UNREAD_METADATA;
    else if (g_str_equal(type, "Exif"))
        kl_exif_keep_boxed(image, data, size_bytes);
    else
        kl_metadata_keep_block(&image->metadata, &image->metadata.xmp, data, size_bytes);
}

void kl_jxl_boxes_read(const guint8 *data, gsize size_bytes, KlImage *image)
{
    KlMetadata *metadata = &image->metadata;
    KlCursor rest = { data, size_bytes };
    int metadata_boxes = 0;

    if (is_bare(data))
        return;
    for (KlBox box; kl_cursor_box(&rest, &box);) {
        KlBox inner = box;

        if (kl_box_is(&box, "brob") && box.contents.size_bytes >= 4)
            memcpy(inner.type, box.contents.data, 4);
        if (kl_box_type_is_among(inner.type, "Exif xml ")) {
            if (metadata_boxes++ < MAX_METADATA_BOXES)
                read_metadata(image, &box, inner.type);
            else
                metadata->unread.kinds |= KL_PART_UNREAD_METADATA;
        } else if (kl_box_is(&box, "jbrd")) { /* how to make the JPEG again that this was */
            metadata->was_lossy = TRUE;
            metadata->unread.kinds |= KL_PART_OTHER_METADATA;
        } else if (!kl_box_type_is_among(box.type, "JXL  ftyp jxli " PIXEL_BOXES)) {
            kl_parts_add_box(&metadata->unread, &inner);
        }
    }
    kl_parts_add_trailer(&metadata->unread, rest.data, rest.size_bytes);
}

static void append_box(GByteArray *file, const char *type, int zero_bytes, const void *data,
                       gsize size_bytes)
{
    if (!data)
        return;

    guint start = kl_box_begin(file, type);

    kl_bytes_append_number(file, 0, zero_bytes);
    g_byte_array_append(file, data, size_bytes);
    kl_box_end(file, start);
}

static void append_boxes(GByteArray *file, KlCursor boxes, const char *types)
{
    for (KlBox box; kl_cursor_box(&boxes, &box);) {
        if (kl_box_type_is_among(box.type, types))
            append_box(file, box.type, 0, box.contents.data, box.contents.size_bytes);
    }
}

gboolean kl_jxl_boxes_write(const KlEncoding *encoding, const guint8 *data, gsize size_bytes,
                            GError **error)
{
    g_autoptr(GByteArray) file = new_container();
    KlCursor boxes = { data, is_bare(data) ? 0 : size_bytes };
    gsize exif_bytes = 0, xmp_bytes = 0;
    const guint8 *exif = kl_bytes_data(encoding->exif, &exif_bytes);
    const guint8 *xmp = kl_bytes_data(encoding->xmp, &xmp_bytes);

    if (is_bare(data) && !exif && !xmp)
        return kl_encoding_put(encoding, data, size_bytes, error);
    if (size_bytes > G_MAXINT)
        return kl_codec_fail_memory(error);
    append_boxes(file, boxes, "jxll");
    append_box(file, "Exif", 4, exif, exif_bytes);
    append_box(file, "xml ", 0, xmp, xmp_bytes);
    append_boxes(file, boxes, "jxlc jxlp");
    if (is_bare(data))
        append_box(file, "jxlc", 0, data, size_bytes);
    return kl_encoding_put(encoding, file->data, file->len, error);
}
