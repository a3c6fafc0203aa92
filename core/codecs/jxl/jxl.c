/* JPEG XL, through libjxl. One pass over the file judges its headers, and a second decodes it. */
#include "base/error.h"
#include "codecs/jxl/jxl-boxes.h"
#include "codecs/jxl/jxl-colour.h"
#include "codecs/jxl/jxl-write.h"
#include "image/profile.h"

#include <glib/gi18n-lib.h>

enum {
    RUN_PIXELS = 256,
};

typedef struct {
    KlDecoder decoder;
    JxlDecoder *pass;
    JxlBasicInfo info;
    /* A lossy file stores light. libjxl turns that into a colour space with a name, but for one
     * with a profile it is left to us. */
    gboolean gives_light;
    KlConverter *converter;
    const KlPixels *pixels;
} Jxl;

static void close_file(KlDecoder *decoder)
{
    Jxl *self = (Jxl *)decoder;

    if (self->pass)
        kl_jxl.DecoderDestroy(self->pass);
    g_clear_pointer(&self->converter, kl_converter_free);
}

static void start_pass(Jxl *self, int events)
{
    if (self->pass)
        kl_jxl.DecoderDestroy(self->pass);
    self->pass = kl_jxl.DecoderCreate(NULL);
    kl_jxl.DecoderSubscribeEvents(self->pass, events);
    kl_jxl.DecoderSetKeepOrientation(self->pass, JXL_TRUE);
    kl_jxl.DecoderSetInput(self->pass, self->decoder.data, self->decoder.size_bytes);
}

static gboolean go_on_to(const Jxl *self, JxlDecoderStatus event, GError **error)
{
    JxlDecoderStatus status = kl_jxl.DecoderProcessInput(self->pass);

    if (status == JXL_DEC_NEED_MORE_INPUT)
        return kl_codec_fail_truncated(error);
    return status == event || kl_codec_fail_invalid(KL_JXL_NAME, NULL, error);
}

/* ---- The headers ---- */

static gboolean survey_channels(const Jxl *self, KlMetadata *metadata, GError **error)
{
    const JxlBasicInfo *info = &self->info;

    for (guint i = 0; i < info->num_extra_channels; i++) {
        JxlExtraChannelInfo channel = { 0 };

        kl_jxl.DecoderGetExtraChannelInfo(self->pass, i, &channel);
        if (channel.type == JXL_CHANNEL_BLACK)
            return kl_fail(error, KL_ERROR_FILE, _("JPEG XL files in CMYK are not supported"));
    }
    metadata->was_grey = info->num_color_channels == 1;
    metadata->had_alpha = info->alpha_bits > 0;
    metadata->sample_bits = (int)MAX(info->bits_per_sample, info->alpha_bits);
    if (info->num_extra_channels > (metadata->had_alpha ? 1 : 0))
        metadata->unread.kinds |= KL_PART_CHANNELS;
    if (info->exponent_bits_per_sample > 0)
        metadata->unread.kinds |= KL_PART_FLOATS;
    else if (metadata->sample_bits > 16)
        metadata->unread.kinds |= KL_PART_DEPTH;
    if (info->have_preview)
        metadata->unread.kinds |= KL_PART_PREVIEW;
    return TRUE;
}

static void read_colour(Jxl *self, KlImage *image)
{
    KlMetadata *metadata = &image->metadata;

    self->gives_light = kl_jxl_colour_read(self->pass, image) && !self->info.uses_original_profile;
    if (self->gives_light && !(self->converter = kl_converter_new_from_light(metadata->profile))) {
        g_clear_pointer(&metadata->profile, g_bytes_unref);
        metadata->unread.kinds |= KL_PART_BAD_PROFILE;
    }
}

