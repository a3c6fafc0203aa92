#include "engine/client/drag-bench.h"

#include "base/clock.h"

/* These open the image, start the device, and touch each buffer for the first time. */
enum {
    WARM_UP_RUNS = 4
};

struct KlDragBench {
    KlPreview *preview;
    double first_frame_ms, settled_ms; /* 0 until they come */
    GBytes *shown;                     /* held as the window would hold it */
    GError *error;
};

static void on_failed(const GError *error, void *data)
{
    KlDragBench *self = data;

    if (error && !self->error)
        self->error = g_error_copy(error);
}

static void on_opened(const KlPixels *shape, const GError *error, void *data)
{
    on_failed(error, data);
}

static void on_frame(const KlFrame *frame, void *data)
{
    KlDragBench *self = data;
    double now_ms = kl_now_ms();

    if (self->first_frame_ms == 0)
        self->first_frame_ms = now_ms;
    if (frame->settled)
        self->settled_ms = now_ms;
    g_bytes_unref(self->shown);
    self->shown = g_bytes_ref(frame->pixels);
}

KlDragBench *kl_drag_bench_new(KlSharedMemory *source, KlBackend backend)
{
    static const KlPreviewCallbacks callbacks = { on_opened, on_frame, on_failed };
    KlDragBench *self = g_new0(KlDragBench, 1);

    self->preview = kl_preview_new(backend, &callbacks, self);
    kl_preview_open(self->preview, source);
    return self;
}

void kl_drag_bench_free(KlDragBench *self)
{
    g_bytes_unref(self->shown);
    kl_preview_free(self->preview);
    g_clear_error(&self->error);
    g_free(self);
}

gboolean kl_drag_bench_move(KlDragBench *self, const KlRecipe *recipe, const KlView *view,
                            KlDragTimes *times, GError **error)
{
    double start_ms = kl_now_ms();

    self->first_frame_ms = self->settled_ms = 0;
    kl_preview_request(self->preview, recipe, view, FALSE);
    while (self->settled_ms == 0 && !self->error)
        g_main_context_iteration(NULL, TRUE);
    if (self->error) {
        g_propagate_error(error, g_steal_pointer(&self->error));
        return FALSE;
    }
    *times = (KlDragTimes){ self->first_frame_ms - start_ms, self->settled_ms - start_ms };
    return TRUE;
}

/* FALSE if @param has only one value. */
static gboolean nudge_value(const KlParam *param, double *value)
{
    gboolean choice = param->type == KL_PARAM_CHOICE;
    double span = param->valid.max - param->valid.min;
    double by = kl_param_is_whole(param) ? 1 : MIN(0.01, span / 2);

    if (choice ? !param->choices[1].id : span <= 0)
        return FALSE;
    *value += *value - by >= param->valid.min ? -by : by;
    return TRUE;
}

/* The smallest change that makes every stage run again. FALSE if no filter is on. */
static gboolean nudge(KlRecipe *recipe)
{
    for (guint i = 0; i < recipe->len; i++) {
        KlStep *step = kl_recipe_step(recipe, i);

        if (!step->enabled || step->opacity == 0)
            continue;
        for (int p = 0; p < step->filter->n_params; p++) {
            if (nudge_value(&step->filter->params[p], kl_step_value(step, p)))
                return TRUE;
        }
        return nudge_value(&kl_param_opacity, &step->opacity);
    }
    return FALSE;
}

gboolean kl_drag_bench_run(KlSharedMemory *source, const KlRecipe *recipe, KlBackend backend,
                           KlSize viewport, int runs, KlDragTimes *times, GError **error)
{
    g_autoptr(KlDragBench) self = kl_drag_bench_new(source, backend);
    g_autoptr(KlRecipe) nudged = kl_recipe_copy(recipe);
    g_autofree double *drag_ms = g_new(double, runs);
    g_autofree double *settle_ms = g_new(double, runs);
    gboolean has_slider = nudge(nudged);

    for (int i = -WARM_UP_RUNS; i < runs; i++) {
        /* With no filter, what changes is the view's centre, which a fitted view ignores. */
        KlView view = { viewport, KL_ZOOM_FIT, has_slider ? 0 : abs(i % 2) };
        KlDragTimes move;

        if (!kl_drag_bench_move(self, i % 2 ? nudged : recipe, &view, &move, error))
            return FALSE;
        if (i >= 0) {
            drag_ms[i] = move.drag_ms;
            settle_ms[i] = move.settle_ms;
        }
    }
    *times = (KlDragTimes){ kl_median(drag_ms, runs), kl_median(settle_ms, runs) };
    return TRUE;
}
