/* What is due, and which of it runs next. preview-faults.c has what happens when that fails. */
#include "base/error.h"
#include "engine/client/preview-private.h"

enum {
    /* A quick frame may finish even if it is outdated, or a drag would show nothing; but not if it
     * takes this much longer. */
    PATIENCE_MS = 250,
};

void kl_preview_end_activity(KlPreview *self)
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

/* Drops the helper, and notes what its successor must do. */
void kl_preview_drop_helper(KlPreview *self)
{
    if (self->activity == OPENING && !self->open_due) {
        self->next_source = g_steal_pointer(&self->memory);
        self->open_due = TRUE;
    }
    self->thumbnails_due |= self->activity == MAKING_THUMBNAILS;
    kl_preview_end_activity(self);
    g_clear_pointer(&self->helper, kl_helper_free);
    outdate_frames(self);
}

/* A copy, since the memory is still the running frame's. */
static void deliver_stand_in(KlPreview *self, GVariant *args)
{
    g_autoptr(GVariant) packed = g_variant_get_child_value(args, 0);
    KlFrameInfo info = kl_unpack_frame(packed, &self->rendered_view);
    g_autoptr(GBytes) pixels =
        g_bytes_new((const guint8 *)self->memory->data + kl_frame_room_bytes(&self->rendered_view),
                    kl_rect_pixels(info.layout.visible) * 4);

    self->callbacks.stand_in(pixels, &info, self->data);
}

static void on_signal(const char *name, GVariant *args, void *data)
{
    KlPreview *self = data;

    if (g_str_equal(name, "GpuReady")) {
        self->quick_due = TRUE;
        kl_preview_pump(self);
    } else if (g_str_equal(name, "Progress") && self->callbacks.progress) {
        double fraction = 0;

        g_variant_get(args, "(d)", &fraction);
        self->callbacks.progress(fraction, self->data);
    } else if (g_str_equal(name, "StandIn") && self->activity == RENDERING_QUICK) {
        deliver_stand_in(self, args);
    } else if (g_str_equal(name, "GpuFailed")) {
        kl_preview_on_gpu_failed(self, args);
    } else if (g_str_equal(name, "GpuMissing") && self->callbacks.gpu_missing) {
        self->callbacks.gpu_missing(self->data);
    }
}

static void on_opened(GVariant *reply, const GError *error, void *data)
{
    KlPreview *self = data;
    KlPixels shape = { 0 };
    const char *notice = "";

    if (reply) {
        g_autoptr(GVariant) origin = NULL;

        g_variant_get(reply, "(iii@*&s)", &shape.rect.width, &shape.rect.height, &shape.format,
                      &origin, &notice);
        self->origin = kl_unpack_origin(origin);
        g_clear_pointer(&self->source, kl_shared_memory_unref);
        self->source = g_steal_pointer(&self->memory);
        self->has_image = self->first_due = TRUE;
        kl_preview_pardon(self);
        outdate_frames(self);
    }
    kl_preview_end_activity(self);
    self->activity = REPORTING;
    self->callbacks.opened(reply ? &shape : NULL, error, self->data);
    if (*notice && self->callbacks.notice)
        self->callbacks.notice(notice, self->data);
    self->activity = IDLE;
    kl_preview_pump(self);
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
    self->first_due = self->first_due && frame.before;
    self->callbacks.frame(&frame, self->data);
    g_bytes_unref(frame.pixels);
    kl_device_label_clear(&frame.device);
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
        kl_preview_end_activity(self);
    else
        kl_preview_on_render_failed(self, error);
    kl_preview_pump(self);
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
    kl_preview_end_activity(self);
    kl_preview_pump(self);
}

static void render(KlPreview *self, Activity activity, const KlRecipe *recipe, KlRenderMode mode)
{
    g_autoptr(GError) error = NULL;
    gboolean first = self->first_due && activity == RENDERING_QUICK && self->callbacks.stand_in;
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
    kl_helper_set_impatient(self->helper, FALSE);
    kl_helper_share_filters(self->helper, recipe);
    kl_helper_call(
        self->helper, "Render",
        g_variant_new("(@*@*ib)", kl_pack_recipe(recipe), kl_pack_view(&self->view), mode, first),
        self->memory->fd, on_rendered);
}

/* Starts the most urgent thing, unless something is running. */
void kl_preview_pump(KlPreview *self)
{
    static const KlHelperCallbacks callbacks = { kl_preview_on_died, on_signal };

    if (self->activity != IDLE || !(self->has_image || self->open_due))
        return;
    if (!self->helper) {
        self->helper = kl_helper_new(self->backend, &callbacks, self);
        kl_restarts_note_birth(&self->restarts);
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
        self->timer = g_timeout_add_once(0, kl_preview_refuse, self);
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
        render(self, RENDERING_EXACT, self->recipe, KL_RENDER_FINER);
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
    kl_preview_pump(self);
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
    kl_preview_drop_helper(self);
    kl_preview_pardon(self);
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
        kl_preview_drop_helper(self);
    hurry(self);
}

const KlMetadata *kl_preview_origin(const KlPreview *self)
{
    return &self->origin;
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
    kl_preview_pardon(self);
    kl_preview_drop_helper(self);
    kl_preview_pump(self);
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
        kl_preview_pardon(self);
    self->restarts.has_new_work |= moved || changed;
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
