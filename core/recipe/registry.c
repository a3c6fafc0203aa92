#include "recipe/registry.h"

#include "base/error.h"
#include "builtins/builtins.h"
#include "builtins/masks/masks.h"
#include "mfg/backends/bundle.h"
#include "scripts/script.h"

#include <glib/gi18n-lib.h>

extern const KlFilter kl_filter_upscale;

static const KlFilter *const built_in[] = {
    &kl_filter_gaussian_blur, &kl_filter_box_blur,    &kl_filter_sharpen,   &kl_filter_denoise,
    &kl_filter_lens_blur,     &kl_filter_motion_blur, &kl_filter_zoom_blur, &kl_filter_median,
    &kl_filter_grayscale,     &kl_filter_curves,      &kl_filter_picture,   &kl_filter_crop,
    &kl_filter_straighten,    &kl_filter_rotate,      &kl_filter_flip,      &kl_filter_resize,
    &kl_filter_upscale,
};

static void *compile_bundled(void *unused)
{
    GHashTable *filters = g_hash_table_new(g_str_hash, g_str_equal);

    for (const KlBundledFilter *bundled = kl_bundled_filters; bundled->id; bundled++)
        g_hash_table_insert(filters, (void *)bundled->id,
                            (void *)kl_script_compile_bundled(bundled->id, bundled->text));
    return filters;
}

const KlFilter *kl_filter_bundled(const char *id)
{
    static GOnce once = G_ONCE_INIT;

    return g_hash_table_lookup(g_once(&once, compile_bundled, NULL), id);
}

static void *list_filters(void *unused)
{
    GPtrArray *list = g_ptr_array_new_null_terminated(0, NULL, TRUE);

    for (guint i = 0; i < G_N_ELEMENTS(built_in); i++)
        g_ptr_array_add(list, (void *)built_in[i]);
    for (const KlBundledFilter *bundled = kl_bundled_filters; bundled->id; bundled++) {
        if (kl_filter_bundled(bundled->id)->category != KL_CATEGORY_MASK)
            g_ptr_array_add(list, (void *)kl_filter_bundled(bundled->id));
    }
    return g_ptr_array_free(list, FALSE);
}

const KlFilter *const *kl_filters(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, list_filters, NULL);
}

const KlFilter *kl_filter_find(const char *id, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (const KlFilter *const *filter = kl_filters(); *filter; filter++) {
        if (kl_name_matches(id, (*filter)->id))
            return *filter;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", (*filter)->id);
    }
    g_set_error(error, KL_ERROR, KL_ERROR_USAGE, _("There is no filter “%s”. Choose from: %s"), id,
                known->str);
    return NULL;
}

static void *list_masks(void *unused)
{
    const KlFilter *masks[] = {
        &kl_mask_rectangle,         &kl_mask_ellipse,           &kl_mask_gradient, &kl_mask_brush,
        kl_filter_bundled("tones"), kl_filter_bundled("color"), &kl_mask_image,    NULL
    };

    return g_memdup2(masks, sizeof masks);
}

const KlFilter *const *kl_masks(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, list_masks, NULL);
}

const KlFilter *kl_mask_find(const char *id)
{
    const KlFilter *const *mask = kl_masks();

    while (*mask && !kl_name_matches(id, (*mask)->id))
        mask++;
    return *mask;
}
