#include "window/model/photo.h"

#include "window/model/object.h"

enum {
    OVERDUE_MS = 500
};

struct _KlPhoto {
    GObject parent;
    KlDocument *document;
    KlPreviewPlan *plan;
    KlBackendChoice *backend;
    KlPreview *preview;

    KlPhotoState state;
    KlOrigin next_origin;

    KlView view;
    gboolean wants_before;
    KlRecipe *requested; /* of the preview, last */
    gboolean frame_due;
    guint overdue_timer;
    gboolean all_opaque; /* the last frame had the whole result, and no transparency */
};

G_DEFINE_FINAL_TYPE(KlPhoto, kl_photo, G_TYPE_OBJECT)

static guint opened_signal, open_failed_signal, requested_signal, frame_signal, stand_in_signal,
    thumbnail_signal, probed_signal, glimpsed_signal, notice_signal;

const KlPhotoState *kl_photo_state(KlPhoto *self)
{
    return &self->state;
}

const KlPreview *kl_photo_preview(KlPhoto *self)
{
    return self->preview;
}

gboolean kl_photo_result_is_opaque(KlPhoto *self)
{
    return !self->frame_due && self->all_opaque &&
           kl_recipe_equal(self->requested, kl_document_recipe(self->document));
}

static void set_status(KlPhoto *self, KlPhotoStatus status)
{
    self->state.status = status;
    g_object_notify(G_OBJECT(self), "status");
}

static void set_progress(double fraction, void *data)
{
    KL_PHOTO(data)->state.progress = fraction;
    g_object_notify(data, "progress");
}

static void set_problem(KlPhoto *self, const char *message)
{
    g_free(self->state.problem);
    self->state.problem = g_strdup(message);
    g_object_notify(G_OBJECT(self), "problem");
}

static void set_result(KlPhoto *self, KlSize size)
{
    self->state.result = size;
    g_object_notify(G_OBJECT(self), "result");
}

static void set_opening(KlPhoto *self, gboolean opening)
{
    self->state.opening = opening;
    g_object_notify(G_OBJECT(self), "opening");
}

/* ---- Requests ---- */

static void on_overdue(void *data)
{
    KL_PHOTO(data)->overdue_timer = 0;
    set_status(data, KL_PHOTO_OVERDUE);
}

static void set_frame_due(KlPhoto *self, gboolean due)
{
    self->frame_due = due;
    if (!due)
        g_clear_handle_id(&self->overdue_timer, g_source_remove);
    else if (!self->overdue_timer)
        self->overdue_timer = g_timeout_add_once(OVERDUE_MS, on_overdue, self);
}

static void request_frames(KlPhoto *self, gboolean view_changed)
{
    g_autoptr(KlRecipe) recipe = kl_preview_plan_recipe(self->plan);
    gboolean is_new = !self->requested || !kl_recipe_equal(recipe, self->requested);

    if (self->view.viewport.width == 0 || self->view.viewport.height == 0 ||
        !(is_new || view_changed))
        return;
    if (is_new && self->state.shape.rect.width > 0)
        set_frame_due(self, TRUE);
    g_signal_emit(self, requested_signal, 0);
    kl_preview_request(self->preview, recipe, &self->view, self->wants_before);
    g_clear_pointer(&self->requested, g_array_unref);
    self->requested = g_steal_pointer(&recipe);
}

static void on_plan_changed(KlPhoto *self)
{
    request_frames(self, FALSE);
}

void kl_photo_set_view(KlPhoto *self, const KlView *view, gboolean before)
{
    self->view = *view;
    self->wants_before = before;
    request_frames(self, TRUE);
}

void kl_photo_request_thumbnails(KlPhoto *self, const GPtrArray *looks, KlSize bounds)
{
    kl_preview_request_thumbnails(self->preview, kl_document_recipe(self->document), looks, bounds);
}

void kl_photo_probe(KlPhoto *self, const KlRecipe *recipe, KlProbeQuestion question)
{
    kl_preview_probe(self->preview, recipe, question);
}

