#include "cli/guard.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "cli/cli.h"
#include "cli/progress-bar.h"
#include "compute/driver-pulse.h"
#include "jobs/processor.h"

#include <glib/gi18n.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void say_fallback(const GError *cause)
{
    g_autofree char *notice = kl_fallback_notice(cause);

    kl_cli_say(notice);
}

G_NORETURN static void end_like(int wait_status)
{
    if (WIFSIGNALED(wait_status)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }); /* the child's is the one to keep */
        signal(WTERMSIG(wait_status), SIG_DFL);
        sigprocmask(SIG_SETMASK, &(sigset_t){ 0 }, NULL);
        raise(WTERMSIG(wait_status));
    }
    _exit(WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : KL_EXIT_FAILED);
}

/* Takes the @crash of a driver, which a user's kernel may have been running in. */
static GError *blame_kernel(const KlDriverPulse *pulse, GError *crash)
{
    g_autofree char *kernel =
        g_utf8_make_valid(pulse->kernel, (gssize)strnlen(pulse->kernel, sizeof pulse->kernel));

    if (!*kernel)
        return crash;
    g_error_free(crash);
    return g_error_new(
        KL_ERROR, KL_ERROR_PROGRAM,
        _("The kernel “%s” crashed. It probably reads or writes far outside its buffers"), kernel);
}

/* Returns only if the driver fails. The @signals must be blocked: that the child has ended, and
 * those that it is to be told of, so that it can tidy up. */
static GError *watch_over(pid_t child, const KlDriverPulse *pulse, const sigset_t *signals)
{
    const struct timespec poll = { .tv_nsec = KL_WATCHDOG_POLL_MS * 1000000L };
    KlDriverWatch watch = { pulse };
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        int number = sigtimedwait(signals, NULL, &poll);

        if (number > 0 && number != SIGCHLD) {
            kill(child, number);
            waitpid(child, &status, 0);
            end_like(status);
        }
        if (number < 0 && kl_driver_watch_poll(&watch, child)) {
            kill(child, SIGKILL);
            sigtimedwait(signals, NULL, &poll); /* a process stuck in the kernel may never end */
            return kl_driver_watch_blame_hang(&watch);
        }
    }

    GError *crash = kl_driver_watch_blame_end(&watch, status);

    if (crash)
        return blame_kernel(pulse, crash);
    /* Under auto, the CPU does not wait for a GPU, and may do all the work while that hangs. */
    if (WIFEXITED(status) && kl_driver_watch_is_overdue(&watch))
        say_fallback(kl_driver_watch_blame_hang(&watch));
    end_like(status);
}

gboolean kl_guard_fork(GError **error)
{
    KlDriverPulse *pulse =
        mmap(NULL, sizeof *pulse, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t parent = getpid();
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    kl_interrupt_add_signals(&signals);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    /* With no room for another process, the work goes on unwatched. */
    pid_t child = pulse == MAP_FAILED ? -1 : fork();

    if (child > 0) {
        g_propagate_error(error, watch_over(child, pulse, &signals));
        if (isatty(STDERR_FILENO))
            g_printerr(KL_CLEAR_LINE); /* the child's progress bar */
    } else if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(KL_EXIT_FAILED);
        kl_driver_pulse_install(pulse);
    }
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    return child <= 0;
}

gboolean kl_guard_fork_for(KlBackend backend, GError **error)
{
    return backend.kind == KL_BACKEND_CPU || backend.kind == KL_BACKEND_REFERENCE ||
           kl_guard_fork(error);
}

gboolean kl_guard_fall_back(KlBackend *backend, GError **error)
{
    if (backend->kind != KL_BACKEND_AUTO)
        return FALSE;
    backend->kind = KL_BACKEND_CPU;
    say_fallback(*error);
    g_clear_error(error);
    return TRUE;
}
