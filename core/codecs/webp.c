/* WebP, through libwebp: lossy, or lossless at the best quality. */
#include "base/error.h"
#include "codecs/codec-private.h"
#include "codecs/metadata/embedded.h"
#include "codecs/metadata/exif.h"

#include <glib/gi18n-lib.h>
#include <string.h>
#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>

enum {
    /* A file and each of its chunks start with four letters and the length of the rest. */
    RIFF_HEADER_BYTES = 8,
    FIRST_CHUNK = 12,
    CONTENTS_BYTES = 10,
    FORMAT_LOSSY = 1,
    /* Of 9. Higher levels take several times as long for a few percent. */
    LOSSLESS_EFFORT = 2,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebPDemuxer, WebPDemuxDelete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebPMemoryWriter, WebPMemoryWriterClear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebPPicture, WebPPictureFree)

typedef struct {
    KlDecoder decoder;
    WebPDemuxer *file;
    WebPIterator frame;
} Webp;

static gsize length_at(const guint8 *header)
{
    guint32 length = 0;

    memcpy(&length, header + 4, sizeof length);
    return GUINT32_FROM_LE(length);
}

/* A file may be cut short after its first picture. Borrows @data. */
static WebPDemuxer *demux(const guint8 *data, gsize size_bytes, WebPIterator *frame, GError **error)
{
    WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
    g_autoptr(WebPDemuxer) file = WebPDemuxPartial(&(WebPData){ data, size_bytes }, &state);

    if (file && WebPDemuxGetFrame(file, 1, frame) && frame->complete)
        return g_steal_pointer(&file);
    if (length_at(data) > size_bytes - RIFF_HEADER_BYTES)
        kl_codec_fail_truncated(error);
    else
        kl_codec_fail_invalid("WebP", NULL, error);
    return NULL;
}

static gboolean read_rows(KlDecoder *decoder, const KlPixels *pixels, GError **error)
{
    const WebPIterator *frame = &((Webp *)decoder)->frame;
    guint8 *corner = kl_pixels_at(pixels, frame->x_offset, frame->y_offset);
    WebPDecoderConfig config;

    if (!kl_size_equal((KlSize){ frame->width, frame->height }, kl_rect_size(pixels->rect)))
        memset(pixels->data, 0, kl_pixels_size_bytes(pixels));
    WebPInitDecoderConfig(&config);
    config.options.use_threads = TRUE;
    config.output.colorspace = MODE_RGBA;
    config.output.is_external_memory = TRUE;
    config.output.u.RGBA =
        (WebPRGBABuffer){ corner, (int)kl_pixels_stride_bytes(pixels),
                          kl_pixels_size_bytes(pixels) - (corner - pixels->data) };

    VP8StatusCode status = WebPDecode(frame->fragment.bytes, frame->fragment.size, &config);

    if (status == VP8_STATUS_NOT_ENOUGH_DATA)
        return kl_codec_fail_truncated(error);
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return kl_codec_fail_memory(error);
    return status == VP8_STATUS_OK || kl_codec_fail_invalid("WebP", NULL, error);
}

/* @chunk has its header, and is whole. */
static void read_chunk(KlImage *image, const guint8 *chunk)
{
    static const char *const of_pixels[] = { "VP8X", "VP8 ", "VP8L", "ALPH", "ANIM", "ANMF", NULL };
    KlMetadata *metadata = &image->metadata;
    g_autofree char *type = g_strndup((const char *)chunk, 4);
    const guint8 *data = chunk + RIFF_HEADER_BYTES;
    gsize size_bytes = length_at(chunk);

    if (g_strv_contains(of_pixels, type))
        return;
    if (g_str_equal(type, "ICCP") && !metadata->profile)
        metadata->profile = g_bytes_new(data, size_bytes);
    else if (g_str_equal(type, "EXIF"))
        kl_exif_keep(image, data, size_bytes);
    else if (g_str_equal(type, "XMP "))
        kl_metadata_keep_block(metadata, &metadata->xmp, data, size_bytes);
    else if (g_str_equal(type, "C2PA"))
        metadata->unread.kinds |= KL_PART_CREDENTIALS;
    else if (g_str_equal(type, "ICCP") || kl_embedded_picture_in(data, size_bytes))
        kl_parts_add_unknown(&metadata->unread, "%s", type);
    else
        kl_metadata_add_extra(metadata, chunk, RIFF_HEADER_BYTES + size_bytes, KL_KEEP_ALL, NULL);
}

