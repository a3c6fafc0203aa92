/* WebP, through libwebp: lossy, or lossless at the best quality. */
#include "base/error.h"
#include "image/codec-private.h"
#include "image/exif.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <string.h>
#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

enum {
    RIFF_HEADER_BYTES = 8,
    FORMAT_LOSSY = 1,
    /* Of 9. Higher levels take several times as long for a few percent. */
    LOSSLESS_EFFORT = 2,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebPDemuxer, WebPDemuxDelete)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebPMux, WebPMuxDelete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebPData, WebPDataClear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebPMemoryWriter, WebPMemoryWriterClear)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebPPicture, WebPPictureFree)

static gboolean fail_invalid(GError **error)
{
    return kl_fail(error, KL_ERROR_FILE, _("Invalid WebP data"));
}

static gboolean fail_memory(GError **error)
{
    return kl_fail(error, KL_ERROR_TOO_LARGE, "%s", g_strerror(ENOMEM));
}

static WebPDemuxer *open_file(const guint8 *data, gsize size_bytes, GError **error)
{
    WebPDemuxer *file = WebPDemux(&(WebPData){ data, size_bytes });
    guint32 length = 0;

    memcpy(&length, data + 4, sizeof length);
    if (!file && GUINT32_FROM_LE(length) > size_bytes - RIFF_HEADER_BYTES)
        kl_codec_fail_truncated(error);
    else if (!file)
        fail_invalid(error);
    return file;
}

static gboolean read_frame(const WebPIterator *frame, KlImage *image, GError **error)
{
    const KlPixels *pixels = &image->pixels;
    guint8 *corner = kl_pixels_at(pixels, frame->x_offset, frame->y_offset);
    WebPDecoderConfig config;

    if (!kl_size_equal((KlSize){ frame->width, frame->height }, kl_image_size(image)))
        memset(pixels->data, 0, kl_pixels_size_bytes(pixels));
    WebPInitDecoderConfig(&config);
    config.options.use_threads = TRUE;
    config.output.colorspace = MODE_RGBA;
    config.output.is_external_memory = TRUE;
    config.output.u.RGBA =
        (WebPRGBABuffer){ corner, (int)kl_pixels_stride_bytes(pixels),
                          kl_pixels_size_bytes(pixels) - (corner - pixels->data) };

    VP8StatusCode status = WebPDecode(frame->fragment.bytes, frame->fragment.size, &config);

    image->metadata.was_lossy = config.input.format == FORMAT_LOSSY;
    if (status == VP8_STATUS_NOT_ENOUGH_DATA)
        return kl_codec_fail_truncated(error);
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return fail_memory(error);
    return status == VP8_STATUS_OK || fail_invalid(error);
}

static void read_metadata(const WebPDemuxer *file, KlImage *image)
{
    WebPChunkIterator found;

    if (WebPDemuxGetChunk(file, "ICCP", 1, &found))
        image->metadata.profile = g_bytes_new(found.chunk.bytes, found.chunk.size);
    if (WebPDemuxGetChunk(file, "EXIF", 1, &found))
        kl_exif_keep(image, found.chunk.bytes, found.chunk.size);
    if (WebPDemuxGetI(file, WEBP_FF_FRAME_COUNT) > 1)
        kl_codec_notice_animation(image);
}

static KlImage *decode(const guint8 *data, gsize size_bytes, GError **error)
{
    g_autoptr(WebPDemuxer) file = open_file(data, size_bytes, error);
    WebPIterator frame;

    if (!file || !(WebPDemuxGetFrame(file, 1, &frame) || fail_invalid(error)))
        return NULL;

    gint64 width = WebPDemuxGetI(file, WEBP_FF_CANVAS_WIDTH);
    gint64 height = WebPDemuxGetI(file, WEBP_FF_CANVAS_HEIGHT);
    /* A sound frame of any size may be a few bytes, and a false one fails at once, before its
     * memory is touched. But nothing vouches for the canvas around it. */
    double uncovered = (double)(width * height) - (double)frame.width * frame.height;

    if (!kl_codec_check_claim(width, height, uncovered - KL_BELIEVED_PIXELS, size_bytes, error))
        return NULL;

    g_autoptr(KlImage) image = kl_image_new(width, height, KL_FORMAT_ALPHA8, error);

    if (!image || !read_frame(&frame, image, error))
        return NULL;
    read_metadata(file, image);
    return g_steal_pointer(&image);
}

static KlPixels measure(const guint8 *data, gsize size_bytes)
{
    int width = 0;
    int height = 0;

    return WebPGetInfo(data, size_bytes, &width, &height) ? kl_codec_shape(width, height, 8)
                                                          : (KlPixels){ 0 };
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
static gboolean import_pixels(WebPPicture *picture, const KlImage *image, gboolean lossless)
{
    const KlPixels *pixels = &image->pixels;

    picture->width = pixels->rect.width;
    picture->height = pixels->rect.height;
    picture->use_argb = lossless || kl_format_depth(pixels->format) > 8;
    if (!picture->use_argb)
        return WebPPictureImportRGBA(picture, pixels->data, (int)kl_pixels_stride_bytes(pixels));
    if (!WebPPictureAlloc(picture))
        return FALSE;

    g_autofree guint8 *scratch = g_malloc_n(picture->width, 4);

    for (int y = 0; y < picture->height; y++) {
        const guint8 *in = kl_codec_row8(image, y, FALSE, scratch);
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
    if (!import_pixels(&picture, encoding->image, lossless))
        return fail_memory(error);

    gboolean done = WebPEncode(&config, &picture);

    if (report.error) {
        g_propagate_error(error, report.error);
        return FALSE;
    }
    if (!done && picture.error_code >= VP8_ENC_ERROR_PARTITION0_OVERFLOW)
        return kl_fail(error, KL_ERROR_TOO_LARGE,
                       _("The image has more detail than WebP holds at this quality"));
    return done || fail_memory(error);
}

static gboolean add_chunk(WebPMux *file, const char *type, GBytes *bytes)
{
    if (!bytes)
        return TRUE;

    WebPData data = { g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) };

    return WebPMuxSetChunk(file, type, &data, FALSE) == WEBP_MUX_OK;
}

/* WebP has no other place for the resolution. */
static GBytes *exif_with_resolution(const KlEncoding *encoding)
{
    g_autoptr(KlExif) exif = kl_exif_parse(encoding->exif);

    kl_exif_set_resolution(exif, encoding->resolution);
    return kl_exif_write(exif, FALSE);
}

static gboolean encode(const KlEncoding *encoding, GError **error)
{
    g_auto(WebPMemoryWriter) pixels;

    WebPMemoryWriterInit(&pixels);
    if (!compress(encoding, &pixels, error))
        return FALSE;

    g_autoptr(GBytes) exif = exif_with_resolution(encoding);
    g_autoptr(WebPMux) file = WebPMuxCreate(&(WebPData){ pixels.mem, pixels.size }, FALSE);
    g_auto(WebPData) whole = { 0 };

    if (!file || !add_chunk(file, "ICCP", encoding->profile) || !add_chunk(file, "EXIF", exif) ||
        WebPMuxAssemble(file, &whole) != WEBP_MUX_OK)
        return fail_memory(error);
    return kl_encoding_put(encoding, whole.bytes, whole.size, error);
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
    .measure = measure,
    .decode = decode,
    .encode = encode,
};
