#include "engine/client/supervisor.h"

#include "base/clock.h"
#include "base/error.h"
#include "jobs/processor.h"

#include <glib/gi18n-lib.h>

enum {
    /* A helper that dies sooner than this may well do so again. */
    SHORT_LIFE_MS = 5000,
    DEATHS_TO_FALL_BACK = 2,
    DEATHS_TO_GIVE_UP = 3,
};

struct KlSupervisor {
    const KlClient *client;
    void *data;
    KlAudience audience;

    /* All that a new helper needs to be told. */
    KlBackend backend;
    gboolean has_image, has_model;
    KlSharedMemory *image;
    KlModelSource model;

    KlHelper *helper;
    double born_ms;
    gboolean has_new_work; /* or else it is doing what the one before it died of */
    int early_deaths;
};

/* ---- Faults ---- */

static void tell(const KlSupervisor *self, const char *notice)
{
    if (self->audience.notice)
        self->audience.notice(notice, self->audience.data);
}

static void tell_of_cpu(const KlSupervisor *self, const char *notice)
{
    if (self->audience.fell_back)
        self->audience.fell_back(notice, self->audience.data);
    else
        tell(self, notice);
}

static void resume(const KlSupervisor *self)
{
    if (self->client->resume)
        self->client->resume(self->data);
}

/* Returns whether the client has found what is to blame for the @death. */
static gboolean lose_helper(KlSupervisor *self, const GError *death)
{
    const KlFilter *running = death ? kl_helper_culprit(self->helper) : NULL;
    g_autoptr(KlFilterRef) culprit = running ? kl_filter_ref(running) : NULL;

    g_clear_pointer(&self->helper, kl_helper_free);
    return self->client->lost && self->client->lost(death, culprit, self->data);
}

void kl_supervisor_drop(KlSupervisor *self)
{
    lose_helper(self, NULL);
}

/* A backend that was asked for by name is left only if the user can be warned. */
static gboolean may_fall_back(const KlSupervisor *self)
{
    KlBackendKind kind = self->backend.kind;

    return (kind == KL_BACKEND_AUTO || (kind == KL_BACKEND_OPENCL && self->audience.fell_back)) &&
           !(self->client->bars_cpu && self->client->bars_cpu(self->data));
}

static void move_to_cpu(KlSupervisor *self, const char *notice)
{
    self->backend = (KlBackend){ KL_BACKEND_CPU };
    kl_supervisor_drop(self);
    tell_of_cpu(self, notice);
    resume(self);
}

static gboolean fall_back(KlSupervisor *self, const GError *cause)
{
    if (!may_fall_back(self))
        return FALSE;

    g_autofree char *notice = kl_fallback_notice(cause);

    move_to_cpu(self, notice);
    return TRUE;
}

gboolean kl_supervisor_try_cpu(KlSupervisor *self, const GError *error)
{
    return g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE) && fall_back(self, error);
}

/* Returns how many have come in quick succession. */
static int count_death(KlSupervisor *self)
{
    gboolean early = kl_now_ms() - self->born_ms < SHORT_LIFE_MS || !self->has_new_work;

    self->early_deaths = early ? self->early_deaths + 1 : 1;
    return self->early_deaths;
}

/* Only a death for no known reason earns a restart. A driver that has crashed or hung gets no
 * second chance at the same work. */
static void on_died(const GError *error, void *data)
{
    KlSupervisor *self = data;
    gboolean restarts = self->client->restarts && g_error_matches(error, KL_ERROR, KL_ERROR_HELPER);
    int deaths = restarts ? count_death(self) : 0;

    if (lose_helper(self, error)) {
        resume(self);
        return;
    }
    if (deaths >= DEATHS_TO_FALL_BACK ? fall_back(self, error) : kl_supervisor_try_cpu(self, error))
        return;
    if (restarts && deaths < DEATHS_TO_GIVE_UP) {
        tell(self, _("The helper process stopped, and was started again"));
        resume(self);
    } else {
        self->client->failed(error, self->data);
    }
}

/* ---- Signals ---- */

static void on_gpu_failed(KlSupervisor *self, const char *notice)
{
    if (may_fall_back(self))
        move_to_cpu(self, notice);
    else
        tell(self, notice);
}

static void on_gpu_ready(KlSupervisor *self)
{
    if (self->client->gpu_ready)
        self->client->gpu_ready(self->data);
}

static void on_gpu_missing(KlSupervisor *self)
{
    if (self->audience.gpu_missing)
        self->audience.gpu_missing(self->audience.data);
}

static void on_progress(KlSupervisor *self, double fraction)
{
    if (self->audience.progress)
        self->audience.progress(fraction, self->audience.data);
}

/* These two come only to the client whose call they belong to. */
static void on_stand_in(KlSupervisor *self, GVariant *frame)
{
    self->client->stand_in(frame, self->data);
}

