#include "pipeline/recipe.h"

#include "base/error.h"
#include "base/text.h"

#include <glib/gi18n-lib.h>

const KlParam kl_param_opacity = {
    .id = "opacity",
    .label = N_("Opacity"),
    .type = KL_PARAM_NUMBER,
    .valid = { 0, 1 },
    .slider = { 0, 1 },
    .initial = { 1 },
};

static gsize value_bytes(const KlParam *param)
{
    return kl_param_count_values(param) * sizeof(double);
}

KlStep kl_step_new(const KlFilter *filter)
{
    KlStep step = { .filter = filter, .opacity = 1, .enabled = TRUE };

    for (int i = 0; i < filter->n_params; i++)
        memcpy(kl_step_value(&step, i), filter->params[i].initial, value_bytes(&filter->params[i]));
    return step;
}

static void carry_value(const KlParam *old, const double *from, const KlParam *param, double *to)
{
    if (old->type != param->type || !g_str_equal(old->id, param->id) ||
        memcmp(from, old->initial, value_bytes(old)) == 0)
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

static gboolean set_value(KlStep *self, const char *name, const char *text, GError **error)
{
    const KlFilter *filter = self->filter;
    g_autoptr(GString) known = g_string_new(NULL);

    for (int i = 0; i < filter->n_params; i++) {
        if (kl_name_matches(name, filter->params[i].id))
            return kl_param_parse(&filter->params[i], text, kl_step_value(self, i), error);
        g_string_append_printf(known, "%s, ", filter->params[i].id);
    }
    if (kl_name_matches(name, kl_param_opacity.id))
        return kl_param_parse(&kl_param_opacity, text, &self->opacity, error);
    g_string_append(known, kl_param_opacity.id);
    return kl_fail(error, KL_ERROR_USAGE, _("There is no parameter “%s”. Choose from: %s"), name,
                   known->str);
}

gboolean kl_step_set(KlStep *self, const char *name, const char *text, GError **error)
{
    if (set_value(self, name, text, error))
        return TRUE;
    g_prefix_error(error, "%s: ", self->filter->id);
    return FALSE;
}

gboolean kl_step_parse(const char *text, KlStep *step, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(text, ":", 2);
    const KlFilter *filter = kl_filter_find(halves[0] ? halves[0] : "", error);

    if (!filter)
        return FALSE;
    *step = kl_step_new(filter);

    g_auto(GStrv) settings = g_strsplit(halves[1] ? halves[1] : "", ",", -1);

    for (char **setting = settings; *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(g_strstrip(*setting), "=", 2);

        if (!pair[0])
            continue;
        if (!pair[1])
            return kl_fail(error, KL_ERROR_USAGE,
                           _("%s: “%s” is not of the form name=value. Commas separate parameters; "
                             "decimals take a point"),
                           filter->id, *setting);
        if (!kl_step_set(step, pair[0], pair[1], error))
            return FALSE;
    }
    return TRUE;
}

static void append_setting(GString *text, const KlParam *param, const double *value)
{
    g_autofree char *formatted = kl_param_format(param, value);

    g_string_append_printf(text, "%c%s=%s", strchr(text->str, ':') ? ',' : ':', param->id,
                           formatted);
}

char *kl_step_format(const KlStep *self)
{
    GString *text = g_string_new(self->filter->id);

    for (int i = 0; i < self->filter->n_params; i++)
        append_setting(text, &self->filter->params[i], kl_step_value(self, i));
    if (self->opacity != 1)
        append_setting(text, &kl_param_opacity, &self->opacity);
    return g_string_free(text, FALSE);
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

KlRecipe *kl_recipe_geometry(const KlRecipe *self)
{
    KlRecipe *geometry = kl_recipe_new();

    for (guint i = 0; i < self->len; i++) {
        if (kl_recipe_step(self, i)->filter->category == KL_CATEGORY_GEOMETRY)
            kl_recipe_append(geometry, kl_recipe_step(self, i));
    }
    return geometry;
}

KlRecipe *kl_recipe_from_arguments(const char *path, char *const *filters, GError **error)
{
    g_autoptr(KlRecipe) self = path ? kl_recipe_load(path, error) : kl_recipe_new();

    for (; self && filters && *filters; filters++) {
        KlStep step;

        if (!kl_step_parse(*filters, &step, error))
            return NULL;
        kl_recipe_append(self, &step);
    }
    return g_steal_pointer(&self);
}

static void append_word(GString *command, const char *before, const char *word)
{
    g_autofree char *quoted = kl_text_shell_word(word);

    g_string_append_printf(command, "%s%s", before, quoted);
}

char *kl_recipe_to_command(const KlRecipe *self, const char *input, const char *output)
{
    GString *command = g_string_new("kernlens-cli apply");

    append_word(command, *input == '-' ? " ./" : " ", input);
    for (guint i = 0; i < self->len; i++) {
        g_autofree char *filter = kl_step_format(kl_recipe_step(self, i));

        if (kl_recipe_step(self, i)->enabled)
            append_word(command, " -f ", filter);
    }
    append_word(command, " -o ", output);
    return g_string_free(command, FALSE);
}
