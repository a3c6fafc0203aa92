#include "base/error.h"
#include "cli/cli.h"
#include "cli/consent.h"
#include "cli/crash-report.h"
#include "cli/ledger.h"
#include "cli/outputs.h"
#include "cli/progress-bar.h"
#include "cli/supervisor.h"
#include "jobs/batch.h"

#include <glib/gi18n.h>
#include <unistd.h>

#define NO_QUALITY G_MININT

typedef struct {
    char *const *inputs;
    KlProgressBar bar;
} Display;

static void on_progress(int index, double ahead, void *data)
{
    Display *display = data;

    display->bar.done = index;
    display->bar.path = display->inputs[index];
    kl_progress_bar_draw(&display->bar, ahead);
}

static void on_finished(int index, const GError *error, const KlParts *left_out, void *data)
{
    Display *display = data;
    g_autofree char *notice = kl_parts_say_left_out(left_out);

    kl_progress_bar_erase(&display->bar);
    if (error)
        kl_cli_say(error->message);
    else if (notice)
        kl_cli_say_of(display->inputs[index], notice);
}

static void on_fell_back(const char *notice, void *data)
{
    Display *display = data;

    kl_progress_bar_erase(&display->bar);
    kl_cli_say(notice);
}

static int run_batch(KlBatch batch, KlProcessor *processor)
{
    int total = (int)g_strv_length((char **)batch.inputs);
    Display display = { batch.inputs, kl_progress_bar_new(total) };

    batch.progress = on_progress;
    batch.finished = on_finished;
    batch.fell_back = on_fell_back;
    batch.data = &display;

    int failures = kl_batch_run(&batch, processor).failures;
    int status = failures > 0 ? KL_EXIT_FAILED : KL_EXIT_OK;

    if (failures > 0 && total > 1) {
        g_autofree char *summary = g_strdup_printf(
            ngettext("%d file of %d failed", "%d files of %d failed", failures), failures, total);

        kl_cli_say(summary);
    }
    if (kl_processor_is_starting_gpu(processor))
        _exit(status);
    return status;
}

typedef struct {
    char *output, *recipe_path, *backend_name;
    char **filters;
    int quality;
    gboolean strip_metadata, keep_location, allow_native;
    KlConsent consent;
} Options;

