#include "image/cicp.h"

#include "image/profile.h"

#include <math.h>

static const KlPrimaries *coded_primaries(int code)
{
    static const KlPrimaries others[] = {
        [5] = { { 0.3127, 0.3290 }, { 0.64, 0.33 }, { 0.29, 0.60 }, { 0.15, 0.06 } },
        [6] = { { 0.3127, 0.3290 }, { 0.630, 0.340 }, { 0.310, 0.595 }, { 0.155, 0.070 } },
        [9] = { { 0.3127, 0.3290 }, { 0.708, 0.292 }, { 0.170, 0.797 }, { 0.131, 0.046 } },
        [11] = { { 0.314, 0.351 }, { 0.680, 0.320 }, { 0.265, 0.690 }, { 0.150, 0.060 } },
        [12] = { { 0.3127, 0.3290 }, { 0.680, 0.320 }, { 0.265, 0.690 }, { 0.150, 0.060 } },
    }; /* PAL, NTSC, BT.2020, DCI-P3, Display P3 */

    if (code == KL_PRIMARIES_BT709)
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

double kl_cicp_tone(double value, const void *cicp)
{
    const KlCicp *self = cicp;

    if (self->is_narrow)
        value = CLAMP((value * 255 - 16) / 219, 0, 1);
    switch (self->transfer) {
    case KL_TRANSFER_BT709:
    case KL_TRANSFER_BT601:
    case KL_TRANSFER_BT2020_10:
    case KL_TRANSFER_BT2020_12:
        return value < 0.081 ? value / 4.5 : pow((value + 0.099) / 1.099, 1 / 0.45);
    case KL_TRANSFER_GAMMA_22:
        return pow(value, 2.2);
    case KL_TRANSFER_GAMMA_28:
        return pow(value, 2.8);
    case KL_TRANSFER_LINEAR:
        return value;
    case KL_TRANSFER_SRGB:
        return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
    case KL_TRANSFER_PQ:
        return pq_tone(value);
    case KL_TRANSFER_HLG:
        return hlg_tone(value);
    default:
        return -1;
    }
}

gboolean kl_cicp_is_known(KlCicp self)
{
    return coded_primaries(self.primaries) && kl_cicp_tone(1, &self) >= 0;
}

GBytes *kl_cicp_profile(KlCicp self)
{
    if (self.primaries == KL_PRIMARIES_BT709 && self.transfer == KL_TRANSFER_SRGB &&
        !self.is_narrow)
        return NULL;
    return kl_profile_new_curve("CICP", coded_primaries(self.primaries), kl_cicp_tone, &self);
}
