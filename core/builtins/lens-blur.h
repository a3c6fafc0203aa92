/* A lens adds up light, which is roughly the square of the stored value. A real highlight is
 * brighter than a file can hold, and squaring again makes up for that.
 *
 * An aperture is one run of pixels in each of its rows or columns, so the sum takes a time in
 * proportion to the radius. The usual way to sum a run, as the difference of two running totals,
 * would drown a shadow's fourth power in the rounding of a highlight's. So sums only ever grow: a
 * run is the next shorter one, and a little more at both ends. */
#pragma once

#include "builtins/backends.h"

#define KL_LENS_MAX_RADIUS 100

typedef struct {
    int radius; /* of the pixels that are in it */
    int pixels;
    gboolean glows;
    /* By the distance from the middle. A half-width is -1 where the row is empty. */
    int half_widths[KL_LENS_MAX_RADIUS + 1];
    int half_heights[KL_LENS_MAX_RADIUS + 1];
} KlAperture;

/* Its data is the aperture. */
KL_DECLARE_TILE_FUNC(kl_lens_blur_tile);
