/* From pictures to masks and back, and between masks. It is all in integers, so every backend gives
 * the same bits, and the plain loops of simd/mask-tiles.c are the reference too. */
#include "builtins/masks/drawing.h"

/* A kernel cannot be given a buffer that is empty, so it gets another, of which it reads nothing.
 */
#define ARG_MASK(job, buffer)                                                                      \
    KL_ARG(((buffer)->memory ? (buffer) : (job)->dst)->memory), KL_ARG((buffer)->pixels.rect)

static void plan_mask(const KlJob *job, KlFilterPlan *plan)
{
    plan->format = KL_FORMAT_MASK;
    plan->cost = KL_USUAL_COST / 4;
}

static gboolean read_mask(const KlJob *job, GError **error)
{
    KlLaunch launch = kl_library_launch(job, "masks.cl", "read_mask");
    int reading = (int)kl_job_number(job, 0);
    const KlBuffer *input = reading == KL_READ_GRAY_OVER ? job->others[0] : job->src;

    if (kl_device_cl(job->device))
        return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job),
                         KL_ARG_BUFFER(input), KL_ARG(reading));
    kl_job_for_each_tile(job, 0, KL_TILE_FUNC(job, kl_mask_read_tile), NULL);
    return TRUE;
}

static void plan_weighing(const KlJob *job, KlFilterPlan *plan)
{
    plan->format = KL_FORMAT_ALPHA16;
    plan->cost = KL_USUAL_COST / 2;
}

static gboolean weigh(const KlJob *job, GError **error)
{
    KlLaunch launch = kl_library_launch(job, "masks.cl", "weigh");
    int alone = (int)kl_job_number(job, 0);

    if (kl_device_cl(job->device))
        return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job),
                         ARG_MASK(job, job->others[0]), KL_ARG(alone));
    kl_job_for_each_tile(job, 0, KL_TILE_FUNC(job, kl_mask_weigh_tile), NULL);
    return TRUE;
}

static gboolean combine(const KlJob *job, GError **error)
{
    KlLaunch launch = kl_mask_launch(job, "combine");
    int how = (int)kl_job_number(job, KL_COMBINING_HOW);
    int invert = (int)kl_job_number(job, KL_COMBINING_INVERT);
    int is_first = (int)kl_job_number(job, KL_COMBINING_IS_FIRST);
    guint32 opacity = kl_combining_opacity(job);
    const KlBuffer *before = is_first ? job->src : job->others[0];

    if (kl_device_cl(job->device))
        return kl_cl_run(kl_device_cl(job->device), &launch, error, ARG_MASK(job, job->src),
                         KL_ARG_BUFFER(job->dst), KL_ARG(job->area), ARG_MASK(job, before),
                         KL_ARG(how), KL_ARG(invert), KL_ARG(opacity), KL_ARG(is_first));
    kl_job_for_each_tile(job, 0, KL_TILE_FUNC(job, kl_mask_combine_tile), NULL);
    return TRUE;
}

const KlFilter kl_filter_mask_read = {
    .id = "mask-read",
    KL_PARAMS({ .id = "reading" }),
    .plan = plan_mask,
    .run = read_mask,
};

const KlFilter kl_filter_mask_weigh = {
    .id = "mask-weigh",
    KL_PARAMS({ .id = "alone" }),
    .plan = plan_weighing,
    .run = weigh,
};

const KlFilter kl_filter_mask_combine = {
    .id = "mask-combine",
    KL_PARAMS({ .id = "how" }, { .id = "invert" }, { .id = "opacity" }, { .id = "is-first" }),
    .plan = plan_mask,
    .run = combine,
};
