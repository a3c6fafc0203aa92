#include "codecs/heif/heif-write.h"

#include "base/parallel.h"
#include "codecs/heif/heif-library.h"

#include <math.h>

enum {
    /* Of 9. Slower ones take several times as long for a few percent. */
    SPEED = 8,
    /* One thread would give another file than several do. */
    MIN_THREADS = 2,
    MAX_THREADS = 16,
};

typedef struct {
    const KlEncoding *encoding;
    gboolean lossless;
    int bits;
    struct heif_color_profile_nclx codes;

    struct heif_context *context;
    struct heif_encoder *encoder;
    struct heif_image *image;
    struct heif_image_handle *handle;
    guint8 *planes[4]; /* those that the file has */
    int strides_bytes[4];
} Avif;

static void avif_clear(Avif *self)
{
    if (self->handle)
        kl_heif.image_handle_release(self->handle);
    if (self->image)
        kl_heif.image_release(self->image);
    if (self->encoder)
        kl_heif.encoder_release(self->encoder);
    if (self->context)
        kl_heif.context_free(self->context);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Avif, avif_clear)

static gboolean check(struct heif_error status, GError **error)
{
    return kl_heif_check(status, kl_codec_avif.name, error);
}

/* On libheif's scale, the quality that comes a little closer to the picture than JPEG's does. */
static int own_quality(int quality)
{
    return quality <= 90 ? quality * 85 / 100 : 100 - (100 - quality) * 12 / 5;
}

static gboolean needs_profile(const KlEncoding *encoding)
{
    return encoding->profile && !encoding->image->metadata.cicp.primaries;
}

static struct heif_color_profile_nclx choose_codes(const KlEncoding *encoding, gboolean lossless)
{
    KlCicp cicp = encoding->image->metadata.cicp;

    if (needs_profile(encoding))
        cicp = (KlCicp){ KL_CICP_UNSPECIFIED, KL_CICP_UNSPECIFIED };
    else if (!cicp.primaries)
        cicp = KL_CICP_SRGB;
    return (struct heif_color_profile_nclx){
        .version = 1,
        .color_primaries = cicp.primaries,
        .transfer_characteristics = cicp.transfer,
        .matrix_coefficients =
            lossless ? heif_matrix_coefficients_RGB_GBR : heif_matrix_coefficients_ITU_R_BT_601_6,
        .full_range_flag = TRUE,
    };
}

/* ---- The planes ---- */

/* The values of a pixel in the four planes. */
static void separate(const Avif *self, int x, int y, float *out)
{
    const KlPixels *pixels = &self->encoding->feed->at_hand;
    float max = (float)((1 << self->bits) - 1);
    float scale = max / (float)kl_format_max(pixels->format);
    float rgba[4];

    for (int c = 0; c < 4; c++)
        rgba[c] = scale * (float)kl_pixel_channel(kl_pixels_at(pixels, x, y), pixels->format, c);
    /* Rounding may finish what a filter began. */
    if (self->encoding->image->metadata.recoloured && rgba[3] < 0.5f)
        memset(rgba, 0, sizeof rgba);

    float luma = 0.299f * rgba[0] + 0.587f * rgba[1] + 0.114f * rgba[2];

    out[0] = self->lossless ? rgba[1] : luma;
    out[1] = self->lossless ? rgba[2] : MIN((rgba[2] - luma) / 1.772f + (max + 1) / 2, max);
    out[2] = self->lossless ? rgba[0] : MIN((rgba[0] - luma) / 1.402f + (max + 1) / 2, max);
    out[3] = rgba[3];
}

static void fill_row(int y, void *data)
{
    const Avif *self = data;
    const KlPixels *shape = &self->encoding->image->pixels;

    for (int x = 0; x < shape->rect.width; x++) {
        float values[4];

        separate(self, x, y, values);
        for (int c = 0; c < 4; c++) {
            if (self->planes[c])
                kl_pixel_set_channel(self->planes[c] + (gsize)y * self->strides_bytes[c],
                                     shape->format, x, (int)lroundf(values[c]));
        }
    }
}

