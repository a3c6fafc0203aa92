/* Another picture over this one. */
#include "builtins/picture-file.h"
#include "builtins/warp.h"
#include "image/profile.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    FILE_PARAM,
    AT,
    SIZE,
    ANGLE,
};

static gboolean load(const KlJob *job, GError **error)
{
    const KlData *profile = job->values[1].data;
    g_autoptr(KlImage) picture = kl_picture_load(job->values[0], error);

    if (!picture)
        return FALSE;
    kl_pixels_convert(&picture->pixels, picture->icc_profile, profile ? profile->bytes : NULL);
    return kl_job_fill(job, picture->pixels.data, error);
}

const KlFilter kl_filter_layer = {
    .id = "load-layer",
    KL_PARAMS({ .id = "file" }, { .id = "profile" }),
    .plan = kl_picture_plan_loading,
    .run = load,
};

/* In pixels, of which it has at least one each way. */
static KlPoint shown_size(const KlJob *job)
{
    KlSize size = kl_picture_measure(job->values[FILE_PARAM].data);
    double width = kl_job_number(job, SIZE) / 100 * job->input.width;

    return (KlPoint){ fmax(width, 1), fmax(width * size.height / size.width, 1) };
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    KlData *file = job->values[FILE_PARAM].data;

    if (!file || !job->device)
        return;
    plan->loader = &kl_filter_layer;
    plan->loaded = kl_picture_fitted(file, shown_size(job));
}

static gboolean run(const KlJob *job, GError **error)
{
    if (!job->values[FILE_PARAM].data)
        return kl_job_copy(job, 0, 0, error);

    const double *at = job->values[AT].numbers;
    KlWarp warp = kl_warp_new(kl_rect_size(job->others[0]->pixels.rect),
                              (KlPoint){ at[0] * job->input.width, at[1] * job->input.height },
                              shown_size(job), kl_job_number(job, ANGLE));

    warp.is_overlay = TRUE;
    return kl_warp_run(&warp, job, error);
}

const KlFilter kl_filter_picture = {
    .id = "picture",
    .title = N_("Picture"),
    .summary = N_("Lays another picture over this one, as a watermark or a texture"),
    .words = N_("watermark;logo;overlay;signature"),
    .category = KL_CATEGORY_EFFECT,
    KL_PARAMS({ .id = "file", .label = N_("File"), .type = KL_PARAM_FILE },
              { .id = "at",
                .label = N_("Center"),
                .type = KL_PARAM_POINT,
                .valid = { 0, 1 },
                .initial = { 0.5, 0.5 } },
              { .id = "size",
                .label = N_("Width"),
                .type = KL_PARAM_NUMBER,
                .unit = KL_UNIT_PERCENT,
                .valid = { 0.1, 1000 },
                .slider = { 1, 200 },
                .initial = { 25 } },
              { .id = "angle",
                .label = N_("Angle"),
                .type = KL_PARAM_ANGLE,
                .valid = { -G_PI, G_PI },
                .slider = { -G_PI, G_PI } }),
    .plan = plan,
    .run = run,
};
