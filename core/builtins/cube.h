/* A colour look-up table, as a .cube file holds one: a curve for each channel, a grid of colours,
 * or the first and then the second. */
#pragma once

#include "builtins/backends.h"

/* One of the two. A colour c is at (c - low) x scale among its entries. */
typedef struct {
    float low[4], scale[4];
} KlCubeDomain;

/* As in kernels/library/colors.cl. Colours follow it, as four floats of which the last is 0: those
 * of the curves, and then the grid's, in which red changes fastest. */
typedef struct {
    KlCubeDomain curves, grid;
    int curve_size, grid_size; /* 0 for none */
    int padding[2];
} KlCube;

/* Completes the plan of a filter that applies the @table, which holds a KlCube and its colours. */
void kl_cube_plan(KlData *table, KlFilterPlan *plan);

gboolean kl_cube_run(const KlJob *job, GError **error);

KL_DECLARE_TILE_FUNC(kl_cube_tile);
