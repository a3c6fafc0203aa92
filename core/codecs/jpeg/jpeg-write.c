/* Every core compresses strips as files of their own. A restart marker tells a decoder to begin
 * afresh, just as each of those does; so their data, with such markers between them and the header
 * of the first, are one file with the very same pixels as if it had been written in one go. */
#include "codecs/jpeg/jpeg-write.h"

#include "base/file.h"
#include "base/mapping.h"
#include "codecs/jpeg/jpeg-errors.h"
#include "codecs/jpeg/jpeg-metadata.h"
#include "codecs/jpeg/jpeg-segments.h"
#include "codecs/strips.h"

#include <string.h>

enum {
    STRIP_PIXELS = 1 << 19,
    COPIED_BYTES = 1 << 20, /* at a time */
    /* From this quality on, colour is stored at full resolution, unless a JPEG source decides. */
    FULL_CHROMA_QUALITY = 95,
};

/* The pixels for each sample of colour. Those of a JPEG source turn with the picture. */
static KlSize chroma_step(const KlEncoding *encoding)
{
    const KlMetadata *metadata = &encoding->image->metadata;
    int across = metadata->chroma_step[metadata->transposed ? 1 : 0];
    int down = metadata->chroma_step[metadata->transposed ? 0 : 1];
    gboolean is_high = encoding->quality >= FULL_CHROMA_QUALITY;

    if (encoding->grey || (is_high && (encoding->quality_was_chosen || !across)))
        return (KlSize){ 1, 1 };
    return across ? (KlSize){ MIN(across, 2), MIN(down, 2) } : (KlSize){ 2, 2 };
}

static int strip_rows(const KlEncoding *encoding)
{
    KlSize step = chroma_step(encoding);
    int width = kl_round_up(encoding->image->pixels.rect.width, step.width * DCTSIZE);

    return kl_round_up(STRIP_PIXELS / width, step.height * DCTSIZE);
}

static gboolean write_file(j_compress_ptr jpeg, const KlEncoding *encoding, KlRect rect,
                           FILE *stream, guint8 *scratch)
{
    if (setjmp(((KlJpegErrors *)jpeg->err)->escape))
        return FALSE;

    KlSize step = chroma_step(encoding);

    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, stream);
    jpeg->image_width = rect.width;
    jpeg->image_height = rect.height;
    jpeg->input_components = 4;
    jpeg->in_color_space = JCS_EXT_RGBX;
    jpeg_set_defaults(jpeg);
    if (encoding->grey)
        jpeg_set_colorspace(jpeg, JCS_GRAYSCALE);
    jpeg->write_JFIF_header = FALSE;
    jpeg_set_quality(jpeg, encoding->quality, TRUE);
    jpeg->comp_info[0].h_samp_factor = step.width;
    jpeg->comp_info[0].v_samp_factor = step.height;
    if (rect.y == 0 && rect.height < encoding->image->pixels.rect.height)
        jpeg->restart_in_rows = rect.height / (step.height * DCTSIZE);
    jpeg_start_compress(jpeg, TRUE);
    for (int y = rect.y; y < kl_rect_bottom(rect); y++) {
        JSAMPROW row = (JSAMPROW)kl_encoding_row8(encoding, y, TRUE, scratch);

        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
    return TRUE;
}

static gboolean compress_strip(const KlEncoding *encoding, KlStrip *strip, GError **error)
{
    FILE *stream = open_memstream((char **)&strip->bytes, &strip->size_bytes);

    if (!stream)
        return kl_file_fail_errno(error);

    KlJpegErrors errors;
    struct jpeg_compress_struct jpeg = { .err = kl_jpeg_errors_init(&errors, error) };
    g_autofree guint8 *scratch = g_malloc_n(strip->rect.width, 4);
    gboolean written = write_file(&jpeg, encoding, strip->rect, stream, scratch);

    jpeg_destroy_compress(&jpeg);
    fclose(stream);
    return written;
}

/* Where the data of the strip's first segment with @marker are. */
static guint8 *find_data(const KlStrip *strip, int marker, gsize *size_bytes)
{
    KlJpegSegment segment = kl_jpeg_segments(strip->bytes, strip->size_bytes);

    while (kl_jpeg_segment_next(&segment) && segment.marker != marker)
        continue;
    *size_bytes = segment.size_bytes;
    return (guint8 *)segment.data;
}

static gboolean write_strip(const KlEncoding *encoding, const KlStrip *strip, void *unused,
                            GError **error)
{
    gboolean is_first = strip->index == 0;
    gsize size_bytes = 0;
    guint8 *header = find_data(strip, is_first ? KL_JPEG_BASELINE : KL_JPEG_SCAN, &size_bytes);
    const guint8 *start = is_first ? strip->bytes + 2 : header + size_bytes;
    guint8 *end = strip->bytes + strip->size_bytes;
    guint16 height = GUINT16_TO_BE(encoding->image->pixels.rect.height);

    if (is_first) /* the height follows the depth */
        memcpy(header + 1, &height, sizeof height);
    if (!strip->is_last) /* in place of the marker for the end of the image */
        end[-1] = KL_JPEG_RESTART + strip->index % KL_JPEG_RESTART_MARKERS;
    return kl_encoding_put(encoding, start, end - start, error);
}

gboolean kl_jpeg_write(const KlEncoding *encoding, GError **error)
{
    KlStripEncoder encoder = { strip_rows(encoding), compress_strip, write_strip };

    return kl_jpeg_write_header(encoding, NULL, error) &&
           kl_strips_encode(encoding, &encoder, error);
}

static gboolean copy_bytes(const KlEncoding *encoding, const guint8 *file, gsize from, gsize to,
                           GError **error)
{
    for (gsize at = from; at < to; at += COPIED_BYTES) {
        if (!kl_encoding_put(encoding, file + at, MIN(to - at, COPIED_BYTES), error))
            return FALSE;
        kl_mapping_pass(file, at, at + COPIED_BYTES);
    }
    return TRUE;
}

gboolean kl_jpeg_copy(const KlEncoding *encoding, GError **error)
{
    static const guint8 end[] = { 0xff, KL_JPEG_END };
    gsize size_bytes = 0;
    const guint8 *file = g_bytes_get_data(encoding->image->file, &size_bytes);
    gboolean written = kl_jpeg_write_header(encoding, encoding->image->file, error);

    for (KlJpegSegment segment = kl_jpeg_segments(file, size_bytes);
         written && kl_jpeg_segment_next(&segment);) {
        if (!kl_jpeg_marker_is_metadata(segment.marker))
            written = copy_bytes(encoding, file, segment.start, segment.end, error);
    }
    return written && kl_encoding_put(encoding, end, sizeof end, error);
}
