/* What a piece of work took on a device. */
#pragma once

#include <glib.h>

typedef struct {
    double upload_ms, compute_ms, download_ms; /* transfers are 0 in host memory */
    int stages_run;       /* of filters, counting each tile's; the rest came from the cache */
    gboolean interpreted; /* on the CPU, some MFG kernel had no native code, or not yet */
} KlCost;

static inline double kl_cost_total_ms(const KlCost *self)
{
    return self->upload_ms + self->compute_ms + self->download_ms;
}

/* The one of @count > 0 runs with the median total. It sorts them. */
KlCost kl_cost_median(KlCost *costs, int count);

/* The outcome of a benchmark. */
typedef struct {
    KlCost cost;        /* of one run */
    double resident_ms; /* computing again and again, with no transfers between */
    double copy_ms;
    double
        max_difference; /* from the reference: in 8-bit levels, or percentage points of a score */
    gboolean estimate;  /* whether the times were scaled up from a part of the work */
} KlBenchResult;
