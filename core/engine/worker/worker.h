/* The helper's side of protocol.h: it owns the image and the devices, and does the work. */
#pragma once

#include "engine/protocol/protocol.h"
#include "engine/protocol/watchdog.h"

typedef struct KlWorker KlWorker;

/* Signals go out on @connection. A worker lasts as long as its process. */
KlWorker *kl_worker_new(GDBusConnection *connection, KlBackend backend, KlPulse *pulse);

/* Does one call, with its descriptor @fd or -1, and returns the reply. Always on the same thread.
 */
GVariant *kl_worker_call(KlWorker *self, const char *method, GVariant *args, int fd,
                         GCancellable *cancel, GError **error);
