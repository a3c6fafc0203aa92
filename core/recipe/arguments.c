#include "recipe/arguments.h"

#include "base/error.h"
#include "base/text.h"

#include <glib/gi18n-lib.h>

#define MASK "--mask="
#define BLEND "--blend="

static gboolean add_filter(const char *option, const char *text, void *words, GError **error)
{
    g_strv_builder_add(words, text);
    return TRUE;
}

static gboolean add_addition(const char *option, const char *text, void *words, GError **error)
{
    g_autofree char *word = g_strconcat(option, "=", text, NULL);

    g_strv_builder_add(words, word);
    return TRUE;
}

void kl_arguments_add_options(GOptionContext *context, GStrvBuilder *words)
{
    static const GOptionEntry entries[] = {
        { "filter", 'f', G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_filter,
          N_("Add a filter, as ID[:name=value,...], where ID may be a file; may be repeated"),
          N_("FILTER") },
        { "mask", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, add_addition,
          N_("Limit the last filter to a shape, a picture, or what a filter finds; may be "
             "repeated"),
          N_("MASK") },
        { "blend", 0, 0, G_OPTION_ARG_CALLBACK, add_addition,
          N_("Blend the last filter with its input, as by multiply or soft-light"), N_("MODE") },
        G_OPTION_ENTRY_NULL,
    };

    g_option_context_set_main_group(context, g_option_group_new(NULL, NULL, NULL, words, NULL));
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
}

gboolean kl_arguments_is_addition(const char *word)
{
    return g_str_has_prefix(word, MASK) || g_str_has_prefix(word, BLEND);
}

static gboolean read_addition(KlStep *step, const char *word, KlModelOpener open_model,
                              GError **error)
{
    g_auto(KlStep) mask = { 0 };

    if (g_str_has_prefix(word, MASK))
        return kl_mask_parse(word + strlen(MASK), open_model, &mask, error) &&
               kl_step_add_mask(step, &mask, error);
    return kl_step_set_blend(step, word + strlen(BLEND), error);
}

gboolean kl_arguments_read_word(KlRecipe *recipe, const char *word, KlModelOpener open_model,
                                GError **error)
{
    g_auto(KlStep) step = { 0 };

    if (kl_arguments_is_addition(word) && recipe->len == 0)
        return kl_fail(error, KL_ERROR_USAGE,
                       _("--mask and --blend belong to a filter, so a -f must come before them"));
    if (kl_arguments_is_addition(word))
        return read_addition(kl_recipe_step(recipe, recipe->len - 1), word, open_model, error);
    if (!kl_step_parse(word, open_model, &step, error))
        return FALSE;
    kl_recipe_append(recipe, &step);
    return TRUE;
}

KlRecipe *kl_recipe_from_arguments(char *const *words, KlModelOpener open_model, GError **error)
{
    g_autoptr(KlRecipe) self = kl_recipe_new();

    for (; *words; words++) {
        if (!kl_arguments_read_word(self, *words, open_model, error))
            return NULL;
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

    append_word(command, step->is_mask ? " --mask " : " -f ", word);
    for (guint i = 0; i < kl_step_count_masks(step); i++)
        append_step(command, kl_recipe_step(step->masks, i));
    if (step->blend != KL_BLEND_NORMAL)
        append_word(command, " --blend ", kl_param_blend.choices[step->blend].id);
}

char *kl_step_to_brief_option(const KlStep *self)
{
    g_autofree char *text = kl_step_format_briefly(self);
    GString *option = g_string_new(NULL);

    append_word(option, self->is_mask ? "--mask " : "-f ", text);
    return g_string_free(option, FALSE);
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
