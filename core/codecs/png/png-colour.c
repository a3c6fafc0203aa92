/* cICP prevails over a profile, that over sRGB, and that over gAMA and cHRM. The codes in cICP are
 * ITU-T H.273's. */
#include "codecs/png/png-colour.h"

#include "image/profile.h"

#include <math.h>
#include <png.h>

enum {
    PRIMARIES_BT709 = 1,

    TRANSFER_BT709 = 1,
    TRANSFER_GAMMA_22 = 4,
    TRANSFER_GAMMA_28 = 5,
    TRANSFER_BT601 = 6,
    TRANSFER_LINEAR = 8,
    TRANSFER_SRGB = 13,
    TRANSFER_BT2020_10 = 14,
    TRANSFER_BT2020_12 = 15,
    TRANSFER_PQ = 16,
    TRANSFER_HLG = 18,
};

typedef struct {
    guint8 primaries, transfer, matrix, full_range;
} Codes;

gboolean kl_png_colour_take(KlPngColour *self, const char *type, const guint8 *data,
                            gsize size_bytes)
{
    const struct {
        const char *type;
        gsize size_bytes;
        const guint8 **slot;
    } chunks[] = {
        { "cICP", 4, &self->cicp },
        { "sRGB", 1, &self->srgb },
        { "gAMA", 4, &self->gamma },
        { "cHRM", 32, &self->chromaticities },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(chunks); i++) {
        if (g_str_equal(type, chunks[i].type) && size_bytes == chunks[i].size_bytes &&
            !*chunks[i].slot) {
            *chunks[i].slot = data;
            return TRUE;
        }
    }
    return FALSE;
}

static const KlPrimaries *coded_primaries(int code)
{
    static const KlPrimaries others[] = {
        [5] = { { 0.3127, 0.3290 }, { 0.64, 0.33 }, { 0.29, 0.60 }, { 0.15, 0.06 } },
        [6] = { { 0.3127, 0.3290 }, { 0.630, 0.340 }, { 0.310, 0.595 }, { 0.155, 0.070 } },
        [9] = { { 0.3127, 0.3290 }, { 0.708, 0.292 }, { 0.170, 0.797 }, { 0.131, 0.046 } },
        [11] = { { 0.314, 0.351 }, { 0.680, 0.320 }, { 0.265, 0.690 }, { 0.150, 0.060 } },
        [12] = { { 0.3127, 0.3290 }, { 0.680, 0.320 }, { 0.265, 0.690 }, { 0.150, 0.060 } },
    }; /* PAL, NTSC, BT.2020, DCI-P3, Display P3 */

    if (code == PRIMARIES_BT709)
        return &kl_primaries_srgb;
    return code < (int)G_N_ELEMENTS(others) && others[code].white[0] > 0 ? &others[code] : NULL;
}

/* The two HDR curves are scaled so that their white of paper is 1. What is brighter is clipped. */
static double pq_tone(double value)
{
    double power = pow(value, 32 / 2523.0);
    double ratio = fmax(power - 107 / 128.0, 0) / (2413 / 128.0 - 2392 / 128.0 * power);

    return pow(ratio, 8192 / 1305.0) * 10000 / 203;
}

static double hlg_tone(double value)
{
    double scene = value <= 0.5 ? value * value / 3
                                : (exp((value - 0.55991073) / 0.17883277) + 0.28466892) / 12;

    return pow(scene, 1.2) * 1000 / 203;
}

/* Negative for an unknown curve. */
static double coded_tone(double value, const void *data)
{
    const Codes *codes = data;

    if (!codes->full_range)
        value = CLAMP((value * 255 - 16) / 219, 0, 1);
    switch (codes->transfer) {
    case TRANSFER_BT709:
    case TRANSFER_BT601:
    case TRANSFER_BT2020_10:
    case TRANSFER_BT2020_12:
        return value < 0.081 ? value / 4.5 : pow((value + 0.099) / 1.099, 1 / 0.45);
    case TRANSFER_GAMMA_22:
        return pow(value, 2.2);
    case TRANSFER_GAMMA_28:
        return pow(value, 2.8);
    case TRANSFER_LINEAR:
        return value;
    case TRANSFER_SRGB:
        return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
    case TRANSFER_PQ:
        return pq_tone(value);
    case TRANSFER_HLG:
        return hlg_tone(value);
    default:
        return -1;
    }
}

static double fixed_at(const guint8 *data, gsize index)
{
    return png_get_uint_32(data + 4 * index) / 100000.0;
}

/* Returns FALSE if they are sRGB's, or nonsense. */
static gboolean read_primaries(const guint8 *data, KlPrimaries *primaries)
{
    double *points[] = { primaries->white, primaries->red, primaries->green, primaries->blue };
    gboolean differs = FALSE;

    for (gsize i = 0; i < 8; i++) {
        if (fixed_at(data, i) > 1 || fixed_at(data, 1) == 0)
            return FALSE;
    }
    for (gsize i = 0; i < 8; i++) {
        differs |= fabs(points[i / 2][i % 2] - fixed_at(data, i)) > 0.001;
        points[i / 2][i % 2] = fixed_at(data, i);
    }
    return differs;
}

static GBytes *profile_from_gamma(const KlPngColour *self)
{
    static const Codes srgb = { .transfer = TRANSFER_SRGB, .full_range = TRUE };
    KlPrimaries primaries = kl_primaries_srgb;
    gboolean own_primaries =
        self->chromaticities && read_primaries(self->chromaticities, &primaries);
    double encoding = self->gamma ? fixed_at(self->gamma, 0) : 0;

    if (encoding < 0.05 || encoding > 20)
        return own_primaries ? kl_profile_new_curve("PNG cHRM", &primaries, coded_tone, &srgb)
                             : NULL;
    /* This is how programs that do not write the sRGB chunk mean sRGB. */
    if (!own_primaries && fabs(encoding - 1 / 2.2) < 0.005)
        return NULL;
    return kl_profile_new_gamma("PNG gAMA and cHRM", &primaries, 1 / encoding);
}

gboolean kl_png_colour_is_coded(const KlPngColour *self)
{
    const Codes *codes = (const Codes *)self->cicp;

    return codes && coded_primaries(codes->primaries) && codes->matrix == 0 &&
           coded_tone(1, codes) >= 0;
}

GBytes *kl_png_colour_profile(const KlPngColour *self)
{
    if (!kl_png_colour_is_coded(self))
        return self->srgb ? NULL : profile_from_gamma(self);

    const Codes *codes = (const Codes *)self->cicp;
    const KlPrimaries *primaries = coded_primaries(codes->primaries);

    if (primaries == &kl_primaries_srgb && codes->transfer == TRANSFER_SRGB && codes->full_range)
        return NULL;
    return kl_profile_new_curve("PNG cICP", primaries, coded_tone, codes);
}