void kl_photo_withdraw_probe(KlPhoto *self)
{
    kl_preview_withdraw_probe(self->preview);
}

void kl_photo_glimpse(KlPhoto *self, const KlRecipe *recipe)
{
    kl_preview_glimpse(self->preview, recipe);
}

static void on_backend_changed(KlPhoto *self)
{
    set_status(self, KL_PHOTO_SWITCHING);
    g_signal_emit(self, requested_signal, 0);
    kl_preview_set_backend(self->preview, kl_backend_choice_get(self->backend));
    kl_preview_plan_forget_failures(self->plan);
}

/* ---- Opening ---- */

static void origin_clear(KlOrigin *origin)
{
    g_clear_object(&origin->file);
    g_clear_pointer(&origin->name, g_free);
}

void kl_photo_open(KlPhoto *self, KlSharedMemory *source, GFile *file, const char *name)
{
    origin_clear(&self->next_origin);
    self->next_origin =
        (KlOrigin){ file ? g_object_ref(file) : NULL, g_strdup(name), source && !file, !source };
    set_opening(self, TRUE);
    kl_preview_open(self->preview, source);
}

static void on_opened(const KlPixels *shape, const GError *error, void *data)
{
    KlPhoto *self = data;
    KlOrigin origin = self->next_origin;

    self->next_origin = (KlOrigin){ 0 };
    set_opening(self, FALSE);
    if (error) {
        g_signal_emit(self, open_failed_signal, 0, &(KlOpenFailure){ &origin, error });
        origin_clear(&origin);
        return;
    }
    origin_clear(&self->state.origin);
    self->state.origin = origin;
    self->state.shape = *shape;
    self->all_opaque = FALSE;
    set_result(self, kl_rect_size(shape->rect));
    set_progress(KL_NO_PROGRESS, self);
    set_frame_due(self, self->requested != NULL);
    kl_document_set_image_size(self->document, kl_rect_size(shape->rect));
    g_signal_emit(self, opened_signal, 0);
    kl_preview_plan_forget_failures(self->plan);
}

/* ---- The preview's answers ---- */

static void on_stand_in(GBytes *pixels, const KlFrameInfo *info, void *data)
{
    KlPhoto *self = data;

    self->all_opaque = FALSE;
    g_signal_emit(self, stand_in_signal, 0, &(KlFrame){ pixels, *info });
    set_status(self, KL_PHOTO_OVERDUE);
    set_result(self, info->result);
    set_problem(self, NULL);
}

static void on_frame(const KlFrame *frame, void *data)
{
    KlPhoto *self = data;
    const KlLayout *layout = &frame->info.layout;

    g_signal_emit(self, frame_signal, 0, frame);
    if (!frame->before || !self->frame_due)
        set_progress(KL_NO_PROGRESS, self);
    if (frame->before)
        return;
    self->all_opaque = !frame->info.see_through &&
                       kl_size_equal(kl_rect_size(layout->visible), kl_rect_size(layout->placed));
    set_frame_due(self, FALSE);
    if (!frame->settled && !frame->info.draft) /* it is of an older request */
        set_frame_due(self, TRUE);
    set_status(self, KL_PHOTO_SHOWN);
    set_result(self, frame->info.result);
    set_problem(self, NULL);
}

static void on_failed(const GError *error, void *data)
{
    KlPhoto *self = data;

    self->all_opaque = FALSE;
    set_frame_due(self, FALSE);
    set_problem(self, error->message);
    set_progress(KL_NO_PROGRESS, self);
    set_status(self, KL_PHOTO_FAILED);
}

static void on_filter_failed(const KlFilter *filter, const GError *error, void *data)
{
    kl_preview_plan_add_failure(KL_PHOTO(data)->plan, filter, error->message);
}

static void on_notice(const char *text, void *data)
{
    g_signal_emit(data, notice_signal, 0, text);
}

static void on_fell_back(const char *notice, void *data)
{
    set_status(data, KL_PHOTO_SWITCHING);
    kl_backend_choice_fall_back(KL_PHOTO(data)->backend, KL_WORK_FILTERS, notice);
    on_notice(notice, data);
}

