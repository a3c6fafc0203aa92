/* Four fans from the centre, one to each side. A window reaches back from its step toward that. */
#include "builtins/streaks.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    AMOUNT,
    CENTER,
};

/* At the image's edge. With fewer, fine detail would fade in and out from one ray to the next. */
#define RAYS_PER_PIXEL 2

/* The nearest corner of a pixel, so that no step is at the centre itself. */
static int centre_on(const KlJob *job, int axis)
{
    return (int)lround(job->values[CENTER].numbers[axis] *
                       (axis ? job->input.height : job->input.width));
}

/* The one that goes down (@axis 1) or right, or with a @sign of -1 the other way. */
static KlFan fan_of(const KlJob *job, int axis, int sign)
{
    int centre = centre_on(job, axis);
    int length = axis ? job->input.height : job->input.width;
    int rays = RAYS_PER_PIXEL * MAX(sign > 0 ? length - centre : centre, 1);
    /* Both for each half step from the centre. */
    gint64 spread = sign * (KL_FIXED_ONE / 2 / rays);
    gint64 lag = llround(kl_job_number(job, AMOUNT) / 100 * KL_FIXED_ONE / 2);
    KlFan fan = {
        .middle = { centre_on(job, !axis) * KL_FIXED_ONE - KL_FIXED_ONE / 2 },
        .gap = { spread * (1 - 2 * centre), 2 * spread },
        .start = { 0, KL_FIXED_ONE },
        .end = { KL_FIXED_ONE, KL_FIXED_ONE },
        .last_ray = (int)(KL_FIXED_ONE / 2 / llabs(spread)) + 1, /* just past the diagonal */
        .first_step = sign > 0 ? centre : 0,
        .last_step = (sign > 0 ? length : centre) - 1,
        .is_steep = axis,
    };
    KlLine *inner = sign > 0 ? &fan.start : &fan.end;

    fan.first_ray = -fan.last_ray;
    inner->at_zero -= lag * (1 - 2 * centre);
    inner->per_step -= 2 * lag;
    return fan;
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    double kept = 1 - kl_job_number(job, AMOUNT) / 100;
    KlRect area = job->area;
    KlRect drawn_in = { (int)(area.x * kept + centre_on(job, 0) * (1 - kept)),
                        (int)(area.y * kept + centre_on(job, 1) * (1 - kept)),
                        (int)(area.width * kept), (int)(area.height * kept) };

    kl_plan_halo(job, plan, (int)(job->input.height * (1 - kept) / 4));
    plan->region = kl_rect_grow(kl_rect_union(area, drawn_in), 6);
    plan->cost = 6 * KL_USUAL_COST;
    plan->averages = TRUE;
    plan->coarsest_draft = 0.25;
}

static gboolean run(const KlJob *job, GError **error)
{
    if (kl_job_number(job, AMOUNT) == 0)
        return kl_job_copy(job, 0, 0, error);
    for (int side = 0; side < 4; side++) {
        KlFan fan = fan_of(job, side / 2, side % 2 ? 1 : -1);

        if (!kl_fan_run(&fan, job, error))
            return FALSE;
    }
    return TRUE;
}

const KlFilter kl_filter_zoom_blur = {
    .id = "zoom-blur",
    .title = N_("Zoom Blur"),
    .summary = N_("Streaks the image outward from a point"),
    .words = N_("radial;burst"),
    .category = KL_CATEGORY_BLUR,
    KL_PARAMS({ .id = "amount",
                .label = N_("Amount"),
                .type = KL_PARAM_NUMBER,
                .valid = { 0, 50 },
                .slider = { 0, 50 },
                .initial = { 10 } },
              { .id = "center",
                .label = N_("Center"),
                .type = KL_PARAM_POINT,
                .valid = { 0, 1 },
                .slider = { 0, 1 },
                .initial = { 0.5, 0.5 } }),
    .start = "amount=15",
    .plan = plan,
    .run = run,
};
