/* The time of a device that is too slow for a whole image, scaled up from scraps of it. */
#pragma once

#include "jobs/bench.h"

/* @graph is that of @recipe for @image, and names the device. */
gboolean kl_bench_scraps(const KlGraph *graph, KlImage *image, const KlRecipe *recipe,
                         const KlBenchOptions *options, KlBenchResult *result, GError **error);
