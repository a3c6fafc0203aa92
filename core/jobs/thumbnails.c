#include "jobs/thumbnails.h"

#include "builtins/builtins.h"
#include "recipe/geometry.h"
#include "recipe/look-steps.h"
#include "recipe/presets.h"
#include "render/pipeline.h"

#include <math.h>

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

static KlDevice *cpu_new(void)
{
    return kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
}

/* All of @recipe's result. */
static KlImage *render_whole(KlImage *image, const KlRecipe *recipe, GError **error)
{
    g_autoptr(KlDevice) cpu = cpu_new();
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);
    g_autoptr(KlGraph) graph = kl_graph_new(recipe, &image->pixels, NULL, error);
    g_autoptr(KlImage) result =
        graph ? kl_image_new_like(kl_node_shape(graph->result), error) : NULL;

    if (!result || !kl_pipeline_render(pipeline, recipe, &result->pixels, NULL, NULL, error))
        return NULL;
    kl_image_inherit_metadata(result, image);
    return g_steal_pointer(&result);
}

static KlSize fit(KlSize size, KlSize bounds)
{
    return kl_rect_size(kl_view_layout(&(KlView){ bounds, KL_ZOOM_FIT }, size).visible);
}

static KlImage *scale_to(KlImage *image, KlSize size, GError **error)
{
    KlStep step = { &kl_filter_scale, { { { size.width, size.height } } }, 1, TRUE };
    g_autoptr(KlRecipe) recipe = kl_recipe_new();

    kl_recipe_append(recipe, &step);
    return render_whole(image, recipe, error);
}

KlImage *kl_thumbnail_shrink(KlImage *image, KlSize bounds, GError **error)
{
    return scale_to(image, fit(kl_image_size(image), bounds), error);
}

/* What a model adds would not show at this size, and is not worth its loading. */
static gboolean is_light(const KlStep *step)
{
    for (guint i = 0; i < kl_step_count_masks(step); i++) {
        if (!is_light(kl_recipe_step(step->masks, i)))
            return FALSE;
    }
    return !kl_filter_is_native(step->filter) && kl_step_outline(step).cost < KL_DEAR_COST;
}

/* What does to @small as @recipe does to a @photo of that size. */
static KlRecipe *scale_recipe(const KlRecipe *recipe, const KlImage *small, KlSize photo)
{
    KlRecipe *scaled = kl_recipe_new();

    for (guint i = 0; i < recipe->len; i++) {
        KlSize input = kl_recipe_input_size(recipe, i, photo);
        KlSize shrunk = kl_recipe_input_size(scaled, scaled->len, kl_image_size(small));

        if (is_light(kl_recipe_step(recipe, i)))
            kl_recipe_append_in_pixels(scaled, kl_recipe_step(recipe, i), input,
                                       (double)shrunk.width / input.width);
    }
    return scaled;
}

static KlImage *show(KlImage *image, const KlRecipe *recipe, KlSize bounds, GError **error)
{
    g_autoptr(KlDevice) cpu = cpu_new();
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);

    return render_fitted(pipeline, recipe, bounds, error);
}

KlImage *kl_thumbnail_plain(KlImage *image, KlSize bounds, GError **error)
{
    g_autoptr(KlRecipe) nothing = kl_recipe_new();

    return show(image, nothing, bounds, error);
}

KlImage *kl_thumbnail_of_result(KlImage *small, KlSize photo, const KlRecipe *recipe, KlSize bounds,
                                GError **error)
{
    g_autoptr(KlRecipe) scaled = scale_recipe(recipe, small, photo);

    return show(small, scaled, bounds, error);
}

KlImage *kl_thumbnail_filter(KlImage *small, KlSize photo, const KlRecipe *recipe, GError **error)
{
    g_autoptr(KlRecipe) scaled = scale_recipe(recipe, small, photo);

    return render_whole(small, scaled, error);
}

