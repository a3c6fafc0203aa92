/* Results at full size: of the open image, or of a list of files. */
#include "base/error.h"
#include "engine/worker/worker-private.h"
#include "jobs/batch.h"
#include "jobs/export.h"

static void report_progress(double fraction, void *data)
{
    KlWorker *self = data;

    if (fraction - self->reported < 0.01)
        return;
    self->reported = fraction;
    kl_worker_emit(self, "Progress", g_variant_new("(d)", fraction));
}

GVariant *kl_worker_export(KlWorker *self, const KlCall *call, GError **error)
{
    g_autoptr(KlRecipe) recipe = kl_worker_recipe(self, call, error);
    g_autoptr(GVariant) packed_options = NULL;
    const char *path = NULL;

    g_variant_get(call->args, "(@*^&ay@*)", NULL, &path, &packed_options);

    g_autoptr(KlProcessor) processor = recipe ? kl_processor_new(self->backend, error) : NULL;
    KlProgress progress = { call->cancel, report_progress, self, 0, 1 };
    KlExportJob job = { .image = self->image,
                        .recipe = recipe,
                        .path = call->fd < 0 ? path : NULL,
                        .png_fd = call->fd,
                        .options = kl_unpack_options(packed_options),
                        .progress = &progress };
    KlParts left_out = { 0 };

    if (!processor)
        return NULL;
    kl_processor_set_watch(processor, &self->watch);

    gboolean done = kl_export_run(&job, processor, &left_out, error);
    g_autofree char *notice = kl_processor_take_notice(processor);

    if (notice)
        kl_worker_emit(self, "GpuFailed", g_variant_new("(s)", notice));
    if (!done)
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
