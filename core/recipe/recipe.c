#include "recipe/recipe.h"

#include "base/error.h"
#include "builtins/masks/masks.h"

#include <glib/gi18n-lib.h>

const KlParam kl_param_opacity = {
    .id = "opacity",
    .label = N_("Opacity"),
    .type = KL_PARAM_NUMBER,
    .valid = { 0, 1 },
    .slider = { 0, 1 },
    .initial = { 1 },
};

const KlParam kl_param_blend = {
    .id = "blend",
    .label = N_("Blend Mode"),
    .type = KL_PARAM_CHOICE,
    .choices = (const KlChoice[]){ { "normal", N_("Normal") },
                                   { "darken", N_("Darken") },
                                   { "multiply", N_("Multiply") },
                                   { "color-burn", N_("Color Burn") },
                                   { "lighten", N_("Lighten") },
                                   { "screen", N_("Screen") },
                                   { "color-dodge", N_("Color Dodge") },
                                   { "overlay", N_("Overlay") },
                                   { "soft-light", N_("Soft Light") },
                                   { "hard-light", N_("Hard Light") },
                                   { "difference", N_("Difference") },
                                   { "exclusion", N_("Exclusion") },
                                   { "hue", N_("Hue") },
                                   { "saturation", N_("Saturation") },
                                   { "color", N_("Color") },
                                   { "luminosity", N_("Luminosity") },
                                   { NULL } },
};

const KlParam kl_mask_settings[KL_N_MASK_SETTINGS] = {
    { .id = "invert", .label = N_("Invert"), .type = KL_PARAM_SWITCH },
    KL_PARAM_FEATHER,
    { .id = "snap",
      .label = N_("Snap to Edges"),
      .type = KL_PARAM_NUMBER,
      .unit = KL_UNIT_PIXELS,
      .valid = { 0, 1000 },
      .slider = { 0, 300 } },
    { .id = "combine",
      .label = N_("Combine"),
      .type = KL_PARAM_CHOICE,
      .choices = (const KlChoice[]){ { "add", N_("Add") },
                                     { "subtract", N_("Subtract") },
                                     { "intersect", N_("Intersect") },
                                     { NULL } } },
};

KlStep kl_step_new(const KlFilter *filter)
{
    KlStep step = { .filter = filter, .opacity = 1, .enabled = TRUE };

    for (int i = 0; i < filter->n_params; i++)
        step.values[i] = kl_param_initial(&filter->params[i]);
    return step;
}

static void carry_value(const KlParam *old, KlValue from, const KlParam *param, KlValue *to)
{
    if (old->type != param->type || !g_str_equal(old->id, param->id) ||
        kl_param_is_initial(old, from) || (from.is_relative && param->unit != KL_UNIT_PIXELS))
        return;
    *to = from;
    for (int i = 0; !from.is_relative && i < kl_param_count_values(param); i++)
        to->numbers[i] = CLAMP(from.numbers[i], param->valid.min, param->valid.max);
}

KlStep kl_step_with_filter(const KlStep *self, const KlFilter *filter)
{
    KlStep step = *self;

    step.filter = filter;
    if (filter->n_params != self->filter->n_params || !filter->find)
        step.unsettled = step.found = 0;
    for (int i = 0; i < KL_MAX_PARAMS; i++)
        step.values[i] =
            i < filter->n_params ? kl_param_initial(&filter->params[i]) : (KlValue){ 0 };
    for (int i = 0; i < filter->n_params; i++) {
        for (int old = 0; old < self->filter->n_params; old++)
            carry_value(&self->filter->params[old], self->values[old], &filter->params[i],
                        &step.values[i]);
    }
    return step;
}

gboolean kl_step_uses(const KlStep *self, const KlFilter *filter)
{
    for (guint i = 0; i < kl_step_count_masks(self); i++) {
        if (kl_recipe_step(self->masks, i)->filter == filter)
            return TRUE;
    }
    return self->filter == filter;
}

