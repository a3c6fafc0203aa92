#include "jobs/probe.h"

#include "recipe/geometry.h"

#include <math.h>

/* Enough to tame noise, and little enough to hit a thin line. */
#define PICKED_RADIUS 1
#define SAMPLED_SIDE 512.0

/* Single pixels are picked out for the copy: means would hide the darkest and the lightest. */
static KlRecipe *on_small_copy(const KlRecipe *recipe, KlSize source)
{
    double scale = fmin(SAMPLED_SIDE / MAX(source.width, source.height), 1);
    g_auto(KlStep) shrink =
        kl_step_new_with(kl_filter_find("resize", NULL), "method=nearest", source);
    KlRecipe *small = kl_recipe_new();

    *kl_step_value(&shrink, 0) = 100 * scale;
    kl_recipe_append(small, &shrink);
    for (guint i = 0; i < recipe->len; i++) {
        KlStep step = kl_step_in_pixels(kl_recipe_step(recipe, i),
                                        kl_recipe_input_size(recipe, i, source), scale);

        kl_recipe_append(small, &step);
    }
    return small;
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
                      const KlPoint *point, GCancellable *cancel, KlProbe *probe, GError **error)
{
    g_autoptr(KlRecipe) steps =
        point ? kl_recipe_copy(recipe) : on_small_copy(recipe, kl_image_size(source));
    g_autoptr(KlGraph) graph =
        kl_graph_new(steps, &source->pixels, &(KlGraphOptions){ .depth_bits = 16 }, error);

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
    if (!kl_pipeline_render(pipeline, steps, &part->pixels, &(KlProgress){ cancel }, NULL, error))
        return FALSE;
    sum_up(&part->pixels, probe);
    return TRUE;
}
