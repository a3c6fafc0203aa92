/* The mean of a square. A running sum gains one pixel and loses one at each step, so the cost is
 * the same at every width. */
#include "base/memory.h"
#include "builtins/backends.h"
#include "builtins/blur-width.h"
#include "builtins/light.h"
#include "builtins/reference.h"

#include <math.h>

/* As in kernels/filters/box-blur.cl. */
enum {
    GROUP_PARTS = 8,
    ENOUGH_COLUMNS = 24000, /* for all the groups of a large GPU */
    TILE_ROWS = 128,        /* or a divisor of it */
};

/* The rows of a taller box are converted to linear light twice, to spare memory. */
#define MAX_KEPT_ROWS 256

static int radius_of(const KlJob *job)
{
    return (int)lround(kl_job_number(job, 0));
}

static gboolean is_linear(const KlJob *job)
{
    return kl_job_number(job, 1) != 0;
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    kl_plan_halo(job, plan, radius_of(job));
    plan->averages = TRUE;
}

static void run_reference(const KlJob *job)
{
    int side = 2 * radius_of(job) + 1;
    g_autofree double *weights = g_new(double, side);

    for (int k = 0; k < side; k++)
        weights[k] = 1.0 / side;
    kl_reference_convolve(job, weights, radius_of(job), 0, is_linear(job));
}

/* The rows of the source as the sums take them: where they lie, or in linear light. */
typedef struct {
    const KlJob *job;
    KlRect rect;
    KlFormat format;
    guint8 *light; /* a ring of rows; NULL for none */
    int light_rows;
    gsize row_bytes;
} Terms;

static Terms terms_new(const KlJob *job, KlRect rect, const KlBoxSums *sums)
{
    Terms self = { job,
                   rect,
                   sums->format,
                   NULL,
                   sums->side < MAX_KEPT_ROWS ? sums->side + 1 : 2,
                   rect.width * kl_format_pixel_bytes(sums->format) };

    if (is_linear(job))
        self.light = kl_scratch_new(self.light_rows * self.row_bytes);
    return self;
}

/* Row @y as it enters the box, or later as it @leaves. */
static const void *terms_row(const Terms *self, int y, gboolean leaves)
{
    const void *row = kl_pixels_nearest(&self->job->src->pixels, self->rect.x, y);
    gboolean is_kept = self->light_rows > 2;

    if (!self->light)
        return row;

    guint8 *light =
        self->light + (is_kept ? (y - self->rect.y) % self->light_rows : leaves) * self->row_bytes;

    if (!is_kept || !leaves)
        kl_light_load(self->job, light, self->format, row, self->rect.width);
    return light;
}

static void write_means(const KlJob *job, const KlBoxSums *sums, KlRect row, KlFloat4 *scratch,
                        KlAhead ahead)
{
    const KlRowOps *ops = kl_job_row_ops(job);
    void *out = kl_pixels_at(&job->dst->pixels, row.x, row.y);

    ops->box->mean(is_linear(job) ? scratch : out, sums, row.width, ahead);
    if (is_linear(job))
        kl_light_store(job, out, scratch, sums->format, row.width);
}

/* With no planes yet. Where they take doubles, floats get there quicker than integers. */
static KlBoxSums sums_for(const KlJob *job)
{
    KlBoxSums sums = { job->src->pixels.format, 2 * radius_of(job) + 1 };

    if (is_linear(job)) {
        sums.format = kl_light_format(sums.format);
        sums.format = kl_box_needs_doubles(&sums) ? KL_FORMAT_FLOAT : sums.format;
    }
    return sums;
}

