#include "builtins/reference.h"

#include "builtins/srgb.h"

void kl_colour_write(const KlBuffer *buffer, int x, int y, KlColour colour)
{
    KlFormat format = buffer->pixels.format;
    void *pixel = kl_pixels_at(&buffer->pixels, x, y);
    double alpha = colour.channel[3];

    for (int c = 0; c < 4; c++) {
        double value = colour.channel[c];
        int place = c;

        if (c < 3 && format == KL_FORMAT_DISPLAY)
            place = 2 - c;
        else if (c < 3)
            value = alpha > 0 ? value / alpha : 0;
        kl_pixel_set_channel(pixel, format, place,
                             (int)lround(CLAMP(value, 0, 1) * kl_format_max(format)));
    }
}

KlColour kl_colour_through(double (*curve)(double), KlColour colour)
{
    double alpha = colour.channel[3];

    for (int c = 0; c < 3 && curve && alpha > 0; c++)
        colour.channel[c] = curve(colour.channel[c] / alpha) * alpha;
    return colour;
}

void kl_reference_convolve(const KlJob *job, const double *weights, int radius, double amount,
                           gboolean linear)
{
    KlRect area = job->area;
    int taps = 2 * radius + 1;
    int columns = area.width + 2 * radius;
    double (*way_in)(double) = linear ? kl_srgb_to_linear : NULL;
    double (*way_out)(double) = linear ? kl_srgb_from_linear : NULL;

    for (int y = area.y; y < kl_rect_bottom(area) && !kl_job_cancelled(job); y++) {
        g_autofree KlColour *row = g_new0(KlColour, columns);

        for (int k = 0; k < taps; k++) {
            for (int i = 0; i < columns; i++) {
                KlColour colour = kl_colour_read(job->src, area.x - radius + i, y - radius + k);

                kl_colour_add(&row[i], kl_colour_through(way_in, colour), weights[k]);
            }
        }
        for (int i = 0; i < area.width; i++) {
            KlColour sum = { 0 };

            for (int k = 0; k < taps; k++)
                kl_colour_add(&sum, row[i + k], amount > 0 ? -amount * weights[k] : weights[k]);
            if (amount > 0)
                kl_colour_add(&sum,
                              kl_colour_through(way_in, kl_colour_read(job->src, area.x + i, y)),
                              1 + amount);
            kl_colour_write(job->dst, area.x + i, y, kl_colour_through(way_out, sum));
        }
    }
}