static void on_gpu_missing(void *data)
{
    KL_PHOTO(data)->state.gpu_missing = TRUE;
    g_object_notify(data, "gpu-missing");
}

static void on_thumbnail(int index, KlSize size, GBytes *pixels, void *data)
{
    g_signal_emit(data, thumbnail_signal, 0, &(KlThumbnail){ index, size, pixels });
}

static void on_probed(const KlProbe *probe, void *data)
{
    g_signal_emit(data, probed_signal, 0, probe);
}

static void on_glimpsed(const KlProbe *probe, void *data)
{
    g_signal_emit(data, glimpsed_signal, 0, probe);
}

/* ---- The object ---- */

KlPhoto *kl_photo_new(KlDocument *document, KlPreviewPlan *plan, KlBackendChoice *backend)
{
    static const KlPreviewCallbacks callbacks = { on_opened,        on_frame,       on_failed,
                                                  on_notice,        on_gpu_missing, on_thumbnail,
                                                  on_filter_failed, on_fell_back,   set_progress,
                                                  on_stand_in,      on_probed,      on_glimpsed };
    KlPhoto *self = g_object_new(KL_TYPE_PHOTO, NULL);

    self->document = document;
    self->plan = plan;
    self->backend = backend;
    self->preview = kl_preview_new(kl_backend_choice_get(backend), &callbacks, self);
    kl_follow(plan, "changed", on_plan_changed, self);
    kl_follow(backend, "notify::backend", on_backend_changed, self);
    return self;
}

static void kl_photo_finalize(GObject *object)
{
    KlPhoto *self = KL_PHOTO(object);

    kl_preview_free(self->preview);
    set_frame_due(self, FALSE);
    g_clear_pointer(&self->requested, g_array_unref);
    origin_clear(&self->state.origin);
    origin_clear(&self->next_origin);
    g_free(self->state.problem);
    G_OBJECT_CLASS(kl_photo_parent_class)->finalize(object);
}

static void kl_photo_class_init(KlPhotoClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_photo_finalize;
    kl_property_new(class, "opening", G_TYPE_BOOLEAN, offsetof(KlPhoto, state.opening));
    kl_property_new(class, "result", G_TYPE_POINTER, offsetof(KlPhoto, state.result));
    kl_property_new(class, "status", G_TYPE_INT, offsetof(KlPhoto, state.status));
    kl_property_new(class, "progress", G_TYPE_DOUBLE, offsetof(KlPhoto, state.progress));
    kl_property_new(class, "problem", G_TYPE_STRING, offsetof(KlPhoto, state.problem));
    kl_property_new(class, "gpu-missing", G_TYPE_BOOLEAN, offsetof(KlPhoto, state.gpu_missing));
    opened_signal = kl_signal_new(KL_TYPE_PHOTO, "opened", G_TYPE_NONE);
    open_failed_signal = kl_signal_new(KL_TYPE_PHOTO, "open-failed", G_TYPE_POINTER);
    requested_signal = kl_signal_new(KL_TYPE_PHOTO, "requested", G_TYPE_NONE);
    frame_signal = kl_signal_new(KL_TYPE_PHOTO, "frame", G_TYPE_POINTER);
    stand_in_signal = kl_signal_new(KL_TYPE_PHOTO, "stand-in", G_TYPE_POINTER);
    thumbnail_signal = kl_signal_new(KL_TYPE_PHOTO, "thumbnail", G_TYPE_POINTER);
    probed_signal = kl_signal_new(KL_TYPE_PHOTO, "probed", G_TYPE_POINTER);
    glimpsed_signal = kl_signal_new(KL_TYPE_PHOTO, "glimpsed", G_TYPE_POINTER);
    notice_signal = kl_signal_new(KL_TYPE_PHOTO, "notice", G_TYPE_STRING);
}

static void kl_photo_init(KlPhoto *self)
{
    self->state.progress = KL_NO_PROGRESS;
}
