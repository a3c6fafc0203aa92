#include "base/clock.h"
#include "base/forecast.h"
#include "filter/news.h"
#include "image/profile.h"
#include "mfg/passes/compose.h"
#include "render/bands.h"
#include "render/render.h"
#include "scripts/mfg/mfg-fusion.h"

typedef struct {
    const KlBuffer *buffer;
    KlBuffer *owned; /* the same, if it goes after its last reader */
    int read;
} Result;

typedef struct {
    KlRender *render;
    const KlRoute *route;
    KlDevice *device;
    Result *results; /* by the nodes' indexes */
    KlForecast *forecast;
} Run;

static gboolean upload_source(Run *self, GError **error)
{
    KlPipeline *pipeline = self->render->pipeline;
    Result *source = &self->results[0];
    double start_ms = kl_now_ms();

    if (!pipeline->resident && kl_render_keeps_source(self->render))
        pipeline->resident =
            kl_buffer_upload(self->device, &pipeline->part, pipeline->part.rect, error);
    else if (!pipeline->resident)
        source->owned =
            kl_buffer_upload(self->device, &pipeline->part, self->route->stops[0].area, error);
    else
        start_ms = 0;
    if (kl_device_cl(self->device) && start_ms > 0)
        self->render->cost.upload_ms += kl_now_ms() - start_ms;
    source->buffer = pipeline->resident ? pipeline->resident : source->owned;
    return source->buffer != NULL;
}

static gboolean download(Run *self, GError **error)
{
    double start_ms = kl_now_ms();

    if (!kl_buffer_download(self->results[self->route->goal->index].buffer, self->render->out,
                            error))
        return FALSE;
    if (kl_device_cl(self->device))
        self->render->cost.download_ms += kl_now_ms() - start_ms;
    return TRUE;
}

/* Whether the goal can do its work on @node's result where its own will be, on the host. */
static gboolean shares_output(const Run *self, const KlNode *node)
{
    const KlRender *render = self->render;
    const KlNode *goal = render->goal;

    return goal->plan.works_in_place && node == kl_node_input(goal, 1) && !render->shelf &&
           self->route->stops[node->index].readers == 1 && !kl_device_cl(self->device);
}

static KlBuffer *output_for(const Run *self, const KlNode *node, GError **error)
{
    const KlRender *render = self->render;
    KlRect area = self->route->stops[node->index].area;

    if (node != render->goal && !shares_output(self, node))
        return kl_buffer_new(self->device, area, node->plan.format, error);
    if (!render->target)
        return kl_buffer_new_for(self->device, render->out, area, error);

    KlBuffer borrowed = { render->target->pixels, render->target->memory, self->device };

    return g_memdup2(&borrowed, sizeof borrowed);
}

static gboolean began_gray(KlPipeline *pipeline, const KlNode *node)
{
    if (!node->is_grayed && !pipeline->source_is_grey)
        pipeline->source_is_grey = kl_pixels_are_grey(&pipeline->part) ? 1 : -1;
    return node->is_grayed || pipeline->source_is_grey > 0;
}

gboolean kl_render_passes_on(const KlRender *render, const KlRoute *route, int index)
{
    const KlNode *node = kl_graph_node(route->graph, index);

    if (node == route->goal || node == render->pinned || !node->plan.formula ||
        !kl_route_runs(route, index) || route->stops[index].readers > 1)
        return FALSE;

    const KlNode *next = kl_graph_node(route->graph, index + 1);

    return next->plan.formula && kl_node_input(next, 0) == node && kl_route_runs(route, index + 1);
}

static void keep_result(Run *self, const KlNode *node, KlBuffer *output)
{
    const KlRender *render = self->render;
    Result *result = &self->results[node->index];

    result->buffer = output;
    if (render->shelf && node != render->goal && !node->is_passing &&
        !kl_render_passes_on(render, self->route, node->index))
        kl_cache_add(render->pipeline->cache, node, output, render->shelf);
    else
        result->owned = output;
}

static void release_inputs(Run *self, const KlNode *node)
{
    for (int i = 0; i < node->n_near; i++) {
        int index = kl_node_input(node, i)->index;

        if (++self->results[index].read == self->route->stops[index].readers)
            g_clear_pointer(&self->results[index].owned, kl_buffer_free);
    }
}

static const KlBuffer *near_input(const Run *self, const KlNode *node, int index)
{
    static const KlBuffer empty;
    const KlBuffer *buffer =
        index < node->n_near ? self->results[kl_node_input(node, index)->index].buffer : NULL;

    return buffer ? buffer : &empty;
}

