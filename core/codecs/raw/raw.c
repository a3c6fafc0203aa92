/* Camera raw files, as LibRaw develops them: with the camera's white balance, to 16 bits of sRGB.
 */
#include "base/error.h"
#include "codecs/codec-private.h"
#include "codecs/library.h"
#include "codecs/raw/raw-tags.h"

#include <glib/gi18n-lib.h>
#include <libraw.h>

/* clang-format off */
#define FUNCTIONS(F) \
    F(libraw_, adjust_sizes_info_only) \
    F(libraw_, close) \
    F(libraw_, dcraw_clear_mem) \
    F(libraw_, dcraw_make_mem_image) \
    F(libraw_, dcraw_process) \
    F(libraw_, init) \
    F(libraw_, open_buffer) \
    F(libraw_, recycle) \
    F(libraw_, set_dataerror_handler) \
    F(libraw_, set_progress_handler) \
    F(libraw_, strerror) \
    F(libraw_, unpack) \
    F(libraw_, version)
/* clang-format on */

static struct {
    FUNCTIONS(KL_LIBRARY_POINTER)
} libraw;

static const char *const names[] = { FUNCTIONS(KL_LIBRARY_NAME) NULL };
static KlLibrary library = { "libraw_r.so." G_STRINGIFY(LIBRAW_SHLIB_CURRENT), names, &libraw };

enum {
    FLIP_TRANSPOSES = 4,
    /* No camera packs more, even with loss. */
    MAX_PIXELS_A_BYTE = 256,
};

typedef struct {
    KlDecoder decoder;
    libraw_data_t *file;
    gboolean is_damaged;
} Raw;

static gboolean check(const Raw *self, int status, GError **error)
{
    if (status == LIBRAW_SUCCESS && !self->is_damaged)
        return TRUE;
    if (status == LIBRAW_CANCELLED_BY_CALLBACK &&
        !kl_progress_update(self->decoder.progress, 0, error))
        return FALSE;
    if (status == LIBRAW_IO_ERROR)
        return kl_codec_fail_truncated(error);
    if (status == LIBRAW_UNSUFFICIENT_MEMORY)
        return kl_codec_fail_memory(error);
    if (status == LIBRAW_SUCCESS || status == LIBRAW_FILE_UNSUPPORTED ||
        status == LIBRAW_DATA_ERROR)
        return kl_fail(
            error, KL_ERROR_FILE,
            /* Translators: %s is a version, such as 0.20.2. */
            _("Camera raw file that is damaged, or of a kind that LibRaw %s does not know"),
            libraw.version());
    return kl_fail(error, KL_ERROR_FILE, "LibRaw: %s", libraw.strerror(status));
}

/* In place of LibRaw's own, which prints. It is also told where, in types that vary. */
static void note_damage(void *data)
{
    ((Raw *)data)->is_damaged = TRUE;
}

/* On any thread. */
static int should_stop(void *data, enum LibRaw_progress stage, int step, int steps)
{
    const KlProgress *progress = ((const Raw *)data)->decoder.progress;

    return progress && g_cancellable_is_cancelled(progress->cancel);
}

static gboolean open_buffer(const Raw *self, GError **error)
{
    return check(
        self, libraw.open_buffer(self->file, (void *)self->decoder.data, self->decoder.size_bytes),
        error);
}

/* Of the developed picture, before it is turned. Asking spoils the file for developing. */
static gboolean measure(const Raw *self, KlSize *size, GError **error)
{
    const libraw_image_sizes_t *sizes = &self->file->sizes;

    if (!open_buffer(self, error) || !check(self, libraw.adjust_sizes_info_only(self->file), error))
        return FALSE;
    *size = sizes->flip & FLIP_TRANSPOSES ? (KlSize){ sizes->iheight, sizes->iwidth }
                                          : (KlSize){ sizes->iwidth, sizes->iheight };
    return kl_codec_check_claim(size->width, size->height,
                                (double)sizes->raw_width * sizes->raw_height / MAX_PIXELS_A_BYTE,
                                self->decoder.size_bytes, error);
}

