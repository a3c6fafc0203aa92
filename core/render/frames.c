#include "builtins/colour-table.h"
#include "render/render.h"

#include <math.h>

/* What a frame may take and still be on a 60 Hz display in time. */
#define FRAME_BUDGET_MS 10.0
/* If the exact frame takes longer, finer drafts come before it. */
#define PATIENCE_MS 500.0

enum {
    FRAMES_PER_DRAG = 5,
};

/* One way to make a frame. */
typedef struct {
    KlGraph *graph;
    KlRoute *route;
    KlShelf shelf;
} Way;

static void way_clear(Way *self)
{
    g_clear_pointer(&self->graph, kl_graph_free);
    g_clear_pointer(&self->route, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Way, way_clear)

/* Takes the @graph of a result or of its draft. */
static Way way_to_show(KlPipeline *self, KlGraph *graph, const KlLayout *layout, KlShelf shelf)
{
    if (layout->marks_clipping)
        kl_graph_mark_clipping(graph);
    kl_graph_add_view(graph, kl_rect_size(layout->placed), self->colours);
    return (Way){ graph, kl_route_new(graph, graph->result, layout->visible, self->cache), shelf };
}

/* With none of the cache. */
static KlRoute *whole_route(const Way *way)
{
    const KlNode *view = way->graph->result;

    return kl_route_new(way->graph, view, way->route->stops[view->index].area, NULL);
}

static double predict_ms(const KlPipeline *self, const Way *way)
{
    double total_ms = 0;

    for (int i = 1; i <= way->graph->result->index; i++) {
        const KlNode *node = kl_graph_node(way->graph, i);
        /* A draft shrinks its input once for a whole drag. */
        gboolean shrinks = node->n_near > 0 && node->scale < kl_node_input(node, 0)->scale;

        total_ms += kl_pace_predict_ms(self->pace, way->route, i) / (shrinks ? FRAMES_PER_DRAG : 1);
    }
    return total_ms;
}

static void note_recipe(KlPipeline *self, const KlRecipe *recipe)
{
    guint same = 0;

    if (self->shown && kl_recipe_equal(recipe, self->shown))
        return;
    while (self->shown && same < MIN(recipe->len, self->shown->len) &&
           kl_step_equal(kl_recipe_step(recipe, same), kl_recipe_step(self->shown, same)))
        same++;
    self->dragged = same;
    g_clear_pointer(&self->shown, g_array_unref);
    self->shown = kl_recipe_copy(recipe);
}

/* A draft starts from the last exact result that is cached, and so has all its detail. */
static guint find_first_drafted(const KlPipeline *self, const Way *exact, const KlRoute *whole)
{
    for (guint i = exact->graph->step_inputs->len; i-- > 1;) {
        const KlNode *input = exact->graph->step_inputs->pdata[i];

        if (kl_cache_find(self->cache, input, whole->stops[input->index].area))
            return i;
    }
    return 0;
}

/* Twice the last, up to the view's own resolution; or 1 for none. */
static double finer_scale(const KlPipeline *self, const Way *exact, double zoom)
{
    if (self->drafted_scale == 0 || self->drafted_scale >= zoom ||
        predict_ms(self, exact) <= PATIENCE_MS)
        return 1;
    return fmin(2 * self->drafted_scale, zoom);
}

/* It has no graph if the exact frame is the better choice. */
static Way find_draft(KlPipeline *self, const KlRecipe *recipe, const Way *exact,
                      const KlLayout *layout, KlRenderMode mode)
{
    g_autoptr(KlRoute) whole = whole_route(exact);
    guint first = find_first_drafted(self, exact, whole);
    const KlNode *start =
        first ? exact->graph->step_inputs->pdata[first] : kl_graph_node(exact->graph, 0);
    double scale =
        kl_pace_draft_scale(self->pace, whole, start, layout->zoom, mode == KL_RENDER_QUICK);

    if (scale < 1 && mode == KL_RENDER_FINER)
        scale = finer_scale(self, exact, layout->zoom);

    KlGraphOptions options = { NULL, KL_ANY_DEPTH, scale, first };
    KlGraph *graph = scale < 1 ? kl_pipeline_graph(self, recipe, options, NULL) : NULL;

    if (!graph)
        return (Way){ 0 };

    Way draft =
        way_to_show(self, graph, layout, mode == KL_RENDER_FINER ? KL_SHELF_NONE : KL_SHELF_DRAFT);
    double exact_ms = predict_ms(self, exact);
    double worthwhile_ms = exact_ms * (mode == KL_RENDER_FINER ? 0.3 : 0.8);

    if (mode != KL_RENDER_DRAFT &&
        (exact_ms <= FRAME_BUDGET_MS || predict_ms(self, &draft) >= worthwhile_ms))
        way_clear(&draft);
    return draft;
}

static gboolean go(KlRender *render, const Way *way, GCancellable *cancel, GError **error)
{
    KlPipeline *self = render->pipeline;
    const KlWatch *watch = self->watch;
    KlProgress progress = { cancel, watch ? watch->progress : NULL,
                            watch ? watch->kernels.data : NULL, 0, 1 };

    render->graph = way->graph;
    render->goal = way->graph->result;
    render->pinned = way->shelf ? kl_pipeline_dragged_input(self, way->graph) : NULL;

    gboolean fits = kl_render_fits(render, way->route);

    render->shelf = fits ? way->shelf : KL_SHELF_NONE;
    kl_cache_trim(self->cache, fits || !way->shelf ? way->graph : NULL, way->shelf);
    kl_cache_trim(kl_cache_of_device(self->device), way->graph, KL_SHELF_NONE);
    return fits ? kl_render_route(render, way->route, &progress, error)
                : kl_render_in_tiles(render, render->out->rect, &progress, error);
}

static gboolean has_transparency(const KlPixels *shown)
{
    for (gsize at = 3; at < kl_pixels_size_bytes(shown); at += 4) {
        if (shown->data[at] != 255)
            return TRUE;
    }
    return FALSE;
}

/* It has no graph after an error. */
static Way find_exact(KlPipeline *self, const KlRecipe *recipe, const KlView *view,
                      KlFrameInfo *frame, GError **error)
{
    KlGraph *graph = kl_pipeline_graph(self, recipe, (KlGraphOptions){ NULL, KL_ANY_DEPTH }, error);

    if (!graph)
        return (Way){ 0 };
    if (!self->knows_colours)
        self->colours = kl_colour_table_value(self->source->icc_profile);
    self->knows_colours = TRUE;
    *frame =
        (KlFrameInfo){ graph->result->plan.size, kl_view_layout(view, graph->result->plan.size),
                       .see_through = !kl_format_is_opaque(graph->result->plan.format) };
    return way_to_show(self, graph, &frame->layout, KL_SHELF_EXACT);
}

KlEstimate kl_pipeline_estimate_view(KlPipeline *self, const KlRecipe *recipe, const KlView *view)
{
    KlFrameInfo frame;
    g_auto(Way) exact = find_exact(self, recipe, view, &frame, NULL);

    if (!exact.graph)
        return (KlEstimate){ 0 };

    g_autoptr(KlRoute) whole = whole_route(&exact);
    KlEstimate estimate = kl_pace_estimate(self->pace, whole);

    estimate.ms +=
        kl_record_estimate(&self->downloads, (double)kl_rect_pixels(frame.layout.visible)).ms;
    return estimate;
}

gboolean kl_pipeline_render_view(KlPipeline *self, const KlRecipe *recipe, const KlView *view,
                                 KlRenderMode mode, void *memory, GCancellable *cancel,
                                 KlFrameInfo *frame, GError **error)
{
    g_auto(Way) exact = find_exact(self, recipe, view, frame, error);
    g_auto(Way) draft = { 0 };

    if (!exact.graph)
        return FALSE;
    if (mode == KL_RENDER_UNKEPT)
        exact.shelf = KL_SHELF_NONE;
    else
        note_recipe(self, recipe);
    if (mode != KL_RENDER_UNKEPT && mode != KL_RENDER_EXACT)
        draft = find_draft(self, recipe, &exact, &frame->layout, mode);

    KlPixels out = { memory, frame->layout.visible, KL_FORMAT_DISPLAY };
    KlRender render = { self, .out = &out, .is_live = TRUE };

    if (!go(&render, draft.graph ? &draft : &exact, cancel, error))
        return FALSE;
    if (mode != KL_RENDER_UNKEPT)
        self->drafted_scale = render.graph->scale;
    frame->draft = draft.graph != NULL;
    frame->see_through = frame->see_through && has_transparency(&out);
    frame->cost = render.cost;
    kl_record_note(&self->downloads, render.cost.download_ms, (double)kl_rect_pixels(out.rect));
    return TRUE;
}
