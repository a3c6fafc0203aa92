/* The reader's standard output is a file in memory, for a packed source or else a packed error. */
#include "engine/client/model-reader.h"

#include "base/error.h"
#include "base/path.h"

#include <glib/gi18n-lib.h>
#include <signal.h>

static void explain(GSubprocess *reader, GBytes *answer, GError **error)
{
    if (g_subprocess_get_if_exited(reader) &&
        g_subprocess_get_exit_status(reader) == KL_EXIT_MODEL_REFUSED) {
        kl_unpack_error(answer, error);
    } else if (g_subprocess_get_if_signaled(reader) &&
               g_subprocess_get_term_sig(reader) == SIGALRM) {
        g_set_error(error, KL_ERROR, KL_ERROR_TOO_LARGE,
                    _("The model took more than a minute to load, and was stopped"));
    } else {
        g_set_error(error, KL_ERROR, KL_ERROR_HELPER,
                    _("Loading the model crashed. It may need more memory than there is"));
    }
}

const KlFilter *kl_model_reader_open(const char *path, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    g_autofree char *program = kl_path_of_companion(KL_HELPER_PROGRAM);
    int fd = kl_shared_memory_create_fd(error);

    if (fd < 0)
        return NULL;
    g_subprocess_launcher_take_stdout_fd(launcher, fd);

    g_autoptr(GSubprocess) reader =
        g_subprocess_launcher_spawn(launcher, error, program, KL_READ_MODEL_OPTION, path, NULL);
    g_autoptr(KlSharedMemory) memory = reader && g_subprocess_wait(reader, NULL, error)
                                           ? kl_shared_memory_map(fd, FALSE, error)
                                           : NULL;

    if (!memory)
        return NULL;

    g_autoptr(GBytes) answer = kl_shared_memory_bytes(memory);

    if (!g_subprocess_get_successful(reader)) {
        explain(reader, answer, error);
        return NULL;
    }

    const KlFilter *filter = kl_unpack_filter(answer, error);

    if (filter)
        g_datalist_set_data_full(kl_script_belongings(filter), KL_PACKED_SOURCE,
                                 g_steal_pointer(&memory), (GDestroyNotify)kl_shared_memory_unref);
    return filter;
}
