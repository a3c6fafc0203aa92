#include "jobs/thumbnails.h"

#include "builtins/builtins.h"
#include "render/pipeline.h"

/* @recipe's result, fitted into @bounds. */
static KlImage *render_fitted(KlPipeline *pipeline, const KlRecipe *recipe, KlSize bounds,
                              GError **error)
{
    g_autoptr(KlImage) fitted = kl_image_new(bounds.width, bounds.height, KL_FORMAT_DISPLAY, error);
    KlView view = { bounds, KL_ZOOM_FIT };
    KlFrameInfo frame;

    if (!fitted || !kl_pipeline_render_view(pipeline, recipe, &view, KL_RENDER_UNKEPT,
                                            fitted->pixels.data, NULL, &frame, error))
        return NULL;
    fitted->pixels.rect = frame.layout.visible;
    return g_steal_pointer(&fitted);
}

KlImage *kl_thumbnail_plain(KlImage *image, KlSize bounds, GError **error)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlRecipe) nothing = kl_recipe_new();
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);

    return render_fitted(pipeline, nothing, bounds, error);
}

/* Filters run on an image that is already this small, so that their defaults show plainly. */
static KlImage *shrink(KlDevice *cpu, KlImage *image, KlSize bounds, GError **error)
{
    KlView view = { bounds, KL_ZOOM_FIT };
    KlSize size = kl_rect_size(kl_view_layout(&view, kl_image_size(image)).visible);
    KlStep step = { &kl_filter_scale, { { { size.width, size.height } } }, 1, TRUE };
    g_autoptr(KlRecipe) recipe = kl_recipe_new();
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);
    g_autoptr(KlImage) small = kl_image_new(size.width, size.height, image->pixels.format, error);

    kl_recipe_append(recipe, &step);
    if (!small || !kl_pipeline_render(pipeline, recipe, &small->pixels, NULL, NULL, error))
        return NULL;
    kl_image_inherit_metadata(small, image);
    return g_steal_pointer(&small);
}

/* The library's lengths suit a large photograph: one of its squares would fill a thumbnail. */
static KlStep step_to_show(const KlFilter *filter)
{
    KlStep step = kl_step_new(filter);

    for (int i = 0; filter->source && i < filter->n_params; i++) {
        if (filter->params[i].unit == KL_UNIT_PIXELS)
            *kl_step_value(&step, i) /= 4;
    }
    return step;
}

GPtrArray *kl_thumbnails_render(KlImage *image, KlSize bounds, GError **error)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(GPtrArray) thumbnails =
        g_ptr_array_new_with_free_func((GDestroyNotify)kl_image_unref);
    g_autoptr(KlImage) small = shrink(cpu, image, bounds, error);

    if (!small)
        return NULL;

    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, small);

    for (const KlFilter *const *filter = kl_filters(); *filter; filter++) {
        KlStep step = step_to_show(*filter);
        g_autoptr(KlRecipe) recipe = kl_recipe_new();

        /* What a model adds would not show at this size, and is not worth its loading. */
        if (kl_step_outline(&step).cost < KL_DEAR_COST)
            kl_recipe_append(recipe, &step);

        KlImage *thumbnail = render_fitted(pipeline, recipe, bounds, error);

        if (!thumbnail)
            return NULL;
        g_ptr_array_add(thumbnails, thumbnail);
    }
    return g_steal_pointer(&thumbnails);
}
