/* Rows stream through each step and are used at once, so no intermediate image leaves the cache. */
#include "base/memory.h"
#include "builtins/gaussian.h"
#include "builtins/light.h"

#include <math.h>

enum {
    MAX_TAPS = 2 * KL_GAUSSIAN_MAX_RADIUS + 1,
    DIRECT_STRIP_PIXELS = 512,
    COARSE_STRIP_PIXELS = 256,
};

/* The last few rows of a step's output: row y is in place y mod @rows. */
typedef struct {
    KlFloat4 *memory;
    int rows;
    gsize stride_pixels;
} Ring;

static Ring ring_new(int rows, int width)
{
    /* An odd number of cache lines, so that the rows do not fight over the same cache sets. */
    gsize stride_pixels = kl_round_up(width, 8) + KL_GAUSSIAN_MARGIN + 4;
    gsize size_bytes = rows * stride_pixels * sizeof(KlFloat4);

    return (Ring){ memset(kl_scratch_new(size_bytes), 0, size_bytes), rows, stride_pixels };
}

static void ring_clear(Ring *ring)
{
    g_aligned_free(ring->memory);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ring, ring_clear)

static KlFloat4 *ring_row(const Ring *ring, int y)
{
    return ring->memory + (y % ring->rows + ring->rows) % ring->rows * ring->stride_pixels;
}

/* Lists all of the ring's rows, from row @y on. */
static void ring_list(const Ring *ring, int y, const KlFloat4 **rows)
{
    const KlFloat4 *row = ring_row(ring, y);
    const KlFloat4 *end = ring->memory + ring->rows * ring->stride_pixels;

    for (int k = 0; k < ring->rows; k++) {
        rows[k] = row;
        row += ring->stride_pixels;
        if (row == end)
            row = ring->memory;
    }
}

/* ---- What both methods in floats share ---- */

/* Blurs @count pixels of @src, which has the radius more at each end, into @dst. */
static void blur_across(const KlJob *job, const KlGaussian *plan, KlFloat4 *dst,
                        const KlFloat4 *src, int count, KlAhead ahead)
{
    kl_job_row_ops(job)->gaussian->fold_across(
        dst, src + plan->radius, plan->weights + plan->radius, plan->radius, count, ahead);
}

/* Where a row of the blur goes: to the result, or if finish_row() has more to do, to the first row
 * of @scratch. */
static KlPixels blur_target(const KlJob *job, const KlGaussian *plan, KlRect row,
                            const Ring *scratch)
{
    const KlPixels *dst = &job->dst->pixels;

    if (plan->amount > 0 || plan->linear)
        return (KlPixels){ (guint8 *)ring_row(scratch, 0), row,
                           plan->linear ? kl_light_format(dst->format) : KL_FORMAT_FLOAT };
    return (KlPixels){ kl_pixels_at(dst, row.x, row.y), row, dst->format };
}

static void sharpen_row(const KlJob *job, const KlGaussian *plan, KlRect row, const Ring *scratch)
{
    static const float one = 1;
    const KlRowOps *ops = kl_job_row_ops(job);
    const KlPixels *src = &job->src->pixels;
    const KlPixels *dst = &job->dst->pixels;
    KlFloat4 *sharp = ring_row(scratch, 1);

    ops->gaussian->load(sharp, kl_pixels_at(src, row.x, row.y), src->format, row.width);
    ops->unsharp((float *)sharp, (float *)ring_row(scratch, 0), plan->amount, row.width);
    ops->mix(kl_pixels_at(dst, row.x, row.y), dst->format, &(const void *){ sharp },
             KL_FORMAT_FLOAT, &one, 1, row.width);
}

static void finish_row(const KlJob *job, const KlGaussian *plan, KlRect row, const Ring *scratch)
{
    const KlPixels *dst = &job->dst->pixels;

    if (plan->amount > 0)
        sharpen_row(job, plan, row, scratch);
    else if (plan->linear)
        kl_light_store(job, kl_pixels_at(dst, row.x, row.y), ring_row(scratch, 0),
                       kl_light_format(dst->format), row.width);
}

/* ---- Directly, in fixed point ---- */

