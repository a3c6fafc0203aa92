/* What is due, which of it runs next, and what takes the blame when that fails. */
#include "engine/client/preview.h"

#include "base/clock.h"
#include "base/error.h"
#include "engine/client/frame-pool.h"
#include "engine/client/supervisor.h"
#include "recipe/geometry.h"

enum {
    /* A quick frame may finish even if it is outdated, or a drag would show nothing; but not if it
     * takes this much longer. */
    PATIENCE_MS = 250,
    GLIMPSE_PERIOD_MS = 60,
};

typedef enum {
    IDLE,
    OPENING,
    REPORTING, /* an open; what the callback asks for meanwhile makes one render */
    RENDERING_QUICK,
    RENDERING_EXACT,
    RENDERING_BEFORE,
    MAKING_THUMBNAILS,
    PROBING,
    GLIMPSING,
    REFUSING, /* the recipe that failed, from the main loop like any answer */
} Activity;

struct KlPreview {
    KlPreviewCallbacks callbacks;
    void *data;
    KlFramePool *pool;
    KlSupervisor *supervisor;

    /* What is wanted. */
    gboolean automatic; /* even if the CPU has taken over */
    gboolean has_image;
    KlRecipe *recipe;
    KlView view;
    gboolean show_before;
    KlSize thumbnail_bounds;
    GPtrArray *thumbnail_recipes; /* the looks, and last the stack */
    KlRecipe *probed_recipe;      /* or NULL */
    KlProbeQuestion question;
    gboolean probe_withdrawn;
    KlRecipe *glimpsed_recipe; /* or NULL */
    double glimpsed_ms;        /* when the last one started */

    /* What is left to do. */
    KlSharedMemory *next_source;
    gboolean open_due, quick_due, exact_due, before_due, thumbnails_due;
    gboolean first_due; /* no frame has shown this image with its filters yet */

    /* The call that is running. */
    Activity activity, last_activity;
    KlMetadata origin;
    KlSharedMemory *memory; /* the file being opened, or the frame being drawn */
    KlRecipe *rendered_recipe;
    KlView rendered_view;
    KlRenderMode rendered_mode;
    guint timer; /* to cancel it, or to refuse */

    const KlFilter *culprit; /* of the recipe, which is therefore not tried again */
    GError *verdict;
};

static void pump(KlPreview *self);

static void end_activity(KlPreview *self)
{
    g_clear_handle_id(&self->timer, g_source_remove);
    g_clear_pointer(&self->rendered_recipe, g_array_unref);
    g_clear_pointer(&self->memory, kl_shared_memory_unref);
    self->last_activity = self->activity;
    self->activity = IDLE;
}

static void outdate_frames(KlPreview *self)
{
    self->quick_due = self->recipe != NULL;
    self->before_due = self->show_before;
}

static void end_probe(KlPreview *self, const KlProbe *probe)
{
    g_clear_pointer(&self->probed_recipe, g_array_unref);
    self->callbacks.probed(probe, self->data);
}

/* ---- Blame ---- */

static void pardon(KlPreview *self)
{
    self->culprit = NULL;
    g_clear_error(&self->verdict);
}

/* Has the wanted recipe refused from now on. */
static void ban(KlPreview *self, const KlFilter *culprit, const GError *error)
{
    pardon(self);
    self->culprit = culprit;
    self->verdict = g_error_copy(error);
    g_clear_pointer(&self->glimpsed_recipe, g_array_unref);
    self->quick_due = TRUE;
}

/* The same for the running render's recipe, unless another is wanted already. */
static void convict(KlPreview *self, const KlFilter *culprit, const GError *error)
{
    if (self->rendered_recipe && kl_recipe_equal(self->rendered_recipe, self->recipe))
        ban(self, culprit, error);
}

/* Answers a request for the recipe that has a culprit. */
static void refuse(void *data)
{
    KlPreview *self = data;
    g_autoptr(KlFilterRef) culprit = self->culprit ? kl_filter_ref(self->culprit) : NULL;
    g_autoptr(GError) verdict = culprit ? g_error_copy(self->verdict) : NULL;

    self->timer = 0;
    end_activity(self);
    if (culprit && self->callbacks.filter_failed)
        self->callbacks.filter_failed(culprit, verdict, self->data);
    else if (culprit)
        self->callbacks.failed(verdict, self->data);
    pump(self);
}

static const KlFilter *opencl_filter(const KlRecipe *recipe)
{
    return recipe ? kl_recipe_opencl_filter(recipe) : NULL;
}