static gboolean make_image(Avif *self, GError **error)
{
    static const enum heif_channel channels[] = { heif_channel_Y, heif_channel_Cb, heif_channel_Cr,
                                                  heif_channel_Alpha };
    const KlEncoding *encoding = self->encoding;
    KlSize size = kl_image_size(encoding->image);
    /* AV1 has no grey without a matrix. */
    gboolean grey = encoding->grey && !self->lossless;
    GBytes *profile = grey == encoding->grey ? encoding->profile : encoding->image->icc_profile;

    if (!check(kl_heif.image_create(size.width, size.height,
                                    grey ? heif_colorspace_monochrome : heif_colorspace_YCbCr,
                                    grey ? heif_chroma_monochrome : heif_chroma_444, &self->image),
               error))
        return FALSE;
    for (int c = 0; c < 4; c++) {
        if (c == 3 ? !encoding->alpha : c > 0 && grey)
            continue;
        if (!check(kl_heif.image_add_plane(self->image, channels[c], size.width, size.height,
                                           self->bits),
                   error))
            return FALSE;
        self->planes[c] =
            kl_heif.image_get_plane(self->image, channels[c], &self->strides_bytes[c]);
    }
    kl_parallel_for(size.height, fill_row, self);
    return check(kl_heif.image_set_nclx_color_profile(self->image, &self->codes), error) &&
           (!needs_profile(encoding) || !profile ||
            check(kl_heif.image_set_raw_color_profile(self->image, "prof",
                                                      g_bytes_get_data(profile, NULL),
                                                      g_bytes_get_size(profile)),
                  error));
}

/* ---- The file ---- */

/* Which parameters there are depends on the encoder that libheif has. */
static gboolean make_encoder(Avif *self, GError **error)
{
    if (!check(kl_heif.context_get_encoder_for_format(self->context, heif_compression_AV1,
                                                      &self->encoder),
               error))
        return FALSE;
    kl_heif.encoder_set_parameter_integer(self->encoder, "speed", SPEED);
    kl_heif.encoder_set_parameter_integer(self->encoder, "threads",
                                          CLAMP(kl_parallel_threads(), MIN_THREADS, MAX_THREADS));
    kl_heif.encoder_set_parameter_boolean(self->encoder, "lossless-alpha", TRUE);
    return check(kl_heif.encoder_set_parameter_string(self->encoder, "chroma", "444"), error) &&
           check(kl_heif.encoder_set_lossy_quality(self->encoder,
                                                   own_quality(self->encoding->quality)),
                 error) &&
           check(kl_heif.encoder_set_lossless(self->encoder, self->lossless), error);
}

static gboolean compress(Avif *self, GError **error)
{
    struct heif_encoding_options *options = kl_heif.encoding_options_alloc();

    options->output_nclx_profile = &self->codes;
    options->save_two_colr_boxes_when_ICC_and_nclx_available = TRUE;
    options->macOS_compatibility_workaround_no_nclx_profile = FALSE;

    struct heif_error status = kl_heif.context_encode_image(self->context, self->image,
                                                            self->encoder, options, &self->handle);

    kl_heif.encoding_options_free(options);
    return check(status, error);
}

static gboolean add_metadata(const Avif *self, __typeof__(heif_context_add_XMP_metadata) *add,
                             GBytes *block, GError **error)
{
    return !block || check(add(self->context, self->handle, g_bytes_get_data(block, NULL),
                               (int)g_bytes_get_size(block)),
                           error);
}

static struct heif_error collect(struct heif_context *context, const void *data, size_t size_bytes,
                                 void *file)
{
    g_byte_array_append(file, data, size_bytes);
    return (struct heif_error){ .message = "" };
}

gboolean kl_avif_write(const KlEncoding *encoding, GError **error)
{
    gboolean lossless = encoding->quality == KL_BEST_QUALITY;
    /* Never 10: libheif 1.15 gives those the wrong one of AV1's profiles, and its encoder aborts.
     */
    int bits = MIN(kl_format_depth(encoding->image->pixels.format), KL_AVIF_MAX_BITS);
    g_auto(Avif) self = { encoding, lossless, bits, choose_codes(encoding, lossless) };
    g_autoptr(GByteArray) file = g_byte_array_new();

    if (!kl_heif_load(kl_codec_avif.name, error) ||
        !kl_encoding_fetch(encoding, 0, encoding->image->pixels.rect.height, error))
        return FALSE;
    self.context = kl_heif.context_alloc();
    return make_encoder(&self, error) && make_image(&self, error) &&
           kl_progress_update(encoding->progress, 0.02, error) && compress(&self, error) &&
           add_metadata(&self, kl_heif.context_add_exif_metadata, encoding->exif, error) &&
           add_metadata(&self, kl_heif.context_add_XMP_metadata, encoding->xmp, error) &&
           check(kl_heif.context_write(self.context, &(struct heif_writer){ 1, collect }, file),
                 error) &&
           kl_encoding_put(encoding, file->data, file->len, error);
}