/* Leaving out an outermost tap that weighs less costs any image about half a level at most. */
#define LEAST_WEIGHT 4e-4f

/* In 32768ths, from the middle outwards. The middle row is added to itself, so its weight is
 * halved. It also takes up the others' rounding, so that flat stays flat. Returns the radius. */
static int fix_weights(const KlGaussian *plan, gint16 *weights)
{
    int radius = plan->weights[0] < LEAST_WEIGHT ? plan->radius - 1 : plan->radius;

    weights[0] = 16384;
    for (int k = 1; k <= radius; k++) {
        weights[k] = (gint16)lroundf(plan->weights[plan->radius + k] * 32768);
        weights[0] = (gint16)(weights[0] - weights[k]);
    }
    return radius;
}

/* Down the bytes where they lie, and then across. Each product is rounded to a 64th of a level, so
 * all the taps of the widest direct blur stray by less than a fifth of one. */
static void fixed_tile(const KlJob *job, KlRect tile, const void *data)
{
    const KlGaussian *plan = data;
    const KlGaussianOps *ops = kl_job_row_ops(job)->gaussian;
    const KlPixels *src = &job->src->pixels;
    const KlPixels *dst = &job->dst->pixels;
    gint16 weights[KL_GAUSSIAN_MAX_RADIUS + 1];
    int radius = fix_weights(plan, weights);
    KlRect wanted = kl_rect_grow(tile, radius);
    KlRect present = kl_rect_intersect(wanted, src->rect);
    g_autofree guint64 *columns = g_new0(guint64, wanted.width + KL_GAUSSIAN_MARGIN);
    const void *rows[MAX_TAPS];

    for (int y = tile.y; y < kl_rect_bottom(tile) && !kl_job_cancelled(job); y++) {
        for (int k = 0; k <= 2 * radius; k++)
            rows[k] = kl_pixels_nearest(src, present.x, y - radius + k);
        ops->fold_bytes(columns + (present.x - wanted.x), rows + radius, weights, radius,
                        present.width, kl_ahead(dst, tile.x, y));
        kl_row_repeat_edges(columns, sizeof *columns, wanted.width, present.x - wanted.x,
                            present.width);
        ops->fold_shorts(kl_pixels_at(dst, tile.x, y), columns + radius, weights, radius,
                         tile.width, kl_ahead(src, present.x, y + radius + 1));
    }
}

/* ---- Directly, in floats ---- */

static void load_row(const KlJob *job, const KlGaussian *plan, KlFloat4 *dst, const void *src,
                     int count, void *scratch)
{
    KlFormat format = job->src->pixels.format;

    if (plan->linear) {
        format = kl_light_format(format);
        kl_light_load(job, format == KL_FORMAT_FLOAT ? dst : scratch, format, src, count);
        src = scratch;
    }
    if (format != KL_FORMAT_FLOAT)
        kl_job_row_ops(job)->gaussian->load(dst, src, format, count);
}

/* Across and then down, so that each pixel is converted only once. */
static void direct_strip(const KlJob *job, KlRect strip, const KlGaussian *plan)
{
    const KlGaussianOps *ops = kl_job_row_ops(job)->gaussian;
    const KlPixels *src = &job->src->pixels;
    int radius = plan->radius;
    KlRect wanted = kl_rect_grow(strip, radius);
    KlRect present = kl_rect_intersect(wanted, src->rect);
    g_auto(Ring) across = ring_new(2 * radius + 1, strip.width);
    g_auto(Ring) scratch = ring_new(2, wanted.width);
    KlFloat4 *line = ring_row(&scratch, 0);
    const KlFloat4 *rows[MAX_TAPS];

    for (int y = wanted.y; y < kl_rect_bottom(wanted) && !kl_job_cancelled(job); y++) {
        KlRect row = { strip.x, y - radius, strip.width, 1 };

        load_row(job, plan, line + (present.x - wanted.x), kl_pixels_nearest(src, present.x, y),
                 present.width, ring_row(&scratch, 1));
        kl_row_repeat_edges(line, sizeof *line, wanted.width, present.x - wanted.x, present.width);
        blur_across(job, plan, ring_row(&across, y), line, strip.width,
                    kl_ahead(src, present.x, y + 1));
        if (row.y < strip.y)
            continue;

        KlPixels out = blur_target(job, plan, row, &scratch);

        ring_list(&across, row.y - radius, rows);
        ops->fold_down(out.data, out.format, rows + radius, plan->weights + radius, radius,
                       row.width, kl_ahead(&job->dst->pixels, row.x, row.y + 1));
        finish_row(job, plan, row, &scratch);
    }
}