void kl_step_set_mask(KlStep *self, guint index, const KlStep *mask)
{
    g_autoptr(KlRecipe) masks = self->masks ? kl_recipe_copy(self->masks) : kl_recipe_new();

    if (index < masks->len)
        g_array_remove_index(masks, index);
    if (mask)
        kl_recipe_insert(masks, index, mask);
    g_clear_pointer(&self->masks, g_array_unref);
    self->masks = masks->len > 0 ? g_steal_pointer(&masks) : NULL;
}

gboolean kl_step_add_mask(KlStep *self, const KlStep *mask, GError **error)
{
    if (kl_step_count_masks(self) == KL_MAX_MASKS)
        return kl_fail(error, KL_ERROR_USAGE, _("A filter can have at most %d masks"),
                       KL_MAX_MASKS);
    kl_step_set_mask(self, kl_step_count_masks(self), mask);
    return TRUE;
}

static gboolean mixes_alike(const KlStep *a, const KlStep *b)
{
    return a->opacity == b->opacity && a->blend == b->blend &&
           kl_values_key(0, a->settings, KL_N_MASK_SETTINGS) ==
               kl_values_key(0, b->settings, KL_N_MASK_SETTINGS) &&
           (a->masks == b->masks || (a->masks && b->masks && kl_recipe_equal(a->masks, b->masks)));
}

gboolean kl_step_equal(const KlStep *a, const KlStep *b)
{
    for (int i = 0; a->filter == b->filter && i < a->filter->n_params; i++) {
        const KlData *first = a->values[i].data;
        const KlData *second = b->values[i].data;

        if (first && second && !g_str_equal(first->name, second->name))
            return FALSE;
    }
    return a->filter == b->filter && mixes_alike(a, b) && a->enabled == b->enabled &&
           a->unsettled == b->unsettled &&
           kl_values_key(0, a->values, a->filter->n_params) ==
               kl_values_key(0, b->values, b->filter->n_params);
}

gboolean kl_step_is_settled(const KlStep *self)
{
    return !self->unsettled && (!self->masks || kl_recipe_is_settled(self->masks));
}

void kl_step_settle(KlStep *self, const KlValue *values)
{
    for (int i = 0; i < self->filter->n_params; i++) {
        if (self->unsettled >> i & 1 && *values[i].numbers != *self->values[i].numbers) {
            *self->values[i].numbers = *values[i].numbers;
            self->found |= 1U << i;
        }
    }
    self->unsettled = 0;
}

KlStep kl_step_hold(const KlStep *self)
{
    kl_filter_ref(self->filter);
    for (int i = 0; i < self->filter->n_params; i++)
        kl_data_ref(self->values[i].data);
    if (self->masks)
        g_array_ref(self->masks);
    return *self;
}

void kl_step_release(const KlStep *self)
{
    if (!self->filter)
        return;
    for (int i = 0; i < self->filter->n_params; i++)
        kl_data_unref(self->values[i].data);
    if (self->masks)
        g_array_unref(self->masks);
    kl_filter_unref(self->filter);
}

static void convert_lengths(const KlParam *params, KlValue *values, int count, KlSize size,
                            double scale)
{
    for (int i = 0; i < count; i++) {
        if (params[i].unit == KL_UNIT_PIXELS)
            values[i] = (KlValue){ { kl_param_pixels(&params[i], values[i], size) * scale } };
    }
}

KlStep kl_step_in_pixels(const KlStep *self, KlSize size, double scale)
{
    KlStep step = *self;

    convert_lengths(step.filter->params, step.values, step.filter->n_params, size, scale);
    convert_lengths(kl_mask_settings, step.settings, KL_N_MASK_SETTINGS, size, scale);
    return step;
}

KlJob kl_step_job(const KlStep *self, KlSize input, KlFormat format)
{
    KlJob job = { self->filter, .values = self->values, .input = input, .format = format };

    job.output = kl_job_plan(&job).size;
    job.area = kl_rect_of(job.output);
    return job;
}

