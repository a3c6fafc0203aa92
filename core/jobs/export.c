#include "jobs/export.h"

#include "base/file.h"
#include "image/profile.h"

#include <unistd.h>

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
    g_autoptr(KlGraph) graph = kl_graph_new(recipe, &image->pixels, NULL, error);

    if (graph && (!kl_new_file_check(path, FALSE, error) ||
                  (!options.replaces_source && !check_other_file(path, error)))) {
        kl_file_prefix_error(error, path);
        return FALSE;
    }
    return graph && (kl_graph_is_empty(graph) ||
                     kl_image_check_save(image, graph->result->plan.size, path, options, error));
}

gboolean kl_export_run(const KlExportJob *job, KlProcessor *processor, KlParts *left_out,
                       GError **error)
{
    g_autoptr(KlImage) image =
        job->file ? kl_image_decode(job->file, error) : kl_image_ref(job->image);
    KlProgress filtering = kl_progress_part(job->progress, 0, 0.2);
    KlProgress encoding = kl_progress_part(job->progress, 0.2, 1);

    if (!image || (job->path && !check_export(image, job->recipe, job->path, job->options, error)))
        return FALSE;

    g_autoptr(KlImage) result =
        kl_processor_apply(processor, image, job->recipe, 0, &filtering, error);

    return result &&
           (job->path ? kl_image_save(result, job->path, job->options, &encoding, left_out, error)
                      : write_png(result, job->png_fd, job->options, &encoding, error));
}
