#include "base/error.h"
#include "base/file.h"
#include "cli/cli.h"
#include "cli/crash-report.h"
#include "cli/outputs.h"
#include "cli/progress-bar.h"
#include "image/codec.h"
#include "pipeline/processor.h"

#include <glib/gi18n.h>

/* The share of a file's progress that comes before its encoding. */
#define FILTER_SHARE 0.3

typedef struct {
    KlProcessor *processor;
    const KlRecipe *recipe;
    KlEncodeOptions options;
    gboolean make_folders;
    KlProgressBar bar;
} Batch;

static gboolean make_folder_for(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (g_mkdir_with_parents(folder, 0777) == 0)
        return TRUE;
    kl_file_fail_errno(error);
    kl_file_prefix_error(error, folder);
    return FALSE;
}

static gboolean apply_to_file(Batch *batch, const char *input, const char *output, GError **error)
{
    KlProgress filtering = { NULL, kl_progress_bar_draw, &batch->bar, 0, FILTER_SHARE };
    KlProgress encoding = { NULL, kl_progress_bar_draw, &batch->bar, FILTER_SHARE, 1 };
    g_autoptr(KlImage) image = kl_image_load(input, error);

    if (!image)
        return FALSE;

    g_autoptr(KlImage) result =
        kl_processor_apply(batch->processor, image, batch->recipe,
                           batch->bar.total - batch->bar.done - 1, &filtering, error);

    if (!result) {
        kl_file_prefix_error(error, input);
        return FALSE;
    }
    return (!batch->make_folders || make_folder_for(output, error)) &&
           kl_image_save(result, output, batch->options, &encoding, error);
}

static int run_batch(Batch *batch, char **inputs, char **outputs)
{
    int failures = 0;

    batch->bar.total = (int)g_strv_length(inputs);
    for (int i = 0; inputs[i]; i++) {
        g_autoptr(GError) error = NULL;

        batch->bar.done = i;
        batch->bar.path = inputs[i];
        kl_progress_bar_draw(0, &batch->bar);
        failures += !apply_to_file(batch, inputs[i], outputs[i], &error);
        kl_progress_bar_erase(&batch->bar);

        g_autofree char *notice = kl_processor_take_notice(batch->processor);

        if (notice)
            kl_cli_say(notice);
        if (error)
            kl_cli_say(error->message);
    }
    if (failures > 0 && batch->bar.total > 1) {
        g_autofree char *summary =
            g_strdup_printf(ngettext("%d file of %d failed", "%d files of %d failed", failures),
                            failures, batch->bar.total);

        kl_cli_say(summary);
    }
    return failures > 0 ? KL_EXIT_FAILED : KL_EXIT_OK;
}

static gboolean check_usage(char **inputs, const char *output, gboolean in_place, int quality,
                            GError **error)
{
    if (!inputs[0])
        return kl_fail(error, KL_ERROR_USAGE, _("Name at least one image to read"));
    if (!output && !in_place)
        return kl_fail(error, KL_ERROR_USAGE,
                       _("Say where to write with -o, or overwrite the inputs with --in-place"));
    if (quality < 1 || quality > 100)
        return kl_fail(error, KL_ERROR_USAGE, _("--quality must be from 1 to 100"));
    return TRUE;
}

static int run(char ***argv)
{
    g_autofree char *output = NULL;
    g_autofree char *recipe_path = NULL;
    g_autofree char *backend_name = NULL;
    g_auto(GStrv) filters = NULL;
    KlEncodeOptions options = { .quality = KL_DEFAULT_QUALITY };
    gboolean in_place = FALSE;
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
          N_("A file, a folder, or a pattern such as out/{name}.jpg"), N_("OUTPUT") },
        KL_OPTION_FILTER(&filters),
        KL_OPTION_RECIPE(&recipe_path),
        KL_OPTION_BACKEND(&backend_name),
        { "quality", 'q', 0, G_OPTION_ARG_INT, &options.quality,
          N_("JPEG quality, from 1 to 100 (default 92)"), "N" },
        { "strip-metadata", 0, 0, G_OPTION_ARG_NONE, &options.strip_metadata,
          N_("Leave out EXIF data, such as camera, date and place"), NULL },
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
    g_autoptr(KlRecipe) recipe = kl_recipe_from_arguments(recipe_path, filters, &error);

    if (!recipe || !check_usage(inputs, output, in_place, options.quality, &error))
        return kl_cli_fail(error);

    g_auto(GStrv) outputs = kl_outputs_plan(inputs, output, in_place, &error);
    g_autoptr(KlProcessor) processor = outputs ? kl_processor_new(backend, &error) : NULL;
    Batch batch = { processor, recipe, options, kl_outputs_is_batch(output) };

    if (!processor || !kl_processor_prepare(processor, recipe, &error))
        return kl_cli_fail(error);
    kl_processor_set_watch(processor, &kl_crash_report_watch);
    return run_batch(&batch, inputs, outputs);
}

const KlCommand kl_command_apply = {
    .name = "apply",
    .arguments = "INPUT... -o OUTPUT",
    .summary = N_("Filter images, or convert them to another format"),
    .examples = "  kernlens-cli apply photo.jpg -f gaussian-blur:width=25 -o soft.png\n"
                "  kernlens-cli apply *.jpg -f resize:percent=25 -f sharpen:width=2 -o small/\n"
                "  kernlens-cli apply photo.jpg -f glow.mfg:at=0.5x0.25,tint=#ffcc88 -o lit.png\n"
                "  kernlens-cli apply *.png --recipe look.json -o 'out/{name}.jpg' --quality 85\n",
    .run = run,
};