KlFilterPlan kl_step_outline(const KlStep *self)
{
    KlStep step = kl_step_in_pixels(self, KL_USUAL_PHOTO, 1);

    return kl_job_plan(&(KlJob){ step.filter, .values = step.values, .input = KL_USUAL_PHOTO });
}

gboolean kl_step_reshapes(const KlStep *self)
{
    KlFilterPlan plan = kl_step_outline(self);

    return plan.effect == KL_EFFECT_RESAMPLES || self->filter->tool == KL_TOOL_FRAME ||
           !kl_size_equal(plan.size, KL_USUAL_PHOTO);
}

KlRecipe *kl_recipe_new(void)
{
    KlRecipe *self = g_array_new(FALSE, FALSE, sizeof(KlStep));

    g_array_set_clear_func(self, (GDestroyNotify)kl_step_release);
    return self;
}

void kl_recipe_insert(KlRecipe *self, guint index, const KlStep *step)
{
    KlStep copy = kl_step_hold(step); /* it may lie in @self, which is about to move */

    g_array_insert_val(self, index, copy);
}

void kl_recipe_append(KlRecipe *self, const KlStep *step)
{
    kl_recipe_insert(self, self->len, step);
}

void kl_recipe_extend(KlRecipe *self, const KlRecipe *more)
{
    for (guint i = 0; i < more->len; i++)
        kl_recipe_append(self, kl_recipe_step(more, i));
}

void kl_recipe_replace(KlRecipe *self, guint index, const KlStep *step)
{
    kl_recipe_insert(self, index + 1, step);
    g_array_remove_index(self, index);
}

KlRecipe *kl_recipe_copy(const KlRecipe *self)
{
    KlRecipe *copy = kl_recipe_new();

    for (guint i = 0; i < self->len; i++)
        kl_recipe_append(copy, kl_recipe_step(self, i));
    return copy;
}

gboolean kl_recipe_equal(const KlRecipe *a, const KlRecipe *b)
{
    for (guint i = 0; i < MIN(a->len, b->len); i++) {
        if (!kl_step_equal(kl_recipe_step(a, i), kl_recipe_step(b, i)))
            return FALSE;
    }
    return a->len == b->len;
}

gboolean kl_recipe_is_settled(const KlRecipe *self)
{
    for (guint i = 0; i < self->len; i++) {
        if (!kl_step_is_settled(kl_recipe_step(self, i)))
            return FALSE;
    }
    return TRUE;
}

KlRecipe *kl_recipe_flatten(const KlRecipe *self)
{
    KlRecipe *flat = kl_recipe_new();

    for (guint i = 0; i < self->len; i++) {
        const KlStep *step = kl_recipe_step(self, i);

        kl_recipe_append(flat, step);
        for (guint m = 0; m < kl_step_count_masks(step); m++) {
            kl_recipe_append(flat, kl_recipe_step(step->masks, m));
            kl_recipe_step(flat, flat->len - 1)->enabled = step->enabled && step->opacity > 0;
        }
    }
    return flat;
}

void kl_recipe_append_in_pixels(KlRecipe *self, const KlStep *step, KlSize size, double scale)
{
    g_autoptr(KlRecipe) masks = step->masks ? kl_recipe_new() : NULL;
    KlStep converted = kl_step_in_pixels(step, size, scale);

    for (guint m = 0; masks && m < step->masks->len; m++)
        kl_recipe_append_in_pixels(masks, kl_recipe_step(step->masks, m), size, scale);
    converted.masks = masks;
    kl_recipe_append(self, &converted);
}

/* A mask runs even at an opacity of zero. */
const KlFilter *kl_recipe_opencl_filter(const KlRecipe *self)
{
    g_autoptr(KlRecipe) all = kl_recipe_flatten(self);

    for (guint i = 0; i < all->len; i++) {
        const KlStep *step = kl_recipe_step(all, i);

        if (step->enabled && (step->opacity > 0 || step->is_mask) &&
            kl_step_outline(step).needs_opencl)
            return step->filter;
    }
    return NULL;
}
