/* Colour spaces by the numbers of ITU-T H.273, as PNG, HEIF and JPEG XL give them. */
#pragma once

#include <glib.h>

enum {
    KL_CICP_UNSPECIFIED = 2, /* of either */

    KL_PRIMARIES_BT709 = 1, /* and sRGB */
    KL_PRIMARIES_BT2020 = 9,
    KL_PRIMARIES_DCI_P3 = 11,
    KL_PRIMARIES_DISPLAY_P3 = 12,

    KL_TRANSFER_BT709 = 1,
    KL_TRANSFER_GAMMA_22 = 4,
    KL_TRANSFER_GAMMA_28 = 5,
    KL_TRANSFER_BT601 = 6,
    KL_TRANSFER_LINEAR = 8,
    KL_TRANSFER_SRGB = 13,
    KL_TRANSFER_BT2020_10 = 14,
    KL_TRANSFER_BT2020_12 = 15,
    KL_TRANSFER_PQ = 16,
    KL_TRANSFER_HLG = 18,
};

typedef struct {
    int primaries, transfer;
    gboolean is_narrow; /* black is 16 of 255, and white 235 */
} KlCicp;

#define KL_CICP_SRGB ((KlCicp){ KL_PRIMARIES_BT709, KL_TRANSFER_SRGB })

gboolean kl_cicp_is_known(KlCicp self);

/* For known numbers: an RGB profile that says the same, or NULL for sRGB. */
GBytes *kl_cicp_profile(KlCicp self);

/* A KlToneFunc for a KlCicp. Negative for an unknown curve. */
double kl_cicp_tone(double value, const void *cicp);
