#include "jobs/result.h"

#include "render/route.h"

/* Strips are halved until no node has more pixels than this. */
#define STRIP_PIXELS (4.0 * (1 << 20))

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
} Result;

static void free_result(void *data)
{
    Result *self = data;

    kl_rows_unref(self->source);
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
    if (self->recolours)
        kl_pixels_clear_hidden_colours(rows, self->keeps_shape ? &order.part : NULL);
    return index + 1 < self->n_strips ||
           kl_rows_get(self->source, source_rows - 1, source_rows, NULL, error);
}

/* ---- Planning ---- */

static gboolean needs_all_at_once(const KlGraph *graph)
{
    for (guint i = 1; i < graph->nodes->len; i++) {
        const KlFilterPlan *plan = &kl_graph_node(graph, (int)i)->plan;

        if (plan->overview.width > 0 || plan->minds_gray)
            return TRUE;
    }
    return kl_graph_find_reader_of_all(graph) != NULL;
}

static KlRoute *route_of_strip(const KlGraph *graph, int top, int rows)
{
    KlSize size = graph->result->plan.size;

    return kl_route_new(graph, graph->result,
                        (KlRect){ 0, top, size.width, MIN(rows, size.height - top) }, NULL);
}

/* Of any node, for so many @rows in the middle. */
static double most_pixels(const KlGraph *graph, int rows)
{
    g_autoptr(KlRoute) route =
        route_of_strip(graph, (graph->result->plan.size.height - rows) / 2, rows);
    gint64 most = 0;

    for (int i = 0; i <= route->goal->index; i++)
        most = MAX(most, kl_rect_pixels(route->stops[i].area));
    return (double)most;
}

/* Each strip works through its halo again. That may cost more where the strips are large. */
static int choose_strip_rows(const KlGraph *graph)
{
    int rows = graph->result->plan.size.height;

    if (needs_all_at_once(graph))
        return rows;
    for (double pixels = most_pixels(graph, rows); rows > 1 && pixels > STRIP_PIXELS;) {
        double halved = most_pixels(graph, kl_ceil_div(rows, 2));

        if (halved > pixels * (pixels > 4 * STRIP_PIXELS ? 0.8 : 0.58))
            break;
        rows = kl_ceil_div(rows, 2);
        pixels = halved;
    }
    return rows;
}

/* The source never has to go back: it keeps the rows that a later strip needs. If that is most of
 * them, as for a turn, it is read whole at once. */
static void find_spans(Result *self, const KlGraph *graph)
{
    Span all = { 0, kl_graph_node(graph, 0)->plan.size.height };
    int later_top = all.bottom;
    gboolean is_most = self->n_strips == 1;

    self->spans = g_new(Span, self->n_strips);
    for (int i = self->n_strips; !is_most && i-- > 0;) {
        g_autoptr(KlRoute) route = route_of_strip(graph, i * self->strip_rows, self->strip_rows);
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

    self->keeps_shape = TRUE;
    for (guint i = 1; i < graph->nodes->len; i++) {
        const KlNode *node = graph->nodes->pdata[i];

        if (node->is_constant)
            continue;
        metadata->transposed ^= node->plan.turn.transpose;
        self->recolours |= node->plan.effect != KL_EFFECT_MOVES;
        self->keeps_shape &= !kl_orientation_turns(node->plan.turn) &&
                             kl_format_is_opaque(kl_step_outline(&node->step).format) &&
                             kl_size_equal(node->plan.size, source->size);
    }
    metadata->recoloured = self->recolours;
    metadata->may_be_opaque =
        kl_format_is_opaque(source->format) && !kl_format_is_opaque(graph->result->plan.format);
}

static KlGraph *plan_on(KlDevice *device, const KlPixels *source, const KlFiltering *filtering,
                        GError **error)
{
    return kl_graph_new(filtering->recipe, source,
                        &(KlGraphOptions){ device, filtering->depth_bits }, error);
}

KlRows *kl_result_new(KlRows *source, const KlFiltering *filtering, GError **error)
{
    const KlImage *original = kl_rows_header(source);
    g_autoptr(KlGraph) graph = plan_on(NULL, &original->pixels, filtering, error);

    if (!graph || kl_graph_is_empty(graph))
        return graph ? kl_rows_ref(source) : NULL;

    const KlFilterPlan *plan = &graph->result->plan;
    g_autoptr(KlImage) header =
        kl_image_new_header(plan->size.width, plan->size.height, plan->format, NULL);
    Result *self = g_new(Result, 1);

    *self =
        (Result){ kl_rows_ref(source), *filtering, plan->size.height, choose_strip_rows(graph) };
    self->n_strips = kl_ceil_div(self->height, self->strip_rows);
    kl_image_inherit_metadata(header, original);
    note_changes(self, graph, &header->metadata);
    find_spans(self, graph);
    return kl_rows_new(header, (KlRowMaker){ fill, self, free_result, self->strip_rows });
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