/* libwebp finds only the chunks that it is asked for by name. */
static void read_metadata(KlImage *image, const guint8 *data, gsize size_bytes)
{
    gsize end = MIN(RIFF_HEADER_BYTES + length_at(data), size_bytes);
    gsize at = FIRST_CHUNK;

    while (at + RIFF_HEADER_BYTES <= end && length_at(data + at) <= end - at - RIFF_HEADER_BYTES) {
        read_chunk(image, data + at);
        at = MIN(at + RIFF_HEADER_BYTES + (length_at(data + at) + 1) / 2 * 2, end);
    }
    kl_parts_add_trailer(&image->metadata.unread, data + at, size_bytes - at);
}

static gboolean open_file(KlDecoder *decoder, GError **error)
{
    Webp *self = (Webp *)decoder;
    const WebPIterator *frame = &self->frame;
    WebPDemuxer *file = self->file = demux(decoder->data, decoder->size_bytes, &self->frame, error);
    WebPBitstreamFeatures features = { 0 };

    if (!file)
        return FALSE;

    gint64 width = WebPDemuxGetI(file, WEBP_FF_CANVAS_WIDTH);
    gint64 height = WebPDemuxGetI(file, WEBP_FF_CANVAS_HEIGHT);
    /* A sound frame of any size may be a few bytes, and a false one fails at once, before its
     * memory is touched. But nothing vouches for the canvas around it. */
    double uncovered = (double)(width * height) - (double)frame->width * frame->height;

    if (!kl_codec_check_claim(width, height, uncovered - KL_BELIEVED_PIXELS, decoder->size_bytes,
                              error))
        return FALSE;

    KlImage *image = decoder->image = kl_image_new_header(width, height, KL_FORMAT_ALPHA8, NULL);

    WebPGetFeatures(frame->fragment.bytes, frame->fragment.size, &features);
    image->metadata.was_lossy = features.format == FORMAT_LOSSY;
    read_metadata(image, decoder->data, decoder->size_bytes);
    if (!(WebPDemuxGetI(file, WEBP_FF_FORMAT_FLAGS) & ANIMATION_FLAG))
        image->metadata.can_copy = image->metadata.was_lossy;
    else if (WebPDemuxGetI(file, WEBP_FF_FRAME_COUNT) > 1)
        image->metadata.unread.kinds |= KL_PART_FRAMES;
    return TRUE;
}

static void close_file(KlDecoder *decoder)
{
    WebPDemuxDelete(((Webp *)decoder)->file);
}

typedef struct {
    const KlProgress *progress;
    GError *error;
} Report;

static int on_progress(int percent, const WebPPicture *picture)
{
    Report *report = picture->user_data;

    return !report->error && kl_progress_update(report->progress, percent / 100.0, &report->error);
}

/* The lossy coder has planes of its own, which 8 bits can go to with no copy between. */
static gboolean import_pixels(WebPPicture *picture, const KlEncoding *encoding, gboolean lossless)
{
    const KlPixels *pixels = &encoding->feed->at_hand;

    picture->width = pixels->rect.width;
    picture->height = pixels->rect.height;
    picture->use_argb = lossless || kl_format_depth(pixels->format) > 8;
    if (!picture->use_argb)
        return WebPPictureImportRGBA(picture, pixels->data, (int)kl_pixels_stride_bytes(pixels));
    if (!WebPPictureAlloc(picture))
        return FALSE;

    g_autofree guint8 *scratch = g_malloc_n(picture->width, 4);

    for (int y = 0; y < picture->height; y++) {
        const guint8 *in = kl_encoding_row8(encoding, y, FALSE, scratch);
        guint32 *out = picture->argb + (gsize)y * picture->argb_stride;

        for (int x = 0; x < picture->width; x++, in += 4)
            out[x] = (guint32)in[3] << 24 | in[0] << 16 | in[1] << 8 | in[2];
    }
    return TRUE;
}

static gboolean compress(const KlEncoding *encoding, WebPMemoryWriter *output, GError **error)
{
    gboolean lossless = encoding->quality == KL_BEST_QUALITY;
    Report report = { encoding->progress };
    g_auto(WebPPicture) picture;
    WebPConfig config;

    WebPPictureInit(&picture);
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = output;
    picture.progress_hook = on_progress;
    picture.user_data = &report;
    WebPConfigPreset(&config, WEBP_PRESET_DEFAULT, (float)encoding->quality);
    if (lossless)
        WebPConfigLosslessPreset(&config, LOSSLESS_EFFORT);
    config.exact = lossless; /* the colour under transparent pixels too */
    if (!import_pixels(&picture, encoding, lossless))
        return kl_codec_fail_memory(error);

    gboolean done = WebPEncode(&config, &picture);

    if (report.error) {
        g_propagate_error(error, report.error);
        return FALSE;
    }
    if (!done && picture.error_code >= VP8_ENC_ERROR_PARTITION0_OVERFLOW)
        return kl_fail(error, KL_ERROR_TOO_LARGE,
                       _("The image has more detail than WebP holds at this quality"));
    return done || kl_codec_fail_memory(error);
}

