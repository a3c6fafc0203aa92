#include "window/model/filter-file.h"

#include "base/file.h"
#include "recipe/user-filters.h"

#include <glib/gstdio.h>
#include <stdlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* One save by another editor is several events, with no file or half a file between them. */
enum {
    QUIET_MS = 80
};

struct KlFileWatch {
    void (*changed)(void *data);
    void *data;
    GFileMonitor *monitor;
    guint timer;
};

/* The text of @source, with the byte-order mark and the line ends that its file has now. */
static GString *text_as_stored(const KlFilterSource *source)
{
    g_autoptr(KlFilterSource) clean = kl_filter_source_new(source->path, source->text);
    GString *text = g_string_new(clean->text);
    g_autoptr(GBytes) file = !source->packaged && g_file_test(source->path, G_FILE_TEST_IS_REGULAR)
                                 ? kl_file_read(source->path, KL_MAX_SOURCE_BYTES, NULL)
                                 : NULL;
    g_autofree char *old =
        file ? g_strndup(g_bytes_get_data(file, NULL), g_bytes_get_size(file)) : g_strdup("");
    const char *first_end = old + strcspn(old, "\r\n");

    if (*first_end == '\r')
        g_string_replace(text, "\n", first_end[1] == '\n' ? "\r\n" : "\r", 0);
    return g_str_has_prefix(old, BYTE_ORDER_MARK) ? g_string_prepend(text, BYTE_ORDER_MARK) : text;
}

/* @made gets each folder that is new, after those around it. */
static gboolean make_folder(const char *path, GPtrArray *made, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);

    if (!g_file_test(parent, G_FILE_TEST_EXISTS) && !make_folder(parent, made, error))
        return FALSE;
    if (g_mkdir(path, 0777) != 0) {
        kl_file_fail_errno(error);
        kl_file_prefix_error(error, path);
        return FALSE;
    }
    g_ptr_array_add(made, g_strdup(path));
    return TRUE;
}

/* The folder is new, so no other filter's strings.json is replaced. */
static gboolean write_project(const char *folder, GHashTable *files, GPtrArray *made,
                              GError **error)
{
    g_autofree char *inside = g_strconcat(folder, "/", NULL);
    GHashTableIter iter;
    void *name = NULL;
    void *bytes = NULL;

    if (!make_folder(folder, made, error))
        return FALSE;
    g_hash_table_iter_init(&iter, files);
    while (g_hash_table_iter_next(&iter, &name, &bytes)) {
        g_autofree char *path = g_canonicalize_filename(name, folder);
        g_autofree char *parent = g_path_get_dirname(path);

        /* A package can call its files anything, such as ../x or a second script. */
        if (!g_str_has_prefix(path, inside) || kl_filter_source_is_path(path))
            continue;
        if ((!g_file_test(parent, G_FILE_TEST_EXISTS) && !make_folder(parent, made, error)) ||
            !kl_file_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error))
            return FALSE;
        g_ptr_array_add(made, g_steal_pointer(&path));
    }
    return TRUE;
}

char *kl_filter_file_save(const KlFilterSource *source, GHashTable *used_files, const char *path,
                          GError **error)
{
    g_autofree char *old_folder = g_path_get_dirname(source->path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = kl_user_filter_name(path);
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *project = g_build_filename(folder, name, NULL);
    gboolean moves =
        g_hash_table_size(used_files) > 0 && (source->packaged || !g_str_equal(folder, old_folder));
    g_autofree char *target = moves ? g_build_filename(project, base, NULL) : g_strdup(path);
    g_autoptr(GString) text = text_as_stored(source);
    g_autoptr(GPtrArray) made = g_ptr_array_new_with_free_func(g_free);

    if ((!moves || write_project(project, used_files, made, error)) &&
        kl_file_write(target, text->str, text->len, error))
        return g_steal_pointer(&target);
    for (guint i = made->len; i-- > 0;)
        g_remove(made->pdata[i]);
    return NULL;
}

gboolean kl_filter_file_is_package(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && g_ascii_strcasecmp(dot, ".mar") == 0;
}

static void on_quiet(void *data)
{
    KlFileWatch *self = data;

    self->timer = 0;
    self->changed(self->data);
}

static void on_event(KlFileWatch *self)
{
    g_clear_handle_id(&self->timer, g_source_remove);
    self->timer = g_timeout_add_once(QUIET_MS, on_quiet, self);
}

KlFileWatch *kl_file_watch_new(const char *path, void (*changed)(void *data), void *data)
{
    /* Editors write through a symbolic link, which itself never changes. */
    g_autofree char *target = realpath(path, NULL);
    g_autoptr(GFile) file = g_file_new_for_path(target ? target : path);
    KlFileWatch *self = g_new(KlFileWatch, 1);

    *self = (KlFileWatch){ changed, data, g_file_monitor(file, G_FILE_MONITOR_NONE, NULL, NULL) };
    if (self->monitor)
        g_signal_connect_swapped(self->monitor, "changed", G_CALLBACK(on_event), self);
    return self;
}

void kl_file_watch_free(KlFileWatch *self)
{
    if (self->monitor)
        g_file_monitor_cancel(self->monitor);
    g_clear_object(&self->monitor);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_free(self);
}