/* The result of @recipe, of about that size. */
static KlImage *small_result(KlImage *image, const KlRecipe *recipe, KlSize bounds, GError **error)
{
    KlSize photo = kl_image_size(image);
    KlSize result = kl_recipe_input_size(recipe, recipe->len, photo);
    double scale = (double)fit(result, bounds).width / result.width;
    KlSize wanted = { (int)ceil(photo.width * scale), (int)ceil(photo.height * scale) };
    g_autoptr(KlImage) small = kl_thumbnail_shrink(image, wanted, error);

    return small ? kl_thumbnail_filter(small, photo, recipe, error) : NULL;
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
static KlImage *render_offer(const KlFilter *filter, KlImage *small, KlSize photo, KlSize bounds,
                             GError **error)
{
    const KlPreset *preset = kl_preset_of(filter);
    g_auto(KlStep) step =
        preset ? kl_preset_step(preset, NULL, photo)
               : kl_step_new_with(filter, filter->sample ? filter->sample : filter->start, photo);
    g_autoptr(KlRecipe) recipe = kl_recipe_new();
    KlStep middle = { &kl_filter_crop,
                      { { { 0.5 - 0.5 / DETAIL_ZOOM, 0.5 - 0.5 / DETAIL_ZOOM } },
                        { { 0.5 + 0.5 / DETAIL_ZOOM, 0.5 + 0.5 / DETAIL_ZOOM } } },
                      1,
                      TRUE };

    kl_recipe_append(recipe, &step);
    if (works_on_detail(filter))
        kl_recipe_append(recipe, &middle);
    return kl_thumbnail_of_result(small, photo, recipe, bounds, error);
}

static gboolean add_offers(GPtrArray *thumbnails, KlImage *larger, KlSize photo, KlSize bounds,
                           GError **error)
{
    g_autoptr(KlImage) small = kl_thumbnail_shrink(larger, bounds, error);

    for (const KlFilter *const *offer = kl_offers(); small && *offer; offer++) {
        KlImage *thumbnail =
            render_offer(*offer, works_on_detail(*offer) ? larger : small, photo, bounds, error);

        if (!thumbnail)
            return FALSE;
        g_ptr_array_add(thumbnails, thumbnail);
    }
    return small != NULL;
}

static gboolean add_looks(GPtrArray *thumbnails, KlImage *larger, KlSize photo,
                          const GPtrArray *looks, KlSize bounds, GError **error)
{
    for (guint i = 0; i < looks->len; i++) {
        KlImage *thumbnail = kl_thumbnail_of_result(larger, photo, looks->pdata[i], bounds, NULL);

        /* One that cannot run must not cost the others theirs. It says why when it is chosen. */
        if (!thumbnail)
            thumbnail = kl_thumbnail_plain(larger, bounds, error);
        if (!thumbnail)
            return FALSE;
        g_ptr_array_add(thumbnails, thumbnail);
    }
    return TRUE;
}

GPtrArray *kl_thumbnails_render(KlImage *image, const KlRecipe *recipe, const GPtrArray *looks,
                                KlSize bounds, GError **error)
{
    g_autoptr(GPtrArray) thumbnails =
        g_ptr_array_new_with_free_func((GDestroyNotify)kl_image_unref);
    KlSize detail = { bounds.width * DETAIL_ZOOM, bounds.height * DETAIL_ZOOM };
    KlSize photo = kl_recipe_input_size(recipe, recipe->len, kl_image_size(image));
    g_autoptr(KlImage) larger = small_result(image, recipe, detail, error);

    if (!larger || !add_offers(thumbnails, larger, photo, bounds, error))
        return NULL;

    g_autoptr(KlRecipe) before = kl_recipe_before_look(recipe, looks);
    g_autoptr(KlImage) plainer = before->len < recipe->len
                                     ? small_result(image, before, detail, error)
                                     : kl_image_ref(larger);

    photo = kl_recipe_input_size(before, before->len, kl_image_size(image));
    if (!plainer || !add_looks(thumbnails, plainer, photo, looks, bounds, error))
        return NULL;
    return g_steal_pointer(&thumbnails);
}
