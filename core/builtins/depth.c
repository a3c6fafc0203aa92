/* White is 255 in 8 bits and 255 x 257 in 16. So widening multiplies by 257, and narrowing divides
 * by it, to the nearest: for 16 bits, that is exactly (value x 255 + 32895) >> 16. */
#include "builtins/backends.h"

#include <math.h>

#define WIDENING "def result_u16 |x, y| { input_u16(x, y) }\n"
#define NARROWING "def result_u8 |x, y| { u8((i32(input_u16(x, y)) * 255 + 32895) >> 16) }\n"

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    static GOnce widening = G_ONCE_INIT, narrowing = G_ONCE_INIT;
    gboolean widens = kl_format_depth(job->format) == 8;

    plan->format = kl_format_for(widens ? 16 : 8, kl_format_is_opaque(job->format));
    plan->effect = KL_EFFECT_MOVES;
    plan->cost = KL_USUAL_COST / 4;
    plan->formula =
        widens ? kl_formula_get(&widening, WIDENING) : kl_formula_get(&narrowing, NARROWING);
}

static void run_reference(const KlJob *job)
{
    const KlPixels *src = &job->src->pixels;
    const KlPixels *dst = &job->dst->pixels;
    double scale = (double)kl_format_max(dst->format) / kl_format_max(src->format);

    for (int y = job->area.y; y < kl_rect_bottom(job->area); y++) {
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            for (int c = 0; c < 4; c++) {
                int value = kl_pixel_channel(kl_pixels_at(src, x, y), src->format, c);

                kl_pixel_set_channel(kl_pixels_at(dst, x, y), dst->format, c,
                                     (int)lround(value * scale));
            }
        }
    }
}

static void convert_tile(const KlJob *job, KlRect tile, const void *data)
{
    for (int y = tile.y; y < kl_rect_bottom(tile); y++)
        kl_job_row_ops(job)->change_depth(kl_pixels_at(&job->dst->pixels, tile.x, y),
                                          kl_pixels_at(&job->src->pixels, tile.x, y), job->format,
                                          tile.width);
}

static void run_cpu(const KlJob *job)
{
    kl_job_for_each_tile(job, 0, convert_tile, NULL);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlLaunch launch = kl_job_launch_columns(job, "change_depth");

    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job));
}

static gboolean run(const KlJob *job, GError **error)
{
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_depth = { .id = "depth", .plan = plan, .run = run };
