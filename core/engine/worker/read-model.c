#include "base/error.h"
#include "digits/digit-model.h"
#include "engine/worker/worker.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    TIME_LIMIT_S = 60
};

static gboolean takes_digits(const char *path)
{
    g_autoptr(KlModel) model =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? kl_model_load(path, NULL) : NULL;
    KlShape shape;

    return model && kl_digit_model_input_shape(model, &shape, NULL);
}

int kl_read_model_main(const char *path)
{
    alarm(TIME_LIMIT_S);
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterSource) source = kl_filter_source_read(path, &error);

    if (g_error_matches(error, KL_ERROR, KL_ERROR_FILE) && takes_digits(path))
        error->domain = KL_DIGIT_MODEL_ERROR;

    g_autoptr(GBytes) answer = source ? kl_pack_source(source, NULL) : kl_pack_error(error);

    if (fwrite(g_bytes_get_data(answer, NULL), g_bytes_get_size(answer), 1, stdout) != 1 ||
        fflush(stdout) != 0)
        return EXIT_FAILURE;
    return source ? EXIT_SUCCESS : KL_EXIT_MODEL_REFUSED;
}
