#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "cli/cli.h"
#include "cli/guard.h"
#include "scripts/mfg/mfg-filter.h"
#include "scripts/mfg/mfg-to-cl.h"
#include "scripts/opencl/readings.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char *emit, *after;
    char **binds;
    gboolean explain;
    gboolean wants_ir, wants_filter;
    const char *last_pass; /* as the compiler spells it; NULL for all */
} Options;

static gboolean check_usage(char **files, Options *options, GError **error)
{
    const char *emit = options->emit;

    options->wants_ir = emit && kl_name_matches(emit, "ir");
    options->wants_filter = emit && kl_name_matches(emit, "filter");
    if (g_strv_length(files) != 1)
        return kl_fail(error, KL_ERROR_USAGE, _("Name one filter’s file to check"));
    if (emit && !options->wants_ir && !options->wants_filter && !kl_name_matches(emit, "opencl"))
        return kl_fail(error, KL_ERROR_USAGE, _("--emit cannot be “%s”. Choose from: %s"), emit,
                       "opencl, filter, ir");
    for (char **bind = options->binds; bind && *bind; bind++) {
        if (!kl_path_has_extension(files[0], "cl") ||
            !g_regex_match_simple("^\\s*\\w+(\\.\\w+)?\\s*[=:]", *bind, 0, 0))
            return kl_fail(error, KL_ERROR_USAGE,
                           _("--bind needs a .cl file, and an argument and its role, as in: %s"),
                           "--bind 'src=source gray'");
    }
    if (options->after && !options->wants_ir)
        return kl_fail(error, KL_ERROR_USAGE, _("--after needs --emit ir"));
    if (options->after && !(options->last_pass = kl_mfg_find_pass(options->after, error)))
        return FALSE;

    g_autofree char *name = g_filename_display_name(files[0]);

    if (emit && kl_filter_source_has_no_code(files[0]))
        return kl_fail(error, KL_ERROR_USAGE, _("%s: This kind of file has no code to emit"), name);
    if ((options->wants_ir || options->wants_filter || options->explain) &&
        (kl_filter_source_has_no_code(files[0]) || kl_path_has_extension(files[0], "cl")))
        return kl_fail(error, KL_ERROR_USAGE, _("%s: Only an MFG filter goes through the compiler"),
                       name);
    return kl_filter_source_is_path(files[0]) ||
           kl_fail(error, KL_ERROR_USAGE, _("%s: Not an .mfg, .mar, .cl, .onnx or .cube file"),
                   name);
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

/* For the CPU and an 8-bit image with alpha; but the pass that only OpenCL has is shown for that.
 */
static char *print_ir(const KlFilter *filter, const char *last_pass)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    KlPassOptions options = { g_strcmp0(last_pass, "fusion") == 0 ? KL_TARGET_OPENCL
                                                                  : KL_TARGET_HOST,
                              8, .last_pass = last_pass, .unfinished = TRUE };

    return kl_program_print(kl_mfg_optimise(kl_mfg_filter_program(filter), &options, arena));
}

static void print_readings(const KlFilter *filter)
{
    g_autoptr(GArray) readings = kl_cl_filter_readings(filter, kl_cl_filter_choice(filter, NULL));
    int name_width = 0, role_width = 0;

    for (guint i = 0; i < readings->len; i++) {
        const KlClReading *each = &g_array_index(readings, KlClReading, i);

        name_width = MAX(name_width, each->name ? (int)strlen(each->name) : 0);
        role_width = MAX(role_width, each->name ? (int)strlen(each->role) : 0);
    }
    for (guint i = 0; i < readings->len; i++) {
        const KlClReading *each = &g_array_index(readings, KlClReading, i);

        if (each->name)
            g_print("  %s:%*s %-*s  %s\n", each->name, name_width - (int)strlen(each->name), "",
                    role_width, each->role, each->meaning);
        else
            g_print("%s: %s\n", each->kernel, each->role);
    }
    g_print("%s\n", _("To change one, add the line “// bind NAME: ROLE”. --bind tries it out."));
}

