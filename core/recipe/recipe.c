#include "recipe/recipe.h"

#include <glib/gi18n-lib.h>

const KlParam kl_param_opacity = {
    .id = "opacity",
    .label = N_("Opacity"),
    .type = KL_PARAM_NUMBER,
    .valid = { 0, 1 },
    .slider = { 0, 1 },
    .initial = { 1 },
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
    KlValue initial = kl_param_initial(old);

    if (old->type != param->type || !g_str_equal(old->id, param->id) ||
        kl_values_key(0, &from, 1) == kl_values_key(0, &initial, 1) ||
        (from.is_relative && param->unit != KL_UNIT_PIXELS))
        return;
    *to = from;
    for (int i = 0; !from.is_relative && i < kl_param_count_values(param); i++)
        to->numbers[i] = CLAMP(from.numbers[i], param->valid.min, param->valid.max);
}

KlStep kl_step_with_filter(const KlStep *self, const KlFilter *filter)
{
    KlStep step = kl_step_new(filter);

    step.opacity = self->opacity;
    step.enabled = self->enabled;
    for (int i = 0; i < filter->n_params; i++) {
        for (int old = 0; old < self->filter->n_params; old++)
            carry_value(&self->filter->params[old], self->values[old], &filter->params[i],
                        &step.values[i]);
    }
    return step;
}

gboolean kl_step_equal(const KlStep *a, const KlStep *b)
{
    for (int i = 0; a->filter == b->filter && i < a->filter->n_params; i++) {
        const KlData *first = a->values[i].data;
        const KlData *second = b->values[i].data;

        if (first && second && !g_str_equal(first->name, second->name))
            return FALSE;
    }
    return a->filter == b->filter && a->opacity == b->opacity && a->enabled == b->enabled &&
           kl_values_key(0, a->values, a->filter->n_params) ==
               kl_values_key(0, b->values, b->filter->n_params);
}

void kl_step_hold(const KlStep *self)
{
    kl_filter_ref(self->filter);
    for (int i = 0; i < self->filter->n_params; i++)
        kl_data_ref(self->values[i].data);
}

void kl_step_release(const KlStep *self)
{
    if (!self->filter)
        return;
    for (int i = 0; i < self->filter->n_params; i++)
        kl_data_unref(self->values[i].data);
    kl_filter_unref(self->filter);
}

KlStep kl_step_in_pixels(const KlStep *self, KlSize size, double scale)
{
    KlStep step = *self;

    for (int i = 0; i < step.filter->n_params; i++) {
        const KlParam *param = &step.filter->params[i];

        if (param->unit == KL_UNIT_PIXELS)
            step.values[i] = (KlValue){ { kl_param_pixels(param, step.values[i], size) * scale } };
    }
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
    KlStep copy = *step; /* it may lie in @self, which is about to move */

    kl_step_hold(&copy);
    g_array_insert_val(self, index, copy);
}

void kl_recipe_append(KlRecipe *self, const KlStep *step)
{
    kl_recipe_insert(self, self->len, step);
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

const KlFilter *kl_recipe_opencl_filter(const KlRecipe *self)
{
    for (guint i = 0; i < self->len; i++) {
        const KlStep *step = kl_recipe_step(self, i);

        if (step->enabled && step->opacity > 0 && kl_step_outline(step).needs_opencl)
            return step->filter;
    }
    return NULL;
}
