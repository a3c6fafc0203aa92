#include "base/error.h"
#include "cli/cli.h"
#include "cli/consent.h"
#include "cli/guard.h"
#include "cli/inputs.h"
#include "cli/ledger.h"
#include "cli/outputs.h"
#include "cli/progress-bar.h"
#include "cli/remarks.h"
#include "cli/spool.h"
#include "jobs/batch.h"

#include <glib/gi18n.h>
#include <unistd.h>

#define NOT_GIVEN G_MININT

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

static int run_batch(KlBatch batch, KlProcessor *processor, KlSpool *spool)
{
    g_autoptr(GError) error = NULL;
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
    if (spool && ferror(spool->stream))
        kl_spool_tell_folder();
    if (spool && failures == 0 && !kl_spool_send(spool, &error))
        status = kl_cli_fail(error);
    if (kl_processor_is_starting_gpu(processor))
        _exit(status);
    return status;
}

typedef struct {
    char *output, *recipe_path, *backend_name, *format;
    char **filters;
    int quality, depth_bits;
    gboolean strip_metadata, keep_location, allow_native;
    KlConsent consent;

    /* What those come to. */
    KlBackend backend;
    const KlCodec *codec;
    KlSpool *spool;  /* for standard output */
    char **pictures; /* all inputs, so that a run that skips some finds the same settings */
} Options;

static void options_clear(Options *self)
{
    g_free(self->output);
    g_free(self->recipe_path);
    g_free(self->backend_name);
    g_free(self->format);
    g_strfreev(self->filters);
    g_strfreev(self->pictures);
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
    if (quality != NOT_GIVEN && (quality < 1 || quality > KL_BEST_QUALITY))
        return kl_fail(error, KL_ERROR_USAGE, _("--quality must be from 1 to 100"));
    if (options->strip_metadata && options->keep_location)
        return kl_fail(error, KL_ERROR_USAGE,
                       _("Choose either --strip-metadata or --keep-location"));
    if (options->depth_bits != NOT_GIVEN && options->depth_bits != 8 && options->depth_bits != 16)
        return kl_fail(error, KL_ERROR_USAGE, _("--depth must be 8 or 16"));
    if (options->format && options->consent.in_place)
        return kl_fail(error, KL_ERROR_USAGE, _("Choose either --format or --in-place"));
    return TRUE;
}

static gboolean check_streams(char **inputs, const Options *options, GError **error)
{
    const char *output = options->output;

    if (g_strcmp0(output, "-") == 0 && (inputs[1] || isatty(STDOUT_FILENO)))
        return kl_fail(error, KL_ERROR_USAGE,
                       _("“-o -” writes one picture to a pipe or a file on standard output"));
    if (g_strv_contains((const char *const *)inputs, KL_STANDARD_INPUT) &&
        (!output || kl_outputs_is_batch(output)))
        return kl_fail(error, KL_ERROR_USAGE,
                       _("Standard input has no name, so -o must name one file, or be “-”"));
    return TRUE;
}

/* In place, or under a name with no known extension, a picture keeps its real format, which is only
 * known later. */
static gboolean check_depth(char **outputs, const Options *options, GError **error)
{
    for (char **output = outputs; *output; output++) {
        const KlCodec *codec = options->codec ? options->codec : kl_codec_for_path(*output, NULL);

        if (codec && !options->consent.in_place &&
            !kl_codec_check_depth(codec, options->depth_bits, error))
            return FALSE;
    }
    return TRUE;
}

