#include "cli/crash-report.h"

#include "cli/cli.h"

#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT };

static struct sigaction usual[G_N_ELEMENTS(faults)];
static char *last_words; /* written beforehand, as a handler cannot allocate */

static void on_fault(int number)
{
    static int said; /* each of the driver's threads may come here */

    if (!g_atomic_int_compare_and_exchange(&said, 0, 1))
        pause();

    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, last_words, strlen(last_words));

    _exit(KL_EXIT_FAILED);
}

static void disarm(void)
{
    for (guint i = 0; last_words && i < G_N_ELEMENTS(faults); i++)
        sigaction(faults[i], &usual[i], NULL);
    g_clear_pointer(&last_words, g_free);
}

static void on_begin(const KlFilter *filter, const char *kernel, void *data)
{
    disarm();
    if (!kl_filter_is_native(filter))
        return;

    g_autofree char *name = g_filename_display_name(filter->id);
    g_autofree char *message = g_strdup_printf(
        _("%s: The kernel “%s” crashed. Does it read or write outside its buffers?"), name, kernel);

    last_words = g_strdup_printf("kernlens-cli: %s\n", message);
    for (guint i = 0; i < G_N_ELEMENTS(faults); i++)
        sigaction(faults[i], &(struct sigaction){ .sa_handler = on_fault }, &usual[i]);
}

static void on_end(const KlFilter *filter, const char *kernel, double elapsed_ms, void *data)
{
    disarm();
}

const KlWatch kl_crash_report_watch = { .kernels = { on_begin, on_end } };
