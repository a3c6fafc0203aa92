#include "window/digits/heat-colours.h"

#include "digits/digit-image.h"

#include <glib.h>
#include <math.h>

/* In log-odds. A map in which nothing matters this much stays pale. */
#define LEAST_FULL_HEAT 1.0f

static guint32 colour_of(float share)
{
    static const float orange[] = { 255, 120, 0 };
    static const float blue[] = { 53, 132, 228 };
    const float *hue = share > 0 ? orange : blue;
    float alpha = fabsf(share);
    guint32 colour = (guint32)(alpha * 255);

    for (int c = 0; c < 3; c++)
        colour = colour << 8 | (guint32)(alpha * hue[c]);
    return colour;
}

cairo_surface_t *kl_heat_colours_new(const float *heat)
{
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, KL_DIGIT_SIDE, KL_DIGIT_SIDE);
    guint32 *pixels = (void *)cairo_image_surface_get_data(surface);
    int stride = cairo_image_surface_get_stride(surface) / (int)sizeof *pixels;
    float full = LEAST_FULL_HEAT;

    for (int p = 0; p < KL_DIGIT_PIXELS; p++)
        full = fmaxf(full, fabsf(heat[p]));
    for (int p = 0; p < KL_DIGIT_PIXELS; p++)
        pixels[p / KL_DIGIT_SIDE * stride + p % KL_DIGIT_SIDE] = colour_of(heat[p] / full);
    cairo_surface_mark_dirty(surface);
    return surface;
}