/* All but the first near one. Free with g_free(). */
static const KlBuffer **find_further_inputs(const Run *self, const KlNode *node)
{
    int first = MIN(node->n_near, 1);
    const KlBuffer **buffers = g_new0(const KlBuffer *, node->inputs->len - first);

    for (int i = first; i < (int)node->inputs->len; i++) {
        const KlNode *input = kl_node_input(node, i);

        buffers[i - first] = i < node->n_near
                                 ? near_input(self, node, i)
                                 : kl_cache_find(kl_render_cache_for(self->render, input), input,
                                                 kl_rect_of(input->plan.size));
    }
    return buffers;
}

static void announce(const KlWatch *watch, const KlFilter *filter, KlPacing pacing)
{
    if (watch && watch->stage)
        watch->stage(filter, pacing, watch->kernels.data);
}

/* Of the nodes from @first to @last, the one to blame: the last with a script's code. */
static const KlNode *find_suspect(const KlGraph *graph, const KlNode *first, const KlNode *last)
{
    while (last != first && last->plan.pacing == KL_PACING_BANDS)
        last = kl_graph_node(graph, last->index - 1);
    return last;
}

/* Nodes that ran as one have equal shares. */
static void note_time(const Run *self, const KlNode *first, const KlNode *last, double elapsed_ms,
                      gboolean finished)
{
    const KlPipeline *pipeline = self->render->pipeline;
    const KlWatch *watch = pipeline->watch;
    double share_ms = elapsed_ms / (last->index + 1 - first->index);

    for (int i = first->index; i <= last->index; i++) {
        int place = kl_graph_node(self->route->graph, i)->place;

        kl_pace_note(pipeline->pace, self->route, i, share_ms, finished);
        if (watch && watch->spent && place != KL_NO_PLACE)
            watch->spent((guint)place, share_ms, watch->kernels.data);
    }
}

/* A filter that is cut into bands tells of no kernels, so all of it counts as one. */
static void tell_of_stage(KlJob job, const KlNode *node, double elapsed_ms)
{
    gint64 read_pixels =
        kl_rect_pixels(kl_rect_intersect(kl_job_plan(&job).region, job.src->pixels.rect));
    KlNews news = { KL_NEWS_STAGE, job.filter->id, .elapsed_ms = elapsed_ms };

    news.launch.moved_bytes =
        (double)read_pixels * kl_format_pixel_bytes(job.format) +
        (double)kl_rect_pixels(job.area) * kl_format_pixel_bytes(job.dst->pixels.format);
    job.filter = node->owner ? node->owner : job.filter;
    kl_job_tell(&job, &news);
}

/* A @job for the nodes from @first to @last, which lacks its buffers. */
static gboolean run_job(Run *self, KlJob job, const KlNode *first, const KlNode *last,
                        GError **error)
{
    KlRender *render = self->render;
    KlPipeline *pipeline = render->pipeline;
    const KlNode *suspect = find_suspect(self->route->graph, first, last);
    g_autofree const KlBuffer **others = find_further_inputs(self, first);
    double start_ms = kl_device_now_ms(self->device);

    if (render->shelf)
        kl_cache_drop(pipeline->cache, last);

    g_autoptr(KlBuffer) output = output_for(self, last, error);

    if (!output)
        return FALSE;
    job.src = near_input(self, first, 0);
    job.dst = output;
    job.others = others;
    job.began_gray = first->plan.minds_gray && began_gray(pipeline, first);
    job.progress = kl_forecast_part(self->forecast, last->index);
    job.interpreted = &render->cost.interpreted;
    if (render->shelf && first == last)
        job.memo = kl_cache_memo(pipeline->cache, first, render->shelf);
    announce(pipeline->watch, suspect->owner, suspect->plan.pacing);

    gboolean finished = kl_job_run_in_bands(&job, error);
    double elapsed_ms = kl_device_now_ms(self->device) - start_ms;

    if (!render->is_peek)
        note_time(self, first, last, elapsed_ms, finished);
    if (!finished)
        return FALSE;
    if (job.watch && first == last && last->plan.pacing == KL_PACING_BANDS)
        tell_of_stage(job, last, elapsed_ms);
    announce(pipeline->watch, NULL, KL_PACING_BANDS);
    render->cost.compute_ms += elapsed_ms;
    render->cost.stages_run++;
    keep_result(self, last, g_steal_pointer(&output));
    release_inputs(self, first);
    return TRUE;
}

static gboolean run_node(Run *self, const KlNode *node, GError **error)
{
    const KlWatch *watch = self->render->pipeline->watch;
    KlJob job = kl_graph_job(self->route->graph, node, self->route->stops[node->index].area);

    job.watch = watch ? &watch->kernels : NULL;
    return run_job(self, job, node, node, error);
}

/* ---- Formulas in a row ---- */