/* Keeps one row of column sums and slides along it at once, so nothing leaves the cache. */
static void blur_tile(const KlJob *job, KlRect tile, const void *data)
{
    const KlBoxOps *ops = kl_job_row_ops(job)->box;
    const KlPixels *src = &job->src->pixels;
    const KlPixels *dst = &job->dst->pixels;
    int radius = radius_of(job);
    KlRect wanted = kl_rect_grow(tile, radius);
    KlRect present = kl_rect_intersect(wanted, src->rect);
    KlBoxSums sums = sums_for(job);
    gboolean doubles = kl_box_needs_doubles(&sums);
    int planes = sums.format == KL_FORMAT_ALPHA16 && !doubles ? 2 : 1;
    gsize cell_bytes = 4 * (doubles ? sizeof(double) : sizeof(guint32));
    gsize plane_bytes = kl_round_up(wanted.width + 2 * KL_BOX_MARGIN, 4) * cell_bytes;
    guint8 *memory = kl_scratch_new(planes * plane_bytes);
    g_autofree void *nothing = g_malloc0_n(present.width, kl_format_pixel_bytes(sums.format));
    g_autofree KlFloat4 *scratch = g_new(KlFloat4, tile.width);
    Terms terms =
        terms_new(job, (KlRect){ present.x, wanted.y, present.width, wanted.height }, &sums);

    memset(memory, 0, planes * plane_bytes);
    for (int p = 0; p < planes; p++)
        sums.planes[p] = memory + p * plane_bytes + KL_BOX_MARGIN * cell_bytes;
    for (int y = wanted.y; y < kl_rect_bottom(wanted) && !kl_job_cancelled(job); y++) {
        int leaving = y - sums.side;
        KlAhead ahead[] = { kl_ahead(dst, tile.x, y - radius),
                            kl_ahead(src, present.x, leaving + 1) };

        ops->slide(&sums, present.x - wanted.x, terms_row(&terms, y, FALSE),
                   leaving < wanted.y ? nothing : terms_row(&terms, leaving, TRUE), present.width,
                   ahead);
        if (y - radius < tile.y)
            continue;
        for (int p = 0; p < planes; p++)
            kl_row_repeat_edges(sums.planes[p], cell_bytes, wanted.width, present.x - wanted.x,
                                present.width);
        write_means(job, &sums, (KlRect){ tile.x, y - radius, tile.width, 1 }, scratch,
                    kl_ahead(src, present.x, y + 1));
    }
    g_aligned_free(terms.light);
    g_aligned_free(memory);
}

static void run_cpu(const KlJob *job)
{
    kl_job_for_each_tile(job, radius_of(job), blur_tile, NULL);
}

/* Blurs down the columns of @area of @src, and writes them as rows of @dst. */
static gboolean run_pass(const KlJob *job, const char *kernel, const KlBuffer *src,
                         const KlBuffer *dst, KlRect area, GError **error)
{
    int radius = radius_of(job);
    KlLaunch launch = { kernel, job->src->pixels.format, .linear = is_linear(job) };
    int limit = kl_cl_group_limit(kl_device_cl(job->device), &launch, error);

    if (!limit)
        return FALSE;

    int parts = MIN(GROUP_PARTS, 1 << (g_bit_storage(limit) - 1) / 2);
    /* Each group first sums a whole box, so runs are as long as leaves enough groups for a GPU. */
    int runs = 1 + ENOUGH_COLUMNS / (area.width + limit / parts);
    int run_rows = kl_round_up(MAX(kl_ceil_div(area.height, runs), radius), TILE_ROWS);

    launch.items = (KlSize){ area.width, kl_ceil_div(area.height, run_rows) * parts };
    launch.group = (KlSize){ limit / parts, parts };
    return kl_cl_run(kl_device_cl(job->device), &launch, error, KL_ARG_BUFFER(src),
                     KL_ARG_BUFFER(dst), KL_ARG(area), KL_ARG(radius), KL_ARG(run_rows));
}

static gboolean run_opencl(const KlJob *job, GError **error)
{
    /* Formats that have the size of the kernels' Mean type. In linear light, it is as with alpha.
     */
    static const KlFormat mean_formats[] = {
        [KL_FORMAT_OPAQUE8] = KL_FORMAT_OPAQUE8,
        [KL_FORMAT_ALPHA8] = KL_FORMAT_ALPHA16,
        [KL_FORMAT_OPAQUE16] = KL_FORMAT_ALPHA16,
        [KL_FORMAT_ALPHA16] = KL_FORMAT_FLOAT,
    };
    KlRect wanted =
        kl_rect_intersect(kl_rect_grow(job->area, radius_of(job)), job->src->pixels.rect);
    KlRect columns = { wanted.x, job->area.y, wanted.width, job->area.height };
    KlFormat format = job->src->pixels.format;

    if (is_linear(job))
        format = kl_format_for(kl_format_depth(format), FALSE);

    g_autoptr(KlBuffer) means =
        kl_buffer_new(job->device, kl_rect_transposed(columns), mean_formats[format], error);

    return means && run_pass(job, "box_first_pass", job->src, means, columns, error) &&
           run_pass(job, "box_second_pass", means, job->dst, kl_rect_transposed(job->area), error);
}

static gboolean run(const KlJob *job, GError **error)
{
    return kl_job_dispatch(job, (KlBackends){ run_reference, run_cpu, run_opencl }, error);
}

const KlFilter kl_filter_box_blur = {
    .id = "box-blur",
    .title = N_("Box Blur"),
    .start = "width=0.7%",
    .summary = N_("Averages a square around each pixel"),
    .words = N_("average;mean"),
    .category = KL_CATEGORY_BLUR,
    KL_PARAMS(KL_PARAM_BLUR_WIDTH, KL_PARAM_BLUR_LINEAR),
    .plan = plan,
    .run = run,
};
