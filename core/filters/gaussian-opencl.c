#include "filters/gaussian.h"

/* As in kernels/filters/gaussian.cl. */
enum {
    CONVOLVE_ITEMS = 128,
    RUN = 8,
    SHRINK_ITEMS = 256,
    ENLARGE_ROWS = 16
};

static gboolean convolve(const KlJob *job, const KlGaussian *plan, const char *kernel,
                         const KlBuffer *src, const KlBuffer *dst, KlRect area, GError **error)
{
    KlCl *cl = kl_device_cl(job->device);
    int taps = 2 * plan->radius + 1;
    /* A work-item slides over the weights, and finds zeros where it runs off their ends. */
    float padded[G_N_ELEMENTS(plan->weights) + 3 * (gsize)RUN] = { 0 };

    memcpy(padded + RUN - 1, plan->weights, taps * sizeof(float));

    cl_mem weights = kl_cl_table(cl, padded, sizeof padded, error);
    int group_width = (CONVOLVE_ITEMS - 2 * plan->radius) / RUN * RUN;
    KlLaunch launch = {
        .kernel = kernel,
        .format = job->src->pixels.format,
        .items = { kl_ceil_div(area.width, group_width) * CONVOLVE_ITEMS,
                   kl_ceil_div(area.height, RUN) },
        .group = { CONVOLVE_ITEMS, 1 },
    };

    return weights &&
           kl_cl_run(cl, &launch, error, KL_ARG_BUFFER(src), KL_ARG_BUFFER(dst), KL_ARG(area),
                     KL_ARG(weights), KL_ARG(plan->radius), KL_ARG(plan->amount));
}

static gboolean shrink(const KlJob *job, const KlGaussian *plan, cl_mem spline,
                       const KlBuffer *coarse, GError **error)
{
    int group_width = SHRINK_ITEMS / plan->factor - 3;
    KlLaunch launch = {
        .kernel = "gaussian_shrink",
        .format = job->src->pixels.format,
        .items = { kl_ceil_div(coarse->pixels.rect.width, group_width) * SHRINK_ITEMS,
                   coarse->pixels.rect.height },
        .group = { SHRINK_ITEMS, 1 },
    };

    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_BUFFER(job->src),
                     KL_ARG_BUFFER(coarse), KL_ARG(spline), KL_ARG(plan->factor));
}

static gboolean enlarge(const KlJob *job, const KlGaussian *plan, cl_mem spline,
                        const KlBuffer *coarse, GError **error)
{
    KlLaunch launch = kl_job_launch(job, "gaussian_enlarge");

    launch.items.height = kl_ceil_div(job->area.height, ENLARGE_ROWS);
    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job),
                     KL_ARG_BUFFER(coarse), KL_ARG(spline), KL_ARG(plan->factor),
                     KL_ARG(plan->amount));
}

gboolean kl_gaussian_opencl(const KlJob *job, const KlGaussian *self, GError **error)
{
    if (self->factor == 1)
        return convolve(job, self, "gaussian_direct", job->src, job->dst, job->area, error);

    KlRect rect = kl_gaussian_coarse_rect(self, job->area);
    cl_mem spline =
        kl_cl_table(kl_device_cl(job->device), self->spline, sizeof self->spline, error);

    if (!spline)
        return FALSE;

    g_autoptr(KlBuffer) shrunk =
        kl_buffer_new(job->device, kl_rect_grow(rect, self->radius), KL_FORMAT_FLOAT, error);

    if (!shrunk || !shrink(job, self, spline, shrunk, error))
        return FALSE;

    g_autoptr(KlBuffer) blurred = kl_buffer_new(job->device, rect, KL_FORMAT_FLOAT, error);

    return blurred && convolve(job, self, "gaussian_coarse", shrunk, blurred, rect, error) &&
           enlarge(job, self, spline, blurred, error);
}