/* Each of @binds is NAME=ROLE. Takes @text. */
static char *bind_all(char *text, char **binds)
{
    for (char **bind = binds; *bind; bind++) {
        g_auto(GStrv) parts = g_strsplit_set(*bind, "=:", 2);
        g_autofree char *before = text;

        text = kl_cl_text_bind(before, g_strstrip(parts[0]), parts[1]);
    }
    return text;
}

static int print_cl_filter(const KlFilter *filter)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterSource) source = kl_mfg_to_cl(filter, &error);

    if (!source) {
        kl_file_prefix_error(&error, filter->source->path);
        return kl_cli_fail(error);
    }
    fputs(source->text, stdout);
    return KL_EXIT_OK;
}

static int check(const KlFilterSource *source, const Options *options)
{
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    g_autoptr(KlFilterRef) filter = kl_script_compile(source, diagnostics);
    g_autoptr(GError) error = NULL;

    if (filter && kl_filter_is_native(filter))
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
    if (!filter || kl_diagnostics_first_error(diagnostics))
        return KL_EXIT_FAILED;
    if (kl_filter_is_native(filter) && !options->emit)
        print_readings(filter);
    if (options->explain) {
        g_autofree char *words = kl_script_explain(filter);

        g_print("%s", words);
    }
    if (options->wants_filter)
        return print_cl_filter(filter);
    if (options->emit) {
        g_autofree char *code =
            options->wants_ir ? print_ir(filter, options->last_pass) : kl_script_to_opencl(filter);

        fputs(code, stdout);
    }
    return KL_EXIT_OK;
}

static int run(char ***argv)
{
    g_autofree char *emit = NULL;
    g_autofree char *after = NULL;
    g_auto(GStrv) binds = NULL;
    Options options = { 0 };
    const GOptionEntry entries[] = {
        { "explain", 0, 0, G_OPTION_ARG_NONE, &options.explain,
          N_("Say what the compiler did to each kernel, and what stood in its way"), NULL },
        { "emit", 0, 0, G_OPTION_ARG_STRING, &emit,
          N_("Print the OpenCL C that the driver is given, a .cl filter that does the same, or the "
             "compiler’s own form"),
          "opencl|filter|ir" },
        { "after", 0, 0, G_OPTION_ARG_STRING, &after,
          N_("With --emit ir, print the program as this pass leaves it"), N_("PASS") },
        { "bind", 0, 0, G_OPTION_ARG_STRING_ARRAY, &binds,
          N_("Check a .cl file as if it had this bind line; --emit opencl prints it with the line"),
          N_("NAME=ROLE") },
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;

    if (!kl_cli_parse(&kl_command_check, entries, argv, &error))
        return kl_cli_fail(error);
    options.emit = emit;
    options.after = after;
    options.binds = binds;
    if (!check_usage(*argv + 1, &options, &error) || !kl_guard_fork(&error))
        return kl_cli_fail(error);

    g_autoptr(KlFilterSource) source = kl_filter_source_load((*argv)[1], &error);

    if (source && binds)
        source->text = bind_all(source->text, binds);
    return source ? check(source, &options) : kl_cli_fail(error);
}

const KlCommand kl_command_check = {
    .name = "check",
    .arguments = N_("FILE"),
    .summary = N_("Find the errors in a filter’s file: MFG, OpenCL, ONNX or .cube"),
    .examples = "  kernlens-cli check glow.mfg\n"
                "  kernlens-cli check glow.mfg --explain\n"
                "  kernlens-cli check glow.mfg --emit ir --after windows\n"
                "  kernlens-cli check glow.mfg --emit opencl >glow-generated.cl\n"
                "  kernlens-cli check glow.mfg --emit filter >glow.cl\n",
    .run = run,
};
