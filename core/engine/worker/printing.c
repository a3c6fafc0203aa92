/* A driver writes what kernels print to standard output. Here that is a pipe that never blocks, so
 * what does not fit is lost, and a kernel that prints for each pixel cannot fill the memory. */
#include "engine/worker/worker-private.h"

#include <glib-unix.h>
#include <unistd.h>

void kl_worker_catch_printing(KlWorker *self)
{
    int ends[2];

    self->printing_fd = -1;
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, NULL))
        return;
    g_unix_set_fd_nonblocking(ends[0], TRUE, NULL);
    g_unix_set_fd_nonblocking(ends[1], TRUE, NULL);
    dup2(ends[1], STDOUT_FILENO);
    close(ends[1]);
    self->printing_fd = ends[0];
}

void kl_worker_collect_printing(KlWorker *self, const KlFilter *filter)
{
    char bytes[KL_MAX_PRINTED_BYTES];

    fflush(stdout);
    clearerr(stdout);
    for (ssize_t count = 0; (count = read(self->printing_fd, bytes, sizeof bytes)) > 0;) {
        if (filter)
            kl_journal_add_output(self->journal, filter, bytes, count);
    }
}
