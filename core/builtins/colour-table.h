/* A profile's transform to sRGB, baked by lcms2 into a table that the view's scaling looks up.
 *
 * The table gives linear sRGB, and does not clip it. That is smooth, so it interpolates well;
 * stored sRGB is not, as it is steep near black and has a corner at the edge of the gamut. Clipping
 * and sRGB's curve come afterwards, for each pixel.
 *
 * Most profiles are three curves and a matrix, and so is their table. Any other gets a grid. */
#pragma once

#include "base/param.h"
#include "compute/device.h"

/* As in kernels/filters/colour-table.cl. */
enum {
    KL_CURVE_POINTS = 255 * 32 + 1, /* so many that the nearest will do */
    KL_GRID_POINTS = 65,
};

/* Black, plus each channel's primary times its curve. Colours are four floats; the last is 0. */
typedef struct {
    float black[4];
    float primaries[3][4];
    float curves[3][KL_CURVE_POINTS];
    float unused; /* makes it a whole number of colours */
} KlColourCurves;

typedef struct {
    float colours[KL_GRID_POINTS][KL_GRID_POINTS][KL_GRID_POINTS][4]; /* by red, green and blue */
} KlColourGrid;

/* Exactly one of the two is set. */
typedef struct {
    const KlColourCurves *curves;
    const KlColourGrid *grid;
} KlColourTable;

/* The value for kl_filter_colour_table, with a new reference to its data. It has none if the pixels
 * can be shown as they are: @profile is NULL, is sRGB to within an 8-bit level, or is of no use to
 * lcms2. */
KlValue kl_colour_table_value(GBytes *profile);

/* Curves are one row of floats, and a grid is many. */
static inline gboolean kl_colour_table_is_grid(const KlBuffer *result)
{
    return result->pixels.rect.height > 1;
}

/* The table in that filter's @result, on the host. */
static inline KlColourTable kl_colour_table_in(const KlBuffer *result)
{
    const void *data = result->pixels.data;

    return kl_colour_table_is_grid(result) ? (KlColourTable){ .grid = data }
                                           : (KlColourTable){ .curves = data };
}

/* The definition for the fast backends: converts @rgb, from 0 to 1, in place. */
void kl_colour_table_convert(const KlColourTable *self, double rgb[3]);
