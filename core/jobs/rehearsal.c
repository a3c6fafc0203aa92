#include "jobs/rehearsal.h"

/* A cutting that takes this long says enough. */
#define TELLING_MS 40.0

enum {
    FIRST_SIDE = 64,
    LAST_SIDE = 2048,
};

KlImage *kl_pixels_cut_middle(const KlPixels *source, KlSize size, GError **error)
{
    KlImage *cutting = kl_image_new(MIN(size.width, source->rect.width),
                                    MIN(size.height, source->rect.height), source->format, error);

    if (!cutting)
        return NULL;

    KlPixels placed = cutting->pixels;

    placed.rect.x = source->rect.x + (source->rect.width - placed.rect.width) / 2;
    placed.rect.y = source->rect.y + (source->rect.height - placed.rect.height) / 2;
    kl_pixels_copy(&placed, source, placed.rect);
    return cutting;
}

typedef struct {
    double pixels, ms;
} Sample;

/* The quicker of two runs, as the first also allocates and plans. */
static gboolean time_cutting(KlDevice *device, const KlImage *image, const KlRecipe *recipe,
                             gboolean with_transfers, int side, Sample *sample, GError **error)
{
    g_autoptr(KlImage) cutting =
        kl_pixels_cut_middle(&image->pixels, (KlSize){ side, side }, error);
    g_autoptr(KlGraph) graph = cutting ? kl_graph_new(recipe, &cutting->pixels, NULL, error) : NULL;
    g_autoptr(KlImage) result =
        graph ? kl_image_new_like(kl_node_shape(graph->result), error) : NULL;

    if (!result)
        return FALSE;
    *sample = (Sample){ (double)kl_rect_pixels(cutting->pixels.rect), G_MAXDOUBLE };
    for (int run = 0; run < 2; run++) {
        g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, cutting);
        KlCost cost;

        if (!kl_pipeline_render(pipeline, recipe, &result->pixels, NULL, &cost, error))
            return FALSE;
        sample->ms = MIN(sample->ms, with_transfers ? kl_cost_total_ms(&cost) : cost.compute_ms);
    }
    return TRUE;
}

/* Some of the time does not grow with the image, so the last two cuttings give a line. */
gboolean kl_rehearse(KlDevice *device, const KlImage *image, const KlRecipe *recipe,
                     gboolean with_transfers, KlEstimate *estimate, GError **error)
{
    double pixels = (double)kl_rect_pixels(image->pixels.rect);
    Sample before = { 0 };
    Sample last = { 0 };

    for (int side = FIRST_SIDE;
         side <= LAST_SIDE && last.pixels < pixels && (last.ms < TELLING_MS || before.pixels == 0);
         side *= 2) {
        before = last;
        if (!time_cutting(device, image, recipe, with_transfers, side, &last, error))
            return FALSE;
    }

    double ms_per_pixel = MAX(last.ms - before.ms, 0) / (last.pixels - before.pixels);

    *estimate = (KlEstimate){ last.ms + ms_per_pixel * (pixels - last.pixels), TRUE };
    return TRUE;
}