static gboolean bars_cpu(void *data)
{
    const KlPreview *self = data;

    return opencl_filter(self->rendered_recipe) || opencl_filter(self->recipe);
}

/* Returns whether the @death is the doing of a filter, or of work that was no longer wanted. */
static gboolean blame_recipe(KlPreview *self, const GError *death, const KlFilter *culprit)
{
    const KlFilter *needy = opencl_filter(self->recipe);

    if (g_error_matches(death, KL_ERROR, KL_ERROR_PROGRAM))
        convict(self, culprit, death);
    else if (g_error_matches(death, KL_ERROR, KL_ERROR_DEVICE) && needy)
        ban(self, needy, death);
    else
        return kl_error_is_cancelled(death);
    return TRUE;
}

/* Notes what the next helper must do. */
static gboolean on_lost(const GError *death, const KlFilter *culprit, void *data)
{
    KlPreview *self = data;
    gboolean of_file =
        self->activity == OPENING && g_error_matches(death, KL_ERROR, KL_ERROR_HELPER);
    gboolean of_recipe = blame_recipe(self, death, culprit);

    if (self->activity == OPENING && !self->open_due && !of_file) {
        self->next_source = g_steal_pointer(&self->memory);
        self->open_due = TRUE;
    }
    self->thumbnails_due |= self->activity == MAKING_THUMBNAILS && !death; /* not to die again */
    if (self->activity == PROBING)
        end_probe(self, NULL);
    g_clear_pointer(&self->glimpsed_recipe, g_array_unref);
    end_activity(self);
    outdate_frames(self);
    if (of_file)
        self->callbacks.opened(NULL, death, self->data);
    return of_file || of_recipe;
}

static void on_failed(const GError *error, void *data)
{
    KlPreview *self = data;

    self->callbacks.failed(error, self->data);
}

static void on_render_failed(KlPreview *self, const GError *error)
{
    const KlFilter *culprit = kl_supervisor_culprit(self->supervisor);

    if (culprit && g_error_matches(error, KL_ERROR, KL_ERROR_PROGRAM)) {
        convict(self, culprit, error);
        end_activity(self);
    } else if (culprit && kl_filter_is_native(culprit) &&
               g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE)) {
        convict(self, culprit, error);
        /* A device may be of no more use after a kernel's fault. */
        kl_supervisor_drop(self->supervisor);
    } else if (!kl_supervisor_try_cpu(self->supervisor, error)) {
        end_activity(self);
        if (!self->quick_due)
            self->callbacks.failed(error, self->data);
    }
}

/* ---- Answers ---- */

/* A copy, since the memory is still the running frame's. */
static void on_stand_in(GVariant *packed, void *data)
{
    KlPreview *self = data;

    if (self->activity != RENDERING_QUICK)
        return;

    KlFrameInfo info = kl_unpack_frame(packed, &self->rendered_view);
    g_autoptr(GBytes) pixels =
        g_bytes_new((const guint8 *)self->memory->data + kl_frame_room_bytes(&self->rendered_view),
                    kl_rect_pixels(info.layout.visible) * 4);

    self->callbacks.stand_in(pixels, &info, self->data);
}

static void on_gpu_ready(void *data)
{
    KlPreview *self = data;

    self->quick_due = TRUE;
    pump(self);
}

static void on_opened(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlPreview *self = data;
    KlPixels shape = { 0 };
    g_autofree char *notice = NULL;

    if (reply) {
        g_autoptr(GVariant) origin = NULL;
        int format = 0;

        kl_remote_call_open_finish(remote, &shape.rect.width, &shape.rect.height, &format, &origin,
                                   &notice, NULL, reply, NULL);
        shape.format = format;
        self->origin = kl_unpack_origin(origin);
        kl_supervisor_keep_image(self->supervisor, self->memory);
        /* The last image's frames may be far larger than this one's. */
        g_async_queue_unref(self->pool);
        self->pool = kl_frame_pool_new();
        self->has_image = self->first_due = TRUE;
        pardon(self);
        outdate_frames(self);
    }
    end_activity(self);
    self->activity = REPORTING;
    self->callbacks.opened(reply ? &shape : NULL, error, self->data);
    if (notice && *notice && self->callbacks.notice)
        self->callbacks.notice(notice, self->data);
    self->activity = IDLE;
    pump(self);
}

