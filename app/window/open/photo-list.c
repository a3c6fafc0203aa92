#include "window/open/photo-list.h"

#include "base/error.h"
#include "codecs/codec.h"

#include <glib/gi18n.h>

#define ORDER "order"

static int compare_names(const void *a, const void *b)
{
    return strcmp(g_object_get_data(*(GObject *const *)a, ORDER),
                  g_object_get_data(*(GObject *const *)b, ORDER));
}

/* Not hidden files, such as those that macOS leaves beside each photo on a card. */
static gboolean add_folder(GPtrArray *photos, GFile *folder, GCancellable *cancel, GError **error)
{
    g_autoptr(GFileEnumerator) entries = g_file_enumerate_children(
        folder, G_FILE_ATTRIBUTE_STANDARD_NAME "," G_FILE_ATTRIBUTE_STANDARD_TYPE, 0, cancel,
        error);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_object_unref);
    GFileInfo *info = NULL;
    GFile *file = NULL;

    while (entries && g_file_enumerator_iterate(entries, &info, &file, cancel, error)) {
        if (!info) {
            g_ptr_array_sort(found, compare_names);
            g_ptr_array_extend_and_steal(photos, g_steal_pointer(&found));
            return TRUE;
        }

        const char *name = g_file_info_get_name(info);
        g_autofree char *shown = g_filename_display_name(name);

        if (*name == '.' || !kl_codec_reads_path(name) ||
            g_file_info_get_file_type(info) != G_FILE_TYPE_REGULAR)
            continue;
        g_object_set_data_full(G_OBJECT(file), ORDER, g_utf8_collate_key_for_filename(shown, -1),
                               g_free);
        g_ptr_array_add(found, g_object_ref(file));
    }
    return FALSE;
}

static void list_photos(GTask *task, void *unused, void *data, GCancellable *cancel)
{
    const GPtrArray *files = data;
    g_autoptr(GPtrArray) photos = g_ptr_array_new_with_free_func(g_object_unref);
    GError *error = NULL;

    for (guint i = 0; !error && i < files->len; i++) {
        if (g_file_query_file_type(files->pdata[i], 0, cancel) == G_FILE_TYPE_DIRECTORY)
            add_folder(photos, files->pdata[i], cancel, &error);
        else
            g_ptr_array_add(photos, g_object_ref(files->pdata[i]));
    }
    if (error)
        g_task_return_error(task, error);
    else if (photos->len == 0)
        g_task_return_new_error(task, KL_ERROR, KL_ERROR_FILE, _("The folder has no pictures"));
    else
        g_task_return_pointer(task, g_steal_pointer(&photos), (GDestroyNotify)g_ptr_array_unref);
}

void kl_photo_list_async(GPtrArray *files, GCancellable *cancel, GAsyncReadyCallback done,
                         void *data)
{
    g_autoptr(GTask) task = g_task_new(files->pdata[0], cancel, done, data);

    g_task_set_task_data(task, g_ptr_array_ref(files), (GDestroyNotify)g_ptr_array_unref);
    g_task_run_in_thread(task, list_photos);
}

GPtrArray *kl_photo_list_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_pointer(G_TASK(result), error);
}
