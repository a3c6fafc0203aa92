/* Rows stream through each step and are used at once, so no intermediate image leaves the cache. */
#include "base/memory.h"
#include "filters/gaussian.h"
#include "filters/taps.h"

enum {
    MAX_TAPS = 4 * KL_GAUSSIAN_MAX_FACTOR
};

G_STATIC_ASSERT(MAX_TAPS > 2 * KL_GAUSSIAN_MAX_RADIUS + 1);

/* Fills @out with a weighted sum of source rows, one for each row of @from. */
static void sum_down(const KlJob *job, KlFloat4 *out, KlRect from, const float *weights)
{
    const KlPixels *src = &job->src->pixels;
    int left = MAX(from.x, src->rect.x);
    int count = MIN(kl_rect_right(from), kl_rect_right(src->rect)) - left;
    const void *rows[MAX_TAPS];

    for (int k = 0; k < from.height; k++)
        rows[k] = kl_pixels_nearest(src, left, from.y + k);
    kl_job_row_ops(job)->mix(out + (left - from.x), KL_FORMAT_FLOAT, rows, src->format, weights,
                             from.height, count);
    kl_row_repeat_edges(out, sizeof *out, from.width, left - from.x, count);
}

/* Writes the output @row, where the blur is a weighted sum of @rows. To sharpen, it needs @scratch
 * of twice the row's width. */
static void write_row(const KlJob *job, const KlGaussian *plan, KlRect row, const void *const *rows,
                      const float *weights, int n_rows, KlFloat4 *scratch)
{
    static const float one = 1;
    const KlRowOps *ops = kl_job_row_ops(job);
    const KlPixels *dst = &job->dst->pixels;
    void *out = kl_pixels_at(dst, row.x, row.y);
    KlFloat4 *blur = scratch + row.width;

    if (plan->amount == 0) {
        ops->mix(out, dst->format, rows, KL_FORMAT_FLOAT, weights, n_rows, row.width);
        return;
    }
    sum_down(job, scratch, row, &one);
    ops->mix(blur, KL_FORMAT_FLOAT, rows, KL_FORMAT_FLOAT, weights, n_rows, row.width);
    ops->unsharp((float *)scratch, (float *)blur, plan->amount, row.width);
    ops->mix(out, dst->format, &(const void *){ scratch }, KL_FORMAT_FLOAT, &one, 1, row.width);
}

static void direct_tile(const KlJob *job, KlRect tile, const void *data)
{
    const KlGaussian *plan = data;
    int taps = 2 * plan->radius + 1;
    KlFloat4 *columns = kl_scratch_new((3 * (gsize)tile.width + taps) * sizeof(KlFloat4));
    KlFloat4 *scratch = columns + tile.width + taps;
    const void *shifted[MAX_TAPS];

    /* To convolve along a row is to add up shifted copies of it. */
    for (int k = 0; k < taps; k++)
        shifted[k] = columns + k;
    for (int y = tile.y; y < kl_rect_bottom(tile) && !kl_job_cancelled(job); y++) {
        KlRect row = { tile.x, y, tile.width, 1 };

        sum_down(job, columns, kl_rect_grow(row, plan->radius), plan->weights);
        write_row(job, plan, row, shifted, plan->weights, taps, scratch);
    }
    g_aligned_free(columns);
}

/* The last few rows of a step's output: row y is in place y mod @rows. */
typedef struct {
    KlFloat4 *memory;
    int rows;
    gsize stride_pixels;
} Ring;

static Ring ring_new(int rows, int width)
{
    /* An odd number of cache lines, so that the rows do not fight over the same cache sets. */
    gsize stride_pixels = kl_round_up(width, 8) + 4;

    return (Ring){ kl_scratch_new(rows * stride_pixels * sizeof(KlFloat4)), rows, stride_pixels };
}

static KlFloat4 *ring_row(const Ring *ring, int y)
{
    return ring->memory + (y % ring->rows + ring->rows) % ring->rows * ring->stride_pixels;
}

/* One tile's way down to the coarse image and back. */
typedef struct {
    const KlJob *job;
    const KlGaussian *plan;
    KlRect tile, blurred, shrunk; /* the last two in coarse pixels */
    KlRect source;                /* what is shrunk */
    float spline_mean[MAX_TAPS];  /* the spline, scaled to add up to one */
    KlTaps shrink, enlarge;       /* along a row */
    Ring shrunk_rows, wide_rows, scratch;
} Pyramid;

