#include "compute/driver-pulse.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

/* What one call may take while its process does next to nothing. A compiler, or a driver that
 * computes on the processor, is plainly alive, and gets many times as long. */
#define USUAL_LIMIT_S 20
#define BUSY_FACTOR 30
#define IDLE_SHARE 0.05

static KlDriverPulse unwatched;
static KlDriverPulse *own_pulse = &unwatched;

/* A driver that gives up with exit() must not pass for the program's own end. */
static void abort_if_in_driver(void)
{
    if (kl_driver_pulse_is_busy(own_pulse))
        abort();
}

void kl_driver_pulse_install(KlDriverPulse *pulse)
{
    own_pulse = pulse;
    atexit(abort_if_in_driver);
}

KlDriverTask kl_driver_enter(KlDriverTask task)
{
    g_atomic_int_inc(&own_pulse->beats);
    g_atomic_int_inc(&own_pulse->calls[task]);
    return task;
}

void kl_driver_leave(const KlDriverTask *task)
{
    g_atomic_int_add(&own_pulse->calls[*task], -1);
    g_atomic_int_inc(&own_pulse->beats);
}

void kl_driver_note_kernel(const char *name)
{
    static GMutex lock; /* the threads of a batch may each have a device */
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    g_strlcpy(own_pulse->kernel, name, sizeof own_pulse->kernel);
}

/* KL_N_DRIVER_TASKS if there is none. */
static KlDriverTask task_under_way(const KlDriverPulse *self)
{
    KlDriverTask task = KL_DRIVER_STARTING;

    while (task < KL_N_DRIVER_TASKS && g_atomic_int_get(&self->calls[task]) == 0)
        task++;
    return task;
}

gboolean kl_driver_pulse_is_busy(const KlDriverPulse *self)
{
    return task_under_way(self) != KL_N_DRIVER_TASKS;
}

gboolean kl_driver_pulse_is_starting(const KlDriverPulse *self)
{
    return task_under_way(self) == KL_DRIVER_STARTING;
}

double kl_process_cpu_s(pid_t process)
{
    clockid_t clock = 0;
    struct timespec time = { 0 };

    if (clock_getcpuclockid(process, &clock) == 0)
        clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double limit_s(void)
{
    const char *text = g_getenv("KERNLENS_DRIVER_TIMEOUT");
    double given_s = text ? g_ascii_strtod(text, NULL) : 0;

    return given_s > 0 ? given_s : USUAL_LIMIT_S;
}

gboolean kl_driver_watch_poll(KlDriverWatch *self, pid_t process)
{
    /* Polls are counted, not timed, so that a while spent suspended is nobody's fault. */
    const double poll_s = KL_WATCHDOG_POLL_MS / 1000.0;
    int beats = g_atomic_int_get(&self->pulse->beats);
    double cpu_s = kl_process_cpu_s(process);

    if (beats != self->beats || !kl_driver_pulse_is_busy(self->pulse)) {
        *self = (KlDriverWatch){ self->pulse, beats, cpu_s };
        return FALSE;
    }
    self->silent_s += poll_s;
    self->idle_s = cpu_s - self->cpu_s < IDLE_SHARE * poll_s ? self->idle_s + poll_s : 0;
    self->cpu_s = cpu_s;
    return self->idle_s >= limit_s() || self->silent_s >= limit_s() * BUSY_FACTOR;
}

gboolean kl_driver_watch_is_overdue(const KlDriverWatch *self)
{
    return self->silent_s >= limit_s() && self->beats == g_atomic_int_get(&self->pulse->beats);
}

GError *kl_driver_watch_blame_hang(const KlDriverWatch *self)
{
    return g_error_new_literal(KL_ERROR, KL_ERROR_DEVICE,
                               kl_driver_pulse_is_starting(self->pulse)
                                   ? _("The OpenCL driver stopped responding while it was starting")
                                   : _("The OpenCL driver stopped responding"));
}

static gboolean is_crash(int wait_status)
{
    int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;

    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
           number == SIGTRAP || number == SIGABRT;
}

GError *kl_driver_watch_blame_end(const KlDriverWatch *self, int wait_status)
{
    KlDriverTask task = task_under_way(self->pulse);

    if (task == KL_N_DRIVER_TASKS || !is_crash(wait_status))
        return NULL;

    const char *signal_name = g_strsignal(WTERMSIG(wait_status));

    if (task == KL_DRIVER_STARTING)
        return g_error_new(KL_ERROR, KL_ERROR_DEVICE,
                           /* Translators: %s is a signal, such as "Segmentation fault". */
                           _("The OpenCL driver crashed while it was starting (%s)"), signal_name);
    if (task == KL_DRIVER_COMPILING)
        return g_error_new(KL_ERROR, KL_ERROR_DEVICE,
                           _("The OpenCL driver crashed while it was compiling (%s)"), signal_name);
    return g_error_new(KL_ERROR, KL_ERROR_DEVICE, _("The OpenCL driver crashed (%s)"), signal_name);
}
