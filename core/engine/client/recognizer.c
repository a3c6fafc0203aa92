#include "engine/client/recognizer.h"

#include "base/error.h"
#include "engine/client/restarts.h"
#include "jobs/processor.h"

enum {
    SHOWN_PICTURE_SIDE = 1024
};

typedef enum {
    IDLE,
    LOADING_MODEL,
    OPENING_PICTURE,
    CLASSIFYING,
} Activity;

struct KlRecognizer {
    KlRecognizerCallbacks callbacks;
    void *data;

    /* All that a new helper needs to be told. */
    KlBackend backend;
    KlModelSource model;
    GVariant *strokes;
    KlSharedMemory *picture;
    gboolean with_maps;

    /* What is left to do. */
    KlModelSource next_model;
    gboolean model_due, scores_due;

    KlHelper *helper;
    Activity activity;
    KlSharedMemory *sent_picture; /* the one that the helper has, or is opening */
    KlRestarts restarts;
};

static void pump(KlRecognizer *self);

static void drop_helper(KlRecognizer *self)
{
    self->model_due |= self->activity == LOADING_MODEL;
    self->scores_due = self->strokes != NULL;
    self->activity = IDLE;
    g_clear_pointer(&self->helper, kl_helper_free);
    g_clear_pointer(&self->sent_picture, kl_shared_memory_unref);
}

static void tell(KlRecognizer *self, const char *notice)
{
    if (self->callbacks.notice)
        self->callbacks.notice(notice, self->data);
}

static void move_to_cpu(KlRecognizer *self, const char *notice)
{
    self->backend = (KlBackend){ KL_BACKEND_CPU };
    drop_helper(self);
    if (self->callbacks.fell_back)
        self->callbacks.fell_back(notice, self->data);
    else
        tell(self, notice);
}

static void fall_back(KlRecognizer *self, const GError *cause)
{
    g_autofree char *notice = kl_fallback_notice(cause);

    move_to_cpu(self, notice);
}

static gboolean may_fall_back(const KlRecognizer *self)
{
    return kl_backend_may_fall_back(self->backend, self->callbacks.fell_back != NULL);
}

static void on_model_loaded(GVariant *reply, const GError *error, void *data)
{
    KlRecognizer *self = data;

    self->activity = IDLE;
    if (!error) {
        kl_model_source_set(&self->model, &self->next_model);
        self->scores_due = self->strokes != NULL;
    }
    self->callbacks.model_loaded(error, self->data);
    pump(self);
}

static void on_picture_opened(GVariant *reply, const GError *error, void *data)
{
    KlRecognizer *self = data;
    g_autoptr(KlSharedMemory) picture = kl_shared_memory_ref(self->sent_picture);
    g_autoptr(GVariant) packed = reply ? g_variant_get_child_value(reply, 0) : NULL;
    KlSize size = { 0 };
    g_autoptr(GBytes) pixels = packed ? kl_unpack_picture(packed, &size) : NULL;

    self->activity = IDLE;
    if (error)
        g_clear_pointer(&self->sent_picture, kl_shared_memory_unref);
    if (error && self->picture == picture)
        g_clear_pointer(&self->picture, kl_shared_memory_unref);
    self->callbacks.picture_opened(picture, size, pixels, error, self->data);
    pump(self);
}

static void on_died_unexplained(KlRecognizer *self, const GError *error)
{
    KlRestartPlan plan = kl_restarts_note_death(&self->restarts, may_fall_back(self));
    Activity activity = self->activity;
    KlSharedMemory *picture =
        activity == OPENING_PICTURE ? g_steal_pointer(&self->sent_picture) : NULL;

    self->activity = IDLE;
    drop_helper(self);
    /* A file that was being read takes the blame. */
    if (activity == LOADING_MODEL) {
        on_model_loaded(NULL, error, self);
    } else if (picture) {
        self->sent_picture = picture;
        on_picture_opened(NULL, error, self);
    } else if (plan == KL_GIVE_UP) {
        self->callbacks.failed(error, self->data);
    } else {
        if (plan == KL_RESTART_ON_CPU)
            fall_back(self, error);
        else
            tell(self, KL_RESTART_NOTICE);
        pump(self);
    }
}

static void on_died(const GError *error, void *data)
{
    KlRecognizer *self = data;

    if (!g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE)) {
        on_died_unexplained(self, error);
    } else if (may_fall_back(self)) {
        fall_back(self, error);
        pump(self);
    } else {
        drop_helper(self);
        self->callbacks.failed(error, self->data);
    }
}

static void on_signal(const char *name, GVariant *args, void *data)
{
    KlRecognizer *self = data;
    const char *notice = NULL;

    if (g_str_equal(name, "GpuReady")) {
        self->scores_due = TRUE;
        pump(self);
    } else if (g_str_equal(name, "GpuFailed")) {
        g_variant_get(args, "(&s)", &notice);
        move_to_cpu(self, notice);
        pump(self);
    } else if (g_str_equal(name, "GpuMissing") && self->callbacks.gpu_missing) {
        self->callbacks.gpu_missing(self->data);
    }
}

