#include "render/route.h"

/* In pixels of the exact picture. */
#define CACHE_GRID 64.0

static KlRect grow_to_grid(KlRect rect, int grid)
{
    int x = rect.x / grid * grid;
    int y = rect.y / grid * grid;

    return (KlRect){ x, y, kl_round_up(kl_rect_right(rect), grid) - x,
                     kl_round_up(kl_rect_bottom(rect), grid) - y };
}

static void ask_inputs(KlRoute *self, const KlNode *node)
{
    KlStop *stop = &self->stops[node->index];
    KlJob job = kl_graph_job(self->graph, node, stop->area);
    KlRect region = kl_job_plan(&job).region;

    stop->pixels = MAX(kl_rect_pixels(stop->area), kl_rect_pixels(region));
    for (int i = 0; i < node->n_near; i++) {
        KlStop *input = &self->stops[kl_node_input(node, i)->index];

        input->area = input->readers++ > 0 ? kl_rect_union(input->area, region) : region;
    }
}

KlRoute *kl_route_new(const KlGraph *graph, const KlNode *goal, KlRect area, KlCache *cache)
{
    KlRoute *self = g_malloc0(sizeof *self + (goal->index + 1) * sizeof(KlStop));

    self->graph = graph;
    self->goal = goal;
    self->stops[goal->index].area = area;
    for (int i = goal->index; i > 0; i--) {
        const KlNode *node = kl_graph_node(graph, i);
        KlStop *stop = &self->stops[i];

        stop->area = kl_rect_intersect(stop->area, node->limit);
        if (kl_rect_is_empty(stop->area)) {
            stop->area = (KlRect){ 0 };
        } else if (cache && stop->readers > 0) {
            stop->found = kl_cache_find(cache, node, stop->area);
            stop->area =
                kl_rect_intersect(grow_to_grid(stop->area, MAX((int)(CACHE_GRID * node->scale), 1)),
                                  kl_rect_of(node->plan.size));
        }
        if (kl_route_runs(self, i))
            ask_inputs(self, node);
    }
    return self;
}

gsize kl_route_passing_bytes(const KlRoute *self)
{
    g_autofree int *read = g_new0(int, self->goal->index);
    gsize bytes = 0;
    gsize most = 0;

    for (int i = 1; i < self->goal->index; i++) {
        const KlNode *node = kl_graph_node(self->graph, i);

        if (!kl_route_runs(self, i))
            continue;
        bytes += kl_route_bytes(self, i);
        most = MAX(most, bytes);
        for (int k = 0; k < node->n_near; k++) {
            int input = kl_node_input(node, k)->index;

            if (++read[input] == self->stops[input].readers && kl_route_runs(self, input))
                bytes -= kl_route_bytes(self, input);
        }
    }
    return most;
}
