/* Frames for the preview, each on the device that suits it, and probes of them. */
#include "base/error.h"
#include "compute/slicer.h"
#include "engine/worker/stand-in.h"
#include "engine/worker/worker-private.h"
#include "jobs/processor.h"

/* Over the old lane's estimate, which may be for a run that was luckier than most. */
#define TRIAL_PATIENCE 2

/* Mapping a frame's memory afresh costs more than a GPU takes to fill it. */
enum {
    MAX_MAPPED_FRAMES = 8
};

typedef struct {
    KlWorker *worker;
    const KlRecipe *recipe;
    KlView view;
    KlRenderMode mode;
    void *memory;
    KlFrameInfo frame;
} Request;

static KlSharedMemory *map_frame(KlWorker *self, int fd, GError **error)
{
    for (GList *link = self->frames.head; link; link = link->next) {
        if (kl_shared_memory_is(link->data, fd))
            return link->data;
    }

    KlSharedMemory *memory = kl_shared_memory_map(fd, TRUE, error);

    if (memory)
        g_queue_push_head(&self->frames, memory);
    if (self->frames.length > MAX_MAPPED_FRAMES)
        kl_shared_memory_unref(g_queue_pop_tail(&self->frames));
    return memory;
}

static KlPipeline *pipeline_on(KlWorker *self, KlLane *lane)
{
    if (!lane->pipeline) {
        lane->pipeline = kl_pipeline_new(lane->device, self->image);
        kl_pipeline_set_watch(lane->pipeline, &self->watch);
    }
    return lane->pipeline;
}

static gboolean render(Request *request, KlLane *lane, GCancellable *cancel, GError **error)
{
    request->worker->last_lane = lane;
    return kl_pipeline_render_view(pipeline_on(request->worker, lane), request->recipe,
                                   &request->view, request->mode, request->memory, cancel,
                                   &request->frame, error);
}

/* An estimate may be stale, or a mere hope. So when work moves to another lane, that gets only
 * @limit_ms, before the @old one does it after all. */
static gboolean try_lane(Request *request, KlLane *lane, KlLane *old, double limit_ms,
                         GCancellable *cancel, GError **error)
{
    KlWorker *self = request->worker;
    g_autoptr(GCancellable) trial = g_cancellable_new();
    g_autoptr(GError) cause = NULL;
    gulong link = g_cancellable_connect(cancel, G_CALLBACK(kl_pass_cancel_on), trial, NULL);

    self->trial = (KlTrial){ trial, lane->device, limit_ms };

    gboolean done = render(request, lane, trial, &cause);

    self->trial = (KlTrial){ 0 };
    g_cancellable_disconnect(cancel, link);
    if (done || !kl_error_is_cancelled(cause)) {
        if (!done)
            g_propagate_error(error, g_steal_pointer(&cause));
        return done;
    }
    self->last_lane = old;
    if (g_cancellable_set_error_if_cancelled(cancel, error))
        return FALSE;
    lane->lost_ms = limit_ms;
    kl_worker_forget_times(self);
    return render(request, old, cancel, error);
}

static KlEstimate estimate_on(Request *request, KlLane *lane)
{
    KlEstimate estimate = kl_pipeline_estimate_view(pipeline_on(request->worker, lane),
                                                    request->recipe, &request->view);

    estimate.ms = MAX(estimate.ms, lane->lost_ms);
    return estimate;
}

/* What a lane has lost says nothing about other filters. */
static void note_filters(KlWorker *self, const KlRecipe *given)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_flatten(given);
    guint filters = 0;

    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);

        filters = kl_hash_mix(filters, step->enabled ? g_str_hash(step->filter->id) : 0);
    }
    if (filters != self->raced_filters)
        self->main.lost_ms = self->opencl.lost_ms = 0;
    self->raced_filters = filters;
}

static gboolean render_on_faster(Request *request, GCancellable *cancel, GError **error)
{
    KlWorker *self = request->worker;
    KlLane *lanes[] = { &self->main, &self->opencl };
    int now = self->last_lane == &self->opencl;

    note_filters(self, request->recipe);

    KlEstimate times[] = { estimate_on(request, lanes[0]), estimate_on(request, lanes[1]) };
    int next = kl_choose_gpu(times[0], times[1], now);

    if (next == now || !times[now].known || kl_gpu_is_preferred())
        return render(request, lanes[next], cancel, error);
    return try_lane(request, lanes[next], lanes[now], TRIAL_PATIENCE * times[now].ms, cancel,
                    error);
}

