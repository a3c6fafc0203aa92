/* Scaling, for resize and for views and drafts. Along each axis, an output is a weighted sum of a
 * run of inputs. The axes are described in whole numbers, so that all backends agree on the runs.
 */
#pragma once

#include "builtins/backends.h"

/* Both as in kernels/filters/scale.cl. */
typedef enum {
    KL_WEIGHTS_AREA, /* each output is the mean of the stretch that it covers */
    KL_WEIGHTS_NEAREST,
    KL_WEIGHTS_TENT,  /* only for enlarging */
    KL_WEIGHTS_CUBIC, /* likewise */
    KL_WEIGHTS_LANCZOS,
} KlWeights;

typedef struct {
    int input, output; /* lengths */
    KlWeights weights;
    int taps;
} KlAxis;

KlAxis kl_axis_new(int input, int output, KlWeights weights);

/* Output @i depends on the taps from this input on. They may lie outside the image. */
int kl_axis_first(KlAxis self, int i);

/* Fills @weights with those of the taps of output @i. They add up to one. */
void kl_axis_weigh(KlAxis self, int i, double *weights);

typedef struct {
    KlAxis across, down;
    gboolean linear; /* in linear light */
} KlScaling;

/* What @area of the result needs. */
KlRect kl_scaling_region(const KlScaling *self, KlRect area);

/* The job's further input, if it has one, is a colour table for the display. */
gboolean kl_scaling_run(const KlScaling *self, const KlJob *job, GError **error);

static inline const KlBuffer *kl_scaling_colours(const KlJob *job)
{
    return job->others ? job->others[0] : NULL;
}

void kl_scaling_cpu(const KlScaling *self, const KlJob *job);
gboolean kl_scaling_opencl(const KlScaling *self, const KlJob *job, GError **error);
