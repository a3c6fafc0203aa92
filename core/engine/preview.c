#include "engine/preview.h"

#include "base/error.h"
#include "engine/frame-pool.h"
#include "engine/restarts.h"
#include "pipeline/processor.h"

enum {
    /* A quick frame may finish even if it is outdated, or a drag would show nothing; but not if it
     * takes this much longer. */
    PATIENCE_MS = 250,
};

typedef enum {
    IDLE,
    OPENING,
    REPORTING, /* an open; what the callback asks for meanwhile makes one render */
    RENDERING_QUICK,
    RENDERING_EXACT,
    RENDERING_BEFORE,
    MAKING_THUMBNAILS,
    REFUSING, /* the recipe that failed, from the main loop like any answer */
} Activity;

struct KlPreview {
    KlPreviewCallbacks callbacks;
    void *data;
    KlFramePool *pool;

    /* All that a new helper needs to be told. */
    KlBackend backend;
    gboolean fell_back; /* from auto */
    KlSharedMemory *source;
    gboolean has_image;
    KlRecipe *recipe;
    KlView view;
    gboolean show_before;
    KlSize thumbnail_bounds;

    /* What is left to do. */
    KlSharedMemory *next_source;
    gboolean open_due, quick_due, exact_due, before_due, thumbnails_due;

    /* The call that is running. */
    KlHelper *helper;
    Activity activity, last_activity;
    KlSharedMemory *memory; /* the file being opened, or the frame being drawn */
    KlRecipe *rendered_recipe;
    KlView rendered_view;
    guint timer; /* to cancel it, or to refuse */

    KlRestarts restarts;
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

static void tell(KlPreview *self, const char *notice)
{
    if (self->callbacks.notice)
        self->callbacks.notice(notice, self->data);
}

static void outdate_frames(KlPreview *self)
{
    self->quick_due = self->recipe != NULL;
    self->before_due = self->show_before;
}

/* Drops the helper, and notes what its successor must do. */
static void drop_helper(KlPreview *self)
{
    if (self->activity == OPENING && !self->open_due) {
        self->next_source = g_steal_pointer(&self->memory);
        self->open_due = TRUE;
    }
    self->thumbnails_due |= self->activity == MAKING_THUMBNAILS;
    end_activity(self);
    g_clear_pointer(&self->helper, kl_helper_free);
    outdate_frames(self);
}

static void fall_back(KlPreview *self, const GError *cause)
{
    g_autofree char *notice = kl_fallback_notice(cause);

    self->backend = (KlBackend){ KL_BACKEND_CPU };
    self->fell_back = TRUE;
    drop_helper(self);
    tell(self, notice);
}

static void pardon(KlPreview *self)
{
    self->culprit = NULL;
    g_clear_error(&self->verdict);
}

/* Has the running render's recipe refused from now on, unless another is wanted already. */
static void convict(KlPreview *self, const KlFilter *culprit, const GError *error)
{
    if (!self->rendered_recipe || !kl_recipe_equal(self->rendered_recipe, self->recipe))
        return;
    pardon(self);
    self->culprit = culprit;
    self->verdict = g_error_copy(error);
    self->quick_due = TRUE;
}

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

/* Then auto must not fall back. */
static gboolean needs_opencl(const KlPreview *self)
{
    return (self->rendered_recipe && kl_recipe_opencl_filter(self->rendered_recipe)) ||
           (self->recipe && kl_recipe_opencl_filter(self->recipe));
}

static void on_died_unexplained(KlPreview *self, const GError *error)
{
    gboolean file_to_blame = self->activity == OPENING;
    KlBackend backend = needs_opencl(self) ? (KlBackend){ KL_BACKEND_OPENCL } : self->backend;
    KlRestartPlan plan = kl_restarts_note_death(&self->restarts, backend);

    if (file_to_blame)
        end_activity(self);
    drop_helper(self);

    if (file_to_blame) {
        self->callbacks.opened(NULL, error, self->data);
    } else if (plan == KL_RESTART_ON_CPU) {
        fall_back(self, error);
    } else if (plan == KL_GIVE_UP) {
        self->callbacks.failed(error, self->data);
        return;
    } else {
        tell(self, KL_RESTART_NOTICE);
    }
    pump(self);
}

static void on_died(const GError *error, void *data)
{
    KlPreview *self = data;

    if (g_error_matches(error, KL_ERROR, KL_ERROR_HELPER)) {
        on_died_unexplained(self, error);
        return;
    }
    if (!kl_error_is_cancelled(error))
        convict(self, kl_helper_culprit(self->helper), error);
    drop_helper(self);
    pump(self);
}

static void on_signal(const char *name, GVariant *args, void *data)
{
    KlPreview *self = data;

    if (g_str_equal(name, "GpuReady")) {
        self->quick_due = TRUE;
        pump(self);
    } else if (g_str_equal(name, "GpuFailed")) {
        const char *notice = NULL;

        g_variant_get(args, "(&s)", &notice);
        tell(self, notice);
    } else if (g_str_equal(name, "GpuMissing") && self->callbacks.gpu_missing) {
        self->callbacks.gpu_missing(self->data);
    }
}

static void on_opened(GVariant *reply, const GError *error, void *data)
{
    KlPreview *self = data;
    KlPixels shape = { 0 };

    if (reply) {
        g_variant_get(reply, "(iii)", &shape.rect.width, &shape.rect.height, &shape.format);
        g_clear_pointer(&self->source, kl_shared_memory_unref);
        self->source = g_steal_pointer(&self->memory);
        self->has_image = TRUE;
        pardon(self);
        outdate_frames(self);
    }
    end_activity(self);
    self->activity = REPORTING;
    self->callbacks.opened(reply ? &shape : NULL, error, self->data);
    self->activity = IDLE;
    pump(self);
}

static void deliver_frame(KlPreview *self, GVariant *reply)
{
    g_autoptr(GVariant) info = g_variant_get_child_value(reply, 0);
    g_autoptr(GVariant) device = g_variant_get_child_value(reply, 1);
    g_autoptr(GVariant) times = g_variant_get_child_value(reply, 2);
    g_autoptr(KlRecipe) recipe = g_array_ref(self->rendered_recipe);
    g_autoptr(GArray) kernels = kl_unpack_kernel_times(times, recipe);
    KlFrame frame = {
        .info = kl_unpack_frame(info, &self->rendered_view),
        .device = kl_unpack_device(device),
        .before = self->activity == RENDERING_BEFORE,
        .kernels = (const KlKernelTime *)(void *)kernels->data,
        .n_kernels = (int)kernels->len,
    };

    frame.pixels = kl_frame_pool_lend(self->pool, g_steal_pointer(&self->memory),
                                      kl_rect_pixels(frame.info.layout.visible) * 4);
    frame.settled = !frame.before && !frame.info.draft && !self->quick_due;
    self->exact_due |= frame.info.draft;
    self->callbacks.frame(&frame, self->data);
    g_bytes_unref(frame.pixels);
    kl_device_label_clear(&frame.device);
}

static void on_render_failed(KlPreview *self, const GError *error)
{
    const KlFilter *culprit = kl_helper_culprit(self->helper);
    gboolean of_device = g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE);
    gboolean may_fall_back = self->backend.kind == KL_BACKEND_AUTO && !needs_opencl(self);

