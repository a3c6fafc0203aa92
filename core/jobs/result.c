/* A recipe with a filter that reads anywhere runs in legs, each a result of its own. */
#include "jobs/result.h"

#include "base/forecast.h"
#include "render/strip-plan.h"

/* Rows of the source. */
typedef struct {
    int top, bottom;
} Span;

typedef struct {
    KlRows *source;
    KlFiltering filtering;
    int height, strip_rows, n_strips;
    Span *spans;          /* what must be at hand for each strip */
    gboolean recolours;   /* so it may hide colours */
    gboolean keeps_shape; /* so what was hidden before is not its doing */
    KlRecipe *recipe;     /* a reference to that of the filtering */
    GPtrArray *forecasts; /* a reference: all legs report to these */
    gboolean is_last;
} Result;

static void free_result(void *data)
{
    Result *self = data;

    kl_rows_unref(self->source);
    g_array_unref(self->recipe);
    g_ptr_array_unref(self->forecasts);
    g_free(self->spans);
    g_free(self);
}

static gboolean fill(const KlPixels *rows, void *data, GError **error)
{
    Result *self = data;
    const KlFiltering *filtering = &self->filtering;
    int index = rows->rect.y / self->strip_rows;
    KlOrder order = { kl_rows_header(self->source), .recipe = filtering->recipe, .out = rows,
                      .later_pieces =
                          (filtering->later_images + 1.0) * self->n_strips - index - 1 };
    int source_rows = order.source->pixels.rect.height;
    KlProgress part = kl_progress_part(filtering->progress, (double)rows->rect.y / self->height,
                                       (double)kl_rect_bottom(rows->rect) / self->height);

    if (!kl_rows_get(self->source, self->spans[index].top, self->spans[index].bottom, &order.part,
                     error) ||
        !kl_processor_render(filtering->processor, &order, &part, error))
        return FALSE;
    if (self->recolours && self->is_last)
        kl_pixels_clear_hidden_colours(rows, self->keeps_shape ? &order.part : NULL);
    return index + 1 < self->n_strips ||
           kl_rows_get(self->source, source_rows - 1, source_rows, NULL, error);
}

/* ---- Planning ---- */

/* The source never has to go back: it keeps the rows that a later strip needs. If that is most of
 * them, as for a turn, it is read whole at once. */
static void find_spans(Result *self, const KlGraph *graph)
{
    Span all = { 0, kl_graph_node(graph, 0)->plan.size.height };
    int later_top = all.bottom;
    gboolean is_most = self->n_strips == 1;

    self->spans = g_new(Span, self->n_strips);
    for (int i = self->n_strips; !is_most && i-- > 0;) {
        g_autoptr(KlRoute) route = kl_strip_route(graph, i * self->strip_rows, self->strip_rows);
        KlRect needed = route->stops[0].area;

        if (self->keeps_shape)
            needed = kl_rect_union(needed, route->stops[route->goal->index].area);
        later_top = MIN(later_top, needed.y);
        self->spans[i] = (Span){ later_top, kl_rect_bottom(needed) };
        is_most = kl_rect_bottom(needed) - later_top > all.bottom / 4 * 3;
    }
    for (int i = 0; is_most && i < self->n_strips; i++)
        self->spans[i] = all;
}

static void note_changes(Result *self, const KlGraph *graph, KlMetadata *metadata)
{
    const KlFilterPlan *source = &kl_graph_node(graph, 0)->plan;

    /* The @metadata may already tell of earlier legs. */
    self->recolours = metadata->recoloured;
    self->keeps_shape = !metadata->may_be_opaque;
    for (guint i = 1; i < graph->nodes->len; i++) {
        const KlNode *node = graph->nodes->pdata[i];

        if (node->is_constant || node->is_inner)
            continue;
        metadata->transposed ^= node->plan.turn.transpose;
        metadata->reframed |= node->step.filter->origin &&
                              (node->plan.effect == KL_EFFECT_WARPS ||
                               !kl_size_equal(node->plan.size, kl_node_input(node, 0)->plan.size));
        self->recolours |= node->plan.effect != KL_EFFECT_MOVES;
        self->keeps_shape &= !kl_orientation_turns(node->plan.turn) &&
                             kl_format_is_opaque(kl_step_outline(&node->step).format) &&
                             kl_size_equal(node->plan.size, source->size);
    }
    metadata->recoloured = self->recolours;
    metadata->may_be_opaque |=
        kl_format_is_opaque(source->format) && !kl_format_is_opaque(graph->result->plan.format);
}