static void deliver_frame(KlPreview *self, KlRemote *remote, GAsyncResult *reply)
{
    g_autoptr(GVariant) info = NULL;
    g_autoptr(GVariant) device = NULL;
    g_autoptr(GVariant) packed = NULL;
    g_autoptr(GVariant) step_times = NULL;

    kl_remote_call_render_finish(remote, &info, &device, &packed, &step_times, NULL, reply, NULL);

    g_autoptr(KlRecipe) recipe = g_array_ref(self->rendered_recipe);
    g_autoptr(KlJournal) journal = kl_unpack_journal(packed, recipe);
    KlFrame frame = {
        .info = kl_unpack_frame(info, &self->rendered_view),
        .device = kl_unpack_device(device),
        .before = self->activity == RENDERING_BEFORE,
        .journal = journal,
        .recipe = recipe,
        .steps_ms = g_variant_get_data(step_times),
    };

    frame.pixels = kl_frame_pool_lend(self->pool, g_steal_pointer(&self->memory),
                                      kl_rect_pixels(frame.info.layout.visible) * 4);
    frame.settled = !frame.before && !frame.info.draft && !self->quick_due;
    self->exact_due |= frame.info.draft;
    self->first_due = self->first_due && frame.before;
    self->callbacks.frame(&frame, self->data);
    g_bytes_unref(frame.pixels);
    kl_device_label_clear(&frame.device);
}

static void on_rendered(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlPreview *self = data;

    if (reply)
        deliver_frame(self, remote, reply);
    else
        g_bytes_unref(kl_frame_pool_lend(self->pool, g_steal_pointer(&self->memory), 0));
    /* A frame that had to make way is still owed. */
    if (kl_error_is_cancelled(error)) {
        self->quick_due |= self->activity == RENDERING_QUICK;
        self->exact_due |= self->activity == RENDERING_EXACT;
        self->before_due |= self->activity == RENDERING_BEFORE && self->show_before;
    }
    if (reply || kl_error_is_cancelled(error))
        end_activity(self);
    else
        on_render_failed(self, error);
    pump(self);
}

static void on_thumbnails(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlPreview *self = data;
    g_autoptr(GVariant) list = NULL;

    if (reply)
        kl_remote_call_thumbnails_finish(remote, &list, reply, NULL);
    for (gsize i = 0; list && !self->thumbnails_due && i < g_variant_n_children(list); i++) {
        g_autoptr(GVariant) packed = g_variant_get_child_value(list, i);
        KlSize size;
        g_autoptr(GBytes) pixels = kl_unpack_picture(packed, &size);

        self->callbacks.thumbnail((int)i, size, pixels, self->data);
    }
    end_activity(self);
    pump(self);
}

static void on_probed(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlPreview *self = data;
    g_autoptr(GVariant) findings = NULL;
    gboolean is_still_owed = kl_error_is_cancelled(error) && !self->probe_withdrawn;
    KlProbe probe;

    if (reply) {
        kl_remote_call_probe_finish(remote, &findings, reply, NULL);
        memcpy(&probe, g_variant_get_data(findings), sizeof probe);
    }
    if (self->activity == GLIMPSING && reply)
        self->callbacks.glimpsed(&probe, self->data);
    else if (self->activity == PROBING && !is_still_owed)
        end_probe(self, reply && !self->probe_withdrawn ? &probe : NULL);
    end_activity(self);
    pump(self);
}

/* ---- Calls ---- */

static void send_probe(KlCall *call, void *data)
{
    const KlPreview *self = data;
    KlPoint point = self->question.point;

    kl_remote_call_probe(call->remote, kl_call_pack_recipe(call, self->probed_recipe),
                         self->question.kind, point.x, point.y, self->question.unsettled,
                         KL_REPLY_TO(call));
}

static void send_glimpse(KlCall *call, void *data)
{
    KlPreview *self = data;
    g_autoptr(KlRecipe) recipe = g_steal_pointer(&self->glimpsed_recipe);

    self->glimpsed_ms = kl_now_ms();
    kl_remote_call_probe(call->remote, kl_call_pack_recipe(call, recipe), KL_PROBE_GLIMPSE, 0, 0, 0,
                         KL_REPLY_TO(call));
}

static void send_open(KlCall *call, void *data)
{
    kl_call_open(call, ((KlPreview *)data)->memory);
}

static void send_render(KlCall *call, void *data)
{
    const KlPreview *self = data;
    gboolean first =
        self->first_due && self->activity == RENDERING_QUICK && self->callbacks.stand_in;

    kl_remote_call_render(call->remote, kl_call_pack_recipe(call, self->rendered_recipe),
                          kl_pack_view(&self->rendered_view), self->rendered_mode, first,
                          kl_call_pack_memory(call, self->memory), call->fds, KL_REPLY_TO(call));
}

