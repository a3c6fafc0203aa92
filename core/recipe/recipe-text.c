/* Recipes as the words of a command line. */
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "recipe/recipe.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* The place of @name among the parameters of @filter; n_params for the opacity; or else -1. */
static int find_setting(const KlFilter *filter, const char *name)
{
    g_autofree char *clean = g_strstrip(g_strdup(name));
    int similar = kl_name_matches(name, KL_STEP_OPACITY) ? filter->n_params : -1;

    for (int i = 0; i <= filter->n_params; i++) {
        const char *id = i < filter->n_params ? filter->params[i].id : kl_param_opacity.id;

        if (g_str_equal(clean, id))
            return i;
        if (similar < 0 && kl_name_matches(clean, id))
            similar = i;
    }
    return similar;
}

static const char *opacity_name(const KlFilter *filter)
{
    gboolean taken = find_setting(filter, kl_param_opacity.id) < filter->n_params;

    return taken ? KL_STEP_OPACITY : kl_param_opacity.id;
}

static gboolean set_param(KlStep *self, int index, const char *text, const char *folder,
                          GError **error)
{
    const KlParam *param = &self->filter->params[index];
    g_autofree char *path = param->type == KL_PARAM_FILE ? kl_path_unescape(text) : NULL;
    KlValue value;

    if (path ? !kl_value_read_file(path, folder, &value, error)
             : !kl_param_parse(param, text, &value, error))
        return FALSE;
    kl_data_unref(self->values[index].data);
    self->values[index] = value;
    self->names_file |= path != NULL;
    return TRUE;
}

static gboolean set_value(KlStep *self, const char *name, const char *text, const char *folder,
                          GError **error)
{
    const KlFilter *filter = self->filter;
    int index = find_setting(filter, name);
    KlValue number;

    if (index == filter->n_params) {
        if (!kl_param_parse(&kl_param_opacity, text, &number, error))
            return FALSE;
        self->opacity = *number.numbers;
        return TRUE;
    }
    if (index >= 0)
        return set_param(self, index, text, folder, error);

    for (int i = filter->n_params; i < filter->n_params + filter->n_idle_params; i++) {
        if (kl_name_matches(name, filter->params[i].id))
            return kl_param_parse(&filter->params[i], text, &number, error);
    }

    g_autofree char *typed = g_utf8_make_valid(name, -1);
    g_autoptr(GString) known = g_string_new(NULL);

    for (int i = 0; i < filter->n_params; i++)
        g_string_append_printf(known, "%s, ", filter->params[i].id);
    g_string_append(known, opacity_name(filter));
    return kl_fail(error, KL_ERROR_USAGE, _("There is no parameter “%s”. Choose from: %s"), typed,
                   known->str);
}

gboolean kl_step_set(KlStep *self, const char *name, const char *text, const char *folder,
                     GError **error)
{
    if (set_value(self, name, text, folder, error))
        return TRUE;
    kl_file_prefix_error(error, self->filter->id);
    return FALSE;
}

gboolean kl_step_check_named(const KlStep *self, GError **error)
{
    for (int i = 0; !self->names_file && i < self->filter->n_params; i++) {
        if (self->filter->params[i].type == KL_PARAM_FILE)
            return kl_fail(error, KL_ERROR_USAGE, _("%s: Name a picture, as in %s=logo.png"),
                           self->filter->id, self->filter->params[i].id);
    }
    return TRUE;
}

/* Where the ID of ID[:name=value,...] ends. A path may hold colons, and so may a choice's text. */
static gsize id_length(const char *text)
{
    gsize length = strcspn(text, ":");
    gboolean found = FALSE;

    for (gsize end = length;; end += 1 + strcspn(text + end + 1, ":")) {
        g_autofree char *id = g_strndup(text, end);

        if (kl_filter_source_is_path(id) &&
            (g_file_test(id, G_FILE_TEST_EXISTS) || !(found || strchr(id, '=')))) {
            length = end;
            found = TRUE;
        }
        if (!text[end])
            return length;
    }
}

/* A choice's text or a path may hold commas. If @value and the pieces of @rest before the next
 * setting are such a text, this sets it and returns how many of @rest it took. */
static int set_with_commas(KlStep *step, const char *name, const char *value, char **rest)
{
    g_autoptr(GString) text = g_string_new(value);
    int count = 0;

    for (; rest[count] && !strchr(rest[count], '='); count++)
        g_string_append_printf(text, ",%s", rest[count]);
    return count > 0 && set_value(step, name, text->str, NULL, NULL) ? count : 0;
}

