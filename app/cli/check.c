#include "base/error.h"
#include "cli/cli.h"
#include "cli/supervisor.h"
#include "filters/mfg/mfg-filter.h"

#include <glib/gi18n.h>
#include <stdio.h>

static gboolean check_usage(char **files, const char *emit, GError **error)
{
    if (g_strv_length(files) != 1)
        return kl_fail(error, KL_ERROR_USAGE, _("Name one filter’s file to check"));
    if (emit && !kl_name_matches(emit, "opencl"))
        return kl_fail(error, KL_ERROR_USAGE, _("--emit cannot be “%s”. Choose from: %s"), emit,
                       "opencl");

    g_autofree char *name = g_filename_display_name(files[0]);

    if (emit && kl_filter_source_is_model(files[0]))
        return kl_fail(error, KL_ERROR_USAGE, _("%s: A model has no code to emit"), name);
    return kl_filter_source_is_path(files[0]) ||
           kl_fail(error, KL_ERROR_USAGE, _("%s: Not an .mfg, .mar, .cl or .onnx file"), name);
}

/* Only a driver can judge the body of a kernel. What it finds goes to @diagnostics, and @error is
 * for any other failure. */
static void ask_driver(const KlFilter *filter, KlDiagnostics *diagnostics, GError **error)
{
    if (kl_cl_devices()->len == 0) {
        kl_cli_say(_("There is no OpenCL driver, so only the kernels’ arguments were checked"));
        return;
    }

    KlBackend best = { KL_BACKEND_OPENCL, KL_BEST_DEVICE };
    g_autoptr(KlDevice) device = kl_device_new(best, NULL, error);

    if (device && !kl_script_build(filter, device, diagnostics, error) &&
        kl_diagnostics_first_error(diagnostics))
        g_clear_error(error);
}

static int check(const KlFilterSource *source, gboolean emit)
{
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    g_autoptr(KlFilterRef) filter = kl_script_compile(source, diagnostics);
    g_autoptr(GError) error = NULL;

    if (filter && filter->needs_opencl)
        ask_driver(filter, diagnostics, &error);
    else if (filter && source->language == KL_LANGUAGE_MFG)
        kl_mfg_filter_check_pictures(filter, diagnostics);

    g_autofree char *text = g_utf8_make_valid(source->text, -1);
    g_autofree char *report = kl_diagnostics_format(diagnostics, source->path, text);

    /* Both are UTF-8 in every locale, like the file that they come from. */
    if (*report)
        fprintf(stderr, "%s\n", report);
    if (error)
        return kl_cli_fail(error);
    if (kl_diagnostics_first_error(diagnostics))
        return KL_EXIT_FAILED;
    if (emit) {
        g_autofree char *code = kl_script_to_opencl(filter);

        fputs(code, stdout);
    }
    return KL_EXIT_OK;
}

static int run(char ***argv)
{
    g_autofree char *emit = NULL;
    const GOptionEntry entries[] = {
        { "emit", 0, 0, G_OPTION_ARG_STRING, &emit,
          N_("Print the OpenCL C that the driver is given"), "opencl" },
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;

    if (!kl_cli_parse(&kl_command_check, entries, argv, &error) ||
        !check_usage(*argv + 1, emit, &error) || !kl_supervisor_fork(&error))
        return kl_cli_fail(error);

    g_autoptr(KlFilterSource) source = kl_filter_source_load((*argv)[1], &error);

    return source ? check(source, emit != NULL) : kl_cli_fail(error);
}

const KlCommand kl_command_check = {
    .name = "check",
    .arguments = N_("FILE"),
    .summary = N_("Find the errors in a filter’s file: MFG, OpenCL or an ONNX model"),
    .examples = "  kernlens-cli check glow.mfg\n"
                "  kernlens-cli check glow.mfg --emit opencl >glow-generated.cl\n",
    .run = run,
};
