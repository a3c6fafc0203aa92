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
    options.profile = self->source->icc_profile;
    if (!kl_recipe_check_backend(recipe, kl_device_info(self->device)->backend, error))
        return NULL;
    return kl_graph_new(recipe, &self->source->pixels, &options, error);
}

gboolean kl_pipeline_render(KlPipeline *self, const KlRecipe *recipe, const KlPixels *out,
                            const KlProgress *progress, KlCost *cost, GError **error)
{
    KlGraphOptions options = { .depth_bits = kl_format_depth(out->format),
                               .ends_in_mask = out->format == KL_FORMAT_MASK };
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
