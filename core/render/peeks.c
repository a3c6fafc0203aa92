#include "recipe/geometry.h"
#include "render/graph-private.h"
#include "render/render.h"

#include <math.h>

static gboolean run_peek(KlRender *render, GCancellable *cancel, GError **error)
{
    KlPipeline *self = render->pipeline;
    KlRect area = render->out->rect;
    g_autoptr(KlRoute) route = kl_route_new(render->graph, render->goal, area, self->cache);

    render->is_peek = TRUE;
    kl_cache_trim(kl_cache_of_device(self->device), render->graph, KL_SHELF_NONE);
    /* Only a pipeline that shows frames has anything to start from. */
    return self->shown && kl_render_fits(render, route)
               ? kl_render_route(render, route, &(KlProgress){ cancel }, error)
               : kl_render_in_tiles(render, area, &(KlProgress){ cancel }, error);
}

gboolean kl_pipeline_peek(KlPipeline *self, const KlRecipe *recipe, const KlPixels *out,
                          GCancellable *cancel, GError **error)
{
    KlGraphOptions options = { .depth_bits = kl_format_depth(out->format) };
    g_autoptr(KlGraph) graph = kl_pipeline_graph(self, recipe, options, error);

    if (!graph)
        return FALSE;

    /* A goal always runs, so it must be no more than a copy of what may be cached. */
    const KlNode *copy =
        kl_graph_add_node(graph, kl_step_new(&kl_filter_crop), graph->result, NULL);

    return run_peek(&(KlRender){ self, graph, copy, out }, cancel, error);
}

/* Picking pixels is next to free, however many there are to pick from. */
static double predict_ms(const KlPipeline *self, const KlGraph *graph)
{
    const KlNode *goal = graph->result;
    g_autoptr(KlRoute) route = kl_route_new(graph, goal, kl_rect_of(goal->plan.size), self->cache);
    double total_ms = 0;

    for (int i = 1; i <= goal->index; i++) {
        if (kl_graph_node(graph, i)->place != KL_NO_PLACE)
            total_ms += kl_pace_predict_ms(self->pace, route, i);
    }
    return total_ms;
}

/* Of the input of step @first, or of the result if that is larger. */
static int longest_side(const KlPipeline *self, const KlRecipe *recipe, guint first)
{
    KlSize input = kl_recipe_input_size(recipe, first, kl_image_size(self->source));
    KlSize result = kl_recipe_input_size(recipe, recipe->len, kl_image_size(self->source));

    return MAX(MAX(input.width, input.height), MAX(result.width, result.height));
}

static KlGraph *choose_graph(const KlPipeline *self, const KlRecipe *recipe, KlSampling sampling,
                             GError **error)
{
    for (guint first = sampling.of_mask ? 0 : recipe->len;; first--) {
        KlGraphOptions options = {
            .depth_bits = KL_ANY_DEPTH,
            .draft_scale = fmin((double)sampling.long_side / longest_side(self, recipe, first), 1),
            .first_drafted = first,
            .ends_in_mask = sampling.of_mask,
            .picks_pixels = TRUE,
        };
        g_autoptr(KlGraph) graph = kl_pipeline_graph(self, recipe, options, error);

        if (!graph || (first == 0 && sampling.insists) ||
            predict_ms(self, graph) <= sampling.budget_ms)
            return g_steal_pointer(&graph);
        if (first == 0)
            break;
    }
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT, "A sample would take too long");
    return NULL;
}

KlImage *kl_pipeline_sample(KlPipeline *self, const KlRecipe *recipe, KlSampling sampling,
                            GCancellable *cancel, GError **error)
{
    g_autoptr(KlGraph) graph = choose_graph(self, recipe, sampling, error);
    g_autoptr(KlImage) sample =
        graph ? kl_image_new_like(kl_node_shape(graph->result), error) : NULL;

    if (!sample)
        return NULL;

    /* Its filters are fused as those of the frames are, so that nothing is compiled twice. */
    KlRender render = { self,
                        graph,
                        graph->result,
                        &sample->pixels,
                        .is_live = TRUE,
                        .pinned = kl_pipeline_dragged_input(self, graph) };

    return run_peek(&render, cancel, error) ? g_steal_pointer(&sample) : NULL;
}
