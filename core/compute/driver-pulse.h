/* How one process sees another's calls into an OpenCL driver, which may crash or never return. The
 * counts lie in shared memory, so a call costs no message, and they outlast a crash. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef enum {
    KL_DRIVER_STARTING,
    KL_DRIVER_COMPILING,
    KL_DRIVER_WORKING,
    KL_N_DRIVER_TASKS,
} KlDriverTask;

/* The counts are atomic. */
typedef struct {
    int beats;                    /* grows as each call begins and ends */
    int calls[KL_N_DRIVER_TASKS]; /* those under way */
    char kernel[64];              /* a user's, while it runs */
} KlDriverPulse;

/* ---- In the process that loads drivers ---- */

/* Counts in @pulse from now on. Call it before there are other threads. */
void kl_driver_pulse_install(KlDriverPulse *pulse);

/* Returns @task. Calls may nest, and may end on another thread. */
KlDriverTask kl_driver_enter(KlDriverTask task);
void kl_driver_leave(const KlDriverTask *task);

/* Names the user's kernel that is about to run; or with "", says that it has ended. */
void kl_driver_note_kernel(const char *name);

/* The rest of the block is the driver's @task. */
#define KL_IN_DRIVER(task)                                                                         \
    __attribute__((cleanup(kl_driver_leave), unused)) KlDriverTask in_driver = kl_driver_enter(task)

/* ---- In the process that watches ---- */

#define KL_WATCHDOG_POLL_MS 250

/* It starts with @pulse, and zeros. */
typedef struct {
    const KlDriverPulse *pulse;
    int beats;
    double cpu_s;
    double silent_s, idle_s; /* since the last beat */
} KlDriverWatch;

gboolean kl_driver_pulse_is_busy(const KlDriverPulse *self);
gboolean kl_driver_pulse_is_starting(const KlDriverPulse *self);

/* Call it every KL_WATCHDOG_POLL_MS. Whether the driver of @process hangs. */
gboolean kl_driver_watch_poll(KlDriverWatch *self, pid_t process);

/* Whether a call is taking so long that it would count as a hang, if the process were idle. */
gboolean kl_driver_watch_is_overdue(const KlDriverWatch *self);

/* The KL_ERROR_DEVICE for a hang. */
GError *kl_driver_watch_blame_hang(const KlDriverWatch *self);

/* The same for a process that has ended with @wait_status; NULL if that was not its driver's doing.
 */
GError *kl_driver_watch_blame_end(const KlDriverWatch *self, int wait_status);

/* How much of the processor @process has had. */
double kl_process_cpu_s(pid_t process);
