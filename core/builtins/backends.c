#include "builtins/backends.h"

#include "base/parallel.h"
#include "mfg/lower/compile.h"

enum {
    HALOS_PER_CORE = 16,
};

gboolean kl_job_dispatch(const KlJob *job, KlBackends backends, GError **error)
{
    switch (kl_device_info(job->device)->backend.kind) {
    case KL_BACKEND_OPENCL:
        return backends.opencl(job, error);
    case KL_BACKEND_CPU:
        backends.cpu(job);
        return TRUE;
    default:
        backends.reference(job);
        return TRUE;
    }
}

/* Each core works through the rows around its share of a band again. On the processor, the work can
 * be cancelled at any row, so bands can be tall enough for that to cost little. */
void kl_plan_halo(const KlJob *job, KlFilterPlan *plan, int halo)
{
    plan->region = kl_rect_grow(job->area, halo);
    if (job->device && !kl_device_cl(job->device))
        plan->least_band_rows = MAX(1, halo * HALOS_PER_CORE * kl_parallel_threads());
}

typedef struct {
    KlArena *arena;
    const KlMfgProgram *program;
} Formula;

static void *compile_formula(void *text)
{
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    Formula *self = g_new(Formula, 1);

    self->arena = kl_arena_new();
    self->program = kl_mfg_compile(text, &(KlMfgOptions){ 0 }, self->arena, diagnostics);
    g_assert(self->program);
    return self;
}

const KlMfgProgram *kl_formula_get(GOnce *once, const char *text)
{
    return ((const Formula *)g_once(once, compile_formula, (void *)text))->program;
}

static void copy_tile(const KlJob *job, KlRect tile, const void *data)
{
    const cl_int2 *offset = data;

    for (int y = tile.y; y < kl_rect_bottom(tile); y++)
        kl_row_read(kl_pixels_at(&job->dst->pixels, tile.x, y), &job->src->pixels,
                    tile.x + offset->x, y + offset->y, tile.width);
}

gboolean kl_job_copy(const KlJob *job, int right, int down, GError **error)
{
    KlLaunch launch = kl_job_launch_columns(job, "copy");
    cl_int2 offset = { { right, down } };

    if (kl_device_cl(job->device))
        return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job),
                         KL_ARG(offset));
    kl_job_for_each_tile(job, 0, copy_tile, &offset);
    return TRUE;
}

gboolean kl_job_fill(const KlJob *job, const void *host, GError **error)
{
    const KlBuffer *dst = job->dst;
    gsize size_bytes = kl_pixels_size_bytes(&dst->pixels);

    if (dst->memory)
        return kl_cl_write_bytes(kl_device_cl(job->device), dst->memory, 0, size_bytes, host,
                                 error);
    memcpy(dst->pixels.data, host, size_bytes);
    return TRUE;
}
