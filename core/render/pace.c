#include "render/pace.h"

#include <math.h>

/* For guessing at a filter that has not run yet. */
#define GPU_SPEED 30
/* The quickest filter on a good device is this much faster than the guess. */
#define BEST_OVER_GUESS 10

/* A draft gets coarser when it takes longer than this, and finer when it would then take less than
 * a share of it. The gap keeps it steady, as each change shrinks the source anew. */
static const double too_slow_ms[] = { 16, 35 };
#define QUICK_ENOUGH 0.7

enum {
    /* Times on a busy computer jump across any gap, so a coarser draft stays for this many frames.
     */
    HOLD_FRAMES = 20,
};

typedef struct {
    double ms_per_pixel;
    double scale; /* 0 if there is no sample yet */
} Sample;

/* The quicker of the last two runs counts: one may have waited for a compiler, or for a core. */
typedef struct {
    Sample exact[2], draft[2];
    int runs;
} History;

struct KlPace {
    double ms_per_cost;
    GHashTable *histories; /* by id, so that a filter keeps its history while it is edited */
    int coarseness;        /* of the last draft: an index into too_slow_ms, or just past it */
    int hold_frames;
};

KlPace *kl_pace_new(gboolean is_gpu)
{
    KlPace *self = g_new0(KlPace, 1);

    self->ms_per_cost = KL_MS_PER_COST / (is_gpu ? GPU_SPEED : 1);
    self->histories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return self;
}

void kl_pace_free(KlPace *self)
{
    g_hash_table_unref(self->histories);
    g_free(self);
}

/* A filter that is cut into bands takes as long at any width. */
static gboolean slows_with_lengths(const KlNode *node)
{
    const KlFilter *filter = node->step.filter;

    for (int i = 0; node->plan.pacing != KL_PACING_BANDS && i < filter->n_params; i++) {
        if (filter->params[i].unit == KL_UNIT_PIXELS)
            return TRUE;
    }
    return FALSE;
}

/* A pixel may cost as much as a length, or as its square. This assumes the worse. */
static double rate_at(const KlNode *node, Sample sample, double scale)
{
    double growth = slows_with_lengths(node) ? scale / sample.scale : 1;

    return sample.ms_per_pixel * fmax(growth, growth * growth);
}

static History *history_of(const KlPace *self, const KlNode *node)
{
    return g_hash_table_lookup(self->histories, node->step.filter->id);
}

static double ms_per_pixel(const KlPace *self, const KlNode *node, double scale)
{
    const History *history = history_of(self, node);

    if (!history)
        return self->ms_per_cost * node->plan.cost;

    gboolean by_drafts = scale < 1 ? history->draft[0].scale > 0 : history->exact[0].scale == 0;
    const Sample *samples = by_drafts ? history->draft : history->exact;

    return fmin(rate_at(node, samples[0], scale), rate_at(node, samples[1], scale));
}

double kl_pace_predict_ms(const KlPace *self, const KlRoute *route, int index)
{
    const KlNode *node = kl_graph_node(route->graph, index);

    if (!kl_route_runs(route, index))
        return 0;
    return ms_per_pixel(self, node, node->scale) * (double)route->stops[index].pixels;
}

/* A first run is always slow, so it counts for less. */
KlEstimate kl_pace_estimate(const KlPace *self, const KlRoute *route)
{
    KlEstimate total = { 0, TRUE };

    for (int i = 1; i <= route->goal->index; i++) {
        const History *history = history_of(self, kl_graph_node(route->graph, i));

        total.known &= history || !kl_route_runs(route, i);
        total.ms += kl_pace_predict_ms(self, route, i) *
                    (history ? history->runs / 2.0 : 1.0 / BEST_OVER_GUESS);
    }
    return total;
}

void kl_pace_note(KlPace *self, const KlRoute *route, int index, double elapsed_ms,
                  gboolean finished)
{
    const KlNode *node = kl_graph_node(route->graph, index);
    History *history = history_of(self, node);
    Sample sample = { elapsed_ms / (double)route->stops[index].pixels, node->scale };

    if (!finished && elapsed_ms < kl_pace_predict_ms(self, route, index))
        return;
    if (!history) {
        history = g_new0(History, 1);
        g_hash_table_insert(self->histories, g_strdup(node->step.filter->id), history);
    }

    Sample *samples = node->scale < 1 ? history->draft : history->exact;

    samples[1] = finished && samples[0].scale > 0 ? samples[0] : sample;
    samples[0] = sample;
    history->runs = MIN(history->runs + (finished ? 1 : 2), 2);
}

/* A model that scales every picture to one size takes as long for any draft. */
static gboolean repays_coarsening(const KlNode *node)
{
    KlJob speck = { node->step.filter, .values = node->step.values, .input = { 1, 1 } };

    return node->plan.coarsest_draft < 0.5 && kl_job_plan(&speck).overview.width <= 1;
}

/* Nodes that a draft has cached count too, or the scale would depend on which slider moves. */
static double coarsenable_ms(const KlPace *self, const KlRoute *exact, const KlNode *start,
                             double scale)
{
    double total_ms = 0;

    for (int i = start->index + 1; i < exact->goal->index; i++) {
        const KlNode *node = kl_graph_node(exact->graph, i);

        if (kl_route_runs(exact, i) && repays_coarsening(node))
            total_ms +=
                ms_per_pixel(self, node, scale) * (double)exact->stops[i].pixels * scale * scale;
    }
    return total_ms;
}

double kl_pace_draft_scale(KlPace *self, const KlRoute *exact, const KlNode *start, double zoom,
                           gboolean may_coarsen)
{
    /* The first is a power of two from half of @zoom up to just below it, so that zooming seldom
     * changes it. */
    const double scales[] = { fmin(1, exp2(ceil(log2(zoom)) - 1)), fmin(1, zoom / 2),
                              fmin(1, zoom / 4) };

    for (int i = start->index + 1; i < exact->goal->index; i++) {
        if (kl_graph_node(exact->graph, i)->plan.coarsest_draft == 0)
            return 1;
    }
    if (!may_coarsen || coarsenable_ms(self, exact, start, scales[0]) == 0)
        return scales[0];
    self->hold_frames = MAX(self->hold_frames - 1, 0);
    while (self->hold_frames == 0 && self->coarseness > 0 &&
           coarsenable_ms(self, exact, start, scales[self->coarseness - 1]) <
               QUICK_ENOUGH * too_slow_ms[self->coarseness - 1])
        self->coarseness--;
    while (self->coarseness < (int)G_N_ELEMENTS(too_slow_ms) &&
           coarsenable_ms(self, exact, start, scales[self->coarseness]) >
               too_slow_ms[self->coarseness]) {
        self->coarseness++;
        self->hold_frames = HOLD_FRAMES;
    }
    return scales[self->coarseness];
}
