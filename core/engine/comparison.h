/* Times one recipe on every backend, in the background and in a helper of its own. It first times
 * them all, then checks each against the reference, then sweeps a slider. Use it on the main
 * thread. */
#pragma once

#include "engine/helper.h"

#define KL_SWEEP_POINTS 9

typedef struct {
    KlDeviceLabel device;
    gboolean timed, checked; /* which parts of the result are there */
    KlBenchResult result;
    char *failure; /* why there will be no more, or NULL */
    int n_points;
    double curve_ms[KL_SWEEP_POINTS]; /* compute time along the sweep */
} KlComparisonRow;

/* The rows of the host's backends; OpenCL devices follow, the best first. */
enum {
    KL_ROW_REFERENCE,
    KL_ROW_CPU,
    KL_ROW_FIRST_OPENCL
};

/* A slider: parameter @param of step @step, or none if that is negative. */
typedef struct {
    int step, param;
} KlSweep;

typedef struct KlComparison KlComparison;

/* @source is the bytes of the image, or NULL for the sample. @changed follows each new figure. */
KlComparison *kl_comparison_new(KlSharedMemory *source, void (*changed)(void *data), void *data);
void kl_comparison_free(KlComparison *self);

/* Forgets the figures that no longer hold, and measures again after a quiet moment. */
void kl_comparison_set(KlComparison *self, const KlRecipe *recipe, KlSweep sweep);

/* Stops measuring, and goes on after a quiet moment: the preview needs the cores. */
void kl_comparison_give_way(KlComparison *self);

/* An array of KlComparisonRow, empty until the devices are known. */
const GArray *kl_comparison_rows(const KlComparison *self);

/* Why there are no rows and will be none, or NULL. */
const char *kl_comparison_failure(const KlComparison *self);

gboolean kl_comparison_is_done(const KlComparison *self);

/* The value of @param at point @index of a sweep. */
double kl_sweep_value(const KlParam *param, int index);
