/* The helper's side of remote.xml: it owns the image and the devices, and does the work. */
#pragma once

#include "engine/protocol/protocol.h"
#include "engine/protocol/watchdog.h"

/* Answers calls until @connection closes, and then gives the last a moment to tidy up. Work may
 * still be running when it returns, so the process must end. It starts the connection's processing
 * of messages. */
void kl_worker_serve(GDBusConnection *connection, KlBackend backend, KlPulse *pulse);

/* What the helper program does with KL_READ_MODEL_OPTION. Returns its exit status. */
int kl_read_model_main(const char *path);
