#include "recipe/look-steps.h"

#include "recipe/geometry.h"

/* A tool's step counts even while it has changed nothing yet. */
static gboolean is_framing(const KlStep *step)
{
    return step->filter->tool != KL_TOOL_NONE || kl_step_geometry(step).filter;
}

gboolean kl_step_belongs_to_photo(const KlStep *self)
{
    for (guint i = 0; i < kl_step_count_masks(self); i++) {
        if (kl_recipe_step(self->masks, i)->filter->tool != KL_TOOL_NONE)
            return TRUE;
    }
    return is_framing(self);
}

KlRecipe *kl_recipe_to_look(const KlRecipe *self)
{
    KlRecipe *look = kl_recipe_new();

    for (guint i = 0; i < self->len; i++) {
        const KlStep *step = kl_recipe_step(self, i);

        if (!kl_step_belongs_to_photo(step))
            kl_recipe_append(look, step);
    }
    return look;
}

static char *step_as_json(const KlStep *step)
{
    g_autoptr(KlRecipe) alone = kl_recipe_new();

    kl_recipe_append(alone, step);
    return kl_recipe_to_json(alone, "/");
}

/* By their text, since a user's filter is a new one each time that it is read. */
static gboolean is_alike(const KlStep *a, const KlStep *b)
{
    g_autofree char *first = step_as_json(a);
    g_autofree char *second = step_as_json(b);

    return g_str_equal(first, second);
}

static gboolean has_step(const KlRecipe *self, const KlStep *step)
{
    for (guint i = 0; i < self->len; i++) {
        if (is_alike(kl_recipe_step(self, i), step))
            return TRUE;
    }
    return FALSE;
}

KlRecipe *kl_recipe_with_look(const KlRecipe *own, const KlRecipe *look)
{
    KlRecipe *merged = kl_recipe_new();

    for (guint i = 0; i < own->len; i++) {
        const KlStep *step = kl_recipe_step(own, i);

        if ((step->masks || is_framing(step)) && !has_step(look, step))
            kl_recipe_append(merged, step);
    }
    kl_recipe_extend(merged, look);
    return merged;
}

static gboolean ends_with(const KlRecipe *self, const KlRecipe *end)
{
    if (end->len > self->len)
        return FALSE;
    for (guint i = 0; i < end->len; i++) {
        if (!is_alike(kl_recipe_step(self, self->len - end->len + i), kl_recipe_step(end, i)))
            return FALSE;
    }
    return TRUE;
}

KlRecipe *kl_recipe_before_look(const KlRecipe *self, const GPtrArray *looks)
{
    guint longest = 0;

    for (guint i = 0; i < looks->len; i++) {
        const KlRecipe *look = looks->pdata[i];

        if (look->len > longest && ends_with(self, look))
            longest = look->len;
    }
    return g_array_set_size(kl_recipe_copy(self), self->len - longest);
}
