/* gaussian-blur, and sharpen, which pushes each pixel away from the same blur. */
#include "builtins/backends.h"
#include "builtins/blur-width.h"
#include "builtins/gaussian.h"

enum {
    WIDTH,
    LINEAR = 1, /* of the blur */
    VARY,
    AMOUNT = 1, /* of sharpen */
};

/* Sharpening by nothing is a blur too narrow to reach the next pixel. */
#define NO_WIDTH 0.01

static KlGaussian gaussian_for(const KlJob *job)
{
    if (job->filter != &kl_filter_sharpen) {
        KlGaussian gaussian = kl_gaussian_plan(kl_job_number(job, WIDTH), 0);

        gaussian.linear = kl_job_number(job, LINEAR) != 0;
        return gaussian;
    }
    if ((float)kl_job_number(job, AMOUNT) == 0)
        return kl_gaussian_plan(NO_WIDTH, 0);
    return kl_gaussian_plan(kl_job_number(job, WIDTH), kl_job_number(job, AMOUNT));
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    KlGaussian gaussian = gaussian_for(job);

    kl_plan_halo(job, plan, kl_gaussian_halo(&gaussian));
    plan->averages = job->filter != &kl_filter_sharpen;
    plan->varies = plan->averages && kl_job_number(job, VARY) != 0;
}

static void run_reference(const KlJob *job)
{
    KlGaussian gaussian = gaussian_for(job);

    kl_gaussian_reference(job, &gaussian);
}

static void run_cpu(const KlJob *job)
{
    KlGaussian gaussian = gaussian_for(job);

    kl_gaussian_cpu(job, &gaussian);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlGaussian gaussian = gaussian_for(job);

    return kl_gaussian_opencl(job, &gaussian, error);
}

static gboolean run(const KlJob *job, GError **error)
{
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_gaussian_blur = {
    .id = "gaussian-blur",
    .title = N_("Gaussian Blur"),
    .start = "width=1%",
    .summary = N_("Softens smoothly and evenly in all directions"),
    .words = N_("soften;smooth"),
    .category = KL_CATEGORY_BLUR,
    KL_PARAMS(KL_PARAM_BLUR_WIDTH, KL_PARAM_BLUR_LINEAR, KL_PARAM_BLUR_VARY),
    .plan = plan,
    .run = run,
};

const KlFilter kl_filter_sharpen = {
    .id = "sharpen",
    .title = N_("Sharpen"),
    .start = "width=0.3%",
    .summary = N_("Strengthens edges with an unsharp mask"),
    .words = N_("unsharp;crisp;detail;focus"),
    .category = KL_CATEGORY_BLUR,
    KL_PARAMS(KL_PARAM_BLUR_WIDTH, { .id = "amount",
                                     .label = N_("Amount"),
                                     .type = KL_PARAM_NUMBER,
                                     .valid = { 0, 5 },
                                     .slider = { 0, 5 },
                                     .initial = { 1 } }),
    .plan = plan,
    .run = run,
};
