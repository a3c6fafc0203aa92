#include "base/error.h"
#include "base/text.h"
#include "engine/client/model-reader.h"
#include "recipe/arguments.h"
#include "recipe/looks.h"
#include "window/model/settings.h"
#include "window/window.h"

#include <glib/gi18n.h>
#include <signal.h>

enum {
    EXIT_USAGE = 2
};

typedef struct {
    KlStartup startup;
    gboolean version;
} Arguments;

static gboolean read_filters(KlStartup *startup, const char *recipe, char *const *filters,
                             GError **error)
{
    g_autoptr(KlRecipe) own = kl_recipe_new();

    startup->recipe =
        recipe ? kl_recipe_open(recipe, kl_model_reader_open, error) : kl_recipe_new();
    if (recipe && !startup->recipe)
        return FALSE;
    startup->n_foreign = startup->recipe->len;
    for (char *const *word = filters; *word; word++) {
        g_autoptr(GError) cause = NULL;

        if (kl_arguments_read_word(own, *word, kl_model_reader_open, &cause))
            continue;
        /* The editor can show one file, which has no step yet to take values or masks. */
        if (!g_error_matches(cause, KL_ERROR, KL_ERROR_PROGRAM) ||
            !kl_filter_source_is_path(*word) || startup->broken_path ||
            kl_arguments_is_addition(*word) || (word[1] && kl_arguments_is_addition(word[1]))) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
        startup->broken_path = g_strdup(*word);
        startup->broken_index = startup->n_foreign + own->len;
    }
    for (guint i = 0; i < own->len; i++)
        kl_recipe_append(startup->recipe, kl_recipe_step(own, i));
    return TRUE;
}

static gboolean parse_arguments(char **argv, Arguments *arguments, GError **error)
{
    KlStartup *startup = &arguments->startup;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_auto(GStrv) words = g_strdupv(argv);
    g_auto(GStrv) files = NULL;
    g_autoptr(GStrvBuilder) filter_words = g_strv_builder_new();
    g_autofree char *recipe = NULL;
    g_autofree char *backend = NULL;
    g_autoptr(GError) cause = NULL;
    const GOptionEntry entries[] = {
        { "recipe", 'r', 0, G_OPTION_ARG_FILENAME, &recipe,
          N_("Start with the filters of a look or a recipe file"), N_("NAME") },
        { "backend", 'b', 0, G_OPTION_ARG_STRING, &backend,
          N_("auto, reference, cpu, opencl or opencl:N, for this start only"), N_("BACKEND") },
        { "page", 0, 0, G_OPTION_ARG_STRING, &startup->page,
          N_("The page to start on: filters (the default) or digits"), N_("PAGE") },
        { "version", 0, 0, G_OPTION_ARG_NONE, &arguments->version, N_("Print the version"), NULL },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &files, NULL, N_("[FILE…]") },
        G_OPTION_ENTRY_NULL,
    };

    g_option_context_set_summary(context, _("Filter images live, on the CPU and the GPU"));
    kl_arguments_add_options(context, filter_words);
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
    if (!g_option_context_parse_strv(context, &words, &cause))
        return kl_fail(error, KL_ERROR_USAGE, _("%s. See “%s --help”"), cause->message, "kernlens");
    if (startup->page &&
        !g_strv_contains((const char *[]){ "filters", "digits", NULL }, startup->page))
        return kl_fail(error, KL_ERROR_USAGE, _("There is no page “%s”. Choose from: %s"),
                       startup->page, "filters, digits");
    if (backend && !kl_backend_parse(backend, &startup->backend, error))
        return FALSE;
    if (!startup->page)
        startup->page = g_strdup("filters");
    startup->has_backend = backend != NULL;
    startup->files = g_ptr_array_new_with_free_func(g_object_unref);

    g_auto(GStrv) filters = g_strv_builder_end(filter_words);

    startup->names_filters = recipe || *filters;
    for (char **file = files; file && *file; file++) {
        g_ptr_array_add(startup->files, g_file_new_for_commandline_arg(*file));
        startup->names_filters |= kl_filter_source_is_path(*file);
    }
    return read_filters(startup, recipe, filters, error);
}

int main(int argc, char **argv)
{
    Arguments arguments = { 0 };
    g_autoptr(GError) error = NULL;
    int status = EXIT_SUCCESS;

    kl_text_init();
    gtk_disable_setlocale();
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */
    if (!parse_arguments(argv, &arguments, &error) || !kl_settings_load(&error)) {
        g_printerr("kernlens: %s\n", error->message);
        return g_error_matches(error, KL_ERROR, KL_ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILURE;
    }
    if (arguments.version) {
        g_print("kernlens %s\n", KL_VERSION);
    } else {
        /* Each start is a process of its own, with its own image, filters and backend. */
        g_autoptr(AdwApplication) application =
            adw_application_new(KL_APP_ID, G_APPLICATION_NON_UNIQUE);

        g_signal_connect(application, "activate", G_CALLBACK(kl_window_start), &arguments.startup);
        status = g_application_run(G_APPLICATION(application), 1, argv);
        g_settings_sync();
    }
    g_ptr_array_unref(arguments.startup.files);
    g_array_unref(arguments.startup.recipe);
    g_free(arguments.startup.page);
    g_free(arguments.startup.broken_path);
    return status;
}
