#include "jobs/export.h"

#include "base/file.h"
#include "base/forecast.h"
#include "base/mapping.h"
#include "image/profile.h"
#include "jobs/result.h"

#include <unistd.h>

#define READ_MS_PER_PIXEL 6e-6

/* Of the progress. */
enum {
    READING,
    FILTERING,
    WRITING,
    N_PARTS,
};

typedef struct {
    const KlExportJob *job;
    KlReader *reader;
    KlFiltering filtering;
    const KlCodec *codec;
    KlForecast *forecast;
    KlRows *result;
} Export;

static void export_clear(Export *self)
{
    g_clear_pointer(&self->reader, kl_reader_free);
    g_clear_pointer(&self->result, kl_rows_unref);
    g_clear_pointer(&self->forecast, kl_forecast_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)

static gboolean blame(const char *path, GError **error)
{
    if (path)
        kl_file_prefix_error(error, path);
    return FALSE;
}

/* A file chooser only asks about a name. It may be the original's new one, and whoever says yes is
 * not thinking of pages or layers. */
static gboolean check_old_file(const char *path, GError **error)
{
    g_autoptr(GBytes) file = kl_mapping_open(path, NULL);
    g_autoptr(KlReader) old = file ? kl_reader_new(file, NULL) : NULL;
    KlParts lost = { old ? kl_reader_header(old)->metadata.unread.kinds & KL_PARTS_OF_CONTENT : 0 };

    return kl_parts_check_replace(&lost, error);
}

static gboolean check_path(const KlExportJob *job, GError **error)
{
    if (!job->path || job->stream)
        return TRUE;
    return (kl_new_file_check(job->path, job->make_folders, error) &&
            (job->overwrites || job->options.replaces_source ||
             check_old_file(job->path, error))) ||
           blame(job->path, error);
}

static gboolean choose_codec(Export *self, const KlImage *header, GError **error)
{
    const KlExportJob *job = self->job;

    self->codec = !job->path   ? &kl_codec_png
                  : job->codec ? job->codec
                               : kl_codec_for_export(header, job->path, job->options, error);
    return self->codec &&
           (kl_codec_check_depth(self->codec, job->depth_bits, error) || blame(job->path, error));
}

/* As far as the header goes. */
static gboolean prepare(Export *self, GError **error)
{
    const KlExportJob *job = self->job;

    if (job->file && !(self->reader = kl_reader_new(job->file, error)))
        return blame(job->input, error);

    KlPixels shape = self->reader ? kl_reader_shape(self->reader) : job->image->pixels;
    g_autoptr(KlGraph) graph = kl_graph_new(job->recipe, &shape, NULL, error);

    if (!graph)
        return blame(job->input, error);
    if (!check_path(job, error) ||
        !choose_codec(self, self->reader ? kl_reader_header(self->reader) : job->image, error))
        return FALSE;

    double guesses_ms[N_PARTS] = {
        [READING] = self->reader ? READ_MS_PER_PIXEL * (double)kl_rect_pixels(shape.rect) : 0,
        [FILTERING] = kl_result_guess_ms(&shape, &self->filtering),
        [WRITING] = self->codec->write_ms_per_pixel *
                    (double)kl_rect_pixels(kl_node_shape(graph->result).rect),
    };

    self->forecast = kl_forecast_new(job->progress, guesses_ms, N_PARTS);
    self->filtering.progress = kl_forecast_part(self->forecast, FILTERING);
    return TRUE;
}

/* A filter may take minutes, so what can be known before it is checked first. Then it makes the
 * first rows, which for most pictures settles whether there will be a file. */
static gboolean begin(Export *self, GError **error)
{
    const KlExportJob *job = self->job;
    g_autoptr(KlRows) source =
        self->reader ? kl_reader_start(g_steal_pointer(&self->reader), FALSE,
                                       kl_forecast_part(self->forecast, READING), error)
                     : kl_rows_of_image(job->image);

    if (!source || !(self->result = kl_result_new(source, &self->filtering, error)))
        return blame(job->input, error);
    if (self->result != source &&
        !kl_codec_check_export(self->codec, kl_rows_header(source),
                               kl_image_size(kl_rows_header(self->result)), job->options, error))
        return blame(job->path, error);
    return kl_rows_get(self->result, 0, 1, NULL, error) || blame(job->input, error);
}

static gboolean make_folder_for(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    return g_mkdir_with_parents(folder, 0777) == 0 || kl_file_fail_errno(error) ||
           blame(folder, error);
}

/* Few programs that paste look at a profile. */
static gboolean write_png(const Export *self, const KlProgress *progress, GError **error)
{
    g_autoptr(KlRows) srgb = kl_rows_header(self->result)->icc_profile
                                 ? kl_rows_to_srgb(self->result)
                                 : kl_rows_ref(self->result);
    FILE *stream = fdopen(dup(self->job->png_fd), "wb");

    if (!stream)
        return kl_file_fail_errno(error);

    gboolean written =
        kl_rows_encode(srgb, self->codec, stream, self->job->options, progress, NULL, error);

    fclose(stream);
    return written;
}

static gboolean write_result(const Export *self, KlParts *left_out, GError **error)
{
    const KlExportJob *job = self->job;
    const KlProgress *progress = kl_forecast_part(self->forecast, WRITING);

    if (!job->path)
        return write_png(self, progress, error);
    if (job->stream)
        return kl_rows_encode(self->result, self->codec, job->stream, job->options, progress,
                              left_out, error);
    return kl_rows_save(self->result, self->codec, job->path, job->options, progress, left_out,
                        error);
}

gboolean kl_export_run(const KlExportJob *job, KlProcessor *processor, KlParts *left_out,
                       GError **error)
{
    g_auto(Export) self = { job,
                            job->reader,
                            { job->recipe, job->depth_bits, processor, NULL, job->later_images } };

    if (!prepare(&self, error) || !begin(&self, error) ||
        (job->make_folders && !make_folder_for(job->path, error)))
        return FALSE;
    return write_result(&self, left_out, error) ||
           blame(kl_rows_have_failed(self.result) ? job->input : job->path, error);
}