static void pyramid_init(Pyramid *self)
{
    const KlGaussian *plan = self->plan;
    int factor = plan->factor;

    self->blurred = kl_gaussian_coarse_rect(plan, self->tile);
    self->shrunk = kl_rect_grow(self->blurred, plan->radius);
    self->source = (KlRect){ (self->shrunk.x - 2) * factor + 1, 0,
                             (self->shrunk.width + 3) * factor - 1, 4 * factor - 1 };
    for (int k = 0; k < self->source.height; k++)
        self->spline_mean[k] = plan->spline[k + 1] / (float)factor;

    self->shrink = kl_taps_new(self->source.height, self->shrunk.width);
    for (int i = 0; i < self->shrunk.width; i++) {
        self->shrink.first[i] = i * factor;
        memcpy(kl_taps_weights(&self->shrink, i), self->spline_mean,
               self->shrink.taps * sizeof(float));
    }
    self->enlarge = kl_taps_new(4, self->tile.width);
    for (int i = 0; i < self->tile.width; i++) {
        int x = self->tile.x + i;

        self->enlarge.first[i] = x / factor - 1;
        for (int k = 0; k < 4; k++)
            kl_taps_weights(&self->enlarge, i)[k] = plan->spline[x % factor + (3 - k) * factor];
    }
    self->shrunk_rows = ring_new(2 * plan->radius + 1, self->shrunk.width);
    self->wide_rows = ring_new(4, self->tile.width);
    self->scratch = ring_new(2, self->source.width);
}

static void shrink_row(const Pyramid *self, int j)
{
    KlFloat4 *columns = ring_row(&self->scratch, 0);
    KlRect from = self->source;

    from.y = (j - 2) * self->plan->factor + 1;
    sum_down(self->job, columns, from, self->spline_mean);
    kl_job_row_ops(self->job)->resample(ring_row(&self->shrunk_rows, j), columns, 0, &self->shrink,
                                        self->shrunk.width);
}

/* Blurs coarse row @j, down and then across, and enlarges it to the tile's width. */
static void blur_row(const Pyramid *self, int j)
{
    const KlRowOps *ops = kl_job_row_ops(self->job);
    const KlGaussian *plan = self->plan;
    int taps = 2 * plan->radius + 1;
    KlFloat4 *down = ring_row(&self->scratch, 0);
    KlFloat4 *across = ring_row(&self->scratch, 1);
    const void *rows[MAX_TAPS];

    for (int k = 0; k < taps; k++)
        rows[k] = ring_row(&self->shrunk_rows, j - plan->radius + k);
    ops->mix(down, KL_FORMAT_FLOAT, rows, KL_FORMAT_FLOAT, plan->weights, taps, self->shrunk.width);
    for (int k = 0; k < taps; k++)
        rows[k] = down + k;
    ops->mix(across, KL_FORMAT_FLOAT, rows, KL_FORMAT_FLOAT, plan->weights, taps,
             self->blurred.width);
    ops->resample(ring_row(&self->wide_rows, j), across, self->blurred.x, &self->enlarge,
                  self->tile.width);
}

/* Writes the rows of the tile from coarse row @j up to the next. */
static void enlarge_rows(const Pyramid *self, int j)
{
    int factor = self->plan->factor;
    KlRect cell = { self->tile.x, j * factor, self->tile.width, factor };
    KlRect part = kl_rect_intersect(cell, self->tile);

    for (int y = part.y; y < kl_rect_bottom(part); y++) {
        const void *rows[4];
        float weights[4];

        for (int k = 0; k < 4; k++) {
            rows[k] = ring_row(&self->wide_rows, j - 1 + k);
            weights[k] = self->plan->spline[y % factor + (3 - k) * factor];
        }
        write_row(self->job, self->plan, (KlRect){ part.x, y, part.width, 1 }, rows, weights, 4,
                  self->scratch.memory);
    }
}

static void pyramid_tile(const KlJob *job, KlRect tile, const void *data)
{
    Pyramid self = { job, data, tile };

    pyramid_init(&self);
    /* Each step runs as far behind the one before as it needs to look ahead. */
    for (int j = self.shrunk.y; j < kl_rect_bottom(self.shrunk) && !kl_job_cancelled(job); j++) {
        shrink_row(&self, j);
        if (j - self.plan->radius >= self.blurred.y) {
            blur_row(&self, j - self.plan->radius);
            enlarge_rows(&self, j - self.plan->radius - 2);
        }
    }
    kl_taps_clear(&self.shrink);
    kl_taps_clear(&self.enlarge);
    g_aligned_free(self.shrunk_rows.memory);
    g_aligned_free(self.wide_rows.memory);
    g_aligned_free(self.scratch.memory);
}

void kl_gaussian_cpu(const KlJob *job, const KlGaussian *self)
{
    kl_job_for_each_tile(job, kl_gaussian_halo(self),
                         self->factor == 1 ? direct_tile : pyramid_tile, self);
}
