#include "recipe/user-filters.h"

#include "base/error.h"
#include "base/file.h"
#include "recipe/registry.h"

#include <glib/gi18n-lib.h>

char *kl_user_filters_folder(void)
{
    return g_build_filename(g_get_user_data_dir(), "kernlens", "filters", NULL);
}

static void add_files(GPtrArray *paths, const char *folder, gboolean with_projects)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (*name == '.') /* such as an editor's lock */
            continue;
        if (kl_filter_source_is_path(name) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else if (with_projects)
            add_files(paths, path, FALSE);
    }
}

static int compare_paths(const void *a, const void *b)
{
    const char *first = *(char *const *)a;
    const char *second = *(char *const *)b;
    int order = g_ascii_strcasecmp(first, second);

    return order ? order : strcmp(first, second);
}

GStrv kl_user_filters_list(void)
{
    g_autofree char *folder = kl_user_filters_folder();
    GPtrArray *paths = g_ptr_array_new();

    add_files(paths, folder, TRUE);
    g_ptr_array_sort(paths, compare_paths);
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, FALSE);
}

char *kl_user_filter_name(const char *path)
{
    char *name = g_path_get_basename(path);

    if (kl_filter_source_is_path(name))
        *strrchr(name, '.') = '\0';
    return name;
}

const KlFilter *kl_filter_open_file(const char *path, KlModelOpener open_model, GError **error)
{
    if (open_model && kl_filter_source_is_model(path))
        return open_model(path, error);

    g_autoptr(KlFilterSource) source = kl_filter_source_read(path, error);

    return source ? kl_script_compile_or_fail(source, error) : NULL;
}

static const KlFilter *open_file(const char *path, KlModelOpener open_model, GError **error)
{
    if (kl_filter_source_has_no_code(path)) {
        const KlFilter *filter = kl_filter_open_file(path, open_model, error);

        if (!filter)
            kl_file_prefix_error(error, path);
        return filter;
    }

    g_autoptr(KlFilterSource) source = kl_filter_source_load(path, error);

    return source ? kl_script_compile_or_fail(source, error) : NULL;
}

/* Takes @unknown, which lists the other filters, and adds the user's if @id is none of them. */
static const KlFilter *open_by_name(const char *id, KlModelOpener open_model, GError *unknown,
                                    GError **error)
{
    g_autoptr(GError) cause = unknown;
    g_autoptr(GString) message = g_string_new(cause->message);
    g_auto(GStrv) paths = kl_user_filters_list();
    const char *found = NULL;

    for (char **path = paths; *path; path++) {
        g_autofree char *name = kl_user_filter_name(*path);

        g_string_append_printf(message, ", %s", name);
        if (!kl_name_matches(id, name))
            continue;
        if (found) {
            g_string_printf(message, _("“%s” could be %s or %s. Give its path instead"), id, found,
                            *path);
            found = NULL;
            break;
        }
        found = *path;
    }
    if (found)
        return open_file(found, open_model, error);
    if (g_file_test(id, G_FILE_TEST_IS_DIR))
        g_string_printf(message, _("“%s” is a folder. Name the .mfg file in it"), id);

    g_autofree char *text = g_utf8_make_valid(message->str, -1);

    g_set_error_literal(error, KL_ERROR, KL_ERROR_USAGE, text);
    return NULL;
}

const KlFilter *kl_filter_open(const char *id, const char *folder, KlModelOpener open_model,
                               GError **error)
{
    if (kl_filter_source_is_path(id)) {
        g_autofree char *path =
            folder && !g_path_is_absolute(id) ? g_build_filename(folder, id, NULL) : g_strdup(id);

        return open_file(path, open_model, error);
    }

    GError *unknown = NULL;
    const KlFilter *filter = kl_filter_find(id, &unknown);

    return filter ? kl_filter_ref(filter) : open_by_name(id, open_model, unknown, error);
}
