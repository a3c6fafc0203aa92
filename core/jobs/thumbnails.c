#include "jobs/thumbnails.h"

#include "builtins/builtins.h"
#include "recipe/presets.h"
#include "render/pipeline.h"

/* A filter that works on detail shows the middle of the picture, so many times as large. */
enum {
    DETAIL_ZOOM = 3
};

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

/* Filters run on an image that is already small. */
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

static gboolean works_on_detail(const KlFilter *filter)
{
    for (int i = 0; i < filter->n_params && filter->category != KL_CATEGORY_COLOR; i++) {
        if (filter->params[i].unit == KL_UNIT_PIXELS && !filter->params[i].is_optional)
            return TRUE;
    }
    return FALSE;
}

/* On @small, what the step that the window would add does to a @photo of that size. */
static KlImage *render_thumbnail(KlDevice *cpu, const KlFilter *filter, KlImage *small,
                                 KlSize photo, KlSize bounds, GError **error)
{
    const KlPreset *preset = kl_preset_of(filter);
    g_auto(KlStep) step =
        preset ? kl_preset_step(preset, NULL, photo)
               : kl_step_new_with(filter, filter->sample ? filter->sample : filter->start, photo);
    g_autoptr(KlRecipe) recipe = kl_recipe_new();
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, small);
    KlStep middle = { &kl_filter_crop,
                      { { { 0.5 - 0.5 / DETAIL_ZOOM, 0.5 - 0.5 / DETAIL_ZOOM } },
                        { { 0.5 + 0.5 / DETAIL_ZOOM, 0.5 + 0.5 / DETAIL_ZOOM } } },
                      1,
                      TRUE };

    /* What a model adds would not show at this size, and is not worth its loading. */
    if (kl_step_outline(&step).cost < KL_DEAR_COST)
        kl_recipe_append_in_pixels(recipe, &step, photo,
                                   (double)small->pixels.rect.width / photo.width);
    if (works_on_detail(filter))
        kl_recipe_append(recipe, &middle);
    return render_fitted(pipeline, recipe, bounds, error);
}

GPtrArray *kl_thumbnails_render(KlImage *image, KlSize bounds, GError **error)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(GPtrArray) thumbnails =
        g_ptr_array_new_with_free_func((GDestroyNotify)kl_image_unref);
    g_autoptr(KlImage) larger = shrink(
        cpu, image, (KlSize){ bounds.width * DETAIL_ZOOM, bounds.height * DETAIL_ZOOM }, error);
    g_autoptr(KlImage) small = larger ? shrink(cpu, larger, bounds, error) : NULL;

    if (!small)
        return NULL;
    for (const KlFilter *const *filter = kl_offers(); *filter; filter++) {
        KlImage *thumbnail =
            render_thumbnail(cpu, *filter, works_on_detail(*filter) ? larger : small,
                             kl_image_size(image), bounds, error);

        if (!thumbnail)
            return NULL;
        g_ptr_array_add(thumbnails, thumbnail);
    }
    return g_steal_pointer(&thumbnails);
}
