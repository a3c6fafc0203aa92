/* Turns and scales a picture, with Catmull and Rom's cubic between its pixels. */
#pragma once

#include "builtins/backends.h"
#include "builtins/fixed.h"

/* As in kernels/library/warp.cl. */
#define KL_WARP_MAX_TAPS 8

typedef struct {
    /* Pixel (x, y) of the result shows [0] x + [1] y + [2] of the picture, whose pixels have their
     * centres at whole numbers. */
    gint64 across[3], down[3];
    float zoom[2];       /* pixels of the result for one of the picture; at least a half */
    int taps;            /* along each axis */
    gboolean is_overlay; /* the picture is the job's further input, and goes over the first */
} KlWarp;

/* The middle of a picture of @size goes to @centre, in pixels of the result, where it has the size
 * @shown and is turned clockwise by @angle. */
KlWarp kl_warp_new(KlSize size, KlPoint centre, KlPoint shown, double angle);

static inline gint64 kl_warp_place(const gint64 line[3], int x, int y)
{
    return line[0] * x + line[1] * y + line[2];
}

/* How much of a pixel at @place an overlay of that @length covers, along one axis. */
static inline float kl_warp_cover(gint64 place, int length, float zoom)
{
    gint64 inside = MIN(place, (length - 1) * KL_FIXED_ONE - place) + KL_FIXED_ONE / 2;
    float cover = (float)inside * (zoom / KL_FIXED_ONE) + 0.5f;

    return CLAMP(cover, 0, 1);
}

/* What @area of the result needs of the picture. */
KlRect kl_warp_region(const KlWarp *self, KlRect area);

gboolean kl_warp_run(const KlWarp *self, const KlJob *job, GError **error);

/* Its data is the warp. */
KL_DECLARE_TILE_FUNC(kl_warp_tile);
