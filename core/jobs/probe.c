#include "jobs/probe.h"

#include "jobs/settle.h"
#include "recipe/geometry.h"

#include <math.h>

/* Enough to tame noise, and little enough to hit a thin line. */
#define PICKED_RADIUS 1

/* For each kind, a sample; and a smaller one, in case that would take too long. */
static const KlSampling samplings[][2] = {
    [KL_PROBE_HISTOGRAM] = { { 1024, 150 }, { 256, 150, .insists = TRUE } },
    [KL_PROBE_GLIMPSE] = { { 256, 3 }, { 96, 3 } },
    [KL_PROBE_MASK] = { { 512, .insists = TRUE, .of_mask = TRUE } },
};

static KlImage *take_sample(KlPipeline *pipeline, const KlRecipe *recipe, KlProbeKind kind,
                            GCancellable *cancel, GError **error)
{
    g_autoptr(GError) cause = NULL;
    KlImage *sample = kl_pipeline_sample(pipeline, recipe, samplings[kind][0], cancel, &cause);

    if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
        return kl_pipeline_sample(pipeline, recipe, samplings[kind][1], cancel, error);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return sample;
}

/* By the mean of squares of pixels, so that a thin stroke still shows. */
static void shrink_mask(const KlPixels *mask, KlProbe *probe)
{
    int side = kl_ceil_div(MAX(mask->rect.width, mask->rect.height), KL_PROBED_MASK_SIDE);
    KlSize size = { kl_ceil_div(mask->rect.width, side), kl_ceil_div(mask->rect.height, side) };

    probe->mask_size = size;
    for (int i = 0; i < size.width * size.height; i++) {
        int left = i % size.width * side, top = i / size.width * side;
        double sum = 0;

        for (int y = top; y < top + side; y++) {
            for (int x = left; x < left + side; x++)
                sum += *(const guint16 *)kl_pixels_nearest(mask, x, y);
        }
        probe->mask[i] = (guint8)lround(sum / (side * side) / 257);
    }
}

static void count_levels(const KlPixels *pixels, KlProbe *probe)
{
    KlFormat format = pixels->format;
    const guint8 *pixel = pixels->data;
    guint32 bins[3][KL_HISTOGRAM_BINS] = { 0 };
    guint32 kinds[KL_NOT_CLIPPED + 1] = { 0 };
    double total = 0;

    for (gint64 i = kl_rect_pixels(pixels->rect); i > 0; i--) {
        int weight = kl_level_of(kl_pixel_channel(pixel, format, 3), format);

        for (int c = 0; c < 3; c++)
            bins[c][kl_level_of(kl_pixel_channel(pixel, format, c), format)] += weight;
        kinds[kl_pixel_clipping(pixel, format)] += weight;
        pixel += kl_format_pixel_bytes(format);
    }
    for (int i = 0; i < KL_HISTOGRAM_BINS; i++) {
        total += bins[0][i];
        for (int c = 0; c < 3; c++)
            probe->histogram[c][i] = (float)bins[c][i];
    }
    for (int kind = 0; kind < KL_NOT_CLIPPED; kind++)
        probe->clipped[kind] = kinds[kind] / fmax(total, 1);
}

static void average(const KlPixels *pixels, double colour[3])
{
    const guint16 *pixel = (const void *)pixels->data;
    double total = 0;

    for (gint64 i = 0; i < kl_rect_pixels(pixels->rect); i++, pixel += 4) {
        total += pixel[3];
        for (int c = 0; c < 3; c++)
            colour[c] += (double)pixel[c] * pixel[3] / G_MAXUINT16;
    }
    for (int c = 0; c < 3; c++)
        colour[c] /= fmax(total, 1);
}

static KlRect pixel_at(KlPoint point, KlSize size)
{
    return (KlRect){ (int)CLAMP(point.x * size.width, 0, size.width - 1),
                     (int)CLAMP(point.y * size.height, 0, size.height - 1), 1, 1 };
}

/* @after is one pixel of a result of that @size. */
static KlReading read_pixel(const KlImage *source, const KlRecipe *recipe, const KlPixels *after,
                            KlSize size)
{
    KlReading reading = { after->rect.x, after->rect.y };
    KlPoint centre = { (reading.x + 0.5) / size.width, (reading.y + 0.5) / size.height };
    KlRect from =
        pixel_at(kl_recipe_origin(recipe, 0, kl_image_size(source), centre), kl_image_size(source));

    for (int c = 0; c < 4; c++) {
        reading.before[c] = kl_pixel_channel(kl_pixels_at(&source->pixels, from.x, from.y),
                                             source->pixels.format, c);
        reading.after[c] = kl_pixel_channel(after->data, after->format, c);
    }
    return reading;
}

static gboolean probe_point(KlPipeline *pipeline, const KlImage *source, const KlRecipe *recipe,
                            KlProbeQuestion question, GCancellable *cancel, KlProbe *probe,
                            GError **error)
{
    gboolean is_mean = question.kind == KL_PROBE_COLOUR;
    KlGraphOptions options = { .depth_bits = is_mean ? 16 : 0 };
    g_autoptr(KlGraph) graph = kl_graph_new(recipe, &source->pixels, &options, error);

    if (!graph)
        return FALSE;

    KlSize size = graph->result->plan.size;
    KlRect area = kl_rect_grow(pixel_at(question.point, size), is_mean ? PICKED_RADIUS : 0);
    guint16 room[2 * PICKED_RADIUS + 1][2 * PICKED_RADIUS + 1][4];
    KlPixels part = { (guint8 *)room, kl_rect_intersect(area, kl_rect_of(size)),
                      graph->result->plan.format };

    if (!kl_pipeline_peek(pipeline, recipe, &part, cancel, error))
        return FALSE;
    if (is_mean)
        average(&part, probe->colour);
    else
        probe->reading = read_pixel(source, recipe, &part, size);
    return TRUE;
}

static gboolean probe_settings(KlImage *source, const KlRecipe *recipe, KlProbeQuestion question,
                               GCancellable *cancel, KlProbe *probe, GError **error)
{
    g_autoptr(KlRecipe) settled = kl_recipe_copy(recipe);
    KlStep *last = kl_recipe_step(settled, settled->len - 1);

    last->unsettled = question.unsettled;
    if (!kl_settle_last(settled, source, question.kind == KL_PROBE_MASK_SETTINGS, cancel, error))
        return FALSE;
    for (int i = 0; i < last->filter->n_params; i++)
        *probe->settings[i].numbers = *kl_step_value(last, i);
    return TRUE;
}

gboolean kl_probe_run(KlPipeline *pipeline, KlImage *source, const KlRecipe *recipe,
                      KlProbeQuestion question, GCancellable *cancel, KlProbe *probe,
                      GError **error)
{
    memset(probe, 0, sizeof *probe);
    if (question.unsettled)
        return probe_settings(source, recipe, question, cancel, probe, error);
    if (question.kind == KL_PROBE_COLOUR || question.kind == KL_PROBE_PIXEL)
        return probe_point(pipeline, source, recipe, question, cancel, probe, error);

    g_autoptr(KlImage) sample = take_sample(pipeline, recipe, question.kind, cancel, error);

    if (sample)
        (question.kind == KL_PROBE_MASK ? shrink_mask : count_levels)(&sample->pixels, probe);
    return sample != NULL;
}
