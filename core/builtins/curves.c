/* Each channel goes through its own curve, and then through the one that they share. */
#include "builtins/backends.h"

#include <glib/gi18n-lib.h>
#include <math.h>

enum {
    POINTS,
    RED,
};

static KlSpline spline_of(const KlJob *job, int param)
{
    return kl_spline_through(kl_curve_from_data(job->values[param].data));
}

static int look_up(const KlSpline *own, const KlSpline *shared, int level, int max)
{
    double value = kl_spline_at(shared, kl_spline_at(own, (double)level / max));

    return (int)(CLAMP(value, 0, 1) * max + 0.5);
}

static void run_reference(const KlJob *job)
{
    KlFormat format = job->src->pixels.format;
    KlSpline shared = spline_of(job, POINTS);

    kl_pixels_copy(&job->dst->pixels, &job->src->pixels, job->area);
    for (int c = 0; c < 3; c++) {
        KlSpline own = spline_of(job, RED + c);

        for (int y = job->area.y; y < kl_rect_bottom(job->area); y++) {
            for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
                void *pixel = kl_pixels_at(&job->dst->pixels, x, y);
                int level = kl_pixel_channel(pixel, format, c);

                kl_pixel_set_channel(pixel, format, c,
                                     look_up(&own, &shared, level, kl_format_max(format)));
            }
        }
    }
}

/* For each channel, the result of each level. Free with g_free(). */
static guint16 *make_tables(const KlJob *job)
{
    int max = kl_format_max(job->src->pixels.format);
    guint16 *tables = g_new(guint16, 3 * (max + 1));
    KlSpline shared = spline_of(job, POINTS);

    for (int c = 0; c < 3; c++) {
        KlSpline own = spline_of(job, RED + c);
        guint16 *table = tables + c * (max + 1);
        gboolean repeats = c > 0 && job->values[RED + c].data == job->values[RED + c - 1].data;

        for (int level = 0; level <= max; level++)
            table[level] = repeats ? table[level - max - 1] : look_up(&own, &shared, level, max);
    }
    return tables;
}

static inline void map_row(void *restrict out, const void *restrict in, KlFormat format, int count,
                           const guint16 *tables)
{
    for (int i = 0; i < 4 * count; i += 4) {
#pragma GCC unroll 3
        for (int c = 0; c < 3; c++)
            kl_pixel_set_channel(
                out, format, i + c,
                tables[(c << kl_format_depth(format)) + kl_pixel_channel(in, format, i + c)]);
        kl_pixel_set_channel(out, format, i + 3, kl_pixel_channel(in, format, i + 3));
    }
}

static void map_tile(const KlJob *job, KlRect tile, const void *tables)
{
    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        const void *in = kl_pixels_at(&job->src->pixels, tile.x, y);
        void *out = kl_pixels_at(&job->dst->pixels, tile.x, y);

        if (kl_format_depth(job->src->pixels.format) == 8)
            map_row(out, in, KL_FORMAT_ALPHA8, tile.width, tables);
        else
            map_row(out, in, KL_FORMAT_ALPHA16, tile.width, tables);
    }
}

static void run_cpu(const KlJob *job)
{
    g_autofree guint16 *tables = make_tables(job);

    kl_job_for_each_tile(job, 0, map_tile, tables);
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    KlCl *cl = kl_device_cl(job->device);
    KlLaunch launch = kl_library_launch(job, "colors.cl", "curves");
    g_autofree guint16 *tables = make_tables(job);
    cl_mem sent =
        kl_cl_table(cl, tables, 3 * sizeof *tables << kl_format_depth(launch.format), error);

    return sent && kl_cl_run(cl, &launch, error, KL_ARG_JOB(job), KL_ARG(sent));
}

static gboolean run(const KlJob *job, GError **error)
{
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_curves = {
    .id = "curves",
    .title = N_("Curves"),
    .summary = N_("Bends the tones along a curve that you draw"),
    .words = N_("contrast;tone curve;gamma"),
    .category = KL_CATEGORY_COLOR,
    KL_PARAMS({ .id = "points", .label = N_("All"), .type = KL_PARAM_CURVE },
              { .id = "red", .label = N_("Red"), .type = KL_PARAM_CURVE },
              { .id = "green", .label = N_("Green"), .type = KL_PARAM_CURVE },
              { .id = "blue", .label = N_("Blue"), .type = KL_PARAM_CURVE }),
    .sample = "points=0x0/0.25x0.17/0.7x0.85/1x1",
    .run = run,
};
