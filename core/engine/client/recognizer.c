#include "engine/client/recognizer.h"

#include "base/error.h"
#include "engine/client/supervisor.h"

enum {
    SHOWN_PICTURE_SIDE = 1024,
    REST_MS = 120 /* with no request, before a heat map is begun */
};

typedef enum {
    IDLE,
    LOADING_MODEL,
    OPENING_PICTURE,
    CLASSIFYING,
    EXPLAINING,
} Activity;

struct KlRecognizer {
    KlRecognizerCallbacks callbacks;
    void *data;
    KlSupervisor *supervisor;

    /* What is wanted. */
    GVariant *strokes;
    KlSharedMemory *picture;
    int place;
    gboolean with_maps, with_heat;

    /* What is left to do. */
    KlModelSource next_model;
    gboolean model_due, scores_due;
    guint rest_timer; /* only while nothing else is due or running */

    Activity activity;
    KlSharedMemory *sent_picture; /* the one that the helper has, or is opening */
    GVariant *sent_strokes;
    GVariant *seen; /* of the last recognition; NULL if that was a blank */
};

static void pump(KlRecognizer *self);

static void on_model_loaded(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlRecognizer *self = data;

    self->activity = IDLE;
    if (!error) {
        kl_supervisor_keep_model(self->supervisor, &self->next_model);
        self->scores_due = self->strokes != NULL;
    }
    self->callbacks.model_loaded(error, self->data);
    pump(self);
}

static void on_picture_opened(KlRemote *remote, GAsyncResult *reply, const GError *error,
                              void *data)
{
    KlRecognizer *self = data;
    g_autoptr(KlSharedMemory) picture = kl_shared_memory_ref(self->sent_picture);
    g_autoptr(GVariant) packed = NULL;
    g_autoptr(GBytes) pixels = NULL;
    KlSize size = { 0 };

    self->activity = IDLE;
    if (reply) {
        kl_remote_call_open_digit_finish(remote, &packed, NULL, reply, NULL);
        pixels = kl_unpack_picture(packed, &size);
    } else {
        g_clear_pointer(&self->sent_picture, kl_shared_memory_unref);
        if (self->picture == picture)
            g_clear_pointer(&self->picture, kl_shared_memory_unref);
    }
    self->callbacks.picture_opened(picture, size, pixels, error, self->data);
    pump(self);
}

static void deliver(KlRecognizer *self, KlRemote *remote, GAsyncResult *reply)
{
    g_autoptr(GVariant) number = NULL;
    g_autoptr(GVariant) seen = NULL;
    g_autoptr(GVariant) layers = NULL;
    g_autoptr(GVariant) cost = NULL;
    g_autoptr(GVariant) device = NULL;
    int shown = 0;

    kl_remote_call_classify_finish(remote, &number, &shown, &seen, &layers, &cost, &device, reply,
                                   NULL);

    KlRecognition result = {
        .shown = shown,
        .seen = kl_unpack_layer(seen).values,
        .n_layers = (int)MIN(g_variant_n_children(layers), KL_MAX_SHOWN_LAYERS),
        .cost = kl_unpack_cost(cost),
        .device = kl_unpack_device(device),
    };

    kl_unpack_number(number, &result.number);
    self->seen = result.number.count > 0 ? g_variant_ref(seen) : NULL;
    for (int i = 0; i < result.n_layers; i++) {
        g_autoptr(GVariant) layer = g_variant_get_child_value(layers, i);

        result.layers[i] = kl_unpack_layer(layer); /* its values are those of @layers */
    }
    self->callbacks.recognized(&result, self->data);
    kl_device_label_clear(&result.device);
}

static void on_failed(const GError *error, void *data)
{
    KlRecognizer *self = data;

    self->callbacks.failed(error, self->data);
}

static void on_explained(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlRecognizer *self = data;

    if (self->activity != EXPLAINING) /* it has given way */
        return;
    self->activity = IDLE;
    if (reply) {
        g_autoptr(GVariant) packed = NULL;
        g_autofree KlHeat *heat = g_new(KlHeat, 1);

        kl_remote_call_explain_finish(remote, &packed, reply, NULL);
        kl_unpack_heat(packed, heat);
        self->callbacks.explained(heat, self->data);
    } else if (!kl_supervisor_try_cpu(self->supervisor, error) && self->callbacks.notice) {
        self->callbacks.notice(error->message, self->data); /* the scores still hold */
    }
    pump(self);
}

static void send_explain(KlCall *call, void *data)
{
    kl_remote_call_explain(call->remote, ((KlRecognizer *)data)->seen, KL_REPLY_TO(call));
}

static gboolean on_rested(void *data)
{
    KlRecognizer *self = data;

    self->rest_timer = 0;
    self->activity = EXPLAINING;
    kl_supervisor_call(self->supervisor, send_explain, on_explained);
    return G_SOURCE_REMOVE;
}

static void on_classified(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlRecognizer *self = data;

    self->activity = IDLE;
    g_clear_pointer(&self->seen, g_variant_unref);
    if (reply)
        deliver(self, remote, reply);
    else if (!kl_supervisor_try_cpu(self->supervisor, error))
        on_failed(error, self);
    pump(self);
    if (self->activity == IDLE && self->with_heat && self->seen)
        self->rest_timer = g_timeout_add(REST_MS, on_rested, self);
}

