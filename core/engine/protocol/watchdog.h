/* How a client sees what its helper is doing with a user's filter. It is a page of shared memory,
 * so a launch costs no message, and the page outlasts a crash. */
#pragma once

#include "compute/driver-pulse.h"
#include "engine/protocol/shared-memory.h"

/* The helper writes it. Filters are given by their handles, and 0 is none; see protocol.h. */
typedef struct {
    int beats;            /* atomic; grows with each change */
    guint64 running;      /* the filter whose stage is under way */
    guint64 failed;       /* the filter in whose stage the last call failed */
    gboolean sure_to_end; /* the running filter is a model, which may be slow but has no loops */
    char kernel[64];      /* the kernel of the piece that is under way, or empty */
    KlDriverPulse driver;
} KlPulse;

void kl_pulse_set_filter(KlPulse *self, guint64 handle);
void kl_pulse_set_kernel(KlPulse *self, const char *kernel);

/* The client's side. It starts with @memory, and zeros. */
typedef struct {
    KlSharedMemory *memory; /* holds the KlPulse */
    int beats, still_polls;
    double cpu_start_s;
} KlWatchdog;

static inline const KlPulse *kl_watchdog_pulse(const KlWatchdog *self)
{
    return self->memory->data;
}

/* Call it every KL_WATCHDOG_POLL_MS. Whether the @helper has been stuck for too long, which is
 * sooner if the client is @impatient. */
gboolean kl_watchdog_poll(KlWatchdog *self, pid_t helper, gboolean impatient);

/* A KL_ERROR_PROGRAM for the running filter, whose file is @path: it was stuck, or else it ended
 * the helper, as @death says. */
GError *kl_watchdog_blame(const KlWatchdog *self, const char *path, const GError *death);
