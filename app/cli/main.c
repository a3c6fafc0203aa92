#include "base/error.h"
#include "base/text.h"
#include "cli/cli.h"
#include "compute/cl-devices.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const KlCommand *const commands[] = {
    &kl_command_apply,   &kl_command_bench,    &kl_command_filters, &kl_command_check,
    &kl_command_devices, &kl_command_classify, &kl_command_infer,   NULL,
};

static char *help_text(void)
{
    GString *text = g_string_new(_("Usage: kernlens-cli COMMAND [OPTION…]"));

    g_string_append_printf(text, "\n\n%s\n", _("Commands:"));
    for (const KlCommand *const *command = commands; *command; command++)
        g_string_append_printf(text, "  %-9s %s\n", (*command)->name, _((*command)->summary));
    g_string_append_printf(text, "\n%s\n", _("Examples:"));
    for (const KlCommand *const *command = commands; *command; command++) {
        const char *examples = (*command)->examples;

        g_string_append_len(text, examples, strchr(examples, '\n') + 1 - examples);
    }
    g_string_append_printf(text, "\n%s\n", _("For more, see “kernlens-cli COMMAND --help”."));
    return g_string_free(text, FALSE);
}

static int run_command(char **argv)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (const KlCommand *const *command = commands; *command; command++) {
        if (g_str_equal(argv[0], (*command)->name)) {
            g_auto(GStrv) words = g_strdupv(argv);

            return (*command)->run(&words);
        }
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", (*command)->name);
    }

    g_autofree char *name = g_utf8_make_valid(argv[0], -1);
    g_autoptr(GError) error = g_error_new(
        KL_ERROR, KL_ERROR_USAGE, _("There is no command “%s”. Choose from: %s"), name, known->str);

    return kl_cli_fail(error);
}

/* A file that we open must not take the place of a closed standard stream. */
static void fill_closed_streams(void)
{
    int fd = 0;

    while (fd >= 0 && fd <= STDERR_FILENO)
        fd = open("/dev/null", O_RDONLY);
    close(fd);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    kl_text_init();
    kl_cl_enable_drivers();
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */

    g_autofree char *help = help_text();

    if (argc < 2) {
        g_printerr("%s", help);
        return KL_EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){ "--help", "-h", "help", NULL }, argv[1])) {
        if (argc > 2)
            return run_command((char *[]){ argv[2], "--help", NULL });
        g_print("%s", help);
        return KL_EXIT_OK;
    }
    if (g_str_equal(argv[1], "--version")) {
        g_print("kernlens-cli %s\n", KL_VERSION);
        return KL_EXIT_OK;
    }

    int status = run_command(argv + 1);

    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    kl_cli_say(_("The results could not be written to standard output"));
    return KL_EXIT_FAILED;
}
