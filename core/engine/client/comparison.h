/* Times one piece of work on every backend, in the background and in a helper of its own. It first
 * times them all, then checks each against the reference, then sweeps. Use it on the main thread.
 */
#pragma once

#include "engine/client/model-source.h"

#define KL_SWEEP_POINTS 9

typedef struct {
    KlDeviceLabel device;
    gboolean timed, checked; /* which parts of the result are there */
    KlBenchResult result;
    char *failure;   /* why there will be no more, or NULL */
    gboolean broken; /* its driver crashed or hung, so new work does not clear the failure */
    int n_points;
    double curve_ms[KL_SWEEP_POINTS]; /* compute time along the sweep */
    gboolean curve_estimated[KL_SWEEP_POINTS];
} KlComparisonRow;

/* The rows of the host's backends; OpenCL devices follow, the best first. */
enum {
    KL_ROW_REFERENCE,
    KL_ROW_CPU,
    KL_ROW_FIRST_OPENCL
};

typedef struct KlComparison KlComparison;

/* With a @model it times digits, and else filters on @source: the bytes of an image, or NULL for
 * the sample. @changed follows each new figure. */
KlComparison *kl_comparison_new(KlSharedMemory *source, const KlModelSource *model,
                                void (*changed)(void *data), void *data);
void kl_comparison_free(KlComparison *self);

/* These say what to time. They forget the figures that no longer hold, and measure again after a
 * quiet moment. The sweep is across parameter @param of step @step, unless that is negative; or
 * across the size of the batch. */
void kl_comparison_set_filters(KlComparison *self, const KlRecipe *recipe, int step, int param);
void kl_comparison_set_digits(KlComparison *self, int batch);

/* The KL_SWEEP_POINTS rising values of the sweep, or NULL if there is none. */
const double *kl_comparison_sweep(const KlComparison *self);

/* Stops measuring, and goes on after a quiet moment: the preview needs the cores. */
void kl_comparison_give_way(KlComparison *self);

/* An array of KlComparisonRow, empty until the devices are known. */
const GArray *kl_comparison_rows(const KlComparison *self);

/* Why there are no rows for OpenCL devices, or none at all; or NULL. */
const char *kl_comparison_failure(const KlComparison *self);

/* The share of the figures that are there, from 0 to 1. */
double kl_comparison_progress(const KlComparison *self);

gboolean kl_comparison_is_done(const KlComparison *self);
