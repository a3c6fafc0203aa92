/* The reader's standard output is a file in memory, for a packed source or else a packed error. */
#include "engine/client/model-reader.h"

#include "base/error.h"
#include "base/path.h"
#include "digits/digit-model.h"
#include "engine/client/helper.h"

#include <glib/gi18n-lib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define PACKED_ERROR "(sis)"

enum {
    TIME_LIMIT_S = 60,
    EXIT_REFUSED = 3,
};

G_DEFINE_QUARK(kl_digit_model_error, kl_digit_model_error)

static gboolean takes_digits(const char *path)
{
    g_autoptr(KlModel) model =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? kl_model_load(path, NULL) : NULL;
    KlShape shape;

    return model && kl_digit_model_input_shape(model, &shape, NULL);
}

static GBytes *pack_error(const GError *error, const char *path)
{
    gboolean of_digits = g_error_matches(error, KL_ERROR, KL_ERROR_FILE) && takes_digits(path);
    g_autofree char *message = g_utf8_make_valid(error->message, -1);
    g_autoptr(GVariant) packed = g_variant_new(
        PACKED_ERROR, g_quark_to_string(of_digits ? KL_DIGIT_MODEL_ERROR : error->domain),
        error->code, message);

    return g_variant_get_data_as_bytes(packed);
}

int kl_model_reader_main(const char *path)
{
    alarm(TIME_LIMIT_S);
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterSource) source = kl_filter_source_load_model(path, &error);
    g_autoptr(GBytes) answer = source ? kl_pack_source(source, NULL) : pack_error(error, path);

    if (fwrite(g_bytes_get_data(answer, NULL), g_bytes_get_size(answer), 1, stdout) != 1 ||
        fflush(stdout) != 0)
        return EXIT_FAILURE;
    return source ? EXIT_SUCCESS : EXIT_REFUSED;
}

static void explain(GSubprocess *reader, GBytes *answer, GError **error)
{
    if (g_subprocess_get_if_exited(reader) &&
        g_subprocess_get_exit_status(reader) == EXIT_REFUSED) {
        g_autoptr(GVariant) packed =
            g_variant_new_from_bytes(G_VARIANT_TYPE(PACKED_ERROR), answer, FALSE);
        const char *domain = NULL;
        const char *message = NULL;
        int code = 0;

        g_variant_get(packed, "(&si&s)", &domain, &code, &message);
        g_set_error_literal(error, g_quark_from_string(domain), code, message);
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
