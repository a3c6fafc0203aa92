/* Each step is timed by itself, on a scrap of the photo or, where that cannot stand in for its
 * input, of gray. What the pixels are makes no difference to the reference. */
#include "jobs/bench-scraps.h"

#include "jobs/rehearsal.h"

/* A scrap that takes this long says enough. */
#define TELLING_MS 40.0

enum {
    /* For a filter that is too dear for a whole row. */
    SMALLEST_SIDE = 24,
};

typedef struct {
    KlDevice *device;
    KlImage *image;
    const KlBenchOptions *options;
    KlRecipe *recipe; /* with the one step */
} Scraps;

/* What the step takes for an image of @shape, by the filter's own reckoning. */
static double work_for(const Scraps *self, KlPixels shape)
{
    KlJob job =
        kl_step_job(kl_recipe_step(self->recipe, 0), kl_rect_size(shape.rect), shape.format);

    job.device = self->device;

    KlFilterPlan plan = kl_job_plan(&job);

    return MAX(plan.cost, 1) * (double)MAX(kl_rect_pixels(job.area), kl_rect_pixels(shape.rect));
}

static KlImage *new_scrap(const Scraps *self, KlPixels shape, GError **error)
{
    const KlPixels *photo = &self->image->pixels;

    if (photo->format == shape.format && kl_rect_contains(shape.rect, photo->rect) &&
        kl_rect_contains(photo->rect, shape.rect))
        return kl_image_ref(self->image);
    if (photo->format == shape.format && kl_rect_contains(photo->rect, shape.rect))
        return kl_pixels_cut_middle(photo, kl_rect_size(shape.rect), error);

    KlImage *gray = kl_image_new_like(shape, error);

    if (gray)
        memset(gray->pixels.data, 0x80, kl_pixels_size_bytes(&gray->pixels));
    return gray;
}

/* Times all of the result for @input; or with @rows, so many in its middle. */
static gboolean time_scrap(const Scraps *self, KlImage *input, int rows, double *elapsed_ms,
                           GError **error)
{
    g_autoptr(KlGraph) graph = kl_graph_new(self->recipe, &input->pixels, NULL, error);

    if (!graph)
        return FALSE;

    KlPixels shape = kl_node_shape(graph->result);
    int top = rows ? (shape.rect.height - rows) / 2 : 0;

    shape.rect.height = rows ? rows : shape.rect.height;

    g_autoptr(KlImage) out = kl_image_new_like(shape, error);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(self->device, input);
    KlCost cost;

    if (!out)
        return FALSE;
    out->pixels.rect.y = top;
    kl_pipeline_set_watch(pipeline, self->options->watch);
    if (!kl_pipeline_render(pipeline, self->recipe, &out->pixels,
                            &(KlProgress){ self->options->cancel }, &cost, error))
        return FALSE;
    *elapsed_ms = cost.compute_ms;
    return TRUE;
}

/* On ever more rows, until that takes long enough to trust. A filter that is cut into bands gets
 * rows from the middle of its real input. Any other may take in all of its halo, so only a shorter
 * image is less work. */
static gboolean time_step(const Scraps *self, KlPixels shape, KlBenchResult *result, GError **error)
{
    const KlStep *step = kl_recipe_step(self->recipe, 0);
    KlFilterPlan outline = kl_step_outline(step);
    gboolean in_bands = outline.pacing == KL_PACING_BANDS;
    int height = in_bands ? kl_step_job(step, kl_rect_size(shape.rect), shape.format).output.height
                          : shape.rect.height;
    g_autoptr(KlImage) input = NULL;
    double elapsed_ms = 0;
    double share = 0;

    for (int rows = 1; share < 1 && elapsed_ms < TELLING_MS; rows = MIN(2 * rows, height)) {
        KlPixels scrap = shape;

        if (outline.cost >= KL_DEAR_COST)
            scrap.rect = kl_rect_intersect(
                (KlRect){ 0, 0, SMALLEST_SIDE * rows, SMALLEST_SIDE * rows }, shape.rect);
        else if (!in_bands)
            scrap.rect.height = rows;
        if (!in_bands)
            g_clear_pointer(&input, kl_image_unref);
        if ((!input && !(input = new_scrap(self, scrap, error))) ||
            !time_scrap(self, input, in_bands ? rows : 0, &elapsed_ms, error))
            return FALSE;
        share = in_bands ? (double)rows / height : work_for(self, scrap) / work_for(self, shape);
        if (rows == height)
            break;
    }
    result->cost.compute_ms += elapsed_ms / share;
    result->estimate |= share < 1;
    return TRUE;
}

gboolean kl_bench_scraps(const KlGraph *graph, KlImage *image, const KlRecipe *recipe,
                         const KlBenchOptions *options, KlBenchResult *result, GError **error)
{
    for (guint i = 0; i < recipe->len; i++) {
        KlPixels shape = kl_node_shape(graph->step_inputs->pdata[i]);
        const KlStep *step = kl_recipe_step(recipe, i);
        g_autoptr(KlRecipe) alone = kl_recipe_new();
        Scraps self = { graph->device, image, options, alone };

        kl_recipe_append_in_pixels(alone, step, kl_rect_size(shape.rect), 1);
        if (step->enabled && step->opacity > 0 && !time_step(&self, shape, result, error))
            return FALSE;
    }
    return TRUE;
}
