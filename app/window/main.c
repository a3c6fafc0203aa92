#include "base/error.h"
#include "base/text.h"
#include "window/window.h"

#include <glib/gi18n.h>

enum {
    EXIT_USAGE = 2
};

/* There is a slider to drag from the first moment. */
static char *const first_filters[] = { "gaussian-blur:width=20", NULL };

typedef struct {
    GFile *file;
    KlRecipe *recipe;
    KlBackend backend;
    char *page;
    gboolean version;
} Arguments;

static gboolean parse_arguments(char **argv, Arguments *arguments, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_auto(GStrv) words = g_strdupv(argv);
    g_auto(GStrv) files = NULL;
    g_auto(GStrv) filters = NULL;
    g_autofree char *recipe = NULL;
    g_autofree char *backend = NULL;
    g_autoptr(GError) cause = NULL;
    const GOptionEntry entries[] = {
        { "filter", 'f', 0, G_OPTION_ARG_FILENAME_ARRAY, &filters,
          N_("Add a filter, as ID[:name=value,...]; may be repeated"), N_("FILTER") },
        { "recipe", 'r', 0, G_OPTION_ARG_FILENAME, &recipe,
          N_("Start with the filters of a recipe file"), N_("FILE") },
        { "backend", 'b', 0, G_OPTION_ARG_STRING, &backend,
          N_("auto (the default), reference, cpu, opencl or opencl:N"), N_("BACKEND") },
        { "page", 0, 0, G_OPTION_ARG_STRING, &arguments->page,
          N_("The page to start on: filters (the default) or digits"), N_("PAGE") },
        { "version", 0, 0, G_OPTION_ARG_NONE, &arguments->version, N_("Print the version"), NULL },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &files, NULL, N_("[FILE]") },
        G_OPTION_ENTRY_NULL,
    };

    g_option_context_set_summary(context, _("Filter images live, on the CPU and the GPU"));
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
    if (!g_option_context_parse_strv(context, &words, &cause))
        return kl_fail(error, KL_ERROR_USAGE, _("%s. See “%s --help”"), cause->message, "kernlens");
    if (files && files[1])
        return kl_fail(error, KL_ERROR_USAGE,
                       _("Name one image. For many, use “kernlens-cli apply”"));
    if (arguments->page &&
        !g_strv_contains((const char *[]){ "filters", "digits", NULL }, arguments->page))
        return kl_fail(error, KL_ERROR_USAGE, _("There is no page “%s”. Choose from: %s"),
                       arguments->page, "filters, digits");
    if (backend && !kl_backend_parse(backend, &arguments->backend, error))
        return FALSE;
    arguments->recipe =
        kl_recipe_from_arguments(recipe, recipe || filters ? filters : first_filters, error);
    if (arguments->recipe && files)
        arguments->file = g_file_new_for_commandline_arg(files[0]);
    return arguments->recipe != NULL;
}

static void on_activate(GtkApplication *application, const Arguments *arguments)
{
    KlWindow *window =
        kl_window_new(application, arguments->file, arguments->recipe, arguments->backend,
                      arguments->page ? arguments->page : "filters");

    gtk_window_set_icon_name(GTK_WINDOW(window), KL_APP_ID);
    gtk_window_present(GTK_WINDOW(window));
}

int main(int argc, char **argv)
{
    Arguments arguments = { 0 };
    g_autoptr(GError) error = NULL;
    int status = EXIT_SUCCESS;

    kl_text_init();
    gtk_disable_setlocale();
    if (!parse_arguments(argv, &arguments, &error)) {
        g_printerr("kernlens: %s\n", error->message);
        return g_error_matches(error, KL_ERROR, KL_ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILURE;
    }
    if (arguments.version) {
        g_print("kernlens %s\n", KL_VERSION);
    } else {
        /* Each start is a process of its own, with its own image, filters and backend. */
        g_autoptr(AdwApplication) application =
            adw_application_new(KL_APP_ID, G_APPLICATION_NON_UNIQUE);

        g_signal_connect(application, "activate", G_CALLBACK(on_activate), &arguments);
        status = g_application_run(G_APPLICATION(application), 1, argv);
    }
    g_clear_object(&arguments.file);
    g_array_unref(arguments.recipe);
    g_free(arguments.page);
    return status;
}
