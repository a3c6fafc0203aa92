/* Keeps a helper running for a client. It starts one when there is a call to make, and tells it the
 * image or the model. When that dies or its device fails, it decides between starting another,
 * moving to the CPU and giving up, and tells the user. Use it on the main thread. */
#pragma once

#include "engine/client/helper.h"
#include "engine/client/model-source.h"

typedef struct KlSupervisor KlSupervisor;

/* The client whose work it is. Only failed() is always required. */
typedef struct {
    /* Whether a helper that dies for no known reason is replaced. If that happens twice in quick
     * succession, the CPU takes over; where it cannot, the third time ends the work. */
    gboolean restarts;

    /* The helper has died, and the work ends here. The next call starts another. It may free the
     * supervisor. */
    void (*failed)(const GError *error, void *data);
    /* Makes the calls that are due, after a restart or a change of backend. */
    void (*resume)(void *data);
    /* The helper is gone, and its calls will get no reply. @death is NULL if it was dropped.
     * Returns whether a file or a filter, such as the @culprit that was running, takes the blame:
     * the work then simply resumes. */
    gboolean (*lost)(const GError *death, const KlFilter *culprit, void *data);
    /* Whether the CPU cannot take the work over. */
    gboolean (*bars_cpu)(void *data);

    /* Signals of remote.xml. */
    void (*gpu_ready)(void *data);
    void (*stand_in)(GVariant *frame, void *data);
    void (*file_done)(gboolean cancelled, const char *failure, GVariant *left_out, void *data);
} KlClient;

/* What is only passed on to the user, as in KlPreviewCallbacks. All are optional. */
typedef struct {
    void (*notice)(const char *text, void *data);
    void (*fell_back)(const char *notice, void *data);
    void (*gpu_missing)(void *data);
    void (*progress)(double fraction, void *data);
    void *data;
} KlAudience;

/* Borrows @client. Its functions, and those of each call, get @data. */
KlSupervisor *kl_supervisor_new(KlBackend backend, const KlClient *client, void *data,
                                KlAudience audience);
void kl_supervisor_free(KlSupervisor *self);

/* Drops the helper, forgives its deaths, and resumes. */
void kl_supervisor_set_backend(KlSupervisor *self, KlBackend backend);

/* The backend that was set, or the CPU if that has taken over. */
KlBackend kl_supervisor_backend(const KlSupervisor *self);

/* ---- The state, which each new helper is told first ---- */

/* @file has the bytes of an image, or is NULL for the sample. */
void kl_supervisor_keep_image(KlSupervisor *self, KlSharedMemory *file);
KlSharedMemory *kl_supervisor_image(const KlSupervisor *self);

void kl_supervisor_keep_model(KlSupervisor *self, const KlModelSource *model);
const KlModelSource *kl_supervisor_model(const KlSupervisor *self);

/* For a running helper that has not been given what is kept. */
void kl_supervisor_tell_state(KlSupervisor *self);

/* For a KlSendFunc that tries another image or model. */
void kl_call_open(KlCall *call, const KlSharedMemory *file);
void kl_call_load_model(KlCall *call, const KlModelSource *model);

/* ---- Work ---- */

/* Starts a helper, unless one is running. */
void kl_supervisor_start(KlSupervisor *self);

/* Does that, and makes a call. @on_reply may be NULL. */
void kl_supervisor_call(KlSupervisor *self, KlSendFunc send, KlReplyFunc on_reply);

/* Stops the calls made so far, which then fail with G_IO_ERROR_CANCELLED. */
void kl_supervisor_cancel(KlSupervisor *self);

/* As kl_helper_set_impatient(), until the next kl_supervisor_call(). */
void kl_supervisor_set_impatient(KlSupervisor *self, gboolean impatient);

/* The user has asked for something else, so the next death is not the last one over again. */
void kl_supervisor_note_new_work(KlSupervisor *self);

/* Hangs up on the helper, if there is one. It does not resume. */
void kl_supervisor_drop(KlSupervisor *self);

/* In a reply with an error: the user's filter that was running, or NULL. Borrowed. */
const KlFilter *kl_supervisor_culprit(const KlSupervisor *self);

/* For a reply's @error, which may be NULL. If it is a device's and the CPU can take over, this
 * moves there, resumes and returns TRUE. */
gboolean kl_supervisor_try_cpu(KlSupervisor *self, const GError *error);