static void append_number(GByteArray *file, guint32 value, int bytes)
{
    value = GUINT32_TO_LE(value);
    g_byte_array_append(file, (const guint8 *)&value, bytes);
}

static void append_padded(GByteArray *file, const void *data, gsize size_bytes)
{
    g_byte_array_append(file, data, size_bytes);
    append_number(file, 0, (int)(size_bytes % 2));
}

static void append_chunk(GByteArray *file, const char *type, GBytes *data)
{
    if (!data)
        return;
    g_byte_array_append(file, (const guint8 *)type, 4);
    append_number(file, g_bytes_get_size(data), 4);
    append_padded(file, g_bytes_get_data(data, NULL), g_bytes_get_size(data));
}

/* A file with more than one chunk starts with one that says which there are. */
static void append_contents(GByteArray *file, const KlEncoding *encoding, const WebPIterator *frame)
{
    guint flags = (encoding->profile ? ICCP_FLAG : 0) | (encoding->exif ? EXIF_FLAG : 0) |
                  (encoding->xmp ? XMP_FLAG : 0);

    if (!flags && encoding->extras->len == 0 && memcmp(frame->fragment.bytes, "VP8", 3) == 0)
        return;
    g_byte_array_append(file, (const guint8 *)"VP8X", 4);
    append_number(file, CONTENTS_BYTES, 4);
    append_number(file, flags | (frame->has_alpha ? ALPHA_FLAG : 0), 4);
    append_number(file, frame->width - 1, 3);
    append_number(file, frame->height - 1, 3);
}

/* Puts the pixels of the file at @data among the encoding's metadata. */
static gboolean write_file(const KlEncoding *encoding, const guint8 *data, gsize size_bytes,
                           GError **error)
{
    WebPIterator frame;
    g_autoptr(WebPDemuxer) source = demux(data, size_bytes, &frame, error);
    g_autoptr(GByteArray) file = g_byte_array_new();

    if (!source)
        return FALSE;
    g_byte_array_append(file, (const guint8 *)"RIFF....WEBP", FIRST_CHUNK);
    append_contents(file, encoding, &frame);
    append_chunk(file, "ICCP", encoding->profile);
    append_padded(file, frame.fragment.bytes, frame.fragment.size);
    append_chunk(file, "EXIF", encoding->exif);
    append_chunk(file, "XMP ", encoding->xmp);
    for (guint i = 0; i < encoding->extras->len; i++)
        append_padded(file, g_bytes_get_data(encoding->extras->pdata[i], NULL),
                      g_bytes_get_size(encoding->extras->pdata[i]));

    guint32 length = GUINT32_TO_LE(file->len - RIFF_HEADER_BYTES);

    memcpy(file->data + 4, &length, sizeof length);
    return kl_encoding_put(encoding, file->data, file->len, error);
}

static gboolean encode(const KlEncoding *encoding, GError **error)
{
    g_auto(WebPMemoryWriter) pixels;

    WebPMemoryWriterInit(&pixels);
    return kl_encoding_fetch(encoding, 0, encoding->image->pixels.rect.height, error) &&
           compress(encoding, &pixels, error) &&
           write_file(encoding, pixels.mem, pixels.size, error);
}

static gboolean copy(const KlEncoding *encoding, GError **error)
{
    GBytes *file = encoding->image->file;

    return write_file(encoding, g_bytes_get_data(file, NULL), g_bytes_get_size(file), error);
}

const KlCodec kl_codec_webp = {
    .name = "WebP",
    .mime_type = "image/webp",
    .extensions = { "webp" },
    .lossy = TRUE,
    .best_is_lossless = TRUE,
    .holds_alpha = TRUE,
    .holds_exif = TRUE,
    .max_depth = 8,
    .max_side = WEBP_MAX_DIMENSION,
    .max_profile_bytes = G_MAXSIZE,
    .decoder_bytes = sizeof(Webp),
    .open = open_file,
    .read = read_rows,
    .close = close_file,
    .write_bytes_per_pixel = 28,
    .write_ms_per_pixel = 1e-4,
    .encode = encode,
    .copy = copy,
};
