#include "digits/polarity.h"

#include "digits/marks.h"

#include <math.h>

#define CROWDED_CONTRAST 0.2f /* two shades closer than this may be only grain */

enum {
    SOFT_EDGE_PIXELS =
        5 /* for each pixel of a side: those of a digit's edges, between the shades */
};

static double border_mean(const KlPlane *plane)
{
    double sum = 0;

    for (int x = 0; x < plane->width; x++)
        sum += kl_plane_at(plane, x, 0) + kl_plane_at(plane, x, plane->height - 1);
    for (int y = 0; y < plane->height; y++)
        sum += kl_plane_at(plane, 0, y) + kl_plane_at(plane, plane->width - 1, y);
    return sum / (2 * (plane->width + plane->height));
}

/* Whether the picture has just two shades, and plenty of each, as a bold digit with little margin
 * has. If so, @middle lies between them. */
static gboolean is_crowded(const KlPlane *grey, float *middle)
{
    float dark = kl_plane_quantile(grey, 0.02);
    float light = kl_plane_quantile(grey, 0.98);
    float slack = (light - dark) / 5;
    int darks = 0, lights = 0;

    for (int i = 0; i < kl_plane_count(grey); i++) {
        darks += grey->values[i] < dark + slack;
        lights += grey->values[i] > light - slack;
    }
    *middle = (dark + light) / 2;

    int between = kl_plane_count(grey) - darks - lights;

    return light - dark > CROWDED_CONTRAST && MIN(darks, lights) > kl_plane_count(grey) / 7 &&
           between < MAX(0.15 * kl_plane_count(grey), SOFT_EDGE_PIXELS * kl_plane_side(grey));
}

/* Whether the ones of @shape fill their bounds, as a sheet on a desk does. */
static gboolean is_sheet(const KlPlane *shape)
{
    return kl_plane_sum(shape) > 0.7 * kl_rect_pixels(kl_plane_bounds(shape, 0));
}

/* In a crowded picture, a margin is paper. Without one, a digit is in one piece, and cuts its paper
 * into several. Returns 1 for light ink, -1 for dark, and 0 if this does not tell. */
static int vote_by_pieces(const KlPlane *grey)
{
    float middle = 0;

    if (!is_crowded(grey, &middle))
        return 0;

    g_autoptr(KlPlane) lights = kl_plane_new(grey->width, grey->height);

    for (int i = 0; i < kl_plane_count(grey); i++)
        lights->values[i] = grey->values[i] > middle;

    double light_border = border_mean(lights);
    g_autoptr(KlPlane) darks = kl_plane_crop(lights, (KlRect){ 0, 0, grey->width, grey->height });

    kl_plane_invert(darks);
    if (light_border < 0.1 && !is_sheet(lights))
        return 1;
    if (light_border > 0.9 && !is_sheet(darks))
        return -1;
    return (kl_marks_count(lights, 0) == 1) - (kl_marks_count(darks, 0) == 1);
}

/* Ink is scarcer than paper, so of the two sides of an edge, it is the one further from the mean
 * of the surroundings. Sharp edges and great differences get the say, rather than shading or
 * grain. If the vote is close, the digit is very bold, and the border tells what is paper. */
gboolean kl_ink_is_light(const KlPlane *grey)
{
    int by_pieces = vote_by_pieces(grey);

    if (by_pieces != 0)
        return by_pieces > 0;

    g_autoptr(KlPlane) surroundings = kl_plane_blur(grey, kl_plane_side(grey) / 3);
    double for_light = 0, total = 0;

    for (int y = 1; y < grey->height - 1; y++) {
        for (int x = 1; x < grey->width - 1; x++) {
            double lighter = kl_plane_at(grey, x, y) - kl_plane_at(surroundings, x, y);
            double slope = kl_plane_slope(grey, x, y);
            double vote = lighter * lighter * lighter * slope * slope;

            for_light += vote;
            total += fabs(vote);
        }
    }
    if (fabs(for_light) > total / 2)
        return for_light > 0;
    return border_mean(grey) < kl_plane_sum(grey) / kl_plane_count(grey);
}
