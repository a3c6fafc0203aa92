#include "filter/job.h"

#include "base/parallel.h"
#include "filter/filter.h"

#include <string.h>

enum {
    /* A smaller job is done before another core has woken up. */
    MIN_PARALLEL_PIXELS = 1 << 15,
    /* A tile is at least this many halos across, if the image is. */
    HALOS_PER_TILE = 8,
    MIN_BAND_ROWS = 64,
    MAX_BANDS_PER_THREAD = 4,
    STRIP_UNIT = 16, /* pixels: a cache line */
};

typedef struct {
    const KlJob *job;
    KlTileFunc func;
    const void *data;
    int bands, strips, strip_width;
} Tiling;

static void run_tile(int index, void *data)
{
    const Tiling *tiling = data;
    KlRect band = kl_rect_band(tiling->job->area, index / tiling->strips, tiling->bands);
    KlRect strip = { band.x + index % tiling->strips * tiling->strip_width, band.y,
                     tiling->strip_width, band.height };

    if (band.height > 0 && !kl_job_cancelled(tiling->job))
        tiling->func(tiling->job, kl_rect_intersect(band, strip), tiling->data);
}

/* Bands of a low area, such as a strip of an export, would be mostly halo. So the threads get equal
 * shares of its width instead, as long as those are well wider than their halo. */
static void cut_side_by_side(Tiling *self, int threads, int halo, int least_side)
{
    KlRect area = self->job->area;
    int least_bands = kl_ceil_div(4 * halo * threads, area.width);

    self->bands = CLAMP(MAX(area.height / least_side, least_bands), 1, threads);
    while (threads % self->bands != 0)
        self->bands--;

    int strips = kl_round_up(self->strips, threads / self->bands);

    self->strip_width = kl_round_up(kl_ceil_div(area.width, strips), STRIP_UNIT);
    self->strips = kl_ceil_div(area.width, self->strip_width);
}

void kl_job_for_each_tile(const KlJob *job, int halo, KlTileFunc func, const void *data)
{
    Tiling tiling = { job, func, data, .bands = 1 };
    int least_side = MAX(halo * HALOS_PER_TILE, MIN_BAND_ROWS);

    tiling.strip_width = kl_round_up(least_side, KL_STRIP_WIDTH);
    tiling.strips = kl_ceil_div(job->area.width, tiling.strip_width);
    if (MAX(kl_rect_pixels(job->area), kl_rect_pixels(job->src->pixels.rect)) >=
        MIN_PARALLEL_PIXELS) {
        /* Several bands a thread keep all busy when the window takes one core for a moment. */
        int threads = kl_parallel_threads();

        tiling.bands =
            threads * CLAMP(job->area.height / threads / least_side, 1, MAX_BANDS_PER_THREAD);
        if (job->area.height < threads * least_side)
            cut_side_by_side(&tiling, threads, halo, least_side);
    }
    kl_parallel_for(tiling.bands * tiling.strips, run_tile, &tiling);
}

void kl_row_repeat_edges(void *row, gsize cell_bytes, int count, int first, int filled)
{
    guint8 *cells = row;
    int last = first + filled - 1;

    /* Each copy doubles the run of equal cells. */
    for (int run = 1; run <= first; run *= 2) {
        int start = MAX(first + 1 - 2 * run, 0);
        int end = first + 1 - run;

        memcpy(cells + start * cell_bytes, cells + end * cell_bytes, (end - start) * cell_bytes);
    }
    for (int run = 1; last + run < count; run *= 2)
        memcpy(cells + (last + run) * cell_bytes, cells + last * cell_bytes,
               MIN(run, count - last - run) * cell_bytes);
}

void kl_row_read(void *row, const KlPixels *src, int x, int y, int count)
{
    gsize pixel_bytes = kl_format_pixel_bytes(src->format);
    KlRect present = kl_rect_intersect((KlRect){ x, src->rect.y, count, 1 }, src->rect);

    memcpy((guint8 *)row + (present.x - x) * pixel_bytes, kl_pixels_nearest(src, present.x, y),
           present.width * pixel_bytes);
    kl_row_repeat_edges(row, pixel_bytes, count, present.x - x, present.width);
}

guint kl_job_script_kind(const KlJob *job, const char *kernel)
{
    KlKey key = kl_values_key(kl_filter_key(job->filter), job->values, job->filter->n_params);

    return (guint)kl_key_mix(kl_key_mix(kl_key_mix(key, g_str_hash(kernel)), job->input.width),
                             job->input.height);
}