static void deliver(KlRecognizer *self, GVariant *reply)
{
    g_autoptr(GVariant) scores = NULL;
    g_autoptr(GVariant) seen = NULL;
    g_autoptr(GVariant) layers = NULL;
    g_autoptr(GVariant) device = NULL;
    KlRecognition result = { 0 };

    g_variant_get(reply, "(i@ad@ay@*(ddd)@*)", &result.prediction.digit, &scores, &seen, &layers,
                  &result.cost.upload_ms, &result.cost.compute_ms, &result.cost.download_ms,
                  &device);
    for (int d = 0; d < KL_N_DIGITS; d++)
        result.prediction.scores[d] = (float)((const double *)g_variant_get_data(scores))[d];
    result.seen = g_variant_get_data(seen);
    result.device = kl_unpack_device(device);
    result.n_layers = (int)MIN(g_variant_n_children(layers), KL_MAX_SHOWN_LAYERS);
    for (int i = 0; i < result.n_layers; i++) {
        KlLayerMaps *layer = &result.layers[i];
        g_autoptr(GVariant) values = NULL; /* its data are those of @layers */

        g_variant_get_child(layers, i, "(iii@ay)", &layer->channels, &layer->size.height,
                            &layer->size.width, &values);
        layer->values = g_variant_get_data(values);
    }
    self->callbacks.recognized(&result, self->data);
    kl_device_label_clear(&result.device);
}

static void on_classified(GVariant *reply, const GError *error, void *data)
{
    KlRecognizer *self = data;

    self->activity = IDLE;
    if (reply)
        deliver(self, reply);
    else if (g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE) && may_fall_back(self))
        fall_back(self, error);
    else
        self->callbacks.failed(error, self->data);
    pump(self);
}

/* Starts the most urgent thing, unless something is running. */
static void pump(KlRecognizer *self)
{
    static const KlHelperCallbacks callbacks = { on_died, on_signal };

    if (self->activity != IDLE || !(self->model_due || self->scores_due))
        return;
    if (!self->helper) {
        self->helper = kl_helper_new(self->backend, &callbacks, self);
        kl_restarts_note_birth(&self->restarts);
        kl_model_source_send(&self->model, self->helper, NULL);
    }

    if (self->model_due) {
        self->model_due = FALSE;
        self->activity = LOADING_MODEL;
        kl_model_source_send(&self->next_model, self->helper, on_model_loaded);
    } else if (self->picture && self->picture != self->sent_picture) {
        g_clear_pointer(&self->sent_picture, kl_shared_memory_unref);
        self->sent_picture = kl_shared_memory_ref(self->picture);
        self->activity = OPENING_PICTURE;
        kl_helper_call(self->helper, "OpenDigit", g_variant_new("(i)", SHOWN_PICTURE_SIDE),
                       self->picture->fd, on_picture_opened);
    } else {
        self->scores_due = FALSE;
        self->activity = CLASSIFYING;
        kl_helper_call(
            self->helper, "Classify",
            g_variant_new("(@*bb)", self->strokes, self->picture != NULL, self->with_maps), -1,
            on_classified);
    }
}

KlRecognizer *kl_recognizer_new(KlBackend backend, const KlRecognizerCallbacks *callbacks,
                                void *data)
{
    KlRecognizer self = { *callbacks, data, backend };

    return g_memdup2(&self, sizeof self);
}

void kl_recognizer_free(KlRecognizer *self)
{
    drop_helper(self);
    kl_model_source_clear(&self->model);
    kl_model_source_clear(&self->next_model);
    g_clear_pointer(&self->strokes, g_variant_unref);
    g_clear_pointer(&self->picture, kl_shared_memory_unref);
    g_free(self);
}

void kl_recognizer_set_backend(KlRecognizer *self, KlBackend backend)
{
    self->backend = backend;
    self->restarts.early_deaths = 0;
    drop_helper(self);
    pump(self);
}

KlBackend kl_recognizer_backend(const KlRecognizer *self)
{
    return self->backend;
}

void kl_recognizer_set_model(KlRecognizer *self, const KlModelSource *model)
{
    /* The last model may be the reason that the helper is busy, perhaps for ever. */
    if (self->activity != IDLE)
        drop_helper(self);
    kl_model_source_set(&self->next_model, model);
    self->model_due = TRUE;
    pump(self);
}

const KlModelSource *kl_recognizer_model(const KlRecognizer *self)
{
    return &self->model;
}

void kl_recognizer_request(KlRecognizer *self, const KlStrokes *strokes, KlSharedMemory *picture,
                           gboolean with_maps)
{
    KlSharedMemory *kept = picture ? kl_shared_memory_ref(picture) : NULL;

    g_clear_pointer(&self->strokes, g_variant_unref);
    g_clear_pointer(&self->picture, kl_shared_memory_unref);
    self->strokes = g_variant_ref_sink(kl_strokes_to_variant(strokes));
    self->picture = kept;
    self->with_maps = with_maps;
    self->restarts.has_new_work = TRUE;
    self->scores_due = TRUE;
    pump(self);
}
