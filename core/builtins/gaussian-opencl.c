#include "builtins/gaussian.h"

/* As in kernels/filters/gaussian.cl. */
enum {
    CONVOLVE_COLUMNS = 192,
    FEW_ITEMS = 64,
    RUN = 8,
    SHRINK_COLUMNS = 256,
    SHRINK_ROWS = 7,
    ENLARGE_ROWS = 32
};

/* Kernels that were compiled for a radius, which a smaller one can use too; and one for any. */
typedef struct {
    const char *name;
    int radius;
} Convolution;

static const Convolution direct_kernels[] = {
    { "gaussian_direct_4", 4 },
    { "gaussian_direct_10", 10 },
    { "gaussian_direct_any" },
};
static const Convolution coarse_kernels[] = { { "gaussian_coarse_8", 8 },
                                              { "gaussian_coarse_any" } };

static gboolean convolve(const KlJob *job, const KlGaussian *plan, const Convolution *kernel,
                         const KlBuffer *src, const KlBuffer *dst, KlRect area, GError **error)
{
    KlCl *cl = kl_device_cl(job->device);
    float by_distance[KL_GAUSSIAN_MAX_RADIUS + 1] = { 0 };

    while (kernel->radius && kernel->radius < plan->radius)
        kernel++;
    memcpy(by_distance, plan->weights + plan->radius, (plan->radius + 1) * sizeof(float));

    KlLaunch launch = { kernel->name, job->src->pixels.format, .linear = plan->linear };
    int limit = kl_cl_group_limit(cl, &launch, error);
    cl_mem weights = limit ? kl_cl_table(cl, by_distance, sizeof by_distance, error) : NULL;
    int group_width = (CONVOLVE_COLUMNS - 2 * MAX(kernel->radius, plan->radius)) / RUN * RUN;
    int items = limit >= CONVOLVE_COLUMNS ? CONVOLVE_COLUMNS : MIN(limit, FEW_ITEMS);

    launch.items =
        (KlSize){ kl_ceil_div(area.width, group_width) * items, kl_ceil_div(area.height, RUN) };
    launch.group = (KlSize){ items, 1 };
    return weights &&
           kl_cl_run(cl, &launch, error, KL_ARG_BUFFER(src), KL_ARG_BUFFER(dst), KL_ARG(area),
                     KL_ARG(weights), KL_ARG(plan->radius), KL_ARG(plan->amount));
}

static gboolean shrink(const KlJob *job, const KlGaussian *plan, cl_mem spline,
                       const KlBuffer *coarse, GError **error)
{
    KlLaunch launch = { "gaussian_shrink", job->src->pixels.format, .linear = plan->linear };
    int items = kl_cl_group_limit(kl_device_cl(job->device), &launch, error);
    int group_width = SHRINK_COLUMNS / plan->factor - 3;

    launch.items = (KlSize){ kl_ceil_div(coarse->pixels.rect.width, group_width) * items,
                             kl_ceil_div(coarse->pixels.rect.height, SHRINK_ROWS) };
    launch.group = (KlSize){ items, 1 };
    return items && kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_BUFFER(job->src),
                              KL_ARG_BUFFER(coarse), KL_ARG(spline), KL_ARG(plan->factor));
}

static gboolean enlarge(const KlJob *job, const KlGaussian *plan, cl_mem spline,
                        const KlBuffer *coarse, GError **error)
{
    KlLaunch launch = kl_job_launch(job, "gaussian_enlarge");

    launch.items.height = kl_ceil_div(job->area.height, ENLARGE_ROWS);
    launch.linear = plan->linear;
    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job),
                     KL_ARG_BUFFER(coarse), KL_ARG(spline), KL_ARG(plan->factor),
                     KL_ARG(plan->amount));
}

/* For each phase, the weights of the four coarse pixels around it. */
static cl_mem send_spline(const KlJob *job, const KlGaussian *plan, GError **error)
{
    float table[KL_GAUSSIAN_MAX_FACTOR][4];

    for (int phase = 0; phase < plan->factor; phase++) {
        for (int i = 0; i < 4; i++)
            table[phase][i] = plan->spline[phase + (3 - i) * plan->factor];
    }
    return kl_cl_table(kl_device_cl(job->device), table, plan->factor * sizeof *table, error);
}

gboolean kl_gaussian_opencl(const KlJob *job, const KlGaussian *self, GError **error)
{
    if (self->factor == 1)
        return convolve(job, self, direct_kernels, job->src, job->dst, job->area, error);

    KlRect rect = kl_gaussian_coarse_rect(self, job->area);
    /* One that has the size of the kernels' Coarse type. */
    KlFormat format = job->src->pixels.format == KL_FORMAT_OPAQUE8 && !self->linear
                          ? KL_FORMAT_OPAQUE8
                          : KL_FORMAT_FLOAT;
    cl_mem spline = send_spline(job, self, error);

    if (!spline)
        return FALSE;

    g_autoptr(KlBuffer) shrunk =
        kl_buffer_new(job->device, kl_rect_grow(rect, self->radius), format, error);

    if (!shrunk || !shrink(job, self, spline, shrunk, error))
        return FALSE;

    g_autoptr(KlBuffer) blurred = kl_buffer_new(job->device, rect, format, error);

    return blurred && convolve(job, self, coarse_kernels, shrunk, blurred, rect, error) &&
           enlarge(job, self, spline, blurred, error);
}