static gboolean render_somewhere(Request *request, GCancellable *cancel, GError **error)
{
    KlWorker *self = request->worker;
    const KlFilter *needy = kl_recipe_opencl_filter(request->recipe);

    if (!kl_worker_ensure_device(self, error))
        return FALSE;
    if (!needy || self->backend.kind != KL_BACKEND_AUTO)
        return self->has_gpu ? render_on_faster(request, cancel, error)
                             : render(request, &self->main, cancel, error);
    if (!self->opencl.device)
        self->opencl.device = kl_device_new_for_filter(needy, error);
    return self->opencl.device && render(request, &self->opencl, cancel, error);
}

static void on_stand_in_drawn(const KlFrameInfo *frame, void *data)
{
    kl_remote_emit_stand_in(data, kl_pack_frame(frame));
}

static gboolean render_first(Request *request, GCancellable *cancel, GError **error)
{
    KlStandIn *stand_in = kl_stand_in_start(&(KlStandInRequest){
        .image = request->worker->image,
        .recipe = request->recipe,
        .view = request->view,
        .memory = (guint8 *)request->memory + kl_frame_room_bytes(&request->view),
        .drawn = on_stand_in_drawn,
        .data = request->worker,
    });
    gboolean done = render_somewhere(request, cancel, error);

    /* During a drag, one slow frame after another is cancelled, and nothing else would show. */
    if (stand_in)
        kl_stand_in_end(stand_in, !done && g_cancellable_is_cancelled(cancel));
    return done;
}

static gboolean render_frame(KlRemote *remote, GDBusMethodInvocation *call, GUnixFDList *fds,
                             GVariant *steps, GVariant *view, int mode, gboolean first,
                             GVariant *fd)
{
    static const char *const programs[] = { KL_FILTERS_PROGRAM, NULL };
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_worker_unpack_for_image(self, steps, &error);
    KlSharedMemory *memory = recipe ? map_frame(self, kl_unpack_fd(fds, fd), &error) : NULL;

    if (!memory)
        return kl_worker_fail(self, call, error);

    Request request = { self, recipe, kl_unpack_view(view), mode, memory->data };
    gboolean done = (first ? render_first : render_somewhere)(&request, self->cancel, &error);

    if (mode != KL_RENDER_UNKEPT)
        kl_worker_settle_times(self, recipe, kl_error_is_cancelled(error));
    if (!done)
        return kl_worker_fail(self, call, error);
    /* While a driver loads, no thread can start. So not before a frame with the filters is out. */
    if (mode != KL_RENDER_UNKEPT)
        kl_worker_start_gpu(self, programs, self->image->pixels.format);
    g_array_set_size(self->steps_ms, recipe->len);
    kl_remote_complete_render(
        remote, call, NULL, kl_pack_frame(&request.frame),
        kl_worker_pack_device(self->last_lane->device), kl_pack_journal(self->journal, recipe),
        g_variant_new("(@ad)",
                      g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, self->steps_ms->data,
                                                recipe->len, sizeof(double))));
    return TRUE;
}

/* The lane of the last frame has the image, and can run its filters. */
static gboolean probe(KlRemote *remote, GDBusMethodInvocation *call, GVariant *steps, int kind,
                      double x, double y, guint unsettled)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_worker_unpack_for_image(self, steps, &error);
    KlProbe found;

    if (!recipe || !kl_worker_ensure_device(self, &error) ||
        !kl_probe_run(pipeline_on(self, self->last_lane ? self->last_lane : &self->main),
                      self->image, recipe, (KlProbeQuestion){ kind, { x, y }, unsettled },
                      self->cancel, &found, &error))
        return kl_worker_fail(self, call, error);
    kl_remote_complete_probe(
        remote, call,
        g_variant_new("(@ay)",
                      g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, &found, sizeof found, 1)));
    return TRUE;
}

void kl_worker_handle_render(KlRemoteIface *iface)
{
    iface->handle_render = render_frame;
    iface->handle_probe = probe;
}
