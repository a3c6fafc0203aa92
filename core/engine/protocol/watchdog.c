#include "engine/protocol/watchdog.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

/* What one piece of a kernel may take; the same once its result is no longer wanted; and what may
 * pass between pieces, where a driver compiles. */
#define PIECE_LIMIT_S 5.0
#define IMPATIENT_LIMIT_S 1.0
#define COMPILE_LIMIT_S 60.0

/* PoCL compiles during a kernel's first launch, which is slow on a busy computer. So a helper that
 * has not had its limit's worth of the processor gets up to this many times as long. */
#define BUSY_FACTOR 4

void kl_pulse_set_filter(KlPulse *self, guint64 handle)
{
    self->running = handle;
    kl_pulse_set_kernel(self, "");
}

void kl_pulse_set_kernel(KlPulse *self, const char *kernel)
{
    g_strlcpy(self->kernel, kernel, sizeof self->kernel);
    g_atomic_int_inc(&self->beats);
}

gboolean kl_watchdog_poll(KlWatchdog *self, pid_t helper, gboolean impatient)
{
    const KlPulse *pulse = kl_watchdog_pulse(self);
    int beats = g_atomic_int_get(&pulse->beats);

    if (beats != self->beats || !pulse->running) {
        self->beats = beats;
        self->still_polls = 0;
        self->cpu_start_s = kl_process_cpu_s(helper);
        return FALSE;
    }

    /* Polls are counted, not timed, so that a while spent suspended is nobody's fault. */
    double still_s = ++self->still_polls * (KL_WATCHDOG_POLL_MS / 1000.0);
    double limit_s = impatient ? IMPATIENT_LIMIT_S : PIECE_LIMIT_S;

    if (pulse->sure_to_end)
        return impatient && still_s >= PIECE_LIMIT_S;
    if (!*pulse->kernel)
        return still_s >= COMPILE_LIMIT_S;
    return still_s >= limit_s * BUSY_FACTOR ||
           (still_s >= limit_s && kl_process_cpu_s(helper) - self->cpu_start_s >= limit_s);
}

GError *kl_watchdog_blame(const KlWatchdog *self, const char *path, const GError *death)
{
    const KlPulse *pulse = kl_watchdog_pulse(self);
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *bytes = g_strndup(pulse->kernel, sizeof pulse->kernel);
    g_autofree char *kernel = g_utf8_make_valid(bytes, -1);

    if (death && *kernel)
        return g_error_new(KL_ERROR, KL_ERROR_PROGRAM, _("%s: The kernel “%s” crashed. %s"), name,
                           kernel, death->message);
    if (death)
        return g_error_new(KL_ERROR, KL_ERROR_PROGRAM, _("%s: The filter crashed. %s"), name,
                           death->message);
    if (*kernel)
        return g_error_new(
            KL_ERROR, KL_ERROR_PROGRAM,
            _("%s: The kernel “%s” ran too long and was stopped. Does it have an endless loop?"),
            name, kernel);
    return g_error_new(KL_ERROR, KL_ERROR_PROGRAM,
                       _("%s: The driver took too long to compile it, and was stopped"), name);
}
