#include "recipe/recipe.h"

#include <glib/gi18n-lib.h>

#define MODEL_PROGRESS_SHARE 0.9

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
        memcpy(kl_step_value(&step, i), filter->params[i].initial,
               kl_param_value_bytes(&filter->params[i]));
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
    for (int i = 0; i < KL_MAX_VALUES; i++) {
        if (a->values[i] != b->values[i])
            return FALSE;
    }
    return a->filter == b->filter && a->opacity == b->opacity && a->enabled == b->enabled;
}

static void release_step(void *step)
{
    kl_filter_unref(((KlStep *)step)->filter);
}

KlRecipe *kl_recipe_new(void)
{
    KlRecipe *self = g_array_new(FALSE, FALSE, sizeof(KlStep));

    g_array_set_clear_func(self, release_step);
    return self;
}

void kl_recipe_insert(KlRecipe *self, guint index, const KlStep *step)
{
    KlStep copy = *step; /* it may lie in @self, which is about to move */

    kl_filter_ref(copy.filter);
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

/* The resize that gives the size that a model does. */
static KlStep resize_like(const KlStep *step)
{
    const KlSize sample = { 7200, 7200 };
    KlStep resize = kl_step_new(&kl_filter_resize);

    resize.values[0] =
        100.0 * step->filter->output_size(step->filter, step->values, sample).width / sample.width;
    resize.enabled = step->enabled;
    return resize;
}

KlRecipe *kl_recipe_geometry(const KlRecipe *self)
{
    KlRecipe *geometry = kl_recipe_new();

    for (guint i = 0; i < self->len; i++) {
        KlStep step = *kl_recipe_step(self, i);

        if (step.filter->work && step.filter->output_size)
            step = resize_like(&step);
        if (step.filter->category == KL_CATEGORY_GEOMETRY)
            kl_recipe_append(geometry, &step);
    }
    return geometry;
}

const KlFilter *kl_recipe_opencl_filter(const KlRecipe *self)
{
    for (guint i = 0; i < self->len; i++) {
        const KlStep *step = kl_recipe_step(self, i);

        if (step->enabled && step->opacity > 0 && step->filter->needs_opencl)
            return step->filter;
    }
    return NULL;
}

double kl_recipe_progress_share(const KlRecipe *self, double usual)
{
    for (guint i = 0; i < self->len; i++) {
        if (kl_recipe_step(self, i)->enabled && kl_recipe_step(self, i)->filter->work)
            return MODEL_PROGRESS_SHARE;
    }
    return usual;
}
