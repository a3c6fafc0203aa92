#include "recipe/recipe.h"

#include "builtins/builtins.h"

#include <glib/gi18n-lib.h>

/* Any zoom of a model divides these. */
#define USUAL_PHOTO ((KlSize){ 7200, 3600 })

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

static void carry_value(const KlParam *old, const double *from, const KlParam *param, double *to)
{
    if (old->type != param->type || !g_str_equal(old->id, param->id) ||
        memcmp(from, old->initial, kl_param_value_bytes(old)) == 0)
        return;
    for (int i = 0; i < kl_param_count_values(param); i++)
        to[i] = CLAMP(from[i], param->valid.min, param->valid.max);
}

KlStep kl_step_with_filter(const KlStep *self, const KlFilter *filter)
{
    KlStep step = kl_step_new(filter);

    step.opacity = self->opacity;
    step.enabled = self->enabled;
    for (int i = 0; i < filter->n_params; i++) {
        for (int old = 0; old < self->filter->n_params; old++)
            carry_value(&self->filter->params[old], kl_step_value(self, old), &filter->params[i],
                        kl_step_value(&step, i));
    }
    return step;
}

gboolean kl_step_equal(const KlStep *a, const KlStep *b)
{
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
    for (int i = 0; i < self->filter->n_params; i++)
        kl_data_unref(self->values[i].data);
    kl_filter_unref(self->filter);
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
    return kl_job_plan(&(KlJob){ self->filter, .values = self->values, .input = USUAL_PHOTO });
}

gboolean kl_step_reshapes(const KlStep *self)
{
    KlFilterPlan plan = kl_step_outline(self);

    return plan.effect == KL_EFFECT_RESAMPLES || !kl_size_equal(plan.size, USUAL_PHOTO);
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

KlRecipe *kl_recipe_geometry(const KlRecipe *self)
{
    KlRecipe *geometry = kl_recipe_new();

    for (guint i = 0; i < self->len; i++) {
        const KlStep *step = kl_recipe_step(self, i);
        KlFilterPlan plan = kl_step_outline(step);
        KlStep resize = kl_step_new(&kl_filter_resize);

        *kl_step_value(&resize, 0) = 100.0 * plan.size.width / USUAL_PHOTO.width;
        resize.enabled = step->enabled;
        if (plan.effect == KL_EFFECT_MOVES || plan.effect == KL_EFFECT_RESAMPLES)
            kl_recipe_append(geometry, step);
        else if (!kl_size_equal(plan.size, USUAL_PHOTO))
            kl_recipe_append(geometry, &resize);
    }
    return geometry;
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