/* A watcher knows only the recipe's filters, so a fused kernel counts as one of them. */
typedef struct {
    const KlKernelWatch *watch;
    const KlFilter *owner;
} Deputy;

static void on_fused_begun(const KlFilter *filter, const char *kernel, void *data)
{
    const Deputy *deputy = data;

    deputy->watch->begin(deputy->owner, kernel, deputy->watch->data);
}

static void on_fused_ended(const KlFilter *filter, const char *kernel, double elapsed_ms,
                           void *data)
{
    const Deputy *deputy = data;

    deputy->watch->end(deputy->owner, kernel, elapsed_ms, deputy->watch->data);
}

static void on_fused_heard(const KlFilter *filter, const KlNews *news, void *data)
{
    const Deputy *deputy = data;

    if (deputy->watch->heard)
        deputy->watch->heard(deputy->owner, news, deputy->watch->data);
}

/* How many nodes from @first on can run as one. */
static int count_fusable(const Run *self, int first)
{
    const KlGraph *graph = self->route->graph;
    KlFormulaLoad load = { 0 };
    int last = first;

    if (!kl_render_passes_on(self->render, self->route, first))
        return 1;
    kl_formula_load_add(&load, kl_graph_node(graph, first)->plan.formula);
    while (kl_render_passes_on(self->render, self->route, last) &&
           kl_formula_load_add(&load, kl_graph_node(graph, last + 1)->plan.formula))
        last++;
    return last + 1 - first;
}

static gboolean run_formulas(Run *self, int first, int count, GError **error)
{
    const KlGraph *graph = self->route->graph;
    const KlWatch *watch = self->render->pipeline->watch;
    const KlNode *last = kl_graph_node(graph, first + count - 1);
    KlJob job =
        kl_graph_job(graph, kl_graph_node(graph, first), self->route->stops[last->index].area);
    g_autofree KlFusedPart *parts = g_new(KlFusedPart, count);
    g_autoptr(GArray) values = g_array_sized_new(FALSE, FALSE, sizeof(KlValue), KL_MAX_PARAMS);
    Deputy deputy = { watch ? &watch->kernels : NULL,
                      find_suspect(graph, kl_graph_node(graph, first), last)->owner };
    KlKernelWatch deputed = { on_fused_begun, on_fused_ended, &deputy, on_fused_heard,
                              watch ? watch->kernels.wishes : NULL };

    for (int i = 0; i < count; i++) {
        const KlNode *node = kl_graph_node(graph, first + i);

        parts[i] = (KlFusedPart){ node->step.filter, node->plan.formula };
        g_array_append_vals(values, node->step.values, node->plan.formula->n_params);
    }
    job.filter = kl_fusion_get(&job, parts, count, last->plan.format, self->render->is_live);
    job.values = (const KlValue *)(void *)values->data;
    job.watch = deputy.watch ? &deputed : NULL;
    if (job.filter && !run_job(self, job, kl_graph_node(graph, first), last, error))
        return FALSE;
    for (int i = first; i <= last->index; i++) {
        if (job.filter ? !kl_progress_update(kl_forecast_part(self->forecast, i), 1, error)
                       : !run_node(self, kl_graph_node(graph, i), error))
            return FALSE;
    }
    return TRUE;
}

/* ---- The route ---- */

static gboolean run_nodes(Run *self, GError **error)
{
    const KlRoute *route = self->route;

    if (route->stops[0].readers > 0 && !upload_source(self, error))
        return FALSE;
    for (int i = 1, count = 1; i <= route->goal->index; i += count) {
        self->results[i].buffer = route->stops[i].found;
        count = count_fusable(self, i);
        if (kl_route_runs(route, i) &&
            !(count > 1 ? run_formulas(self, i, count, error)
                        : run_node(self, kl_graph_node(route->graph, i), error)))
            return FALSE;
    }
    return !self->render->out->data || download(self, error);
}

gboolean kl_render_route(KlRender *render, const KlRoute *route, const KlProgress *progress,
                         GError **error)
{
    int count = route->goal->index + 1;
    g_autofree Result *results = g_new0(Result, count);
    g_autofree double *guesses_ms = g_new0(double, count);

    if (!kl_render_whole_inputs(render, route, progress ? progress->cancel : NULL, error))
        return FALSE;
    for (int i = 0; i < count; i++)
        guesses_ms[i] = kl_pace_predict_ms(render->pipeline->pace, route, i);

    g_autoptr(KlForecast) forecast = kl_forecast_new(progress, guesses_ms, count);
    Run self = { render, route, render->pipeline->device, results, forecast };
    gboolean done = run_nodes(&self, error);

    for (int i = 0; i < count; i++)
        g_clear_pointer(&results[i].owned, kl_buffer_free);
    return done;
}