static gboolean parse_settings(KlStep *step, const char *text, GError **error)
{
    g_auto(GStrv) settings = g_strsplit(text, ",", -1);

    for (char **setting = settings; *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(g_strstrip(*setting), "=", 2);

        if (!pair[0])
            continue;
        if (!pair[1]) {
            g_autofree char *name = g_filename_display_name(step->filter->id);
            g_autofree char *typed = g_utf8_make_valid(*setting, -1);

            return kl_fail(error, KL_ERROR_USAGE,
                           _("%s: “%s” is not of the form name=value. Commas separate parameters; "
                             "decimals take a point"),
                           name, typed);
        }

        int taken = set_with_commas(step, pair[0], pair[1], setting + 1);

        if (taken == 0 && !kl_step_set(step, pair[0], pair[1], NULL, error))
            return FALSE;
        setting += taken;
    }
    return TRUE;
}

KlStep kl_step_new_with(const KlFilter *filter, const char *settings, KlSize size)
{
    KlStep step = kl_step_new(kl_filter_ref(filter));

    parse_settings(&step, settings ? settings : "", NULL);
    for (int i = 0; i < filter->n_params; i++) {
        const KlParam *param = &filter->params[i];
        double pixels = kl_param_pixels(param, step.values[i], size);
        double tenths = round(pixels * 10) / 10;

        if (step.values[i].is_relative)
            step.values[i] = (KlValue){ { CLAMP(fabs(pixels) < 10 ? tenths : round(pixels),
                                                param->valid.min, param->valid.max) } };
    }
    return step;
}

gboolean kl_step_parse(const char *text, KlModelOpener open_model, KlStep *step, GError **error)
{
    gsize length = id_length(text);
    g_autofree char *id = g_strndup(text, length);
    const KlFilter *filter = kl_filter_open(id, NULL, open_model, error);

    if (!filter)
        return FALSE;

    g_auto(KlStep) parsed = kl_step_new(filter);

    if ((text[length] && !parse_settings(&parsed, text + length + 1, error)) ||
        !kl_step_check_named(&parsed, error))
        return FALSE;
    *step = parsed;
    kl_step_hold(step);
    return TRUE;
}

static void append_setting(GString *text, const char *name, const KlParam *param, KlValue value)
{
    g_autofree char *formatted = kl_param_format(param, value);

    g_string_append_printf(text, "%c%s=%s", text->len ? ',' : ':', name, formatted);
}

char *kl_step_format(const KlStep *self)
{
    const KlFilter *filter = self->filter;
    GString *text = g_string_new(NULL);

    for (int i = 0; i < filter->n_params; i++)
        append_setting(text, filter->params[i].id, &filter->params[i], self->values[i]);
    if (self->opacity != 1)
        append_setting(text, opacity_name(filter), &kl_param_opacity,
                       (KlValue){ { self->opacity } });
    return g_string_free(g_string_prepend(text, filter->id), FALSE);
}

KlRecipe *kl_recipe_from_arguments(const char *path, char *const *filters, KlModelOpener open_model,
                                   GError **error)
{
    g_autoptr(KlRecipe) self = path ? kl_recipe_load(path, open_model, error) : kl_recipe_new();

    for (; self && filters && *filters; filters++) {
        g_auto(KlStep) step = { 0 };

        if (!kl_step_parse(*filters, open_model, &step, error))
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

/* The command may be pasted in any folder. */
static void append_step(GString *command, const KlStep *step)
{
    g_autofree char *text = kl_step_format(step);
    g_autofree char *here = g_get_current_dir();
    gboolean relative = kl_filter_is_users(step->filter) && !g_path_is_absolute(text);
    g_autofree char *word = g_strconcat(relative ? here : "", relative ? "/" : "", text, NULL);

    append_word(command, " -f ", word);
}

char *kl_recipe_to_command(const KlRecipe *self, const char *input, const char *output)
{
    GString *command = g_string_new("kernlens-cli apply");

    append_word(command, *input == '-' ? " ./" : " ", input);
    for (guint i = 0; i < self->len; i++) {
        if (kl_recipe_step(self, i)->enabled)
            append_step(command, kl_recipe_step(self, i));
    }
    append_word(command, " -o ", output);
    return g_string_free(command, FALSE);
}
