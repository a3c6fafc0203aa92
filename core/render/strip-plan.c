#include "render/strip-plan.h"

#include "base/parallel.h"

/* Strips are halved until no node has more pixels than this. Each core needs a share of one. */
#define STRIP_PIXELS ((kl_parallel_threads() < 8 ? 4.0 : 8.0) * (1 << 20))

/* A GPU is sent all of such a source for each strip. */
#define MAX_STRIPS_OF_WHOLE_SOURCE 8

static gboolean has_model(const KlGraph *graph)
{
    for (guint i = 1; i < graph->nodes->len; i++) {
        const KlFilterPlan *plan = &kl_graph_node(graph, (int)i)->plan;

        if (plan->overview.width > 0 || plan->minds_gray)
            return TRUE;
    }
    return FALSE;
}

static gboolean reads_all(const KlNode *node)
{
    return node->plan.reads_all && !node->is_constant;
}

static gboolean strips_repeat_work(const KlGraph *graph)
{
    for (guint i = 1; i < graph->nodes->len; i++) {
        const KlNode *node = graph->nodes->pdata[i];

        if (reads_all(node) && (!node->plan.cuts_freely || kl_node_input(node, 0)->index > 0))
            return TRUE;
    }
    return FALSE;
}

KlRoute *kl_strip_route(const KlGraph *graph, int top, int rows)
{
    KlSize size = graph->result->plan.size;

    return kl_route_new(graph, graph->result,
                        (KlRect){ 0, top, size.width, MIN(rows, size.height - top) }, NULL);
}

/* Of any node, for so many @rows in the middle. */
static double most_pixels(const KlGraph *graph, int rows)
{
    g_autoptr(KlRoute) route =
        kl_strip_route(graph, (graph->result->plan.size.height - rows) / 2, rows);
    gint64 most = 0;

    for (int i = 0; i <= route->goal->index; i++)
        most = MAX(most, kl_rect_pixels(route->stops[i].area));
    return (double)most;
}

/* Each strip works through its halo again. That may cost more where the strips are large. */
int kl_strip_rows(const KlGraph *graph)
{
    int rows = graph->result->plan.size.height;

    if (has_model(graph) || strips_repeat_work(graph))
        return rows;
    if (kl_graph_find_reader_of_all(graph))
        return kl_ceil_div(rows, (int)MIN(1 + 4 * most_pixels(graph, rows) / STRIP_PIXELS,
                                          MAX_STRIPS_OF_WHOLE_SOURCE));
    for (double pixels = most_pixels(graph, rows); rows > 1 && pixels > STRIP_PIXELS;) {
        double halved = most_pixels(graph, kl_ceil_div(rows, 2));

        if (halved > pixels * (pixels > 4 * STRIP_PIXELS ? 0.8 : 0.58))
            break;
        rows = kl_ceil_div(rows, 2);
        pixels = halved;
    }
    return rows;
}

/* A model looks at the source itself, an OpenCL filter's pixels stay on its device, and a step
 * cannot be parted from its masks. */
int kl_strip_find_cut(const KlGraph *graph)
{
    const KlNode *reader = kl_graph_find_reader_of_all(graph);
    const GPtrArray *inputs = graph->step_inputs;
    guint next = 0;

    if (!reader || reader->is_inner || has_model(graph) || reader->plan.needs_opencl ||
        kl_format_depth(reader->plan.format) == 8)
        return -1;
    while (next < inputs->len && ((const KlNode *)inputs->pdata[next])->index < reader->index)
        next++;
    if (kl_node_input(reader, 0)->index > 0)
        return (int)next - 1;

    gboolean is_followed = kl_format_depth(graph->result->plan.format) == 8 ||
                           (next < inputs->len && inputs->pdata[next] != graph->result);

    return is_followed && strips_repeat_work(graph) ? (int)next : -1;
}