    if (culprit && g_error_matches(error, KL_ERROR, KL_ERROR_PROGRAM)) {
        convict(self, culprit, error);
        end_activity(self);
    } else if (culprit && culprit->needs_opencl && of_device) {
        convict(self, culprit, error);
        drop_helper(self); /* a device may be of no more use after a kernel's fault */
    } else if (of_device && may_fall_back) {
        fall_back(self, error);
    } else {
        end_activity(self);
        if (!self->quick_due)
            self->callbacks.failed(error, self->data);
    }
}

static void on_rendered(GVariant *reply, const GError *error, void *data)
{
    KlPreview *self = data;

    if (reply)
        deliver_frame(self, reply);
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

static void on_thumbnails(GVariant *reply, const GError *error, void *data)
{
    KlPreview *self = data;
    g_autoptr(GVariant) list = reply ? g_variant_get_child_value(reply, 0) : NULL;

    for (gsize i = 0; list && i < g_variant_n_children(list); i++) {
        g_autoptr(GVariant) packed = g_variant_get_child_value(list, i);
        KlSize size;
        g_autoptr(GBytes) pixels = kl_unpack_picture(packed, &size);

        self->callbacks.thumbnail((int)i, size, pixels, self->data);
    }
    end_activity(self);
    pump(self);
}

static void render(KlPreview *self, Activity activity, const KlRecipe *recipe, KlRenderMode mode)
{
    g_autoptr(GError) error = NULL;

    self->memory =
        kl_frame_pool_take(self->pool, kl_rect_pixels(kl_rect_of(self->view.viewport)) * 4, &error);
    if (!self->memory) {
        self->callbacks.failed(error, self->data);
        return;
    }
    self->activity = activity;
    self->rendered_recipe = kl_recipe_copy(recipe);
    self->rendered_view = self->view;
    kl_helper_set_impatient(self->helper, FALSE);
    kl_helper_share_filters(self->helper, recipe);
    kl_helper_call(
        self->helper, "Render",
        g_variant_new("(@*@*i)", kl_pack_recipe(recipe), kl_pack_view(&self->view), mode),
        self->memory->fd, on_rendered);
}

/* Starts the most urgent thing, unless something is running. */
static void pump(KlPreview *self)
{
    static const KlHelperCallbacks callbacks = { on_died, on_signal };

    if (self->activity != IDLE || !(self->has_image || self->open_due))
        return;
    if (!self->helper) {
        self->helper = kl_helper_new(self->backend, &callbacks, self);
        self->restarts.born_ms = kl_now_ms();
        if (self->has_image)
            kl_helper_open(self->helper, self->source, NULL);
    }

    if (self->open_due) {
        self->open_due = FALSE;
        self->activity = OPENING;
        self->memory = g_steal_pointer(&self->next_source);
        kl_helper_open(self->helper, self->memory, on_opened);
    } else if (self->before_due && !(self->quick_due && self->last_activity == RENDERING_BEFORE)) {
        g_autoptr(KlRecipe) geometry = kl_recipe_geometry(self->recipe);

        self->before_due = FALSE;
        render(self, RENDERING_BEFORE, geometry, KL_RENDER_UNKEPT);
    } else if (self->culprit && (self->quick_due || self->exact_due)) {
        self->quick_due = self->exact_due = FALSE;
        self->activity = REFUSING;
        self->timer = g_timeout_add_once(0, refuse, self);
    } else if (self->quick_due) {
        self->quick_due = self->exact_due = FALSE;
        render(self, RENDERING_QUICK, self->recipe, KL_RENDER_QUICK);
    } else if (self->thumbnails_due) {
        self->thumbnails_due = FALSE;
        self->activity = MAKING_THUMBNAILS;
        kl_helper_call(
            self->helper, "Thumbnails",
            g_variant_new("(ii)", self->thumbnail_bounds.width, self->thumbnail_bounds.height), -1,
            on_thumbnails);
    } else if (self->exact_due) {
        self->exact_due = FALSE;
        render(self, RENDERING_EXACT, self->recipe, KL_RENDER_EXACT);
    }
}

static void cancel_render(void *data)
{
    KlPreview *self = data;

    self->timer = 0;
    kl_helper_call(self->helper, "Cancel", NULL, -1, NULL);
}

/* Gets to something that has just become due. */
static void hurry(KlPreview *self)
{
    gboolean quick = self->activity == RENDERING_QUICK || self->activity == RENDERING_BEFORE;

    if (self->rendered_recipe)
        kl_helper_set_impatient(
            self->helper, self->open_due || !kl_recipe_equal(self->rendered_recipe, self->recipe));
    if (self->activity == RENDERING_EXACT)
        cancel_render(self);
    else if (quick && !self->timer && (self->quick_due || self->open_due))
        self->timer = g_timeout_add_once(PATIENCE_MS, cancel_render, self);
    pump(self);
}

KlPreview *kl_preview_new(KlBackend backend, const KlPreviewCallbacks *callbacks, void *data)
{
    KlPreview *self = g_new0(KlPreview, 1);

    self->callbacks = *callbacks;
    self->data = data;
    self->backend = backend;
    self->pool = kl_frame_pool_new();
    return self;
}

void kl_preview_free(KlPreview *self)
{
    drop_helper(self);
    pardon(self);
    g_clear_pointer(&self->source, kl_shared_memory_unref);
    g_clear_pointer(&self->next_source, kl_shared_memory_unref);
    g_clear_pointer(&self->recipe, g_array_unref);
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
        drop_helper(self);
    hurry(self);
}

KlSharedMemory *kl_preview_source(const KlPreview *self)
{
    return self->source;
}

void kl_preview_set_backend(KlPreview *self, KlBackend backend)
{
    self->backend = backend;
    self->fell_back = FALSE;
    self->restarts.early_deaths = 0;
    pardon(self);
    drop_helper(self);
    pump(self);
}

KlBackend kl_preview_backend(const KlPreview *self)
{
    return self->backend;
}

void kl_preview_request(KlPreview *self, const KlRecipe *recipe, const KlView *view,
                        gboolean before)
{
    gboolean moved = !self->recipe || !kl_view_equal(view, &self->view);
    gboolean changed = !self->recipe || !kl_recipe_equal(recipe, self->recipe);
    g_autoptr(KlRecipe) geometry = kl_recipe_geometry(recipe);
    g_autoptr(KlRecipe) old_geometry = moved ? NULL : kl_recipe_geometry(self->recipe);

    if (changed)
        pardon(self);
    self->quick_due |= moved || changed;
    self->before_due = before && (self->before_due || !self->show_before || moved ||
                                  !kl_recipe_equal(geometry, old_geometry));
    g_clear_pointer(&self->recipe, g_array_unref);
    self->recipe = kl_recipe_copy(recipe);
    self->view = *view;
    self->show_before = before;
    if (self->fell_back && kl_recipe_opencl_filter(recipe))
        kl_preview_set_backend(self, (KlBackend){ KL_BACKEND_AUTO });
    else if (self->quick_due || self->before_due)
        hurry(self);
}

void kl_preview_request_thumbnails(KlPreview *self, KlSize bounds)
{
    self->thumbnail_bounds = bounds;
    self->thumbnails_due = TRUE;
    hurry(self);
}