static void options_clear(Options *self)
{
    g_free(self->output);
    g_free(self->recipe_path);
    g_free(self->backend_name);
    g_strfreev(self->filters);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static gboolean check_usage(char **inputs, const Options *options, GError **error)
{
    int quality = options->quality;

    if (!inputs[0])
        return kl_fail(error, KL_ERROR_USAGE, _("Name at least one image to read"));
    if (!options->output && !options->consent.in_place)
        return kl_fail(error, KL_ERROR_USAGE,
                       _("Say where to write with -o, or overwrite the inputs with --in-place"));
    if (quality != NO_QUALITY && (quality < 1 || quality > KL_BEST_QUALITY))
        return kl_fail(error, KL_ERROR_USAGE, _("--quality must be from 1 to 100"));
    if (options->strip_metadata && options->keep_location)
        return kl_fail(error, KL_ERROR_USAGE,
                       _("Choose either --strip-metadata or --keep-location"));
    return TRUE;
}

static KlEncodeOptions encode_options(const Options *options)
{
    return (KlEncodeOptions){
        .quality = options->quality == NO_QUALITY ? 0 : options->quality,
        .keep = options->strip_metadata  ? KL_KEEP_NOTHING
                : options->keep_location ? KL_KEEP_PRIVATE
                                         : KL_KEEP_PUBLIC,
    };
}

/* Takes the files that are @skipped out of both lists. */
static void skip_files(char **inputs, char **outputs, const gboolean *skipped)
{
    guint count = g_strv_length(inputs);
    guint left = 0;

    for (guint i = 0; i < count; i++) {
        if (skipped[i]) {
            g_free(inputs[i]);
            g_free(outputs[i]);
        } else {
            inputs[left] = inputs[i];
            outputs[left++] = outputs[i];
        }
    }
    inputs[left] = outputs[left] = NULL;
}

static void skip_written(char **inputs, char **outputs, const KlLedger *ledger)
{
    g_autofree gboolean *written = g_new0(gboolean, g_strv_length(inputs));

    for (guint i = 0; inputs[i]; i++)
        written[i] = kl_ledger_is_written(ledger, i);
    skip_files(inputs, outputs, written);
}

/* If a driver takes the process down, its parent goes on from there, for auto on the CPU. */
static int apply(const Options *options, KlBackend backend, char **inputs, char **outputs)
{
    KlLedger *ledger = kl_ledger_new(outputs);
    g_autoptr(GError) fault = NULL;
    g_autoptr(GError) error = NULL;

    if (!kl_supervisor_fork_for(backend, &fault))
        skip_written(inputs, outputs, ledger);
    kl_ledger_tell_on_signal(ledger);

    g_autoptr(KlRecipe) recipe =
        kl_cli_load_recipe(options->recipe_path, options->filters, options->allow_native, &error);

    if (fault &&
        (!recipe || kl_recipe_opencl_filter(recipe) || !kl_supervisor_fall_back(&backend, &fault)))
        return kl_cli_fail(fault);
    if (!recipe ||
        (!options->consent.in_place && !kl_outputs_spare_filters(recipe, outputs, &error)))
        return kl_cli_fail(error);

    g_autoptr(KlProcessor) processor = kl_processor_new(backend, &error);

    if (!processor || !kl_processor_prepare(processor, recipe, &error))
        return kl_cli_fail(error);
    kl_processor_set_watch(processor, &kl_crash_report_watch);
    return run_batch((KlBatch){ inputs, outputs, recipe, encode_options(options),
                                kl_outputs_is_batch(options->output) },
                     processor);
}

static int plan_and_apply(const Options *options, char **inputs)
{
    g_autoptr(GError) error = NULL;
    KlBackend backend = { KL_BACKEND_AUTO };

    if (!check_usage(inputs, options, &error) ||
        (options->backend_name && !kl_backend_parse(options->backend_name, &backend, &error)))
        return kl_cli_fail(error);

    g_auto(GStrv) outputs =
        kl_outputs_plan(inputs, options->output, options->consent.in_place, &error);
    g_autofree gboolean *existing =
        outputs ? kl_consent_settle(&options->consent, inputs, outputs, &error) : NULL;

    if (!existing)
        return kl_cli_fail(error);
    skip_files(inputs, outputs, existing);
    return apply(options, backend, inputs, outputs);
}

static int run(char ***argv)
{
    g_auto(Options) options = { .quality = NO_QUALITY };
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
          N_("A file, a folder, or a pattern such as out/{name}.jpg"), N_("OUTPUT") },
        KL_OPTION_FILTER(&options.filters),
        KL_OPTION_RECIPE(&options.recipe_path),
        KL_OPTION_ALLOW_NATIVE(&options.allow_native),
        KL_OPTION_BACKEND(&options.backend_name),
        { "quality", 'q', 0, G_OPTION_ARG_INT, &options.quality,
          N_("JPEG and WebP quality, from 1 to 100. The default is 92, or the input’s if that is "
             "higher. WebP is lossless at 100"),
          "N" },
        { "keep-location", 0, 0, G_OPTION_ARG_NONE, &options.keep_location,
          N_("Also keep the location, serial numbers and the camera’s owner"), NULL },
        { "strip-metadata", 0, 0, G_OPTION_ARG_NONE, &options.strip_metadata,
          N_("Leave out all metadata but the color profile"), NULL },
        KL_OPTIONS_CONSENT(&options.consent),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;

    if (!kl_cli_parse(&kl_command_apply, entries, argv, &error))
        return kl_cli_fail(error);
    return plan_and_apply(&options, *argv + 1);
}

const KlCommand kl_command_apply = {
    .name = "apply",
    .arguments = N_("INPUT... -o OUTPUT"),
    .summary = N_("Filter images, or convert between PNG, JPEG, WebP, TIFF and BMP"),
    .examples = "  kernlens-cli apply photo.jpg -f gaussian-blur:width=25 -o soft.png\n"
                "  kernlens-cli apply *.jpg -f resize:percent=25 -f sharpen:width=2 -o small/\n"
                "  kernlens-cli apply photo.jpg -f glow.mfg:at=0.5x0.25,tint=#ffcc88 -o lit.png\n"
                "  kernlens-cli apply *.png --recipe look.json -o 'out/{name}.jpg' --quality 85\n",
    .run = run,
};
