#include "render/pipeline.h"

#include "base/error.h"
#include "render/render.h"

#include <glib/gi18n-lib.h>

KlPipeline *kl_pipeline_new(KlDevice *device, KlImage *source)
{
    KlPipeline *self = g_new0(KlPipeline, 1);

    self->device = device;
    self->source = kl_image_ref(source);
    self->part = source->pixels;
    self->cache = kl_cache_new();
    self->pace = kl_pace_new(kl_device_info(device)->is_gpu);
    return self;
}

void kl_pipeline_free(KlPipeline *self)
{
    kl_cache_free(self->cache);
    g_clear_pointer(&self->resident, kl_buffer_free);
    /* The next image that is looked at may be far smaller. */
    if (self->shown)
        kl_device_release_spares(self->device);
    g_clear_pointer(&self->shown, g_array_unref);
    kl_data_unref(self->colours.data);
    kl_pace_free(self->pace);
    kl_image_unref(self->source);
    g_free(self);
}

void kl_pipeline_set_part(KlPipeline *self, const KlPixels *part)
{
    self->part = *part;
}

void kl_pipeline_set_watch(KlPipeline *self, const KlWatch *watch)
{
    self->watch = watch;
}

gboolean kl_recipe_check_backend(const KlRecipe *recipe, KlBackend backend, GError **error)
{
    const KlFilter *filter = kl_recipe_opencl_filter(recipe);

    if (!filter || backend.kind == KL_BACKEND_AUTO || backend.kind == KL_BACKEND_OPENCL)
        return TRUE;

    g_autofree char *name = g_filename_display_name(filter->id);
    g_autofree char *backend_name = kl_backend_name(backend);

    return kl_fail(error, KL_ERROR_DEVICE, _("%s needs OpenCL, so the %s backend cannot run it"),
                   name, backend_name);
}

KlGraph *kl_pipeline_graph(const KlPipeline *self, const KlRecipe *recipe, KlGraphOptions options,
                           GError **error)
{
    options.device = self->device;
    if (!kl_recipe_check_backend(recipe, kl_device_info(self->device)->backend, error))
        return NULL;
    return kl_graph_new(recipe, &self->source->pixels, &options, error);
}

gboolean kl_pipeline_render(KlPipeline *self, const KlRecipe *recipe, const KlPixels *out,
                            const KlProgress *progress, KlCost *cost, GError **error)
{
    KlGraphOptions options = { .depth_bits = kl_format_depth(out->format) };
    g_autoptr(KlGraph) graph = kl_pipeline_graph(self, recipe, options, error);

    if (!graph)
        return FALSE;

    KlRender render = { self, graph, graph->result, out };

    kl_cache_trim(self->cache, NULL, KL_SHELF_WHOLE);
    kl_cache_trim(kl_cache_of_device(self->device), graph, KL_SHELF_NONE);
    if (kl_graph_is_empty(graph))
        kl_pixels_copy(out, &self->part, out->rect);
    else if (!kl_render_in_tiles(&render, out->rect, progress, error))
        return FALSE;
    if (cost)
        *cost = render.cost;
    return TRUE;
}

/* What was hidden before is not a filter's doing, unless one may have hidden or moved pixels. */
static void note_changes(KlImage *result, const KlImage *source, const KlGraph *graph)
{
    KlMetadata *metadata = &result->metadata;
    gboolean keeps_shape = TRUE;

    for (guint i = 1; i < graph->nodes->len; i++) {
        const KlNode *node = graph->nodes->pdata[i];

        metadata->transposed ^= node->plan.turn.transpose;
        metadata->recoloured |= node->plan.effect != KL_EFFECT_MOVES;
        keeps_shape &= node->plan.effect != KL_EFFECT_MOVES &&
                       kl_format_is_opaque(kl_step_outline(&node->step).format) &&
                       kl_size_equal(node->plan.size, kl_image_size(source));
    }
    if (metadata->recoloured)
        kl_image_clear_hidden_colours(result, keeps_shape ? source : NULL);
}

KlImage *kl_pipeline_apply(KlPipeline *self, const KlRecipe *recipe, const KlProgress *progress,
                           GError **error)
{
    g_autoptr(KlGraph) graph = kl_pipeline_graph(self, recipe, (KlGraphOptions){ 0 }, error);

    if (!graph)
        return NULL;
    if (kl_graph_is_empty(graph))
        return kl_image_ref(self->source);

    KlFilterPlan plan = graph->result->plan;
    g_autoptr(KlImage) result = kl_image_new(plan.size.width, plan.size.height, plan.format, error);

    if (!result || !kl_pipeline_render(self, recipe, &result->pixels, progress, NULL, error))
        return NULL;
    if (plan.format != self->source->pixels.format)
        kl_image_detect_opaque(result);
    kl_image_inherit_metadata(result, self->source);
    note_changes(result, self->source, graph);
    return g_steal_pointer(&result);
}