static void send_thumbnails(KlCall *call, void *data)
{
    const KlPreview *self = data;
    const GPtrArray *recipes = self->thumbnail_recipes;

    kl_remote_call_thumbnails(
        call->remote, kl_call_pack_recipes(call, (KlRecipe **)recipes->pdata, recipes->len),
        self->thumbnail_bounds.width, self->thumbnail_bounds.height, KL_REPLY_TO(call));
}

static void render(KlPreview *self, Activity activity, const KlRecipe *recipe, KlRenderMode mode)
{
    g_autoptr(GError) error = NULL;
    /* Room for a stand-in costs nothing until it is drawn into, and lets any memory be reused. */
    gsize size_bytes = kl_frame_room_bytes(&self->view) * (self->callbacks.stand_in ? 2 : 1);

    self->memory = kl_frame_pool_take(self->pool, size_bytes, &error);
    if (!self->memory) {
        self->callbacks.failed(error, self->data);
        return;
    }
    self->activity = activity;
    self->rendered_recipe = kl_recipe_copy(recipe);
    self->rendered_view = self->view;
    self->rendered_mode = mode;
    kl_supervisor_call(self->supervisor, send_render, on_rendered);
}

/* Starts the most urgent thing, unless something is running. */
static void pump(KlPreview *self)
{
    if (self->activity != IDLE || !(self->has_image || self->open_due))
        return;
    kl_supervisor_start(self->supervisor);
    if (self->open_due) {
        self->open_due = FALSE;
        self->activity = OPENING;
        self->memory = g_steal_pointer(&self->next_source);
        kl_supervisor_call(self->supervisor, send_open, on_opened);
    } else if (self->before_due && !(self->quick_due && self->last_activity == RENDERING_BEFORE)) {
        g_autoptr(KlRecipe) geometry = kl_recipe_geometry(self->recipe);

        self->before_due = FALSE;
        render(self, RENDERING_BEFORE, geometry, KL_RENDER_UNKEPT);
    } else if (self->culprit && (self->quick_due || self->exact_due)) {
        self->quick_due = self->exact_due = FALSE;
        self->activity = REFUSING;
        self->timer = g_timeout_add_once(0, refuse, self);
    } else if (self->glimpsed_recipe &&
               (!self->quick_due || self->last_activity == RENDERING_QUICK)) {
        self->activity = GLIMPSING;
        kl_supervisor_call(self->supervisor, send_glimpse, on_probed);
    } else if (self->quick_due) {
        self->quick_due = self->exact_due = FALSE;
        render(self, RENDERING_QUICK, self->recipe, KL_RENDER_QUICK);
    } else if (self->thumbnails_due) {
        self->thumbnails_due = FALSE;
        self->activity = MAKING_THUMBNAILS;
        kl_supervisor_call(self->supervisor, send_thumbnails, on_thumbnails);
    } else if (self->exact_due) {
        self->exact_due = FALSE;
        render(self, RENDERING_EXACT, self->recipe, KL_RENDER_FINER);
    } else if (self->probed_recipe) {
        self->activity = PROBING;
        kl_supervisor_call(self->supervisor, send_probe, on_probed);
    }
}

static void cancel_render(void *data)
{
    KlPreview *self = data;

    self->timer = 0;
    kl_supervisor_cancel(self->supervisor);
}

/* Gets to something that has just become due. */
static void hurry(KlPreview *self)
{
    gboolean quick = self->activity == RENDERING_QUICK || self->activity == RENDERING_BEFORE ||
                     self->activity == GLIMPSING;

    if (self->rendered_recipe)
        kl_supervisor_set_impatient(self->supervisor,
                                    self->open_due ||
                                        !kl_recipe_equal(self->rendered_recipe, self->recipe));
    if (self->activity == RENDERING_EXACT || self->activity == PROBING)
        cancel_render(self);
    else if (quick && !self->timer && (self->quick_due || self->open_due))
        self->timer = g_timeout_add_once(PATIENCE_MS, cancel_render, self);
    pump(self);
}

/* ---- Requests ---- */

static void resume(void *data)
{
    pump(data);
}

KlPreview *kl_preview_new(KlBackend backend, const KlPreviewCallbacks *callbacks, void *data)
{
    static const KlClient client = {
        .restarts = TRUE,
        .failed = on_failed,
        .resume = resume,
        .lost = on_lost,
        .bars_cpu = bars_cpu,
        .gpu_ready = on_gpu_ready,
        .stand_in = on_stand_in,
    };
    KlAudience audience = { callbacks->notice, callbacks->fell_back, callbacks->gpu_missing,
                            callbacks->progress, data };
    KlPreview *self = g_new0(KlPreview, 1);

    self->callbacks = *callbacks;
    self->data = data;
    self->automatic = backend.kind == KL_BACKEND_AUTO;
    self->supervisor = kl_supervisor_new(backend, &client, self, audience);
    self->pool = kl_frame_pool_new();
    self->thumbnail_recipes = kl_recipe_list_new();
    return self;
}

