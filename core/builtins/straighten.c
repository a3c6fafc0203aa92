#include "builtins/warp.h"

#include <glib/gi18n-lib.h>
#include <math.h>

static double angle_of(const KlJob *job)
{
    return kl_job_number(job, 0) * G_PI / 180;
}

/* The largest with the input's proportions that the turned input covers. */
static KlSize size_of(const KlJob *job)
{
    KlSize input = job->input;
    double slenderness = (double)MAX(input.width, input.height) / MIN(input.width, input.height);
    double excess = cos(angle_of(job)) + fabs(sin(angle_of(job))) * slenderness;

    return (KlSize){ MAX((int)(input.width / excess), 1), MAX((int)(input.height / excess), 1) };
}

static KlWarp warp_of(const KlJob *job)
{
    KlSize size = size_of(job);

    return kl_warp_new(job->input, (KlPoint){ size.width / 2.0, size.height / 2.0 },
                       (KlPoint){ job->input.width, job->input.height }, angle_of(job));
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    KlWarp warp = warp_of(job);

    plan->effect = KL_EFFECT_RESAMPLES;
    plan->size = size_of(job);
    plan->region = kl_warp_region(&warp, job->area);
    plan->cost = 3 * KL_USUAL_COST;
}

static KlPoint origin(const KlJob *job, KlPoint shown)
{
    double angle = angle_of(job);
    double x = (shown.x - 0.5) * job->output.width;
    double y = (shown.y - 0.5) * job->output.height;

    return (KlPoint){ 0.5 + (x * cos(angle) + y * sin(angle)) / job->input.width,
                      0.5 + (y * cos(angle) - x * sin(angle)) / job->input.height };
}

static gboolean run(const KlJob *job, GError **error)
{
    KlWarp warp = warp_of(job);

    return angle_of(job) == 0 ? kl_job_copy(job, 0, 0, error) : kl_warp_run(&warp, job, error);
}

const KlFilter kl_filter_straighten = {
    .id = "straighten",
    .title = N_("Straighten"),
    .summary = N_("Levels the horizon, and cuts off the empty corners"),
    .words = N_("level;tilt;rotate"),
    .category = KL_CATEGORY_GEOMETRY,
    KL_PARAMS({ .id = "degrees",
                .label = N_("Degrees"),
                .type = KL_PARAM_NUMBER,
                .valid = { -45, 45 },
                .slider = { -15, 15 } }),
    .sample = "degrees=10",
    .tool = KL_TOOL_LEVEL,
    .plan = plan,
    .origin = origin,
    .run = run,
};
