#include "cli/cli.h"

#include "base/error.h"
#include "base/stderr.h"
#include "jobs/settle.h"
#include "recipe/arguments.h"
#include "recipe/looks.h"

#include <glib/gi18n.h>
#include <math.h>
#include <stdio.h>

gboolean kl_cli_parse(const KlCommand *command, const GOptionEntry *entries, char ***argv,
                      GError **error)
{
    return kl_cli_parse_with_filters(command, entries, argv, NULL, error);
}

gboolean kl_cli_parse_with_filters(const KlCommand *command, const GOptionEntry *entries,
                                   char ***argv, GStrv *filters, GError **error)
{
    g_autoptr(GOptionContext) context =
        g_option_context_new(command->arguments ? _(command->arguments) : NULL);
    g_autofree char *name = g_strconcat("kernlens-cli ", command->name, NULL);
    g_autofree char *examples = g_strconcat(_("Examples:"), "\n", command->examples, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autoptr(GError) cause = NULL;

    g_set_prgname(name);
    if (filters)
        kl_arguments_add_options(context, words);
    g_option_context_set_summary(context, _(command->summary));
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
    if (!g_option_context_parse_strv(context, argv, &cause))
        return kl_fail(error, KL_ERROR_USAGE, _("%s. See “%s --help”"), cause->message, name);
    if (filters)
        *filters = g_strv_builder_end(words);

    /* GLib leaves the "--" in if a name that starts with a dash follows it. */
    for (char **word = *argv; *word; word++) {
        if (g_str_equal(*word, "--")) {
            g_free(*word);
            memmove(word, word + 1, (g_strv_length(word + 1) + 1) * sizeof *word);
            break;
        }
    }
    return TRUE;
}

void kl_cli_say(const char *message)
{
    g_autofree char *text = g_utf8_make_valid(message, -1); /* it may quote a file's name */

    kl_stderr_lock();
    g_printerr("kernlens-cli: %s\n", text);
    kl_stderr_unlock();
}

void kl_cli_say_of(const char *path, const char *message)
{
    g_autofree char *name = g_filename_display_name(path);
    g_autofree char *line = g_strconcat(name, ": ", message, NULL);

    kl_cli_say(line);
}

KlRecipe *kl_cli_load_recipe(const char *name, char *const *filters, gboolean allow_native,
                             GError **error)
{
    g_autoptr(KlRecipe) recipe = name ? kl_recipe_open(name, NULL, error) : kl_recipe_new();
    const KlFilter *native = recipe && !allow_native ? kl_recipe_opencl_filter(recipe) : NULL;

    if (native) {
        g_autofree char *file = g_filename_display_name(native->id);

        g_set_error(error, KL_ERROR, KL_ERROR_USAGE,
                    _("The recipe names the OpenCL filter %s, which can do whatever a program can. "
                      "If you trust it, add --allow-native"),
                    file);
        return NULL;
    }

    g_autoptr(KlRecipe) more = recipe ? kl_recipe_from_arguments(filters, NULL, error) : NULL;

    for (guint i = 0; more && i < more->len; i++)
        kl_recipe_append(recipe, kl_recipe_step(more, i));
    return more ? g_steal_pointer(&recipe) : NULL;
}

void kl_cli_settle(KlRecipe *recipe, KlImage *source, char *const *paths)
{
    kl_settle_recipe(recipe, source, paths);

    g_autoptr(KlRecipe) all = kl_recipe_flatten(recipe);

    for (guint i = 0; i < all->len; i++) {
        const KlStep *step = kl_recipe_step(all, i);
        g_autofree char *option = kl_step_to_brief_option(step);
        /* Translators: %s is an option, such as "-f mosaic.onnx:range=255". */
        g_autofree char *line = g_strdup_printf(_("Found the settings: %s"), option);

        if (step->found)
            kl_cli_say(line);
    }
}

int kl_cli_fail(const GError *error)
{
    kl_cli_say(error->message);
    return g_error_matches(error, KL_ERROR, KL_ERROR_USAGE) ? KL_EXIT_USAGE : KL_EXIT_FAILED;
}

void kl_cli_print_json(JsonBuilder *json)
{
    g_autoptr(JsonNode) root = json_builder_get_root(json);
    g_autofree char *text = json_to_string(root, TRUE);

    puts(text); /* JSON is UTF-8 in every locale */
}

void kl_json_add_string(JsonBuilder *json, const char *name, const char *value)
{
    json_builder_add_string_value(json_builder_set_member_name(json, name), value);
}

void kl_json_add_int(JsonBuilder *json, const char *name, gint64 value)
{
    json_builder_add_int_value(json_builder_set_member_name(json, name), value);
}

void kl_json_add_boolean(JsonBuilder *json, const char *name, gboolean value)
{
    json_builder_add_boolean_value(json_builder_set_member_name(json, name), value);
}

void kl_json_add_number(JsonBuilder *json, const char *name, double value)
{
    if (isnan(value))
        json_builder_add_null_value(json_builder_set_member_name(json, name));
    else if (value == floor(value) && fabs(value) < 1e15)
        kl_json_add_int(json, name, (gint64)value);
    else
        json_builder_add_double_value(json_builder_set_member_name(json, name), value);
}
