#include "base/error.h"
#include "cli/cli.h"
#include "cli/crash-report.h"
#include "cli/outputs.h"
#include "cli/progress-bar.h"
#include "cli/resume.h"
#include "cli/supervisor.h"
#include "pipeline/batch.h"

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

static void on_finished(int index, const GError *error, const char *notice, void *data)
{
    Display *display = data;

    kl_progress_bar_erase(&display->bar);
    if (notice)
        kl_cli_say(notice);
    if (error)
        kl_cli_say(error->message);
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

static gboolean check_usage(char **inputs, const char *output, gboolean in_place, int quality,
                            GError **error)
{
    if (!inputs[0])
        return kl_fail(error, KL_ERROR_USAGE, _("Name at least one image to read"));
    if (!output && !in_place)
        return kl_fail(error, KL_ERROR_USAGE,
                       _("Say where to write with -o, or overwrite the inputs with --in-place"));
    if (quality != NO_QUALITY && (quality < 1 || quality > KL_BEST_QUALITY))
        return kl_fail(error, KL_ERROR_USAGE, _("--quality must be from 1 to 100"));
    return TRUE;
}

typedef struct {
    const char *recipe_path;
    char **filters;
    KlBackend backend;
    gboolean in_place;
} Choices;

/* If a driver takes the process down, its parent goes on from there, for auto on the CPU. */
static int apply(Choices choices, char **inputs, char **outputs, KlBatch batch)
{
    g_autoptr(GArray) notes = kl_resume_note(outputs);
    g_autoptr(GError) fault = NULL;
    g_autoptr(GError) error = NULL;

    if (!kl_supervisor_fork_for(choices.backend, &fault))
        kl_resume_skip_written(notes, inputs, outputs);

    g_autoptr(KlRecipe) recipe =
        kl_recipe_from_arguments(choices.recipe_path, choices.filters, &error);

    if (fault && (!recipe || kl_recipe_opencl_filter(recipe) ||
                  !kl_supervisor_fall_back(&choices.backend, &fault)))
        return kl_cli_fail(fault);
    if (!recipe || (!choices.in_place && !kl_outputs_spare_filters(recipe, outputs, &error)))
        return kl_cli_fail(error);

    g_autoptr(KlProcessor) processor = kl_processor_new(choices.backend, &error);

    if (!processor || !kl_processor_prepare(processor, recipe, &error))
        return kl_cli_fail(error);
    kl_processor_set_watch(processor, &kl_crash_report_watch);
    batch.inputs = inputs;
    batch.outputs = outputs;
    batch.recipe = recipe;
    return run_batch(batch, processor);
}

static int run(char ***argv)
{
    g_autofree char *output = NULL;
    g_autofree char *recipe_path = NULL;
    g_autofree char *backend_name = NULL;
    g_auto(GStrv) filters = NULL;
    KlEncodeOptions options = { .quality = NO_QUALITY };
    gboolean in_place = FALSE;
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
          N_("A file, a folder, or a pattern such as out/{name}.jpg"), N_("OUTPUT") },
        KL_OPTION_FILTER(&filters),
        KL_OPTION_RECIPE(&recipe_path),
        KL_OPTION_BACKEND(&backend_name),
        { "quality", 'q', 0, G_OPTION_ARG_INT, &options.quality,
          N_("JPEG and WebP quality, from 1 to 100 (default 92). WebP is lossless at 100, and by "
             "default if the input is"),
          "N" },
        { "strip-metadata", 0, 0, G_OPTION_ARG_NONE, &options.strip_metadata,
          N_("Leave out the resolution and EXIF data, such as camera, date and place"), NULL },
        { "in-place", 0, 0, G_OPTION_ARG_NONE, &in_place, N_("Allow overwriting the inputs"),
          NULL },
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    KlBackend backend = { KL_BACKEND_AUTO };

    if (!kl_cli_parse(&kl_command_apply, entries, argv, &error) ||
        (backend_name && !kl_backend_parse(backend_name, &backend, &error)))
        return kl_cli_fail(error);

    char **inputs = *argv + 1;

    if (!check_usage(inputs, output, in_place, options.quality, &error))
        return kl_cli_fail(error);
    if (options.quality == NO_QUALITY)
        options.quality = 0;

    g_auto(GStrv) outputs = kl_outputs_plan(inputs, output, in_place, &error);

    if (!outputs)
        return kl_cli_fail(error);
    return apply((Choices){ recipe_path, filters, backend, in_place }, inputs, outputs,
                 (KlBatch){ .options = options, .make_folders = kl_outputs_is_batch(output) });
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