static void read_metadata(const Raw *self, KlMetadata *metadata)
{
    static const int orientations[] = { 1, 2, 4, 3, 5, 8, 6, 7 }; /* EXIF's, by LibRaw's */
    const libraw_data_t *file = self->file;

    metadata->orientation = orientations[file->sizes.flip & 7];
    metadata->was_lossy = TRUE; /* a photograph, for which a lossless file is no use */
    kl_raw_read_tags(self->decoder.data, self->decoder.size_bytes, metadata);
    if (file->idata.xmpdata)
        kl_metadata_keep_block(metadata, &metadata->xmp, (const guint8 *)file->idata.xmpdata,
                               strnlen(file->idata.xmpdata, file->idata.xmplen));
    if (file->thumbnail.tlength > 0)
        metadata->unread.kinds |= KL_PART_PREVIEW;
    if (file->idata.raw_count > 1)
        metadata->unread.kinds |= KL_PART_PICTURES;
}

static gboolean open_file(KlDecoder *decoder, GError **error)
{
    Raw *self = (Raw *)decoder;
    KlSize size;

    if (!kl_library_load(&library, _(kl_codec_raw.name), error))
        return FALSE;
    if (!(self->file = libraw.init(0)))
        return kl_codec_fail_memory(error);

    libraw_output_params_t *params = &self->file->params;

    libraw.set_dataerror_handler(self->file, (data_callback)(void (*)(void))note_damage, self);
    params->use_camera_wb = TRUE;
    params->output_bps = 16;
    params->gamm[0] = 1 / 2.4; /* sRGB's curve, in place of BT.709's */
    params->gamm[1] = 12.92;
    if (!measure(self, &size, error))
        return FALSE;
    if (decoder->enough_side && MAX(size.width, size.height) / 2 >= decoder->enough_side) {
        decoder->full_size = (KlSize){ self->file->sizes.iwidth, self->file->sizes.iheight };
        params->half_size = TRUE; /* a pixel for each four of the mosaic, with no interpolation */
        if (!measure(self, &size, error))
            return FALSE;
    }
    decoder->image = kl_image_new_header(size.width, size.height, KL_FORMAT_OPAQUE16, NULL);
    read_metadata(self, &decoder->image->metadata);
    return TRUE;
}

static gboolean copy_pixels(const libraw_processed_image_t *developed, const KlPixels *pixels)
{
    const guint16 *in = (const guint16 *)developed->data;
    guint16 *out = (guint16 *)pixels->data;
    int colours = developed->colors;

    if (!kl_size_equal((KlSize){ developed->width, developed->height }, kl_rect_size(pixels->rect)))
        return FALSE;
    for (gint64 left = kl_rect_pixels(pixels->rect); left > 0; left--, in += colours, out += 4) {
        for (int c = 0; c < 3; c++)
            out[c] = in[colours >= 3 ? c : 0];
        out[3] = G_MAXUINT16;
    }
    return TRUE;
}

static gboolean read_rows(KlDecoder *decoder, const KlPixels *pixels, GError **error)
{
    Raw *self = (Raw *)decoder;
    int status = LIBRAW_SUCCESS;

    self->file->params.user_flip = 0; /* it is turned later, like any picture */
    libraw.set_progress_handler(self->file, should_stop, self);
    if (!open_buffer(self, error) || !check(self, libraw.unpack(self->file), error) ||
        !kl_progress_update(decoder->progress, 0.25, error) ||
        !check(self, libraw.dcraw_process(self->file), error))
        return FALSE;

    libraw_processed_image_t *developed = libraw.dcraw_make_mem_image(self->file, &status);

    libraw.recycle(self->file); /* before our own pixels take as much again */
    if (!developed)
        return kl_codec_fail_memory(error);
    status = copy_pixels(developed, pixels) ? LIBRAW_SUCCESS : LIBRAW_DATA_ERROR;
    libraw.dcraw_clear_mem(developed);
    return check(self, status, error);
}

static void close_file(KlDecoder *decoder)
{
    if (((Raw *)decoder)->file)
        libraw.close(((Raw *)decoder)->file);
}

const KlCodec kl_codec_raw = {
    .name = N_("Camera raw"),
    .mime_type = "image/x-dcraw",
    .extensions = { "dng", "3fr", "arw", "cr2", "cr3", "crw", "dcr", "erf",
                    "iiq", "kdc", "mef", "mos", "mrw", "nef", "nrw", "orf",
                    "pef", "raf", "rw2", "rwl", "sr2", "srf", "srw" },
    .stand_in = &kl_codec_tiff,
    .decoder_bytes = sizeof(Raw),
    .open = open_file,
    .read = read_rows,
    .close = close_file,
    .read_bytes_per_pixel = 20,
};
