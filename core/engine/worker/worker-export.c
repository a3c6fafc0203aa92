/* Results at full size: of the open image, or of a list of files. */
#include "base/error.h"
#include "base/file.h"
#include "engine/worker/worker-private.h"
#include "image/profile.h"
#include "jobs/batch.h"

#include <unistd.h>

/* The share of an export's progress bar that filtering gets; encoding takes far longer. */
#define FILTER_SHARE 0.2

static void report_progress(double fraction, void *data)
{
    KlWorker *self = data;

    if (fraction - self->reported < 0.01)
        return;
    self->reported = fraction;
    kl_worker_emit(self, "Progress", g_variant_new("(d)", fraction));
}

/* For the clipboard, and so in sRGB: few programs that paste look at a profile. */
static gboolean write_png(KlImage *image, int fd, KlEncodeOptions options,
                          const KlProgress *progress, GError **error)
{
    g_autoptr(KlImage) srgb =
        image->icc_profile ? kl_image_to_srgb(image, error) : kl_image_ref(image);

    if (!srgb)
        return FALSE;

    FILE *stream = fdopen(dup(fd), "wb");

    if (!stream)
        return kl_file_fail_errno(error);

    gboolean written = kl_image_encode(srgb, &kl_codec_png, stream, options, progress, NULL, error);

    fclose(stream);
    return written;
}

/* The file chooser has only asked about a name. It may be the original's new one, and whoever says
 * yes is not thinking of pages or layers. */
static gboolean check_other_file(const char *path, GError **error)
{
    g_autoptr(KlImage) old = kl_image_load(path, NULL);
    KlParts lost = { old ? old->metadata.unread.kinds & KL_PARTS_OF_CONTENT : 0 };

    return kl_parts_check_replace(&lost, error);
}

static gboolean check_export(const KlImage *image, const KlRecipe *recipe, const char *path,
                             KlEncodeOptions options, GError **error)
{
    g_autoptr(KlChain) chain = kl_chain_new(recipe, &image->pixels, 1, error);

    if (chain && (!kl_new_file_check(path, FALSE, error) ||
                  (!options.replaces_source && !check_other_file(path, error)))) {
        kl_file_prefix_error(error, path);
        return FALSE;
    }
    return chain && (chain->stages->len == 0 ||
                     kl_image_check_save(image, chain->output, path, options, error));
}

GVariant *kl_worker_export(KlWorker *self, const KlCall *call, GError **error)
{
    g_autoptr(KlRecipe) recipe = kl_worker_recipe(self, call, error);
    g_autoptr(GVariant) packed_options = NULL;
    const char *path = NULL;

    g_variant_get(call->args, "(@*^&ay@*)", NULL, &path, &packed_options);

    KlEncodeOptions options = kl_unpack_options(packed_options);

    if (!recipe || (call->fd < 0 && !check_export(self->image, recipe, path, options, error)))
        return NULL;

    g_autoptr(KlProcessor) processor = kl_processor_new(self->backend, error);
    double share = kl_recipe_progress_share(recipe, FILTER_SHARE);
    KlProgress filtering = { call->cancel, report_progress, self, 0, share };
    KlProgress encoding = { call->cancel, report_progress, self, share, 1 };

    if (!processor)
        return NULL;
    kl_processor_set_watch(processor, &self->watch);

    g_autoptr(KlImage) result =
        kl_processor_apply(processor, self->image, recipe, 0, &filtering, error);
    g_autofree char *notice = kl_processor_take_notice(processor);
    KlParts left_out = { 0 };

    if (notice)
        kl_worker_emit(self, "GpuFailed", g_variant_new("(s)", notice));
    if (!result ||
        !(call->fd < 0 ? kl_image_save(result, path, options, &encoding, &left_out, error)
                       : write_png(result, call->fd, options, &encoding, error)))
        return NULL;
    return g_variant_new("(@*)", kl_pack_parts(&left_out));
}

typedef struct {
    KlWorker *worker;
    int count;
} Files;

static void on_files_progress(int index, double ahead, void *data)
{
    Files *files = data;

    report_progress((index + ahead) / files->count, files->worker);
}

static void on_file_finished(int index, const GError *error, const KlParts *left_out, void *data)
{
    Files *files = data;
    g_autofree char *failure = g_utf8_make_valid(error ? error->message : "", -1);

    kl_worker_emit(files->worker, "FileDone",
                   g_variant_new("(ibs@*)", index, kl_error_is_cancelled(error), failure,
                                 kl_pack_parts(left_out)));
}

static void on_fell_back(const char *notice, void *data)
{
    Files *files = data;

    kl_worker_emit(files->worker, "GpuFailed", g_variant_new("(s)", notice));
}

GVariant *kl_worker_export_files(KlWorker *self, const KlCall *call, GError **error)
{
    g_autoptr(KlRecipe) recipe = kl_worker_recipe(self, call, error);
    g_autoptr(KlProcessor) processor = recipe ? kl_processor_new(self->backend, error) : NULL;
    g_auto(GStrv) inputs = NULL;
    g_auto(GStrv) outputs = NULL;
    g_autoptr(GVariant) options = NULL;

    if (!processor || !kl_processor_prepare(processor, recipe, error))
        return NULL;
    kl_processor_set_watch(processor, &self->watch);
    kl_processor_allow_fallback(processor);
    g_variant_get(call->args, "(@*^aay^aay@*)", NULL, &inputs, &outputs, &options);

    Files files = { self, (int)g_strv_length(inputs) };
    KlBatch batch = {
        inputs,
        outputs,
        recipe,
        kl_unpack_options(options),
        .cancel = call->cancel,
        .progress = on_files_progress,
        .finished = on_file_finished,
        .fell_back = on_fell_back,
        .data = &files,
    };

    kl_batch_run(&batch, processor);
    return g_variant_new("()");
}
