/* gaussian-blur, and sharpen, which pushes each pixel away from the same blur. */
#include "builtins/blur-width.h"
#include "builtins/gaussian.h"
#include "filter/filter.h"

enum {
    WIDTH,
    LINEAR = 1, /* of the blur */
    AMOUNT = 1, /* of sharpen */
};

/* Sharpening by nothing is a blur too narrow to reach the next pixel. */
#define NO_WIDTH 0.01

extern const KlFilter kl_filter_sharpen;

static KlGaussian plan_for(const KlJob *job)
{
    if (job->filter != &kl_filter_sharpen) {
        KlGaussian plan = kl_gaussian_plan(job->values[WIDTH], 0);

        plan.linear = job->values[LINEAR] != 0;
        return plan;
    }
    if ((float)job->values[AMOUNT] == 0)
        return kl_gaussian_plan(NO_WIDTH, 0);
    return kl_gaussian_plan(job->values[WIDTH], job->values[AMOUNT]);
}

static KlRect input_rect(const KlJob *job)
{
    KlGaussian plan = plan_for(job);

    return kl_rect_grow(job->area, kl_gaussian_halo(&plan));
}

static void run_reference(const KlJob *job)
{
    KlGaussian plan = plan_for(job);

    kl_gaussian_reference(job, &plan);
}

static void run_cpu(const KlJob *job)
{
    KlGaussian plan = plan_for(job);

    kl_gaussian_cpu(job, &plan);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlGaussian plan = plan_for(job);

    return kl_gaussian_opencl(job, &plan, error);
}

const KlFilter kl_filter_gaussian_blur = {
    .id = "gaussian-blur",
    .title = N_("Gaussian Blur"),
    .summary = N_("Softens smoothly and evenly in all directions"),
    .category = KL_CATEGORY_BLUR,
    KL_PARAMS(KL_PARAM_BLUR_WIDTH, KL_PARAM_BLUR_LINEAR),
    .input_rect = input_rect,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};

const KlFilter kl_filter_sharpen = {
    .id = "sharpen",
    .title = N_("Sharpen"),
    .summary = N_("Strengthens edges with an unsharp mask"),
    .category = KL_CATEGORY_BLUR,
    KL_PARAMS(KL_PARAM_BLUR_WIDTH, { .id = "amount",
                                     .label = N_("Amount"),
                                     .type = KL_PARAM_NUMBER,
                                     .valid = { 0, 5 },
                                     .slider = { 0, 5 },
                                     .initial = { 1 } }),
    .input_rect = input_rect,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};
