/* What the built-in filters share. Each is written three times. */
#pragma once

#include "builtins/builtins.h"
#include "builtins/simd/row-ops.h"

typedef struct {
    void (*reference)(const KlJob *job); /* plain C: the definition of correct */
    void (*cpu)(const KlJob *job);
    gboolean (*opencl)(const KlJob *job, GError **error); /* queues its kernels */
} KlBackends;

/* Runs the one for the job's device. */
gboolean kl_job_dispatch(const KlJob *job, KlBackends backends, GError **error);

static inline const KlRowOps *kl_job_row_ops(const KlJob *job)
{
    return kl_row_ops_get(kl_device_info(job->device)->cpu_level);
}

/* Declares a KlTileFunc of simd/, which is there for each instruction set; and chooses one. */
#define KL_DECLARE_TILE_FUNC(name)                                                                 \
    void name##_baseline(const KlJob *job, KlRect tile, const void *data);                         \
    void name##_avx2(const KlJob *job, KlRect tile, const void *data)
#define KL_TILE_FUNC(job, name) KL_TABLE_FOR_LEVEL(name, kl_device_info((job)->device)->cpu_level)

/* A launch of a @kernel in that @file of kernels/library, with a work-item for each pixel. */
static inline KlLaunch kl_library_launch(const KlJob *job, const char *file, const char *kernel)
{
    return (KlLaunch){ kernel, job->src->pixels.format, kl_rect_size(job->area), .program = file };
}

/* Plans a filter that reads @halo pixels in every direction. */
void kl_plan_halo(const KlJob *job, KlFilterPlan *plan, int halo);

/* For a plan's formula: compiles the MFG @text the first time, into @once. */
const KlMfgProgram *kl_formula_get(GOnce *once, const char *text);

/* Fills the area with the input's pixels that are @right and @down of it, on any device. */
gboolean kl_job_copy(const KlJob *job, int right, int down, GError **error);

/* Fills all of the job's result with @host, on any device. */
gboolean kl_job_fill(const KlJob *job, const void *host, GError **error);
