#include "builtins/backends.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define FORMULA                                                                                    \
    "def result_u16 |x, y| {\n"                                                                    \
    "  let c = u32(input_u16(x, y))\n"                                                             \
    "  let gray = (c.z * 13933u + c.y * 46871u + c.x * 4732u + 32768u) >> 16\n"                    \
    "  u16[gray, gray, gray, c.w]\n"                                                               \
    "}\n"

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    static GOnce once = G_ONCE_INIT;

    plan->effect = KL_EFFECT_GRAYS;
    plan->formula = kl_formula_get(&once, FORMULA);
}

static void run_reference(const KlJob *job)
{
    KlFormat format = job->src->pixels.format;

    for (int y = job->area.y; y < kl_rect_bottom(job->area); y++) {
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            const void *in = kl_pixels_at(&job->src->pixels, x, y);
            void *out = kl_pixels_at(&job->dst->pixels, x, y);
            double gray = 0.2126 * kl_pixel_channel(in, format, 0) +
                          0.7152 * kl_pixel_channel(in, format, 1) +
                          0.0722 * kl_pixel_channel(in, format, 2);

            for (int c = 0; c < 3; c++)
                kl_pixel_set_channel(out, format, c, (int)lround(gray));
            kl_pixel_set_channel(out, format, 3, kl_pixel_channel(in, format, 3));
        }
    }
}

static void gray_tile(const KlJob *job, KlRect tile, const void *data)
{
    for (int y = tile.y; y < kl_rect_bottom(tile); y++)
        kl_job_row_ops(job)->grayscale(kl_pixels_at(&job->dst->pixels, tile.x, y),
                                       kl_pixels_at(&job->src->pixels, tile.x, y),
                                       job->src->pixels.format, tile.width);
}

static void run_cpu(const KlJob *job)
{
    kl_job_for_each_tile(job, 0, gray_tile, NULL);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlLaunch launch = kl_job_launch_columns(job, "grayscale");

    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_JOB(job));
}

static gboolean run(const KlJob *job, GError **error)
{
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_grayscale = {
    .id = "grayscale",
    .title = N_("Grayscale"),
    .summary = N_("Keeps brightness and removes color"),
    .words = N_("black and white;monochrome;desaturate;B&W;bw"),
    .category = KL_CATEGORY_COLOR,
    .plan = plan,
    .run = run,
};
