/* Results at full size: of one image, or of a list of files. */
#include "jobs/export.h"
#include "base/error.h"
#include "base/file.h"
#include "engine/worker/worker-private.h"
#include "image/generate.h"
#include "jobs/batch.h"

#include <unistd.h>

static void report_progress(double fraction, void *data)
{
    KlWorker *self = data;

    if (fraction - self->reported < 0.01)
        return;
    self->reported = fraction;
    kl_remote_emit_progress(KL_REMOTE(self), fraction);
}

/* An earlier helper may have written a part. */
static gboolean empty_file(int fd, GError **error)
{
    return (ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0) || kl_file_fail_errno(error);
}

static gboolean run_job(KlWorker *self, const KlExportJob *job, KlParts *left_out, GError **error)
{
    g_autoptr(KlProcessor) processor = kl_processor_new(self->backend, error);

    if (!processor || (!job->path && !empty_file(job->png_fd, error)))
        return FALSE;
    kl_processor_set_watch(processor, &self->watch);

    gboolean done = kl_export_run(job, processor, left_out, error);
    g_autofree char *notice = kl_processor_take_notice(processor);

    if (notice)
        kl_remote_emit_fell_back(KL_REMOTE(self), notice);
    return done;
}

static gboolean export_image(KlRemote *remote, GDBusMethodInvocation *call, GUnixFDList *fds,
                             GVariant *steps, GVariant *file, const char *path, GVariant *png,
                             GVariant *options)
{
    KlWorker *self = KL_WORKER(remote);
    int fd = kl_unpack_fd(fds, file);
    int png_fd = kl_unpack_fd(fds, png);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_unpack_recipe(steps, &self->shared, &error);
    g_autoptr(GBytes) bytes = recipe && fd >= 0 ? kl_worker_read_file(fd, &error) : NULL;
    g_autoptr(KlImage) sample = recipe && fd < 0 ? kl_generate_sample(&error) : NULL;
    KlProgress progress = { self->cancel, report_progress, self, 0, 1 };
    KlExportJob job = {
        .file = bytes,
        .image = sample,
        .recipe = recipe,
        .path = png_fd < 0 ? path : NULL,
        .png_fd = png_fd,
        .options = kl_unpack_options(options),
        .progress = &progress,
    };
    KlParts left_out = { 0 };

    if (error || !run_job(self, &job, &left_out, &error))
        return kl_worker_fail(self, call, error);
    kl_remote_complete_export(remote, call, NULL, kl_pack_parts(&left_out));
    return TRUE;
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

    kl_remote_emit_file_done(KL_REMOTE(files->worker), kl_error_is_cancelled(error), failure,
                             kl_pack_parts(left_out));
}

static void on_fell_back(const char *notice, void *data)
{
    Files *files = data;

    kl_remote_emit_fell_back(KL_REMOTE(files->worker), notice);
}

static gboolean export_files(KlRemote *remote, GDBusMethodInvocation *call, GVariant *steps,
                             const char *const *inputs, const char *const *outputs,
                             GVariant *options)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) recipes = kl_unpack_recipes(steps, &self->shared, &error);
    g_autoptr(KlProcessor) processor = recipes ? kl_processor_new(self->backend, &error) : NULL;

    for (guint i = 0; processor && !error && i < recipes->len; i++)
        kl_processor_prepare(processor, recipes->pdata[i], &error);
    if (error)
        return kl_worker_fail(self, call, error);
    kl_processor_set_watch(processor, &self->watch);
    kl_processor_allow_fallback(processor);

    Files files = { self, (int)g_strv_length((char **)inputs) };
    KlBatch batch = {
        (char *const *)inputs,
        (char *const *)outputs,
        .recipes = recipes,
        .options = kl_unpack_options(options),
        .cancel = self->cancel,
        .progress = on_files_progress,
        .finished = on_file_finished,
        .fell_back = on_fell_back,
        .data = &files,
    };

    kl_batch_run(&batch, processor);
    g_clear_pointer(&processor, kl_processor_free); /* while the client still watches the driver */
    kl_remote_complete_export_files(remote, call);
    return TRUE;
}

/* The patches stay while only the format and its settings change. */
static gboolean take_specimen(KlWorker *self, const KlRecipe *recipe, GError **error)
{
    if (self->specimen_recipe && kl_recipe_equal(recipe, self->specimen_recipe))
        return TRUE;

    const KlFilter *needy = kl_recipe_opencl_filter(recipe);
    g_autoptr(KlDevice) device = needy ? kl_device_new_for_filter(needy, error)
                                       : kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, error);
    g_autoptr(KlPipeline) pipeline = device ? kl_pipeline_new(device, self->image) : NULL;

    if (!pipeline)
        return FALSE;
    kl_pipeline_set_watch(pipeline, &self->watch);
    if (!kl_specimen_take(&self->specimen, self->image, recipe, pipeline, self->cancel, error))
        return FALSE;
    g_clear_pointer(&self->specimen_recipe, g_array_unref);
    self->specimen_recipe = kl_recipe_copy(recipe);
    return TRUE;
}

static gboolean estimate(KlRemote *remote, GDBusMethodInvocation *call, GVariant *steps,
                         const char *format, GVariant *options)
{
    KlWorker *self = KL_WORKER(remote);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = kl_worker_unpack_for_image(self, steps, &error);
    const KlCodec *codec = recipe ? kl_codec_find(format, &error) : NULL;
    guint64 size_bytes = 0;

    if (!codec || !take_specimen(self, recipe, &error) ||
        !kl_specimen_weigh(&self->specimen, codec, kl_unpack_options(options), self->cancel,
                           &size_bytes, &error))
        return kl_worker_fail(self, call, error);
    kl_remote_complete_estimate(remote, call, size_bytes);
    return TRUE;
}

void kl_worker_handle_export(KlRemoteIface *iface)
{
    iface->handle_export = export_image;
    iface->handle_export_files = export_files;
    iface->handle_estimate = estimate;
}
