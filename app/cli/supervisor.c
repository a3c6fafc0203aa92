#include "cli/supervisor.h"

#include "cli/cli.h"
#include "cli/progress-bar.h"
#include "compute/driver-pulse.h"
#include "pipeline/processor.h"

#include <signal.h>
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
        raise(WTERMSIG(wait_status));
    }
    _exit(WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : KL_EXIT_FAILED);
}

/* Returns only if the driver fails. The signal that the child has @ended must be blocked. */
static GError *watch_over(pid_t child, const KlDriverPulse *pulse, const sigset_t *ended)
{
    const struct timespec poll = { .tv_nsec = KL_WATCHDOG_POLL_MS * 1000000L };
    KlDriverWatch watch = { pulse };
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        if (sigtimedwait(ended, NULL, &poll) < 0 && kl_driver_watch_poll(&watch, child)) {
            kill(child, SIGKILL);
            sigtimedwait(ended, NULL, &poll); /* a process stuck in the kernel may never end */
            return kl_driver_watch_blame_hang(&watch);
        }
    }

    GError *crash = kl_driver_watch_blame_end(&watch, status);

    if (crash)
        return crash;
    /* Under auto, the CPU does not wait for a GPU, and may do all the work while that hangs. */
    if (WIFEXITED(status) && kl_driver_watch_is_overdue(&watch))
        say_fallback(kl_driver_watch_blame_hang(&watch));
    end_like(status);
}

gboolean kl_supervisor_fork(GError **error)
{
    KlDriverPulse *pulse =
        mmap(NULL, sizeof *pulse, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t parent = getpid();
    sigset_t ended;

    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &ended, NULL);

    /* With no room for another process, the work goes on unwatched. */
    pid_t child = pulse == MAP_FAILED ? -1 : fork();

    if (child > 0) {
        g_propagate_error(error, watch_over(child, pulse, &ended));
        if (isatty(STDERR_FILENO))
            g_printerr(KL_CLEAR_LINE); /* the child's progress bar */
    } else if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(KL_EXIT_FAILED);
        kl_driver_pulse_install(pulse);
    }
    sigprocmask(SIG_UNBLOCK, &ended, NULL);
    return child <= 0;
}

gboolean kl_supervisor_fork_for(KlBackend backend, GError **error)
{
    return backend.kind == KL_BACKEND_CPU || backend.kind == KL_BACKEND_REFERENCE ||
           kl_supervisor_fork(error);
}

gboolean kl_supervisor_fall_back(KlBackend *backend, GError **error)
{
    if (backend->kind != KL_BACKEND_AUTO)
        return FALSE;
    backend->kind = KL_BACKEND_CPU;
    say_fallback(*error);
    g_clear_error(error);
    return TRUE;
}
