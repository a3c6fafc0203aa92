/* The blend modes, case by case as the W3C defines them. */
#include "builtins/blend.h"

#include <math.h>

static double screen(double b, double s)
{
    return b + s - b * s;
}

static double hard_light(double b, double s)
{
    return s <= 0.5 ? b * 2 * s : screen(b, 2 * s - 1);
}

static double soft_light(double b, double s)
{
    double lifted = b <= 0.25 ? ((16 * b - 12) * b + 4) * b : sqrt(b);

    return s <= 0.5 ? b - (1 - 2 * s) * b * (1 - b) : b + (2 * s - 1) * (lifted - b);
}

static double blend_channel(KlBlendMode mode, double b, double s)
{
    switch (mode) {
    case KL_BLEND_DARKEN:
        return fmin(b, s);
    case KL_BLEND_MULTIPLY:
        return b * s;
    case KL_BLEND_COLOR_BURN:
        return b == 1 ? 1 : s == 0 ? 0 : 1 - fmin(1, (1 - b) / s);
    case KL_BLEND_LIGHTEN:
        return fmax(b, s);
    case KL_BLEND_SCREEN:
        return screen(b, s);
    case KL_BLEND_COLOR_DODGE:
        return b == 0 ? 0 : s == 1 ? 1 : fmin(1, b / (1 - s));
    case KL_BLEND_OVERLAY:
        return hard_light(s, b);
    case KL_BLEND_SOFT_LIGHT:
        return soft_light(b, s);
    case KL_BLEND_HARD_LIGHT:
        return hard_light(b, s);
    case KL_BLEND_DIFFERENCE:
        return fabs(b - s);
    case KL_BLEND_EXCLUSION:
        return b + s - 2 * b * s;
    default:
        return s;
    }
}

static double luminosity(const double c[3])
{
    return 0.3 * c[0] + 0.59 * c[1] + 0.11 * c[2];
}

static double least(const double c[3])
{
    return fmin(c[0], fmin(c[1], c[2]));
}

static double saturation(const double c[3])
{
    return fmax(c[0], fmax(c[1], c[2])) - least(c);
}

static void set_saturation(double c[3], double wanted)
{
    double low = least(c);
    double range = saturation(c);

    for (int i = 0; i < 3; i++)
        c[i] = range > 0 ? (c[i] - low) * wanted / range : 0;
}

/* A colour that no longer fits moves toward the gray of that luminosity. */
static void set_luminosity(double c[3], double wanted)
{
    double shift = wanted - luminosity(c);
    double low = least(c) + shift;
    double high = low + saturation(c);

    for (int i = 0; i < 3; i++) {
        c[i] += shift;
        if (low < 0 && wanted > low)
            c[i] = wanted + (c[i] - wanted) * wanted / (wanted - low);
        else if (high > 1 && high > wanted)
            c[i] = wanted + (c[i] - wanted) * (1 - wanted) / (high - wanted);
    }
}

void kl_blend_reference(KlBlendMode mode, const double base[3], double top[3])
{
    double wanted_saturation = saturation(mode == KL_BLEND_SATURATION ? top : base);
    double wanted_luminosity = luminosity(mode == KL_BLEND_LUMINOSITY ? top : base);
    gboolean keeps_hue = mode == KL_BLEND_SATURATION || mode == KL_BLEND_LUMINOSITY;

    for (int c = 0; c < 3; c++)
        top[c] = keeps_hue ? base[c] : blend_channel(mode, base[c], top[c]);
    if (mode == KL_BLEND_HUE || mode == KL_BLEND_SATURATION)
        set_saturation(top, wanted_saturation);
    if (mode >= KL_BLEND_HUE)
        set_luminosity(top, wanted_luminosity);
}
