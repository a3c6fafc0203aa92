#include "recipe/presets.h"

#include <glib/gi18n-lib.h>

/* A model's mask is coarse, and its edge is often a percent or two off. */
#define MODEL_SETTINGS "mask-snap=2.5%"

/* Text can be read back from a blur, and from cells that are small for it. It cannot from a fill.
 */
static const KlPreset presets[] = {
    { { "hide-an-area", N_("Hide an Area"),
        N_("Covers a number plate, a face or a name, so that it cannot be read back"),
        .words = N_("redact;censor;privacy;anonymize"), .category = KL_CATEGORY_MASK },
      "fill",
      "color=#000000",
      "rectangle" },
    { { "blur-the-background", N_("Blur the Background"),
        N_("Keeps the subject of a portrait sharp, and throws the rest out of focus"),
        .words = N_("bokeh;portrait mode;depth of field"), .category = KL_CATEGORY_MASK },
      "lens-blur",
      "radius=1.5%",
      "ellipse",
      "from=0.25x0.1,to=0.75x1,invert=true",
      TRUE },
};

static void *list_offers(void *unused)
{
    GPtrArray *list = g_ptr_array_new_null_terminated(0, NULL, TRUE);

    for (const KlFilter *const *filter = kl_filters(); *filter; filter++)
        g_ptr_array_add(list, (void *)*filter);
    for (guint i = 0; i < G_N_ELEMENTS(presets); i++)
        g_ptr_array_add(list, (void *)&presets[i].face);
    return g_ptr_array_free(list, FALSE);
}

const KlFilter *const *kl_offers(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, list_offers, NULL);
}

const KlPreset *kl_preset_of(const KlFilter *face)
{
    for (guint i = 0; i < G_N_ELEMENTS(presets); i++) {
        if (&presets[i].face == face)
            return &presets[i];
    }
    return NULL;
}

KlStep kl_mask_start(const KlFilter *filter, const char *more, KlSize size)
{
    gboolean is_model = filter->source && filter->source->language == KL_LANGUAGE_ONNX;
    const char *own = is_model ? MODEL_SETTINGS : filter->start;
    g_autofree char *settings = g_strconcat(own ? own : "", ",", more, NULL);

    return kl_mask_new_with(filter, settings, size);
}

KlStep kl_preset_step(const KlPreset *self, const KlFilter *model, KlSize size)
{
    KlStep step = kl_step_new_with(kl_filter_find(self->filter, NULL), self->settings, size);
    g_auto(KlStep) mask = model
                              ? kl_mask_start(model, "mask-invert=true", size)
                              : kl_mask_start(kl_mask_find(self->mask), self->mask_settings, size);

    kl_step_set_mask(&step, 0, &mask);
    return step;
}
