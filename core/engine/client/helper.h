/* One helper process, and the calls to it. Only the supervisor makes one. Use it on the main
 * thread. Callbacks come from the main loop, never after kl_helper_free(), and may themselves free
 * it. */
#pragma once

#include "engine/protocol/protocol.h"
#include "engine/protocol/remote.h"

typedef struct KlHelper KlHelper;

/* References to what a helper has been sent, the last used first. */
typedef struct {
    GQueue filters, data;
} KlSent;

/* What a KlSendFunc needs for one of the generated kl_remote_call_*(). */
typedef struct {
    KlHelper *helper;
    KlRemote *remote;
    GUnixFDList *fds; /* empty, for kl_pack_fd() */
    KlSent *sent;
} KlCall;

/* Makes exactly one call, whose last three arguments are KL_REPLY_TO(call). It runs at once, or as
 * soon as there is a connection, so the arguments must be kept until the reply. */
typedef void (*KlSendFunc)(KlCall *call, void *data);

#define KL_REPLY_TO(call) NULL, kl_call_end, (call)

void kl_call_end(GObject *remote, GAsyncResult *result, void *data);

/* Packs @recipe, after sending the users' filters and the values' data that the helper lacks. */
GVariant *kl_call_pack_recipe(KlCall *self, const KlRecipe *recipe);

/* The same for @count recipes. */
GVariant *kl_call_pack_recipes(KlCall *self, KlRecipe *const *recipes, guint count);

/* Only sends those, and has the helper forget some that were not used for a while. */
void kl_call_share_filters(KlCall *self, const KlRecipe *given);

/* @memory may be NULL. */
GVariant *kl_call_pack_memory(KlCall *self, const KlSharedMemory *memory);

/* Has either @error, or a @reply for the call's kl_remote_call_*_finish(), which will succeed. */
typedef void (*KlReplyFunc)(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data);

typedef struct {
    /* The time to connect to signals. Handlers with the helper's data are removed with it. */
    void (*connected)(KlRemote *remote, void *data);
    /* The process could not start, or has ended. No call will be answered any more. If a user's
     * filter crashed it, or was stuck and had it killed, @error is a KL_ERROR_PROGRAM; if an
     * OpenCL driver did, a KL_ERROR_DEVICE. */
    void (*died)(const GError *error, void *data);
} KlHelperCallbacks;

/* Starts the program that lies beside ours, or else the installed one. Calls may follow at once. */
KlHelper *kl_helper_new(KlBackend backend, const KlHelperCallbacks *callbacks, void *data);

/* Hangs up, upon which the process stops its work and ends, or is killed. */
void kl_helper_free(KlHelper *self);

/* Both functions get @data. @on_reply may be NULL. */
void kl_helper_call(KlHelper *self, KlSendFunc send, KlReplyFunc on_reply, void *data);

/* In a callback with an error: the user's filter that was running, or NULL. Borrowed. */
const KlFilter *kl_helper_culprit(const KlHelper *self);

/* While @impatient, a stuck kernel is stopped much sooner, and not blamed: the helper then dies
 * with G_IO_ERROR_CANCELLED. For work that is no longer wanted. */
void kl_helper_set_impatient(KlHelper *self, gboolean impatient);
