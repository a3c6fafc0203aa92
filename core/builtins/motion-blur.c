/* Parallel rays, each with a window about its own step. */
#include "builtins/streaks.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    SIZE,
    ANGLE,
};

/* A slope is a whole number of these, so that an angle typed as 1.5708 runs straight down. */
#define SLOPE_UNITS 4096

static KlFan fan_of(const KlJob *job)
{
    double across = sin(kl_job_number(job, ANGLE));
    double along = cos(kl_job_number(job, ANGLE));
    gboolean is_steep = fabs(across) > fabs(along);
    gint64 slope = lround((is_steep ? along / across : across / along) * SLOPE_UNITS);
    double steps = fmax(kl_job_number(job, SIZE) * fmax(fabs(across), fabs(along)), 1);
    gint64 reach = llround(steps / 2 * KL_FIXED_ONE);

    return (KlFan){
        .middle = { 0, slope * (KL_FIXED_ONE / SLOPE_UNITS) },
        .gap = { KL_FIXED_ONE },
        .start = { KL_FIXED_ONE / 2 - reach, KL_FIXED_ONE },
        .end = { KL_FIXED_ONE / 2 + reach, KL_FIXED_ONE },
        .first_ray = G_MININT / 2,
        .last_ray = G_MAXINT / 2,
        .last_step = G_MAXINT / 2,
        .is_steep = is_steep,
    };
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    double half = kl_job_number(job, SIZE) / 2;
    int across = (int)(half * fabs(cos(kl_job_number(job, ANGLE)))) + 4;
    int down = (int)(half * fabs(sin(kl_job_number(job, ANGLE)))) + 4;

    kl_plan_halo(job, plan, down);
    plan->region.x = job->area.x - across;
    plan->region.width = job->area.width + 2 * across;
    plan->cost = 2 * KL_USUAL_COST;
    plan->averages = TRUE;
}

static gboolean run(const KlJob *job, GError **error)
{
    KlFan fan = fan_of(job);

    if (kl_job_number(job, SIZE) <= 1)
        return kl_job_copy(job, 0, 0, error);
    return kl_fan_run(&fan, job, error);
}

const KlFilter kl_filter_motion_blur = {
    .id = "motion-blur",
    .title = N_("Motion Blur"),
    .summary = N_("Streaks the image as if the camera had moved"),
    .words = N_("speed;panning;shake"),
    .category = KL_CATEGORY_BLUR,
    KL_PARAMS({ .id = "size",
                .label = N_("Length"),
                .type = KL_PARAM_NUMBER,
                .unit = KL_UNIT_PIXELS,
                .valid = { 1, 500 },
                .slider = { 1, 500 },
                .initial = { 80 } },
              { .id = "angle",
                .label = N_("Angle"),
                .type = KL_PARAM_ANGLE,
                .valid = { -G_PI, G_PI },
                .slider = { -G_PI, G_PI } }),
    .start = "size=3%",
    .plan = plan,
    .run = run,
};