/* ---- By way of a coarse image ---- */

/* One strip's way down to the coarse image and back. */
typedef struct {
    const KlJob *job;
    const KlGaussian *plan;
    KlRect strip, blurred, shrunk; /* the last two in coarse pixels */
    KlRect source;                 /* the columns that are shrunk */
    /* For each pixel from one coarse pixel to the next, the weights of the four around it. */
    KlFloat4 spline[KL_GAUSSIAN_MAX_FACTOR], spline_mean[KL_GAUSSIAN_MAX_FACTOR];
    KlFloat4 shrink_weights[4 * KL_GAUSSIAN_MAX_FACTOR];
    Ring short_rows, shrunk_rows, wide_rows, scratch;
    Ring linear_rows; /* of the source, if they need converting */
} Pyramid;

static void pyramid_init(Pyramid *self)
{
    const KlGaussian *plan = self->plan;
    int factor = plan->factor;

    self->blurred = kl_gaussian_coarse_rect(plan, self->strip);
    self->shrunk = kl_rect_grow(self->blurred, plan->radius);
    self->source =
        (KlRect){ (self->shrunk.x - 2) * factor, 0, (self->shrunk.width + 3) * factor, 0 };
    for (int i = 0; i < factor; i++) {
        for (int k = 0; k < 4; k++)
            self->spline[i][k] = plan->spline[i + (3 - k) * factor];
        self->spline_mean[i] = self->spline[i] / (float)factor;
    }
    for (int k = 0; k < 4 * factor; k++)
        self->shrink_weights[k] = (KlFloat4){ 0 } + plan->spline[k] / (float)factor;
    self->short_rows = ring_new(4, self->source.width + 7 * factor);
    self->shrunk_rows = ring_new(2 * plan->radius + 1, self->shrunk.width);
    self->wide_rows = ring_new(4, self->blurred.width * factor);
    self->scratch = ring_new(2, MAX(self->strip.width, self->shrunk.width));
    self->linear_rows = ring_new(factor, plan->linear ? self->source.width : 0);
}

static void pyramid_clear(Pyramid *self)
{
    ring_clear(&self->short_rows);
    ring_clear(&self->shrunk_rows);
    ring_clear(&self->wide_rows);
    ring_clear(&self->scratch);
    ring_clear(&self->linear_rows);
}

/* Adds the last of its source rows to coarse row @j, and to the three after it, so that each is
 * read only once. Then shrinks row @j across. */
static void shrink_row(const Pyramid *self, int j)
{
    const KlRowOps *ops = kl_job_row_ops(self->job);
    const KlPixels *src = &self->job->src->pixels;
    int factor = self->plan->factor;
    int left = MAX(self->source.x, src->rect.x);
    int count = MIN(kl_rect_right(self->source), kl_rect_right(src->rect)) - left;
    const void *rows[2 * KL_GAUSSIAN_MAX_FACTOR];
    KlFormat format = self->plan->linear ? kl_light_format(src->format) : src->format;
    KlShrink down = { factor, rows, self->spline_mean };
    KlFloat4 *columns = ring_row(&self->short_rows, j);

    for (int k = 0; k < 2 * factor; k++)
        rows[k] = kl_pixels_nearest(src, left, (j + 1) * factor + k);
    for (int k = 0; self->plan->linear && k < factor; k++) {
        kl_light_load(self->job, ring_row(&self->linear_rows, k), format, rows[k], count);
        rows[k] = ring_row(&self->linear_rows, k);
    }
    for (int k = 0; k < 4; k++)
        down.sums[k] = ring_row(&self->short_rows, j + k) + (left - self->source.x);
    ops->gaussian->shrink_down(&down, format, count);
    kl_row_repeat_edges(columns, sizeof *columns, self->source.width, left - self->source.x, count);
    ops->gaussian->shrink_across(ring_row(&self->shrunk_rows, j), columns, self->shrink_weights,
                                 factor, self->shrunk.width);
}