void kl_preview_free(KlPreview *self)
{
    kl_supervisor_free(self->supervisor);
    end_activity(self);
    pardon(self);
    g_clear_pointer(&self->next_source, kl_shared_memory_unref);
    g_clear_pointer(&self->recipe, g_array_unref);
    g_clear_pointer(&self->probed_recipe, g_array_unref);
    g_clear_pointer(&self->glimpsed_recipe, g_array_unref);
    g_ptr_array_unref(self->thumbnail_recipes);
    g_async_queue_unref(self->pool);
    g_free(self);
}

void kl_preview_open(KlPreview *self, KlSharedMemory *source)
{
    g_clear_pointer(&self->next_source, kl_shared_memory_unref);
    self->next_source = source ? kl_shared_memory_ref(source) : NULL;
    self->open_due = TRUE;
    /* Hanging up is the one way to stop a decoder. */
    if (self->activity == OPENING)
        kl_supervisor_drop(self->supervisor);
    hurry(self);
}

const KlMetadata *kl_preview_origin(const KlPreview *self)
{
    return &self->origin;
}

KlSharedMemory *kl_preview_source(const KlPreview *self)
{
    return kl_supervisor_image(self->supervisor);
}

void kl_preview_set_backend(KlPreview *self, KlBackend backend)
{
    self->automatic = backend.kind == KL_BACKEND_AUTO;
    pardon(self);
    kl_supervisor_set_backend(self->supervisor, backend);
}

KlBackend kl_preview_backend(const KlPreview *self)
{
    return kl_supervisor_backend(self->supervisor);
}

void kl_preview_request(KlPreview *self, const KlRecipe *recipe, const KlView *view,
                        gboolean before)
{
    gboolean moved = !self->recipe || !kl_view_equal(view, &self->view);
    gboolean fell_back = self->automatic && kl_preview_backend(self).kind != KL_BACKEND_AUTO;
    gboolean changed = !self->recipe || !kl_recipe_equal(recipe, self->recipe);
    g_autoptr(KlRecipe) geometry = kl_recipe_geometry(recipe);
    g_autoptr(KlRecipe) old_geometry = moved ? NULL : kl_recipe_geometry(self->recipe);

    if (changed)
        pardon(self);
    if (moved || changed)
        kl_supervisor_note_new_work(self->supervisor);
    self->quick_due |= moved || changed;
    self->before_due = before && (self->before_due || !self->show_before || moved ||
                                  !kl_recipe_equal(geometry, old_geometry));
    g_clear_pointer(&self->recipe, g_array_unref);
    self->recipe = kl_recipe_copy(recipe);
    self->view = *view;
    self->show_before = before;
    if (fell_back && kl_recipe_opencl_filter(recipe))
        kl_preview_set_backend(self, (KlBackend){ KL_BACKEND_AUTO });
    else if (self->quick_due || self->before_due)
        hurry(self);
}

void kl_preview_request_thumbnails(KlPreview *self, const KlRecipe *recipe, const GPtrArray *looks,
                                   KlSize bounds)
{
    g_ptr_array_set_size(self->thumbnail_recipes, 0);
    for (guint i = 0; i <= looks->len; i++)
        g_ptr_array_add(self->thumbnail_recipes,
                        kl_recipe_copy(i < looks->len ? looks->pdata[i] : recipe));
    self->thumbnail_bounds = bounds;
    self->thumbnails_due = TRUE;
    hurry(self);
}

void kl_preview_probe(KlPreview *self, const KlRecipe *recipe, KlProbeQuestion question)
{
    self->probed_recipe = kl_recipe_copy(recipe);
    self->question = question;
    self->probe_withdrawn = FALSE;
    pump(self);
}

void kl_preview_withdraw_probe(KlPreview *self)
{
    self->probe_withdrawn = TRUE;
    if (self->activity == PROBING)
        cancel_render(self);
    else
        end_probe(self, NULL);
}

void kl_preview_glimpse(KlPreview *self, const KlRecipe *recipe)
{
    if (self->culprit || kl_now_ms() < self->glimpsed_ms + GLIMPSE_PERIOD_MS)
        return;
    g_clear_pointer(&self->glimpsed_recipe, g_array_unref);
    self->glimpsed_recipe = kl_recipe_copy(recipe);
    pump(self);
}