static void on_file_done(KlSupervisor *self, gboolean cancelled, const char *failure,
                         GVariant *left_out)
{
    self->client->file_done(cancelled, failure, left_out, self->data);
}

static void on_connected(KlRemote *remote, void *self)
{
    g_signal_connect_swapped(remote, "gpu-failed", G_CALLBACK(on_gpu_failed), self);
    g_signal_connect_swapped(remote, "gpu-ready", G_CALLBACK(on_gpu_ready), self);
    g_signal_connect_swapped(remote, "gpu-missing", G_CALLBACK(on_gpu_missing), self);
    g_signal_connect_swapped(remote, "fell-back", G_CALLBACK(tell_of_cpu), self);
    g_signal_connect_swapped(remote, "progress", G_CALLBACK(on_progress), self);
    g_signal_connect_swapped(remote, "stand-in", G_CALLBACK(on_stand_in), self);
    g_signal_connect_swapped(remote, "file-done", G_CALLBACK(on_file_done), self);
}

/* ---- The state ---- */

void kl_call_open(KlCall *call, const KlSharedMemory *file)
{
    kl_remote_call_open(call->remote, kl_call_pack_memory(call, file), call->fds,
                        KL_REPLY_TO(call));
}

void kl_call_load_model(KlCall *call, const KlModelSource *model)
{
    kl_remote_call_load_model(call->remote, kl_call_pack_memory(call, model->file),
                              model->folder ? model->folder : "", model->range, call->fds,
                              KL_REPLY_TO(call));
}

static void send_image(KlCall *call, void *self)
{
    kl_call_open(call, kl_supervisor_image(self));
}

static void send_model(KlCall *call, void *self)
{
    kl_call_load_model(call, kl_supervisor_model(self));
}

void kl_supervisor_tell_state(KlSupervisor *self)
{
    if (self->has_image)
        kl_helper_call(self->helper, send_image, NULL, self);
    if (self->has_model)
        kl_helper_call(self->helper, send_model, NULL, self);
}

void kl_supervisor_keep_image(KlSupervisor *self, KlSharedMemory *file)
{
    KlSharedMemory *kept = file ? kl_shared_memory_ref(file) : NULL;

    g_clear_pointer(&self->image, kl_shared_memory_unref);
    self->image = kept;
    self->has_image = TRUE;
}

KlSharedMemory *kl_supervisor_image(const KlSupervisor *self)
{
    return self->image;
}

void kl_supervisor_keep_model(KlSupervisor *self, const KlModelSource *model)
{
    kl_model_source_set(&self->model, model);
    self->has_model = TRUE;
}

const KlModelSource *kl_supervisor_model(const KlSupervisor *self)
{
    return &self->model;
}

void kl_supervisor_set_backend(KlSupervisor *self, KlBackend backend)
{
    self->backend = backend;
    self->early_deaths = 0;
    kl_supervisor_drop(self);
    resume(self);
}

KlBackend kl_supervisor_backend(const KlSupervisor *self)
{
    return self->backend;
}

/* ---- Work ---- */

KlSupervisor *kl_supervisor_new(KlBackend backend, const KlClient *client, void *data,
                                KlAudience audience)
{
    KlSupervisor self = { client, data, audience, backend };

    return g_memdup2(&self, sizeof self);
}

void kl_supervisor_free(KlSupervisor *self)
{
    g_clear_pointer(&self->helper, kl_helper_free);
    g_clear_pointer(&self->image, kl_shared_memory_unref);
    kl_model_source_clear(&self->model);
    g_free(self);
}

void kl_supervisor_start(KlSupervisor *self)
{
    static const KlHelperCallbacks callbacks = { on_connected, on_died };

    if (self->helper)
        return;
    self->helper = kl_helper_new(self->backend, &callbacks, self);
    self->born_ms = kl_now_ms();
    self->has_new_work = FALSE;
    kl_supervisor_tell_state(self);
}

void kl_supervisor_call(KlSupervisor *self, KlSendFunc send, KlReplyFunc on_reply)
{
    kl_supervisor_start(self);
    kl_helper_set_impatient(self->helper, FALSE);
    kl_helper_call(self->helper, send, on_reply, self->data);
}

static void send_cancel(KlCall *call, void *data)
{
    kl_remote_call_cancel(call->remote, KL_REPLY_TO(call));
}

void kl_supervisor_cancel(KlSupervisor *self)
{
    if (self->helper)
        kl_helper_call(self->helper, send_cancel, NULL, NULL);
}

void kl_supervisor_set_impatient(KlSupervisor *self, gboolean impatient)
{
    if (self->helper)
        kl_helper_set_impatient(self->helper, impatient);
}

void kl_supervisor_note_new_work(KlSupervisor *self)
{
    self->has_new_work = TRUE;
}

const KlFilter *kl_supervisor_culprit(const KlSupervisor *self)
{
    return kl_helper_culprit(self->helper);
}
