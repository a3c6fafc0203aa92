/* The median of each colour over a square: the least value that has half of the square's alpha at
 * or below it. Alpha stays as it is. */
#pragma once

#include "builtins/backends.h"

#include <math.h>

/* As in kernels/library/median.cl. */
#define KL_MEDIAN_MAX_RADIUS 20

static inline int kl_median_radius(const KlJob *job)
{
    return (int)lround(kl_job_number(job, 0));
}

/* For opaque pixels and a radius of 1 or 2. */
KL_DECLARE_TILE_FUNC(kl_median_by_networks);

/* For all else. */
KL_DECLARE_TILE_FUNC(kl_median_by_histograms);
