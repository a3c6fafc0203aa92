#include "cli/inputs.h"

#include "base/error.h"
#include "base/file.h"
#include "codecs/codec.h"

#include <glib/gi18n.h>
#include <unistd.h>

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Not hidden files, such as those that macOS leaves beside each photo on a card. */
static gboolean add_folder(GPtrArray *paths, const char *folder, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, error);
    guint first = paths->len;

    if (!entries)
        return FALSE;
    for (const char *name = NULL; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        /* A broken link stays, to be reported. */
        gboolean is_file =
            g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_test(path, G_FILE_TEST_EXISTS);

        if (*name != '.' && kl_codec_reads_path(name) && is_file)
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    if (paths->len > first) {
        qsort(paths->pdata + first, paths->len - first, sizeof *paths->pdata, compare_paths);
        return TRUE;
    }
    g_set_error(error, KL_ERROR, KL_ERROR_USAGE, _("The folder has no pictures"));
    kl_file_prefix_error(error, folder);
    return FALSE;
}

static gboolean add_standard_input(GPtrArray *paths, GError **error)
{
    if (isatty(STDIN_FILENO) ||
        g_ptr_array_find_with_equal_func(paths, KL_STANDARD_INPUT, g_str_equal, NULL))
        return kl_fail(error, KL_ERROR_USAGE,
                       _("“-” reads one picture from a pipe or a file on standard input"));
    g_ptr_array_add(paths, g_strdup(KL_STANDARD_INPUT));
    return TRUE;
}

char **kl_inputs_expand(char *const *arguments, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, g_free, TRUE);

    for (char *const *word = arguments; *word; word++) {
        gboolean added = TRUE;

        if (g_str_equal(*word, "-"))
            added = add_standard_input(paths, error);
        else if (g_file_test(*word, G_FILE_TEST_IS_DIR))
            added = add_folder(paths, *word, error);
        else
            g_ptr_array_add(paths, g_strdup(*word));
        if (!added)
            return NULL;
    }
    return (char **)g_ptr_array_free(g_steal_pointer(&paths), FALSE);
}
