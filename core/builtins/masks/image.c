/* A picture's file as a mask, with straight lines between its pixels. */
#include "builtins/fixed.h"
#include "builtins/masks/drawing.h"
#include "builtins/picture-file.h"

#include <math.h>

/* In pixels. They keep places within 64 bits. */
#define THINNEST 0.01
#define FARTHEST_PLACE 1e9

static void plan_loading(const KlJob *job, KlFilterPlan *plan)
{
    kl_picture_plan_loading(job, plan);
    plan->format = KL_FORMAT_MASK;
}

static gboolean load(const KlJob *job, GError **error)
{
    g_autoptr(KlImage) picture = kl_picture_load(job->values[0], error);

    if (!picture)
        return FALSE;

    KlValue reading = { { kl_format_is_opaque(picture->pixels.format) ? KL_READ_GRAY
                                                                      : KL_READ_ALPHA } };
    g_autoptr(KlImage) mask = kl_filter_run_on_host(&kl_filter_mask_read, &reading, picture, error);

    return mask && kl_job_fill(job, mask->pixels.data, error);
}

static const KlFilter loader = {
    .id = "load-mask",
    KL_PARAMS({ .id = "file" }),
    .plan = plan_loading,
    .run = load,
};

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    KlFigure shape = kl_figure_from_values(job->values, job->input);
    KlData *file = job->values[KL_SHAPE_FILE].data;

    plan->format = KL_FORMAT_MASK;
    plan->needs_no_pixels = TRUE;
    plan->support = file ? kl_figure_bounds(shape, 0) : (KlRect){ 0 };
    if (file && job->device) {
        plan->loader = &loader;
        plan->loaded =
            kl_picture_fitted(file, (KlPoint){ 2 * fabs(shape.half.x), 2 * fabs(shape.half.y) });
    }
}

/* Pixel (x, y) of the result shows [0] x + [1] y + [2] of the picture, counted from its corner. */
typedef struct {
    cl_long4 across, down;
} Lines;

static cl_long4 line_for(double per_x, double per_y, double at_first, double half, int length)
{
    double scale = length / copysign(2 * fmax(fabs(half), THINNEST), half);
    double start = CLAMP(at_first * scale + length / 2.0, -FARTHEST_PLACE, FARTHEST_PLACE);

    return (cl_long4){ { llround(per_x * scale * KL_FIXED_ONE),
                         llround(per_y * scale * KL_FIXED_ONE), llround(start * KL_FIXED_ONE) } };
}

static Lines lines_of(const KlJob *job)
{
    KlFigure shape = kl_figure_from_values(job->values, job->input);
    KlRect picture = job->others[0]->pixels.rect;
    KlPoint first = kl_figure_measure(shape, (KlPoint){ 0.5, 0.5 });

    return (Lines){
        line_for(cos(shape.angle), sin(shape.angle), first.x, shape.half.x, picture.width),
        line_for(-sin(shape.angle), cos(shape.angle), first.y, shape.half.y, picture.height)
    };
}

static double between(const KlPixels *picture, int x, int y, double share)
{
    double left = *(const guint16 *)kl_pixels_nearest(picture, x, y);

    return left + share * (*(const guint16 *)kl_pixels_nearest(picture, x + 1, y) - left);
}

static guint16 sample(const KlPixels *picture, gint64 u, gint64 v)
{
    if (u < 0 || v < 0 || u >> 32 >= picture->rect.width || v >> 32 >= picture->rect.height)
        return 0;
    u += KL_FIXED_ONE / 2;
    v += KL_FIXED_ONE / 2;

    double upper = between(picture, (int)(u >> 32) - 1, (int)(v >> 32) - 1, kl_fixed_fraction(u));
    double lower = between(picture, (int)(u >> 32) - 1, (int)(v >> 32), kl_fixed_fraction(u));

    return (guint16)(upper + kl_fixed_fraction(v) * (lower - upper) + 0.5);
}

static void sample_tile(const KlJob *job, KlRect tile, const void *data)
{
    const cl_long *across = ((const Lines *)data)->across.s;
    const cl_long *down = ((const Lines *)data)->down.s;

    for (int y = tile.y; y < kl_rect_bottom(tile); y++) {
        guint16 *row = kl_pixels_at(&job->dst->pixels, tile.x, y);

        for (int x = tile.x; x < kl_rect_right(tile); x++)
            *row++ = sample(&job->others[0]->pixels, across[0] * x + across[1] * y + across[2],
                            down[0] * x + down[1] * y + down[2]);
    }
}

static gboolean run(const KlJob *job, GError **error)
{
    Lines lines = lines_of(job);
    KlLaunch launch = kl_mask_launch(job, "sample_mask");

    if (kl_device_cl(job->device))
        return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_BUFFER(job->others[0]),
                         KL_ARG_BUFFER(job->dst), KL_ARG(job->area), KL_ARG(lines.across),
                         KL_ARG(lines.down));
    kl_job_for_each_tile(job, 0, sample_tile, &lines);
    return TRUE;
}

const KlFilter kl_mask_image = {
    .id = "image",
    .title = N_("Image"),
    .summary = N_("Shows the step where another picture is white, or opaque"),
    .category = KL_CATEGORY_MASK,
    KL_PARAMS(KL_PARAMS_OF_SHAPE, { .id = "file", .label = N_("File"), .type = KL_PARAM_FILE }),
    .tool = KL_TOOL_SHAPE,
    .plan = plan,
    .run = run,
};
