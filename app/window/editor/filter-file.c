#include "window/editor/filter-file.h"

#include "base/file.h"
#include "pipeline/user-filters.h"

#include <glib/gstdio.h>
#include <stdlib.h>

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

static gboolean write_file(const char *path, const void *data, gsize size_bytes, GError **error)
{
    g_autoptr(KlNewFile) file = kl_new_file_open(path, error);

    if (file && fwrite(data, 1, size_bytes, kl_new_file_stream(file)) != size_bytes)
        kl_file_fail_errno(error);
    else if (file && kl_new_file_commit(file, error))
        return TRUE;
    kl_file_prefix_error(error, path);
    return FALSE;
}

/* The folder is new, so no other filter's strings.json is replaced. */
static gboolean write_project(const char *folder, GHashTable *files, GError **error)
{
    g_autofree char *inside = g_strconcat(folder, "/", NULL);
    GHashTableIter iter;
    void *name = NULL;
    void *bytes = NULL;

    if (g_mkdir(folder, 0777) != 0) {
        kl_file_fail_errno(error);
        kl_file_prefix_error(error, folder);
        return FALSE;
    }
    g_hash_table_iter_init(&iter, files);
    while (g_hash_table_iter_next(&iter, &name, &bytes)) {
        g_autofree char *path = g_canonicalize_filename(name, folder);
        g_autofree char *parent = g_path_get_dirname(path);

        /* A package can call its files anything, such as ../x or a second script. */
        if (!g_str_has_prefix(path, inside) || kl_filter_source_is_path(path))
            continue;
        g_mkdir_with_parents(parent, 0777);
        if (!write_file(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error))
            return FALSE;
    }
    return TRUE;
}

char *kl_filter_file_save(const KlFilterSource *source, GHashTable *used_files, const char *path,
                          GError **error)
{
    g_autofree char *old_folder = g_path_get_dirname(source->path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *target = NULL;

    if (g_hash_table_size(used_files) > 0 &&
        (source->packaged || !g_str_equal(folder, old_folder))) {
        g_autofree char *name = kl_user_filter_name(path);
        g_autofree char *base = g_path_get_basename(path);
        g_autofree char *project = g_build_filename(folder, name, NULL);

        if (!write_project(project, used_files, error))
            return NULL;
        target = g_build_filename(project, base, NULL);
    } else {
        target = g_strdup(path);
    }
    return write_file(target, source->text, strlen(source->text), error) ? g_steal_pointer(&target)
                                                                         : NULL;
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

    *self =
        (KlFileWatch){ changed, data, g_file_monitor_file(file, G_FILE_MONITOR_NONE, NULL, NULL) };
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
