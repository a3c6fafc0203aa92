/* Timing a recipe on a device, and checking what came out. docs/performance.md gives the method. */
#pragma once

#include "filter/journal.h"
#include "render/pipeline.h"

typedef struct {
    int runs;                 /* after one more to warm up */
    gboolean check;           /* fill in max_difference: NAN if the reference cannot run it */
    gboolean time_copy;       /* fill in copy_ms and resident_ms */
    gboolean short_reference; /* time a slow reference on a few rows only */
    GCancellable *cancel;
    const KlWatch *watch;

    /* All of these are optional. */
    double budget_ms; /* once the runs have taken this long, there are no more */
    const KlWishes *wishes;
    KlJournal *journal; /* an empty one gets the kernels, each with its median time */
    KlImage **picture;  /* gets the result */
} KlBenchOptions;

gboolean kl_bench_run(KlDevice *device, KlImage *image, const KlRecipe *recipe,
                      const KlBenchOptions *options, KlBenchResult *result, GError **error);
