/* The arithmetic that reference filters share: doubles, and nothing clever. */
#pragma once

#include "filter/job.h"

#include <math.h>

/* Red, green and blue times alpha, then alpha; each from 0 to 1. */
typedef struct {
    double channel[4];
} KlColour;

/* The pixel at (@x, @y), or the nearest one. */
static inline KlColour kl_colour_read(const KlBuffer *buffer, int x, int y)
{
    KlFormat format = buffer->pixels.format;
    const void *pixel = kl_pixels_nearest(&buffer->pixels, x, y);
    double level = 1.0 / kl_format_max(format);
    double alpha = kl_pixel_channel(pixel, format, 3) * level;
    KlColour colour = { .channel[3] = alpha };

    for (int c = 0; c < 3; c++)
        colour.channel[c] = kl_pixel_channel(pixel, format, c) * level * alpha;
    return colour;
}

/* Divides by alpha, clamps, and rounds to nearest. */
void kl_colour_write(const KlBuffer *buffer, int x, int y, KlColour colour);

static inline void kl_colour_add(KlColour *sum, KlColour colour, double weight)
{
    for (int c = 0; c < 4; c++)
        sum->channel[c] += colour.channel[c] * weight;
}

/* A @curve applies to the colour itself, not to colour x alpha. NULL leaves it as it is. */
KlColour kl_colour_through(double (*curve)(double), KlColour colour);

/* The weight of a pixel at a distance of @x in Catmull and Rom's cubic. */
static inline double kl_catmull_rom(double x)
{
    x = fabs(x);
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
}

/* Convolves down and across with 2 * @radius + 1 @weights. With @amount > 0, it then writes
 * source + amount * (source - blur) instead of the blur. If @linear, all that is in linear light.
 */
void kl_reference_convolve(const KlJob *job, const double *weights, int radius, double amount,
                           gboolean linear);
