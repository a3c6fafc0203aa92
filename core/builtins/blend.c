/* A filter's opacity. Its result may have alpha where its input has none; as an opaque format
 * stores alpha too, the result's format serves for both. */
#include "builtins/reference.h"
#include "filter/filter.h"

static void run_reference(const KlJob *job)
{
    for (int y = job->area.y; y < kl_rect_bottom(job->area); y++) {
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            KlColour sum = { 0 };

            kl_colour_add(&sum, kl_colour_read(job->dst, x, y), job->values[0]);
            kl_colour_add(&sum, kl_colour_read(job->src, x, y), 1 - job->values[0]);
            kl_colour_write(job->dst, x, y, sum);
        }
    }
}

static void fade_tile(const KlJob *job, KlRect tile, const void *data)
{
    KlFormat format = job->dst->pixels.format;
    float weights[] = { (float)job->values[0], (float)(1 - job->values[0]) };

    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        void *result = kl_pixels_at(&job->dst->pixels, tile.x, y);
        const void *rows[] = { result, kl_pixels_at(&job->src->pixels, tile.x, y) };

        kl_job_row_ops(job)->mix(result, format, rows, format, weights, 2, tile.width);
    }
}

static void run_cpu(const KlJob *job)
{
    kl_job_for_each_tile(job, 0, fade_tile, NULL);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlLaunch launch = kl_job_launch(job, "fade");
    float opacity = (float)job->values[0];

    launch.format = job->dst->pixels.format;
    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job), KL_ARG(opacity));
}

const KlFilter kl_filter_fade = {
    .id = "fade",
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};