static KlEncodeOptions encode_options(const Options *options)
{
    return (KlEncodeOptions){
        .quality = options->quality == NOT_GIVEN ? 0 : options->quality,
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
static int apply(const Options *options, char **inputs, char **outputs)
{
    KlBackend backend = options->backend;
    KlSpool *spool = options->spool;
    KlLedger *ledger = kl_ledger_new(outputs);
    g_autoptr(GError) fault = NULL;
    g_autoptr(GError) error = NULL;

    if (!kl_guard_fork_for(backend, &fault) && !spool)
        skip_written(inputs, outputs, ledger);
    if (spool && (spool->is_sent || !kl_spool_empty(spool, &error)))
        return kl_cli_fail(error ? error : fault);
    kl_ledger_tell_on_signal(ledger);

    g_autoptr(KlRecipe) recipe =
        kl_cli_load_recipe(options->recipe_path, options->filters, options->allow_native, &error);

    if (fault &&
        (!recipe || kl_recipe_opencl_filter(recipe) || !kl_guard_fall_back(&backend, &fault)))
        return kl_cli_fail(fault);
    if (!recipe ||
        (!options->consent.in_place && !kl_outputs_spare_filters(recipe, outputs, &error)))
        return kl_cli_fail(error);

    g_autoptr(KlProcessor) processor = kl_processor_new(backend, &error);
    KlWatch watch = kl_remarks_watch(FALSE);

    if (!processor || !kl_processor_prepare(processor, recipe, &error))
        return kl_cli_fail(error);
    if (*inputs)
        kl_cli_settle(recipe, NULL, options->pictures);
    kl_processor_set_watch(processor, &watch);
    return run_batch((KlBatch){ inputs, outputs, recipe, encode_options(options),
                                kl_outputs_is_batch(options->output), .codec = options->codec,
                                .depth_bits = MAX(options->depth_bits, 0),
                                .stream = spool ? spool->stream : NULL },
                     processor, spool);
}

/* Leaves out of @inputs those that are to be skipped. */
static char **plan_outputs(Options *options, char **inputs, GError **error)
{
    if (g_strcmp0(options->output, "-") == 0) {
        char *outputs[] = { KL_STANDARD_OUTPUT, NULL };

        options->spool = check_depth(outputs, options, error) ? kl_spool_new(error) : NULL;
        return options->spool ? g_strdupv(outputs) : NULL;
    }

    g_auto(GStrv) outputs =
        kl_outputs_plan(inputs, options->output, options->codec, options->consent.in_place, error);
    g_autofree gboolean *existing =
        outputs && check_depth(outputs, options, error)
            ? kl_consent_settle(&options->consent, inputs, outputs, error)
            : NULL;

    if (!existing)
        return NULL;
    skip_files(inputs, outputs, existing);
    return g_steal_pointer(&outputs);
}

static int plan_and_apply(Options *options, char **arguments)
{
    g_autoptr(GError) error = NULL;

    if (!check_usage(arguments, options, &error) ||
        (options->backend_name &&
         !kl_backend_parse(options->backend_name, &options->backend, &error)) ||
        (options->format && !(options->codec = kl_codec_find(options->format, &error))))
        return kl_cli_fail(error);

    g_auto(GStrv) inputs = kl_inputs_expand(arguments, &error);

    if (!inputs || !check_streams(inputs, options, &error) ||
        (g_strv_contains((const char *const *)inputs, KL_STANDARD_INPUT) &&
         !kl_spool_input(&error)))
        return kl_cli_fail(error);

    options->pictures = g_strdupv(inputs);

    g_auto(GStrv) outputs = plan_outputs(options, inputs, &error);

    return outputs ? apply(options, inputs, outputs) : kl_cli_fail(error);
}

static int run(char ***argv)
{
    g_auto(Options) options = { .quality = NOT_GIVEN,
                                .depth_bits = NOT_GIVEN,
                                .backend = { KL_BACKEND_AUTO } };
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
          N_("A file, a folder, a pattern such as out/{name}.jpg, or - for standard output"),
          N_("OUTPUT") },
        KL_OPTION_RECIPE(&options.recipe_path),
        KL_OPTION_ALLOW_NATIVE(&options.allow_native),
        KL_OPTION_BACKEND(&options.backend_name),
        { "quality", 'q', 0, G_OPTION_ARG_INT, &options.quality,
          N_("JPEG, WebP, AVIF and JPEG XL quality, from 1 to 100. The default is 92, or the "
             "input’s if that is "
             "higher. All but JPEG are lossless at 100"),
          "N" },
        { "format", 0, 0, G_OPTION_ARG_STRING, &options.format,
          N_("png, jpeg, webp, avif, jxl, tiff, bmp, or a Netpbm kind such as ppm, for a folder or "
             "standard output"),
          N_("NAME") },
        { "depth", 0, 0, G_OPTION_ARG_INT, &options.depth_bits,
          N_("The bits of a channel. The default is the input’s"), "8|16" },
        { "keep-location", 0, 0, G_OPTION_ARG_NONE, &options.keep_location,
          N_("Also keep the location, serial numbers and the camera’s owner"), NULL },
        { "strip-metadata", 0, 0, G_OPTION_ARG_NONE, &options.strip_metadata,
          N_("Leave out all metadata but the color profile"), NULL },
        KL_OPTIONS_CONSENT(&options.consent),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;

    if (!kl_cli_parse_with_filters(&kl_command_apply, entries, argv, &options.filters, &error))
        return kl_cli_fail(error);
    return plan_and_apply(&options, *argv + 1);
}

const KlCommand kl_command_apply = {
    .name = "apply",
    .arguments = N_("INPUT... -o OUTPUT"),
    .summary = N_("Filter images, or convert them from one format to another"),
    .examples =
        "  kernlens-cli apply photo.jpg -f gaussian-blur:width=25 -o soft.png\n"
        "  kernlens-cli apply *.jpg -f resize:percent=25 -f sharpen:width=2 -o small/\n"
        "  kernlens-cli apply photo.jpg -f glow.mfg:at=0.5x0.25,tint=#ffcc88 -o lit.png\n"
        "  kernlens-cli apply *.png --recipe look.json -o 'out/{name}.jpg' --quality 85\n"
        "  kernlens-cli apply holiday/ -f levels -f sepia --format tiff --depth 16 -o print/\n"
        "  kernlens-cli apply - -f grayscale --format png -o - <photo.jpg >gray.png\n",
    .run = run,
};
