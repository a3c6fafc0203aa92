/* Timing a recipe on a device, and checking what came out. docs/performance.md gives the method. */
#pragma once

#include "render/pipeline.h"

typedef struct {
    int runs;                 /* after one more to warm up */
    gboolean check;           /* fill in max_difference: NAN if the reference cannot run it */
    gboolean time_copy;       /* fill in copy_ms and resident_ms */
    gboolean short_reference; /* time a slow reference on a few rows only */
    GCancellable *cancel;
    const KlWatch *watch;
} KlBenchOptions;

gboolean kl_bench_run(KlDevice *device, KlImage *image, const KlRecipe *recipe,
                      const KlBenchOptions *options, KlBenchResult *result, GError **error);