/* Blurs coarse row @j, down and then across, and enlarges it to the strip's width. */
static void blur_row(const Pyramid *self, int j)
{
    const KlRowOps *ops = kl_job_row_ops(self->job);
    const KlGaussian *plan = self->plan;
    KlFloat4 *down = ring_row(&self->scratch, 0);
    KlFloat4 *across = ring_row(&self->scratch, 1);
    KlAhead nothing = { (guint8 *)down };
    const KlFloat4 *rows[MAX_TAPS];

    ring_list(&self->shrunk_rows, j - plan->radius, rows);
    ops->gaussian->fold_down(down, KL_FORMAT_FLOAT, rows + plan->radius,
                             plan->weights + plan->radius, plan->radius, self->shrunk.width,
                             nothing);
    blur_across(self->job, plan, across, down, self->blurred.width, nothing);
    ops->gaussian->enlarge_across(ring_row(&self->wide_rows, j), across, self->spline, plan->factor,
                                  self->blurred.width - 3);
}

/* Writes the rows of the strip from coarse row @j up to the next. */
static void enlarge_rows(const Pyramid *self, int j)
{
    const KlJob *job = self->job;
    int factor = self->plan->factor;
    KlRect cell = { self->strip.x, j * factor, self->strip.width, factor };
    KlRect part = kl_rect_intersect(cell, self->strip);
    const KlFloat4 *rows[4];

    /* The wide rows start on a coarse pixel, which the strip may not. */
    for (int k = 0; k < 4; k++)
        rows[k] = ring_row(&self->wide_rows, j - 1 + k) + self->strip.x % factor;
    for (int y = part.y; y < kl_rect_bottom(part); y++) {
        KlRect row = { part.x, y, part.width, 1 };
        KlPixels out = blur_target(job, self->plan, row, &self->scratch);

        kl_job_row_ops(job)->gaussian->enlarge_down(out.data, out.format, rows,
                                                    self->spline[y % factor], row.width,
                                                    kl_ahead(&job->dst->pixels, row.x, y + 1));
        finish_row(job, self->plan, row, &self->scratch);
    }
}

static void pyramid_strip(const KlJob *job, KlRect strip, const KlGaussian *plan)
{
    Pyramid self = { job, plan, strip };

    pyramid_init(&self);
    /* Each step runs as far behind the one before as it needs to look ahead. */
    for (int j = self.shrunk.y - 3; j < kl_rect_bottom(self.shrunk) && !kl_job_cancelled(job);
         j++) {
        shrink_row(&self, j);
        if (j - plan->radius >= self.blurred.y) {
            blur_row(&self, j - plan->radius);
            enlarge_rows(&self, j - plan->radius - 2);
        }
    }
    pyramid_clear(&self);
}

/* A row of floats is four times one of bytes, so only a narrow strip's rings fit the caches. */
static void float_tile(const KlJob *job, KlRect tile, const void *data)
{
    const KlGaussian *plan = data;
    int width = plan->factor == 1 ? DIRECT_STRIP_PIXELS : COARSE_STRIP_PIXELS * plan->factor;

    for (int x = tile.x; x < kl_rect_right(tile); x += width) {
        KlRect strip = { x, tile.y, MIN(width, kl_rect_right(tile) - x), tile.height };

        if (plan->factor == 1)
            direct_strip(job, strip, plan);
        else
            pyramid_strip(job, strip, plan);
    }
}

void kl_gaussian_cpu(const KlJob *job, const KlGaussian *self)
{
    /* Sharpening would amplify the rounding, and faint pixels and linear shadows would drown in it.
     */
    gboolean fixed = self->factor == 1 && self->amount == 0 && !self->linear &&
                     job->src->pixels.format == KL_FORMAT_OPAQUE8;

    kl_job_for_each_tile(job, kl_gaussian_halo(self), fixed ? fixed_tile : float_tile, self);
}