static gboolean open_file(KlDecoder *decoder, GError **error)
{
    Jxl *self = (Jxl *)decoder;
    const JxlBasicInfo *info = &self->info;
    JxlFrameHeader frame = { 0 };

    if (!kl_jxl_load(error))
        return FALSE;
    start_pass(self, JXL_DEC_BASIC_INFO | JXL_DEC_COLOR_ENCODING | JXL_DEC_FRAME);
    kl_jxl.DecoderSetCoalescing(self->pass, JXL_FALSE); /* to see whether there are layers */
    if (!go_on_to(self, JXL_DEC_BASIC_INFO, error))
        return FALSE;
    kl_jxl.DecoderGetBasicInfo(self->pass, &self->info);
    if (!kl_codec_check_loose_claim(info->xsize, info->ysize, decoder->size_bytes, error) ||
        !go_on_to(self, JXL_DEC_COLOR_ENCODING, error))
        return FALSE;

    int depth_bits = MAX(info->bits_per_sample, info->alpha_bits) > 8 ? 16 : 8;
    KlImage *image = decoder->image = kl_image_new_header(
        info->xsize, info->ysize, kl_format_for(depth_bits, !info->alpha_bits), NULL);
    KlMetadata *metadata = &image->metadata;

    read_colour(self, image);
    if (!survey_channels(self, metadata, error) || !go_on_to(self, JXL_DEC_FRAME, error))
        return FALSE;
    kl_jxl.DecoderGetFrameHeader(self->pass, &frame);
    if (!frame.is_last)
        metadata->unread.kinds |= info->have_animation ? KL_PART_FRAMES : KL_PART_LAYERS;
    metadata->orientation = info->orientation;
    metadata->was_lossy = !info->uses_original_profile;

    gboolean is_just_the_picture = !metadata->unread.kinds;

    kl_jxl_boxes_read(decoder->data, decoder->size_bytes, image);
    metadata->can_copy =
        metadata->was_lossy && is_just_the_picture && !(metadata->unread.kinds & KL_PART_TRAILER);
    return TRUE;
}

/* ---- The pixels ---- */

/* On any thread. */
static void take_pixels(void *data, size_t x, size_t y, size_t count, const void *floats)
{
    const Jxl *self = data;
    KlFormat format = self->pixels->format;
    float max = (float)kl_format_max(format);
    float run[4 * RUN_PIXELS];

    for (size_t done = 0; done < count; done += RUN_PIXELS) {
        int length = (int)MIN(count - done, RUN_PIXELS);
        void *out = kl_pixels_at(self->pixels, (int)(x + done), (int)y);

        memcpy(run, (const float *)floats + 4 * done, length * sizeof(float[4]));
        if (self->converter)
            kl_converter_run_floats(self->converter, run, length);
        for (int i = 0; i < 4 * length; i++)
            kl_pixel_set_channel(out, format, i,
                                 run[i] > 0 ? (int)(MIN(run[i], 1) * max + 0.5f) : 0);
    }
}

static void ask_for_light(const Jxl *self)
{
    JxlColorEncoding space;

    if (self->converter)
        kl_jxl.ColorEncodingSetToLinearSRGB(&space, self->info.num_color_channels == 1);
    else
        kl_jxl.ColorEncodingSetToSRGB(&space, self->info.num_color_channels == 1);
    kl_jxl.DecoderSetPreferredColorProfile(self->pass, &space);
}

static gboolean read_rows(KlDecoder *decoder, const KlPixels *pixels, GError **error)
{
    Jxl *self = (Jxl *)decoder;

    self->pixels = pixels;
    start_pass(self, JXL_DEC_COLOR_ENCODING | JXL_DEC_FULL_IMAGE);
    kl_jxl.DecoderSetParallelRunner(self->pass, kl_jxl_run, NULL);
    kl_jxl.DecoderSetUnpremultiplyAlpha(self->pass, JXL_TRUE);
    if (!go_on_to(self, JXL_DEC_COLOR_ENCODING, error))
        return FALSE;
    if (self->gives_light)
        ask_for_light(self);
    if (!go_on_to(self, JXL_DEC_NEED_IMAGE_OUT_BUFFER, error))
        return FALSE;

    /* Another program may have written over the file since the first pass. */
    JxlBasicInfo now = { 0 };

    kl_jxl.DecoderGetBasicInfo(self->pass, &now);
    if (now.xsize != self->info.xsize || now.ysize != self->info.ysize)
        return kl_codec_fail_truncated(error);
    kl_jxl.DecoderSetImageOutCallback(self->pass, &(JxlPixelFormat){ 4, JXL_TYPE_FLOAT },
                                      take_pixels, self);
    return go_on_to(self, JXL_DEC_FULL_IMAGE, error);
}

static gboolean copy(const KlEncoding *encoding, GError **error)
{
    GBytes *file = encoding->image->file;

    return kl_jxl_boxes_write(encoding, g_bytes_get_data(file, NULL), g_bytes_get_size(file),
                              error);
}

const KlCodec kl_codec_jxl = {
    .name = KL_JXL_NAME,
    .mime_type = "image/jxl",
    .extensions = { "jxl" },
    .lossy = TRUE,
    .best_is_lossless = TRUE,
    .holds_alpha = TRUE,
    .holds_grey = TRUE,
    .holds_exif = TRUE,
    .max_depth = 16,
    .max_profile_bytes = 4 << 20,
    .decoder_bytes = sizeof(Jxl),
    .open = open_file,
    .read = read_rows,
    .close = close_file,
    .write_bytes_per_pixel = 70,
    .write_ms_per_pixel = 1.5e-4,
    .encode = kl_jxl_write,
    .copy = copy,
};
