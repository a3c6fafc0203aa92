#include "codecs/jxl/jxl-colour.h"

#include <jxl/version.h>

/* libjxl 0.9 dropped an argument that had no use. */
#if JPEGXL_NUMERIC_VERSION < JPEGXL_COMPUTE_NUMERIC_VERSION(0, 9, 0)
#define AS_IN_THE_FILE NULL, JXL_COLOR_PROFILE_TARGET_ORIGINAL
#else
#define AS_IN_THE_FILE JXL_COLOR_PROFILE_TARGET_ORIGINAL
#endif

typedef struct {
    int code;
    JxlPrimaries primaries;
    JxlWhitePoint white;
} Gamut;

static const Gamut gamuts[] = {
    { KL_PRIMARIES_BT709, JXL_PRIMARIES_SRGB, JXL_WHITE_POINT_D65 },
    { KL_PRIMARIES_BT2020, JXL_PRIMARIES_2100, JXL_WHITE_POINT_D65 },
    { KL_PRIMARIES_DCI_P3, JXL_PRIMARIES_P3, JXL_WHITE_POINT_DCI },
    { KL_PRIMARIES_DISPLAY_P3, JXL_PRIMARIES_P3, JXL_WHITE_POINT_D65 },
};

/* Both have these, by the same numbers. */
static gboolean is_shared_transfer(int code)
{
    return code == KL_TRANSFER_BT709 || code == KL_TRANSFER_LINEAR || code == KL_TRANSFER_SRGB ||
           code == KL_TRANSFER_PQ || code == KL_TRANSFER_HLG;
}

static gboolean read_codes(const JxlColorEncoding *space, KlImage *image)
{
    JxlPrimaries primaries =
        space->color_space == JXL_COLOR_SPACE_GRAY ? JXL_PRIMARIES_SRGB : space->primaries;

    for (const Gamut *gamut = gamuts; gamut < gamuts + G_N_ELEMENTS(gamuts); gamut++) {
        if (gamut->primaries == primaries && gamut->white == space->white_point &&
            is_shared_transfer(space->transfer_function))
            return kl_image_set_cicp(image, (KlCicp){ gamut->code, space->transfer_function });
    }
    return FALSE;
}

gboolean kl_jxl_colour_read(const JxlDecoder *decoder, KlImage *image)
{
    JxlColorEncoding space;
    gboolean is_named =
        kl_jxl.DecoderGetColorAsEncodedProfile(decoder, AS_IN_THE_FILE, &space) == JXL_DEC_SUCCESS;
    size_t size_bytes = 0;

    if (is_named && read_codes(&space, image))
        return FALSE;

    /* For other numbers, libjxl makes a profile. */
    kl_jxl.DecoderGetICCProfileSize(decoder, AS_IN_THE_FILE, &size_bytes);

    guint8 *profile = g_malloc0(size_bytes);

    kl_jxl.DecoderGetColorAsICCProfile(decoder, AS_IN_THE_FILE, profile, size_bytes);
    image->metadata.profile = g_bytes_new_take(profile, size_bytes);
    return !is_named;
}

JxlEncoderStatus kl_jxl_colour_write(JxlEncoder *encoder, const KlEncoding *encoding)
{
    KlCicp cicp = encoding->profile ? encoding->image->metadata.cicp : KL_CICP_SRGB;
    JxlColorEncoding space;

    kl_jxl.ColorEncodingSetToSRGB(&space, encoding->grey);
    for (const Gamut *gamut = gamuts; gamut < gamuts + G_N_ELEMENTS(gamuts); gamut++) {
        if (gamut->code == cicp.primaries && is_shared_transfer(cicp.transfer)) {
            space.primaries = gamut->primaries;
            space.white_point = gamut->white;
            space.transfer_function = cicp.transfer;
            return kl_jxl.EncoderSetColorEncoding(encoder, &space);
        }
    }
    return kl_jxl.EncoderSetICCProfile(encoder, g_bytes_get_data(encoding->profile, NULL),
                                       g_bytes_get_size(encoding->profile));
}
