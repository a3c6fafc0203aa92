#include "filter/filter.h"

#include <glib/gi18n-lib.h>

static const KlChoice categories[KL_N_CATEGORIES] = {
    [KL_CATEGORY_BLUR] = { "blur", N_("Blur and Sharpen") },
    [KL_CATEGORY_COLOR] = { "color", N_("Color") },
    [KL_CATEGORY_EFFECT] = { "effect", N_("Effects") },
    [KL_CATEGORY_GEOMETRY] = { "geometry", N_("Geometry") },
    [KL_CATEGORY_MASK] = { "mask", N_("Part of the Image") },
    [KL_CATEGORY_USER] = { "user", N_("Your Filters") },
};

const KlFilter *kl_filter_ref(const KlFilter *self)
{
    return self->clear ? g_atomic_rc_box_acquire((void *)self) : self;
}

void kl_filter_unref(const KlFilter *self)
{
    if (self->clear)
        g_atomic_rc_box_release_full((void *)self, self->clear);
}

gboolean kl_filter_takes(const KlFilter *self, KlParamType type)
{
    for (int i = 0; i < self->n_params; i++) {
        if (self->params[i].type == type)
            return TRUE;
    }
    return FALSE;
}

KlKey kl_filter_key(const KlFilter *self)
{
    return kl_key_mix((guintptr)self, self->serial);
}

KlFilterPlan kl_job_plan(const KlJob *job)
{
    KlFilterPlan plan = {
        .size = job->input,
        .format = job->format,
        .region = job->area,
        .cost = KL_USUAL_COST,
        .least_band_rows = 1,
        .coarsest_draft = 0.5,
    };

    if (job->filter->plan)
        job->filter->plan(job, &plan);
    plan.region = kl_rect_intersect(plan.region, kl_rect_of(job->input));
    plan.support = kl_rect_intersect(plan.support, kl_rect_of(job->input));
    return plan;
}

KlPoint kl_job_origin(const KlJob *job, KlPoint shown)
{
    if (job->filter->origin)
        return job->filter->origin(job, shown);

    KlOrientation turn = kl_job_plan(job).turn;
    KlPoint point = turn.transpose ? (KlPoint){ shown.y, shown.x } : shown;

    return (KlPoint){ turn.mirror_x ? 1 - point.x : point.x,
                      turn.mirror_y ? 1 - point.y : point.y };
}

const char *kl_category_id(KlCategory category)
{
    return categories[category].id;
}

const char *kl_category_title(KlCategory category)
{
    return _(categories[category].label);
}
