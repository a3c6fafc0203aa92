/* A step's opacity. The top may have alpha where the base has none; as an opaque format stores
 * alpha too, the top's format serves for both. */
#include "builtins/backends.h"
#include "builtins/reference.h"

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    plan->works_in_place = TRUE;
}

static void run_reference(const KlJob *job)
{
    for (int y = job->area.y; y < kl_rect_bottom(job->area); y++) {
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            KlColour sum = { 0 };

            kl_colour_add(&sum, kl_colour_read(job->src, x, y), kl_job_number(job, 0));
            kl_colour_add(&sum, kl_colour_read(job->others[0], x, y), 1 - kl_job_number(job, 0));
            kl_colour_write(job->dst, x, y, sum);
        }
    }
}

static void blend_tile(const KlJob *job, KlRect tile, const void *data)
{
    KlFormat format = job->dst->pixels.format;
    float weights[] = { (float)kl_job_number(job, 0), (float)(1 - kl_job_number(job, 0)) };

    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        const void *rows[] = { kl_pixels_at(&job->src->pixels, tile.x, y),
                               kl_pixels_at(&job->others[0]->pixels, tile.x, y) };

        kl_job_row_ops(job)->mix(kl_pixels_at(&job->dst->pixels, tile.x, y), format, rows, format,
                                 weights, 2, tile.width);
    }
}

static void run_cpu(const KlJob *job)
{
    kl_job_for_each_tile(job, 0, blend_tile, NULL);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlLaunch launch = kl_job_launch(job, "blend");
    float opacity = (float)kl_job_number(job, 0);

    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job),
                     KL_ARG_BUFFER(job->others[0]), KL_ARG(opacity));
}

static gboolean run(const KlJob *job, GError **error)
{
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_blend = {
    .id = "blend",
    KL_PARAMS({ .id = "opacity", .type = KL_PARAM_NUMBER }),
    .plan = plan,
    .run = run,
};
