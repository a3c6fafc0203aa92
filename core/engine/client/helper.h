/* One helper process, as its client sees it. Use it on the main thread. Callbacks come from the
 * main loop, never after kl_helper_free(), and may themselves free the helper. */
#pragma once

#include "engine/protocol/protocol.h"
#include "engine/protocol/shared-memory.h"

typedef struct KlHelper KlHelper;

typedef struct {
    /* The process could not start, or has ended. No call will be answered any more. If a user's
     * filter crashed it, or was stuck and had it killed, @error is a KL_ERROR_PROGRAM; if an
     * OpenCL driver did, a KL_ERROR_DEVICE. */
    void (*died)(const GError *error, void *data);
    /* Optional. */
    void (*signal)(const char *name, GVariant *args, void *data);
} KlHelperCallbacks;

/* Has either @reply or @error. */
typedef void (*KlReplyFunc)(GVariant *reply, const GError *error, void *data);

/* Starts the program that lies beside ours, or else the installed one. Calls may follow at once. */
KlHelper *kl_helper_new(KlBackend backend, const KlHelperCallbacks *callbacks, void *data);

/* Hangs up, upon which the process stops its work and ends, or is killed. */
void kl_helper_free(KlHelper *self);

/* Consumes a floating @args. Borrows @fd, which may be -1. @on_reply may be NULL, and gets the
 * helper's own @data. */
void kl_helper_call(KlHelper *self, const char *method, GVariant *args, int fd,
                    KlReplyFunc on_reply);

/* Must come before each call that takes @recipe. Sends the users' filters that the helper lacks,
 * and has it forget some that were not used for a while. */
void kl_helper_share_filters(KlHelper *self, const KlRecipe *recipe);

/* In a callback with an error: the user's filter that was running, or NULL. Borrowed. */
const KlFilter *kl_helper_culprit(const KlHelper *self);

/* While @impatient, a stuck kernel is stopped much sooner, and not blamed: the helper then dies
 * with G_IO_ERROR_CANCELLED. For work that is no longer wanted. */
void kl_helper_set_impatient(KlHelper *self, gboolean impatient);

/* Calls Open for the bytes of an image file, or for the sample if @source is NULL. */
void kl_helper_open(KlHelper *self, const KlSharedMemory *source, KlReplyFunc on_reply);