/* Notes what the next helper must do. A file that was being read takes the blame. */
static gboolean on_lost(const GError *death, const KlFilter *culprit, void *data)
{
    KlRecognizer *self = data;
    gboolean unexplained = g_error_matches(death, KL_ERROR, KL_ERROR_HELPER);
    gboolean of_model = unexplained && self->activity == LOADING_MODEL;
    gboolean of_picture = unexplained && self->activity == OPENING_PICTURE;

    g_clear_handle_id(&self->rest_timer, g_source_remove);
    self->model_due |= self->activity == LOADING_MODEL && !of_model;
    self->scores_due = self->strokes != NULL;
    self->activity = IDLE;
    if (of_picture)
        on_picture_opened(NULL, NULL, death, self);
    else
        g_clear_pointer(&self->sent_picture, kl_shared_memory_unref);
    if (of_model)
        on_model_loaded(NULL, NULL, death, self);
    return of_model || of_picture;
}

static void on_gpu_ready(void *data)
{
    KlRecognizer *self = data;

    self->scores_due = TRUE;
    pump(self);
}

static void send_model(KlCall *call, void *data)
{
    kl_call_load_model(call, &((KlRecognizer *)data)->next_model);
}

static void send_picture(KlCall *call, void *data)
{
    const KlRecognizer *self = data;

    kl_remote_call_open_digit(call->remote, kl_call_pack_memory(call, self->sent_picture),
                              SHOWN_PICTURE_SIDE, call->fds, KL_REPLY_TO(call));
}

static void send_classify(KlCall *call, void *data)
{
    const KlRecognizer *self = data;
    gboolean of_picture = self->picture && self->picture == self->sent_picture;

    kl_remote_call_classify(call->remote, self->sent_strokes, of_picture, self->place,
                            self->with_maps, KL_REPLY_TO(call));
}

/* Starts the most urgent thing, unless something is running. */
static void pump(KlRecognizer *self)
{
    if (self->activity != IDLE || !(self->model_due || self->scores_due))
        return;
    g_clear_handle_id(&self->rest_timer, g_source_remove);
    if (self->model_due) {
        self->model_due = FALSE;
        self->activity = LOADING_MODEL;
        kl_supervisor_call(self->supervisor, send_model, on_model_loaded);
    } else if (self->picture && self->picture != self->sent_picture) {
        g_clear_pointer(&self->sent_picture, kl_shared_memory_unref);
        self->sent_picture = kl_shared_memory_ref(self->picture);
        self->activity = OPENING_PICTURE;
        kl_supervisor_call(self->supervisor, send_picture, on_picture_opened);
    } else {
        g_clear_pointer(&self->sent_strokes, g_variant_unref);
        self->sent_strokes = g_variant_ref(self->strokes);
        self->scores_due = FALSE;
        self->activity = CLASSIFYING;
        kl_supervisor_call(self->supervisor, send_classify, on_classified);
    }
}

static void resume(void *data)
{
    pump(data);
}

KlRecognizer *kl_recognizer_new(KlBackend backend, const KlRecognizerCallbacks *callbacks,
                                void *data)
{
    static const KlClient client = {
        .restarts = TRUE,
        .failed = on_failed,
        .resume = resume,
        .lost = on_lost,
        .gpu_ready = on_gpu_ready,
    };
    KlAudience audience = { callbacks->notice, callbacks->fell_back, callbacks->gpu_missing,
                            .data = data };
    KlRecognizer *self = g_new0(KlRecognizer, 1);

    self->callbacks = *callbacks;
    self->data = data;
    self->supervisor = kl_supervisor_new(backend, &client, self, audience);
    kl_supervisor_keep_model(self->supervisor, &(KlModelSource){ 0 });
    return self;
}

void kl_recognizer_free(KlRecognizer *self)
{
    kl_supervisor_free(self->supervisor);
    g_clear_handle_id(&self->rest_timer, g_source_remove);
    g_clear_pointer(&self->seen, g_variant_unref);
    g_clear_pointer(&self->sent_strokes, g_variant_unref);
    g_clear_pointer(&self->sent_picture, kl_shared_memory_unref);
    kl_model_source_clear(&self->next_model);
    g_clear_pointer(&self->strokes, g_variant_unref);
    g_clear_pointer(&self->picture, kl_shared_memory_unref);
    g_free(self);
}

void kl_recognizer_set_backend(KlRecognizer *self, KlBackend backend)
{
    kl_supervisor_set_backend(self->supervisor, backend);
}

KlBackend kl_recognizer_backend(const KlRecognizer *self)
{
    return kl_supervisor_backend(self->supervisor);
}

void kl_recognizer_set_model(KlRecognizer *self, const KlModelSource *model)
{
    /* The last model may be the reason that the helper is busy, perhaps for ever. */
    if (self->activity != IDLE)
        kl_supervisor_drop(self->supervisor);
    kl_model_source_set(&self->next_model, model);
    self->model_due = TRUE;
    pump(self);
}

const KlModelSource *kl_recognizer_model(const KlRecognizer *self)
{
    return kl_supervisor_model(self->supervisor);
}

void kl_recognizer_request(KlRecognizer *self, const KlRecognitionRequest *request)
{
    KlSharedMemory *kept = request->picture ? kl_shared_memory_ref(request->picture) : NULL;

    /* The helper answers in order, so the request need not wait to hear that the map has stopped.
     */
    if (self->activity == EXPLAINING) {
        kl_supervisor_cancel(self->supervisor);
        self->activity = IDLE;
    }
    g_clear_pointer(&self->strokes, g_variant_unref);
    g_clear_pointer(&self->picture, kl_shared_memory_unref);
    self->strokes = g_variant_ref_sink(kl_strokes_to_variant(request->strokes));
    self->picture = kept;
    self->place = request->place;
    self->with_maps = request->with_maps;
    self->with_heat = request->with_heat;
    kl_supervisor_note_new_work(self->supervisor);
    self->scores_due = TRUE;
    pump(self);
}
