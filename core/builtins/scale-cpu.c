#include "base/memory.h"
#include "builtins/scale.h"
#include "builtins/taps.h"

typedef struct {
    const KlScaling *scaling;
    KlTaps across; /* for the job's area */
} Tables;

static KlTaps make_taps(KlAxis axis, int start, int count)
{
    KlTaps taps = kl_taps_new(axis.taps, count);
    g_autofree double *weights = g_new(double, axis.taps);

    for (int i = 0; i < count; i++) {
        taps.first[i] = kl_axis_first(axis, start + i);
        kl_axis_weigh(axis, start + i, weights);
        for (int k = 0; k < axis.taps; k++)
            kl_taps_weights(&taps, i)[k] = (float)weights[k];
    }
    return taps;
}

static KlTaps taps_from(const KlTaps *all, int output)
{
    return (KlTaps){ all->taps, all->first + output, kl_taps_weights(all, output) };
}

/* Down the columns first, where a whole vector has one weight. */
static void scale_tile(const KlJob *job, KlRect tile, const void *data)
{
    const Tables *tables = data;
    const KlRowOps *ops = kl_job_row_ops(job);
    const KlPixels *src = &job->src->pixels;
    const KlPixels *dst = &job->dst->pixels;
    const KlBuffer *colours = kl_scaling_colours(job);
    KlRect wanted = kl_scaling_region(tables->scaling, tile);
    KlRect present = kl_rect_intersect(wanted, src->rect);
    KlTaps across = taps_from(&tables->across, tile.x - job->area.x);
    g_auto(KlTaps) down = make_taps(tables->scaling->down, tile.y, tile.height);
    g_autofree const void **rows = g_new(const void *, 2 * (gsize)down.taps);
    KlFloat4 *columns = kl_scratch_new((wanted.width + tile.width) * sizeof(KlFloat4));
    KlFloat4 *mixed = columns + (present.x - wanted.x);
    KlFloat4 *row = columns + wanted.width;
    gboolean in_bytes = tables->scaling->down.weights == KL_WEIGHTS_LANCZOS &&
                        src->format == KL_FORMAT_OPAQUE8 && down.taps <= KL_MAX_BYTE_ROWS;
    KlColourTable table = colours ? kl_colour_table_in(colours) : (KlColourTable){ 0 };
    float depth_scale = (float)kl_format_max(dst->format) / (float)kl_format_max(src->format);

    for (int i = 0; i < tile.height && !kl_job_cancelled(job); i++) {
        void *out = kl_pixels_at(dst, tile.x, tile.y + i);

        if (i > 0 && kl_taps_repeat(&down, i)) {
            memcpy(out, kl_pixels_at(dst, tile.x, tile.y + i - 1),
                   tile.width * kl_format_pixel_bytes(dst->format));
            continue;
        }

        int ahead = i + 1 < tile.height ? MIN(down.first[i + 1] - down.first[i], down.taps) : 0;

        for (int k = 0; k < down.taps + ahead; k++)
            rows[k] = kl_pixels_nearest(src, present.x, down.first[i] + k);
        if (in_bytes)
            ops->mix_bytes(mixed, rows, kl_taps_weights(&down, i), down.taps, ahead, present.width);
        else
            ops->mix(mixed, KL_FORMAT_FLOAT, rows, src->format, kl_taps_weights(&down, i),
                     down.taps, present.width);
        kl_row_repeat_edges(columns, sizeof *columns, wanted.width, present.x - wanted.x,
                            present.width);
        ops->resample(row, columns, wanted.x, &across, tile.width);
        if (colours)
            ops->light->show(out, row, depth_scale, &table, tile.width);
        else
            ops->mix(out, dst->format, &(const void *){ row }, KL_FORMAT_FLOAT, &depth_scale, 1,
                     tile.width);
    }
    g_aligned_free(columns);
}

/* Here each pixel is to be converted only once, so rows are scaled first, into a ring. */
static void scale_tile_in_linear_light(const KlJob *job, KlRect tile, const void *data)
{
    const Tables *tables = data;
    const KlRowOps *ops = kl_job_row_ops(job);
    const KlPixels *src = &job->src->pixels;
    KlRect wanted = kl_scaling_region(tables->scaling, tile);
    KlRect present = kl_rect_intersect(wanted, src->rect);
    KlTaps across = taps_from(&tables->across, tile.x - job->area.x);
    g_auto(KlTaps) down = make_taps(tables->scaling->down, tile.y, tile.height);
    g_autofree const void **rows = g_new(const void *, down.taps);
    KlFloat4 *light =
        kl_scratch_new((wanted.width + (gsize)(down.taps + 1) * tile.width) * sizeof(KlFloat4));
    KlFloat4 *row = light + wanted.width;
    KlFloat4 *ring = row + tile.width;

    for (int i = 0, made = 0; i < tile.height && !kl_job_cancelled(job); i++) {
        int first = down.first[i] - wanted.y;

        for (made = MAX(made, first); made < first + down.taps; made++) {
            ops->light->load(light + (present.x - wanted.x),
                             kl_pixels_nearest(src, present.x, wanted.y + made), src->format,
                             present.width);
            kl_row_repeat_edges(light, sizeof *light, wanted.width, present.x - wanted.x,
                                present.width);
            ops->resample(ring + (gsize)(made % down.taps) * tile.width, light, wanted.x, &across,
                          tile.width);
        }
        for (int k = 0; k < down.taps; k++)
            rows[k] = ring + (gsize)((first + k) % down.taps) * tile.width;
        ops->mix(row, KL_FORMAT_FLOAT, rows, KL_FORMAT_FLOAT, kl_taps_weights(&down, i), down.taps,
                 tile.width);
        ops->light->store(kl_pixels_at(&job->dst->pixels, tile.x, tile.y + i), src->format, row,
                          tile.width);
    }
    g_aligned_free(light);
}

void kl_scaling_cpu(const KlScaling *self, const KlJob *job)
{
    g_auto(KlTaps) across = make_taps(self->across, job->area.x, job->area.width);

    kl_job_for_each_tile(job, 0, self->linear ? scale_tile_in_linear_light : scale_tile,
                         &(Tables){ self, across });
}
