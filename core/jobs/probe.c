#include "jobs/probe.h"

#include "builtins/builtins.h"
#include "recipe/geometry.h"

#include <math.h>

/* Enough to tame noise, and little enough to hit a thin line. */
#define PICKED_RADIUS 1
#define SAMPLED_PIXELS 512 /* along the longer side */

/* Single pixels are picked out for the copy: means would hide the darkest and the lightest. */
static KlRecipe *on_small_copy(const KlRecipe *recipe, KlSize source)
{
    double scale = fmin((double)SAMPLED_PIXELS / MAX(source.width, source.height), 1);
    g_auto(KlStep) shrink = kl_step_new_with(
        &kl_filter_resize, "method=nearest,long-side=" G_STRINGIFY(SAMPLED_PIXELS), source);
    KlRecipe *small = kl_recipe_new();

    kl_recipe_append(small, &shrink);
    for (guint i = 0; i < recipe->len; i++)
        kl_recipe_append_in_pixels(small, kl_recipe_step(recipe, i),
                                   kl_recipe_input_size(recipe, i, source), scale);
    return small;
}

/* By the mean of squares of pixels, so that a thin stroke still shows. */
static void shrink_mask(const KlPixels *mask, KlProbe *probe)
{
    int side = kl_ceil_div(MAX(mask->rect.width, mask->rect.height), KL_PROBED_MASK_SIDE);
    KlSize size = { kl_ceil_div(mask->rect.width, side), kl_ceil_div(mask->rect.height, side) };

    *probe = (KlProbe){ .mask_size = size };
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

static void sum_up(const KlPixels *pixels, KlProbe *probe)
{
    const guint16 *pixel = (const void *)pixels->data;
    double total = 0;

    *probe = (KlProbe){ 0 };
    for (gint64 i = 0; i < kl_rect_pixels(pixels->rect); i++, pixel += 4) {
        total += pixel[3];
        for (int c = 0; c < 3; c++) {
            probe->colour[c] += (double)pixel[c] * pixel[3] / G_MAXUINT16;
            probe->histogram[c][pixel[c] >> 8] += (float)pixel[3];
        }
    }
    for (int c = 0; c < 3; c++)
        probe->colour[c] /= fmax(total, 1);
}

gboolean kl_probe_run(KlPipeline *pipeline, const KlImage *source, const KlRecipe *recipe,
                      KlProbeQuestion question, GCancellable *cancel, KlProbe *probe,
                      GError **error)
{
    const KlPoint *point = question.kind == KL_PROBE_COLOUR ? &question.point : NULL;
    KlGraphOptions options = { .depth_bits = 16, .ends_in_mask = question.kind == KL_PROBE_MASK };
    g_autoptr(KlRecipe) steps =
        point ? kl_recipe_copy(recipe) : on_small_copy(recipe, kl_image_size(source));
    g_autoptr(KlGraph) graph = kl_graph_new(steps, &source->pixels, &options, error);

    if (!graph)
        return FALSE;

    KlPixels shape = kl_node_shape(graph->result);
    KlRect all = shape.rect;

    if (point) {
        KlRect pixel = { (int)CLAMP(point->x * all.width, 0, all.width - 1),
                         (int)CLAMP(point->y * all.height, 0, all.height - 1), 1, 1 };

        shape.rect = kl_rect_intersect(kl_rect_grow(pixel, PICKED_RADIUS), all);
    }

    g_autoptr(KlImage) part = kl_image_new_like(shape, error);

    if (!part)
        return FALSE;
    part->pixels.rect = shape.rect;
    if (!kl_pipeline_peek(pipeline, steps, &part->pixels, cancel, error))
        return FALSE;
    (options.ends_in_mask ? shrink_mask : sum_up)(&part->pixels, probe);
    return TRUE;
}
