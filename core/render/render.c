#include "render/render.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

enum {
    /* Each tile repeats the work of a filter that needs the whole image. */
    MAX_WHOLE_IMAGE_TILES = 16,
    /* On the host, the results between the nodes take no more than the first if halving costs
     * little, and no more than the second, and a quarter of the image, if it helps at all. */
    PASSING_BYTES = 24 << 20,
    MOST_PASSING_BYTES = 96 << 20,
    /* At once: a varied blur's two weighed inputs, two means, and the picture before and after. */
    MOST_PASSING_NODES = 6,
};

gboolean kl_render_keeps_source(const KlRender *render)
{
    const KlPipeline *self = render->pipeline;
    const KlDeviceLimits *limits = &kl_device_info(self->device)->limits;
    /* A strip of an export has a pipeline of its own. */
    gboolean needs_all =
        render->is_live || kl_size_equal(kl_rect_size(render->out->rect), render->goal->plan.size);

    return !kl_device_cl(self->device) ||
           (needs_all && kl_pixels_size_bytes(&self->part) <=
                             MIN(limits->max_buffer_bytes, limits->budget_bytes / 2));
}

gboolean kl_render_fits(const KlRender *render, const KlRoute *route)
{
    const KlPipeline *self = render->pipeline;
    const KlDeviceLimits *limits = &kl_device_info(self->device)->limits;
    gboolean on_host = !kl_device_cl(self->device); /* where the source and result are borrowed */
    gsize uploaded = on_host                          ? 0
                     : kl_render_keeps_source(render) ? kl_pixels_size_bytes(&self->part)
                                                      : kl_route_bytes(route, 0);
    gsize total = uploaded;
    gsize largest = uploaded;
    gsize passing = 0;

    for (int i = 1; i + on_host <= route->goal->index; i++) {
        gsize bytes = kl_route_bytes(route, i);

        largest = MAX(largest, bytes);
        if (kl_render_passes_on(render, route, i))
            passing = MAX(passing, 2 * bytes);
        else if (kl_graph_node(route->graph, i)->is_passing)
            passing = MAX(passing, MOST_PASSING_NODES * bytes);
        else
            total += bytes;
    }
    return largest <= limits->max_buffer_bytes && total + passing <= limits->budget_bytes;
}

/* An overview has the nodes before it run once more, on all of the image, in tiles if they must. */
static gboolean render_whole_input(KlRender *render, const KlNode *node, GCancellable *cancel,
                                   GError **error)
{
    KlCache *cache = kl_render_cache_for(render, node);
    KlPixels out = kl_node_shape(node);

    if (kl_cache_find(cache, node, out.rect))
        return TRUE;

    g_autoptr(KlBuffer) target =
        kl_buffer_new(render->pipeline->device, out.rect, out.format, error);
    KlRender inner = { render->pipeline, render->graph, node,           &out,
                       target,           render->cost,  render->is_peek };

    if (!target || !kl_render_in_tiles(&inner, out.rect, &(KlProgress){ cancel }, error))
        return FALSE;
    if (!node->is_constant)
        render->cost = inner.cost;
    kl_cache_add(cache, node, g_steal_pointer(&target), KL_SHELF_WHOLE);
    return TRUE;
}

gboolean kl_render_whole_inputs(KlRender *render, const KlRoute *route, GCancellable *cancel,
                                GError **error)
{
    for (int i = 1; i <= route->goal->index; i++) {
        const KlNode *node = kl_graph_node(render->graph, i);

        for (int k = node->n_near; kl_route_runs(route, i) && k < (int)node->inputs->len; k++) {
            if (!render_whole_input(render, kl_node_input(node, k), cancel, error))
                return FALSE;
        }
    }
    return TRUE;
}

static gboolean fail_to_fit(const KlRender *render, GError **error)
{
    const KlNode *whole = kl_graph_find_reader_of_all(render->graph);
    const char *device = kl_device_info(render->pipeline->device)->name;
    g_autofree char *name = whole ? g_filename_display_name(whole->owner->id) : NULL;

    if (whole)
        return kl_fail(error, KL_ERROR_DEVICE,
                       _("%s needs the whole image at once, and %s has too little memory for that"),
                       name, device);
    return kl_fail(error, KL_ERROR_DEVICE, _("%s has too little memory for these filters"), device);
}

/* Half of @area: the first for an @index of 0, and the second for 1. */
static KlRect half_of(KlRect area, int index)
{
    if (area.width > area.height)
        return kl_rect_transposed(kl_rect_band(kl_rect_transposed(area), index, 2));
    return kl_rect_band(area, index, 2);
}

/* The host's memory is the user's, too, and small results stay in its caches. Tiles spare it,
 * unless they would be mostly halo. */
static gboolean tiles_spare_memory(const KlRender *render, const KlRoute *route, KlRect area)
{
    gsize bytes = kl_route_passing_bytes(route);

    if (kl_device_cl(render->pipeline->device) || kl_graph_find_reader_of_all(render->graph) ||
        kl_rect_pixels(area) == 1 || bytes <= PASSING_BYTES)
        return FALSE;

    g_autoptr(KlRoute) half = kl_route_new(render->graph, render->goal, half_of(area, 0), NULL);
    gboolean is_much =
        bytes > MOST_PASSING_BYTES + kl_pixels_size_bytes(&render->pipeline->part) / 4;

    return (double)kl_route_passing_bytes(half) < (double)bytes * (is_much ? 0.875 : 0.55);
}

gboolean kl_render_in_tiles(KlRender *render, KlRect area, const KlProgress *progress,
                            GError **error)
{
    g_autoptr(KlRoute) route = kl_route_new(render->graph, render->goal, area, NULL);

    if (render->goal->is_constant ||
        (!tiles_spare_memory(render, route, area) && kl_render_fits(render, route)))
        return kl_render_route(render, route, progress, error);
    if (kl_rect_pixels(area) == 1 ||
        (kl_graph_find_reader_of_all(render->graph) &&
         kl_rect_pixels(area) * MAX_WHOLE_IMAGE_TILES <= kl_rect_pixels(render->out->rect)))
        return fail_to_fit(render, error);

    KlProgress first_part = kl_progress_part(progress, 0, 0.5);
    KlProgress second_part = kl_progress_part(progress, 0.5, 1);

    return kl_render_in_tiles(render, half_of(area, 0), &first_part, error) &&
           kl_render_in_tiles(render, half_of(area, 1), &second_part, error);
}