static KlGraph *plan_on(KlDevice *device, const KlPixels *source, const KlFiltering *filtering,
                        GError **error)
{
    return kl_graph_new(filtering->recipe, source,
                        &(KlGraphOptions){ device, filtering->depth_bits }, error);
}

static KlRows *new_leg(KlRows *source, const KlGraph *graph, const KlFiltering *filtering,
                       GPtrArray *forecasts, gboolean is_last)
{
    const KlImage *original = kl_rows_header(source);
    const KlFilterPlan *plan = &graph->result->plan;
    g_autoptr(KlImage) header =
        kl_image_new_header(plan->size.width, plan->size.height, plan->format, NULL);
    /* A palette is gathered before it is used, and a second run might be on another device. */
    int strip_rows = original->metadata.index_bits ? plan->size.height : kl_strip_rows(graph);
    Result *self = g_new(Result, 1);

    *self = (Result){ kl_rows_ref(source),
                      *filtering,
                      plan->size.height,
                      strip_rows,
                      .recipe = g_array_ref((KlRecipe *)filtering->recipe),
                      g_ptr_array_ref(forecasts),
                      is_last };
    self->n_strips = kl_ceil_div(self->height, self->strip_rows);
    kl_image_inherit_metadata(header, original);
    note_changes(self, graph, &header->metadata);
    find_spans(self, graph);
    return kl_rows_new(header, (KlRowMaker){ fill, self, free_result, self->strip_rows });
}

/* Gives the result of the steps before @cut, in 16 bits. Leaves the others in @rest. */
static KlRows *new_first_leg(KlRows *source, guint cut, KlFiltering *filtering, KlRecipe *rest,
                             GPtrArray *forecasts)
{
    const KlPixels *shape = &kl_rows_header(source)->pixels;
    g_autoptr(KlRecipe) steps = kl_recipe_new();
    KlFiltering first = { steps, 16, filtering->processor, NULL, filtering->later_images };

    for (guint i = 0; i < filtering->recipe->len; i++)
        kl_recipe_append(i < cut ? steps : rest, kl_recipe_step(filtering->recipe, i));
    filtering->recipe = rest;

    g_autoptr(KlGraph) graph = plan_on(NULL, shape, &first, NULL);
    KlPixels between = kl_node_shape(graph->result);
    double guesses_ms[] = { kl_result_guess_ms(shape, &first),
                            kl_result_guess_ms(&between, filtering) };
    KlForecast *forecast = kl_forecast_new(filtering->progress, guesses_ms, 2);

    first.progress = kl_forecast_part(forecast, 0);
    filtering->progress = kl_forecast_part(forecast, 1);
    g_ptr_array_add(forecasts, forecast);
    return new_leg(source, graph, &first, forecasts, FALSE);
}

static KlRows *new_legs(KlRows *source, const KlFiltering *filtering, GPtrArray *forecasts,
                        GError **error)
{
    const KlImage *original = kl_rows_header(source);
    g_autoptr(KlGraph) graph = plan_on(NULL, &original->pixels, filtering, error);

    if (!graph || kl_graph_is_empty(graph))
        return graph ? kl_rows_ref(source) : NULL;

    /* Only one leg can tell the pixels that a filter has hidden from those that came so. */
    gboolean came_opaque =
        kl_format_is_opaque(original->pixels.format) || original->metadata.may_be_opaque;
    int cut = came_opaque ? kl_strip_find_cut(graph) : -1;

    if (cut < 0)
        return new_leg(source, graph, filtering, forecasts, TRUE);

    g_autoptr(KlRecipe) rest = kl_recipe_new();
    KlFiltering later = *filtering;

    later.depth_bits = kl_format_depth(graph->result->plan.format);

    g_autoptr(KlRows) between = new_first_leg(source, cut, &later, rest, forecasts);

    return new_legs(between, &later, forecasts, error);
}

KlRows *kl_result_new(KlRows *source, const KlFiltering *filtering, GError **error)
{
    g_autoptr(GPtrArray) forecasts =
        g_ptr_array_new_with_free_func((GDestroyNotify)kl_forecast_free);

    return new_legs(source, filtering, forecasts, error);
}

double kl_result_guess_ms(const KlPixels *source, const KlFiltering *filtering)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlGraph) graph = plan_on(cpu, source, filtering, NULL);
    double cost = 0;

    for (guint i = 1; graph && i < graph->nodes->len; i++) {
        const KlFilterPlan *plan = &kl_graph_node(graph, (int)i)->plan;

        cost += plan->cost * (double)kl_rect_pixels(kl_rect_of(plan->size));
    }
    return cost * KL_MS_PER_COST;
}
