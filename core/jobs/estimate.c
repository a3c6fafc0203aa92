#include "jobs/estimate.h"

#include "base/file.h"

#include <sys/mman.h>

enum {
    /* A multiple of every format's blocks, so that no block lies across a seam. */
    PATCH_SIDE = 128,
    PATCHES_A_SIDE = 7,
    CORNER_SIDE = 8,
};

/* Where patch @index starts along a side of @length. It lies on the blocks of a JPEG original,
 * which compresses better where it is cut as before. */
static int patch_start(int index, int length)
{
    if (length <= PATCHES_A_SIDE * PATCH_SIDE)
        return index * PATCH_SIDE;

    int middle = (int)((index + 0.5) * length / PATCHES_A_SIDE);

    return MAX(middle - PATCH_SIDE / 2, 0) / 16 * 16;
}

static gboolean fill(KlImage *patches, KlPipeline *pipeline, const KlRecipe *recipe, KlSize result,
                     GCancellable *cancel, GError **error)
{
    KlRect all = patches->pixels.rect;
    g_autoptr(KlImage) patch = kl_image_new(PATCH_SIDE, PATCH_SIDE, patches->pixels.format, error);

    for (int y = 0; patch && y < all.height; y += PATCH_SIDE) {
        for (int x = 0; x < all.width; x += PATCH_SIDE) {
            KlRect place = kl_rect_intersect((KlRect){ x, y, PATCH_SIDE, PATCH_SIDE }, all);
            KlPixels out = patch->pixels;

            out.rect =
                (KlRect){ patch_start(x / PATCH_SIDE, result.width),
                          patch_start(y / PATCH_SIDE, result.height), place.width, place.height };
            if (!kl_pipeline_peek(pipeline, recipe, &out, cancel, error))
                return FALSE;
            out.rect = place;
            kl_pixels_copy(&patches->pixels, &out, place);
        }
    }
    return patch != NULL;
}

gboolean kl_specimen_take(KlSpecimen *self, KlImage *source, const KlRecipe *recipe,
                          KlPipeline *pipeline, GCancellable *cancel, GError **error)
{
    g_autoptr(KlGraph) graph = kl_graph_new(recipe, &source->pixels, NULL, error);

    if (!graph)
        return FALSE;

    KlPixels result = kl_node_shape(graph->result);
    g_autoptr(KlImage) patches =
        kl_image_new(MIN(result.rect.width, PATCHES_A_SIDE * PATCH_SIDE),
                     MIN(result.rect.height, PATCHES_A_SIDE * PATCH_SIDE), result.format, error);

    if (!patches || !fill(patches, pipeline, recipe, kl_rect_size(result.rect), cancel, error))
        return FALSE;
    kl_image_inherit_metadata(patches, source);
    patches->metadata.may_be_opaque = TRUE;
    patches->metadata.recoloured = !kl_graph_is_empty(graph);
    if (kl_graph_is_empty(graph))
        patches->file = kl_bytes_ref(source->file);
    g_clear_pointer(&self->patches, kl_image_unref);
    self->share =
        (double)kl_rect_pixels(patches->pixels.rect) / (double)kl_rect_pixels(result.rect);
    self->patches = g_steal_pointer(&patches);
    return TRUE;
}

/* Returns a negative number after a failure. */
static double weigh(KlImage *image, const KlCodec *codec, KlEncodeOptions options,
                    GCancellable *cancel, GError **error)
{
    g_autoptr(KlRows) rows = kl_rows_of_image(image);
    FILE *stream = fdopen(memfd_create("estimate", MFD_CLOEXEC), "w+b");
    double size_bytes = -1;

    if (!stream) {
        kl_file_fail_errno(error);
        return size_bytes;
    }
    if (kl_rows_encode(rows, codec, stream, options, &(KlProgress){ cancel }, NULL, error) &&
        fseeko(stream, 0, SEEK_END) == 0)
        size_bytes = (double)ftello(stream);
    fclose(stream);
    return size_bytes;
}

/* A file of a few pixels is all headers and metadata, which do not grow with the picture. */
static double weigh_headers(const KlImage *patches, const KlCodec *codec, KlEncodeOptions options,
                            GError **error)
{
    KlRect area =
        kl_rect_intersect(patches->pixels.rect, (KlRect){ 0, 0, CORNER_SIDE, CORNER_SIDE });
    g_autoptr(KlImage) corner =
        kl_image_new(area.width, area.height, patches->pixels.format, error);

    if (!corner)
        return -1;
    kl_image_inherit_metadata(corner, patches);
    kl_pixels_copy(&corner->pixels, &patches->pixels, area);
    return weigh(corner, codec, options, NULL, error);
}

gboolean kl_specimen_weigh(const KlSpecimen *self, const KlCodec *codec, KlEncodeOptions options,
                           GCancellable *cancel, guint64 *size_bytes, GError **error)
{
    const KlImage *patches = self->patches;
    gboolean is_copied = patches->file && codec == patches->metadata.codec && !options.quality;
    double all = weigh(self->patches, codec, options, cancel, error);
    double headers = all < 0 || is_copied ? all : weigh_headers(patches, codec, options, error);

    if (headers < 0)
        return FALSE;
    *size_bytes = (guint64)(headers + MAX(all - headers, 0) / self->share);
    return TRUE;
}
