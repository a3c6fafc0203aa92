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
    .initial = 1,
};

KlStep kl_step_new(const KlFilter *filter)
{
    KlStep step = { .filter = filter, .opacity = 1, .enabled = TRUE };

    for (int i = 0; i < filter->n_params; i++)
        step.values[i] = filter->params[i].initial;
    return step;
}

gboolean kl_step_equal(const KlStep *a, const KlStep *b)
{
    for (int i = 0; i < KL_MAX_PARAMS; i++) {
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
            return kl_param_parse(&filter->params[i], text, &self->values[i], error);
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

static void append_setting(GString *text, const KlParam *param, double value)
{
    g_autofree char *formatted = kl_param_format(param, value);

    g_string_append_printf(text, "%c%s=%s", strchr(text->str, ':') ? ',' : ':', param->id,
                           formatted);
}

char *kl_step_format(const KlStep *self)
{
    GString *text = g_string_new(self->filter->id);

    for (int i = 0; i < self->filter->n_params; i++)
        append_setting(text, &self->filter->params[i], self->values[i]);
    if (self->opacity != 1)
        append_setting(text, &kl_param_opacity, self->opacity);
    return g_string_free(text, FALSE);
}

KlRecipe *kl_recipe_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(KlStep));
}

KlRecipe *kl_recipe_copy(const KlRecipe *self)
{
    return g_array_append_vals(kl_recipe_new(), self->data, self->len);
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
            g_array_append_vals(geometry, kl_recipe_step(self, i), 1);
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
        g_array_append_val(self, step);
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
