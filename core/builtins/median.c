#include "builtins/median.h"

#include <glib/gi18n-lib.h>

/* As in kernels/library/median.cl. */
enum {
    TILE_WIDTH = 32,
    NETWORK_ROWS = 4,
};

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    kl_plan_halo(job, plan, kl_median_radius(job));
    plan->is_exact = TRUE;
    plan->cost = kl_median_radius(job) > 2 ? 10 * KL_USUAL_COST : KL_USUAL_COST;
    plan->coarsest_draft = 0.25;
}

static gboolean suits_networks(const KlJob *job)
{
    return kl_median_radius(job) <= 2 && kl_format_is_opaque(job->src->pixels.format);
}

typedef struct {
    int value, alpha;
} Sample;

static int compare_samples(const void *a, const void *b)
{
    return ((const Sample *)a)->value - ((const Sample *)b)->value;
}

static int median_at(const KlPixels *src, int x, int y, int radius, int channel)
{
    Sample samples[(2 * KL_MEDIAN_MAX_RADIUS + 1) * (2 * KL_MEDIAN_MAX_RADIUS + 1)];
    int count = 0, total = 0, value = 0;

    for (int j = y - radius; j <= y + radius; j++) {
        for (int i = x - radius; i <= x + radius; i++) {
            const void *pixel = kl_pixels_nearest(src, i, j);

            samples[count] = (Sample){ kl_pixel_channel(pixel, src->format, channel),
                                       kl_pixel_channel(pixel, src->format, 3) };
            total += samples[count++].alpha;
        }
    }
    qsort(samples, count, sizeof *samples, compare_samples);
    for (int i = 0, below = 0; 2 * below < total; below += samples[i++].alpha)
        value = samples[i].value;
    return value;
}

static void run_reference(const KlJob *job)
{
    const KlPixels *src = &job->src->pixels;

    for (int y = job->area.y; y < kl_rect_bottom(job->area) && !kl_job_cancelled(job); y++) {
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            void *out = kl_pixels_at(&job->dst->pixels, x, y);

            memcpy(out, kl_pixels_at(src, x, y), kl_format_pixel_bytes(src->format));
            for (int c = 0; c < 3; c++)
                kl_pixel_set_channel(out, src->format, c,
                                     median_at(src, x, y, kl_median_radius(job), c));
        }
    }
}

static void run_cpu(const KlJob *job)
{
    kl_job_for_each_tile(job, kl_median_radius(job),
                         suits_networks(job) ? KL_TILE_FUNC(job, kl_median_by_networks)
                                             : KL_TILE_FUNC(job, kl_median_by_histograms),
                         NULL);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlCl *cl = kl_device_cl(job->device);
    KlLaunch launch = kl_library_launch(job, "median.cl", "median_by_bits");
    int radius = kl_median_radius(job);

    if (suits_networks(job)) {
        launch.kernel = radius == 1 ? "median_of_9" : "median_of_25";
        launch.items.height = kl_ceil_div(job->area.height, NETWORK_ROWS);
        return kl_cl_run(cl, &launch, error, KL_ARG_JOB(job));
    }

    int items = kl_cl_group_limit(cl, &launch, error);
    int tile_width = MIN(items, TILE_WIDTH);

    if (items == 0)
        return FALSE;
    launch.group = (KlSize){ items, 1 };
    launch.items = (KlSize){ kl_ceil_div(job->area.width, tile_width) * items,
                             kl_ceil_div(job->area.height, items / tile_width) };
    return kl_cl_run(cl, &launch, error, KL_ARG_JOB(job), KL_ARG(radius));
}

static gboolean run(const KlJob *job, GError **error)
{
    if (kl_median_radius(job) == 0)
        return kl_job_copy(job, 0, 0, error);
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_median = {
    .id = "median",
    .title = N_("Median"),
    .summary = N_("Removes specks and fine detail, and keeps edges sharp"),
    .words = N_("despeckle;dust;denoise;noise reduction"),
    .category = KL_CATEGORY_BLUR,
    KL_PARAMS({ .id = "radius",
                .label = N_("Radius"),
                .type = KL_PARAM_INTEGER,
                .unit = KL_UNIT_PIXELS,
                .valid = { 0, KL_MEDIAN_MAX_RADIUS },
                .slider = { 0, KL_MEDIAN_MAX_RADIUS },
                .initial = { 6 } }),
    .start = "radius=0.35%",
    .plan = plan,
    .run = run,
};
