/* rotate and flip, which both only move pixels. */
#include "builtins/backends.h"

#include <glib/gi18n-lib.h>

/* As in kernels/filters/orient.cl. */
enum {
    TILE_SIDE = 64
};

/* In the order of each filter's choices. */
static const KlOrientation rotations[] = {
    { .transpose = TRUE, .mirror_y = TRUE },
    { .mirror_x = TRUE, .mirror_y = TRUE },
    { .transpose = TRUE, .mirror_x = TRUE },
};
static const KlOrientation flips[] = { { .mirror_x = TRUE }, { .mirror_y = TRUE } };

static KlOrientation orientation_of(const KlJob *job)
{
    return (job->filter == &kl_filter_rotate ? rotations : flips)[(int)kl_job_number(job, 0)];
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    plan->effect = KL_EFFECT_MOVES;
    plan->is_exact = TRUE;
    plan->turn = orientation_of(job);
    plan->size = kl_orientation_output_size(plan->turn, job->input);
    plan->region = kl_orientation_input_rect(plan->turn, job->input, job->area);
}

static void run_reference(const KlJob *job)
{
    KlOrientation orientation = orientation_of(job);

    for (int y = job->area.y; y < kl_rect_bottom(job->area); y++) {
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            KlRect from =
                kl_orientation_input_rect(orientation, job->input, (KlRect){ x, y, 1, 1 });

            memcpy(kl_pixels_at(&job->dst->pixels, x, y),
                   kl_pixels_at(&job->src->pixels, from.x, from.y),
                   kl_format_pixel_bytes(job->src->pixels.format));
        }
    }
}

static void orient_tile(const KlJob *job, KlRect tile, const void *data)
{
    kl_orientation_apply(orientation_of(job), job->input, &job->src->pixels, &job->dst->pixels,
                         tile);
}

static void run_cpu(const KlJob *job)
{
    kl_job_for_each_tile(job, 0, orient_tile, NULL);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlOrientation orientation = orientation_of(job);
    KlLaunch launch = kl_job_launch_columns(job, orientation.transpose ? "transpose" : "mirror");
    cl_int2 mirrored = { { orientation.mirror_x, orientation.mirror_y } };

    if (orientation.transpose) {
        int columns = TILE_SIDE * 8 / kl_format_depth(launch.format);
        int items = kl_cl_group_limit(kl_device_cl(job->device), &launch, error);

        if (!items)
            return FALSE;
        launch.items = (KlSize){ kl_ceil_div(job->area.width, columns) * items,
                                 kl_ceil_div(job->area.height, TILE_SIDE) };
        launch.group = (KlSize){ items, 1 };
    }
    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job), KL_ARG(job->input),
                     KL_ARG(mirrored));
}

static gboolean run(const KlJob *job, GError **error)
{
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_rotate = {
    .id = "rotate",
    .title = N_("Rotate"),
    .summary = N_("Turns the image clockwise"),
    .words = N_("turn;orientation;portrait;landscape"),
    .category = KL_CATEGORY_GEOMETRY,
    KL_PARAMS({ .id = "angle",
                .label = N_("Angle"),
                .type = KL_PARAM_CHOICE,
                .choices = (const KlChoice[]){ { "90", N_("90°") },
                                               { "180", N_("180°") },
                                               { "270", N_("270°") },
                                               { NULL } } }),
    .plan = plan,
    .run = run,
};

const KlFilter kl_filter_flip = {
    .id = "flip",
    .title = N_("Flip"),
    .summary = N_("Mirrors the image"),
    .words = N_("mirror;reflect"),
    .category = KL_CATEGORY_GEOMETRY,
    KL_PARAMS({ .id = "axis",
                .label = N_("Axis"),
                .type = KL_PARAM_CHOICE,
                .choices = (const KlChoice[]){ { "horizontal", N_("Horizontal") },
                                               { "vertical", N_("Vertical") },
                                               { NULL } } }),
    .plan = plan,
    .run = run,
};
