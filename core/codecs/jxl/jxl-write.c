#include "codecs/jxl/jxl-write.h"

#include "base/error.h"
#include "base/memory.h"
#include "codecs/jxl/jxl-boxes.h"
#include "codecs/jxl/jxl-colour.h"

#include <glib/gi18n-lib.h>

enum {
    /* Of 9. Higher ones take several times as long for a few percent. */
    LOSSY_EFFORT = 4,
    LOSSLESS_EFFORT = 3,
    OUTPUT_STEP_BYTES = 1 << 20,
    /* The usual level 5 has no room for 16 bits that are to stay exact, nor for more pixels. */
    WIDE_LEVEL = 10,
    MAX_USUAL_PIXELS = 1 << 28,
};

/* How far the result may look from the picture. Down to 30 this is cjxl's scale, on which a
 * quality looks about as it does in JPEG. */
static float distance_for(int quality)
{
    return quality >= 30 ? 0.1f + 0.09f * (float)(100 - quality)
                         : 6.4f + 0.28f * (float)(30 - quality);
}

/* 0 leaves it to libjxl, which takes a picture not to be HDR. */
static float peak_nits(KlCicp cicp)
{
    return cicp.transfer == KL_TRANSFER_PQ ? 10000 : cicp.transfer == KL_TRANSFER_HLG ? 1000 : 0;
}

static gboolean describe(JxlEncoder *encoder, const KlEncoding *encoding, gboolean lossless)
{
    const KlPixels *shape = &encoding->image->pixels;
    JxlBasicInfo info;

    kl_jxl.EncoderInitBasicInfo(&info);
    info.xsize = shape->rect.width;
    info.ysize = shape->rect.height;
    info.bits_per_sample = kl_format_depth(shape->format);
    info.num_color_channels = encoding->grey ? 1 : 3;
    info.num_extra_channels = encoding->alpha ? 1 : 0;
    info.alpha_bits = encoding->alpha ? info.bits_per_sample : 0;
    info.uses_original_profile = lossless;
    info.intensity_target = peak_nits(encoding->image->metadata.cicp);
    if ((info.bits_per_sample > 8 && (lossless || encoding->alpha)) ||
        kl_rect_pixels(shape->rect) > MAX_USUAL_PIXELS)
        kl_jxl.EncoderSetCodestreamLevel(encoder, WIDE_LEVEL);
    return kl_jxl.EncoderSetBasicInfo(encoder, &info) == JXL_ENC_SUCCESS &&
           kl_jxl_colour_write(encoder, encoding) == JXL_ENC_SUCCESS;
}

static gboolean add_frame(JxlEncoder *encoder, const KlEncoding *encoding, gboolean lossless,
                          guint8 *samples)
{
    JxlEncoderFrameSettings *settings = kl_jxl.EncoderFrameSettingsCreate(encoder, NULL);
    JxlPixelFormat format = { kl_encoding_channels(encoding),
                              kl_encoding_channel_bits(encoding) == 16 ? JXL_TYPE_UINT16
                                                                       : JXL_TYPE_UINT8,
                              JXL_LITTLE_ENDIAN };
    gsize row_bytes = kl_encoding_row_bytes(encoding);
    int height = encoding->image->pixels.rect.height;

    for (int y = 0; y < height; y++)
        kl_encoding_pack_row(encoding, y, FALSE, samples + y * row_bytes);
    kl_jxl.EncoderFrameSettingsSetOption(settings, JXL_ENC_FRAME_SETTING_EFFORT,
                                         lossless ? LOSSLESS_EFFORT : LOSSY_EFFORT);
    kl_jxl.EncoderFrameSettingsSetOption(settings, JXL_ENC_FRAME_SETTING_KEEP_INVISIBLE, lossless);
    kl_jxl.EncoderFrameSettingsSetOption(settings, JXL_ENC_FRAME_SETTING_RESPONSIVE,
                                         0); /* for exact alpha */
    kl_jxl.EncoderSetFrameDistance(settings, lossless ? 0 : distance_for(encoding->quality));
    kl_jxl.EncoderSetFrameLossless(settings, lossless);
    return kl_jxl.EncoderAddImageFrame(settings, &format, samples, height * row_bytes) ==
           JXL_ENC_SUCCESS;
}

static gboolean drain(JxlEncoder *encoder, GByteArray *file)
{
    JxlEncoderStatus status = JXL_ENC_NEED_MORE_OUTPUT;

    kl_jxl.EncoderCloseInput(encoder);
    while (status == JXL_ENC_NEED_MORE_OUTPUT && file->len < G_MAXINT) {
        size_t room_bytes = OUTPUT_STEP_BYTES;

        g_byte_array_set_size(file, file->len + room_bytes);

        guint8 *next = file->data + file->len - room_bytes;

        status = kl_jxl.EncoderProcessOutput(encoder, &next, &room_bytes);
        g_byte_array_set_size(file, next - file->data);
    }
    return status == JXL_ENC_SUCCESS;
}

static gboolean compress(const KlEncoding *encoding, GByteArray *file, GError **error)
{
    gboolean lossless = encoding->quality == KL_BEST_QUALITY;
    /* Packing a row may write a byte past its end. */
    guint8 *samples = kl_memory_new(
        encoding->image->pixels.rect.height * kl_encoding_row_bytes(encoding) + 1, error);

    if (!samples)
        return FALSE;

    JxlEncoder *encoder = kl_jxl.EncoderCreate(NULL);

    kl_jxl.EncoderSetParallelRunner(encoder, kl_jxl_run, NULL);

    gboolean done =
        describe(encoder, encoding, lossless) && add_frame(encoder, encoding, lossless, samples);

    g_aligned_free(samples); /* libjxl has its own copy */
    done = done && drain(encoder, file);
    kl_jxl.EncoderDestroy(encoder);
    return done || kl_fail(error, KL_ERROR_FILE, _("libjxl could not compress the picture"));
}

gboolean kl_jxl_write(const KlEncoding *encoding, GError **error)
{
    g_autoptr(GByteArray) file = g_byte_array_new();

    return kl_jxl_load(error) &&
           kl_encoding_fetch(encoding, 0, encoding->image->pixels.rect.height, error) &&
           kl_progress_update(encoding->progress, 0.02, error) && compress(encoding, file, error) &&
           kl_jxl_boxes_write(encoding, file->data, file->len, error);
}
