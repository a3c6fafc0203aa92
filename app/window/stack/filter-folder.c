#include "window/stack/filter-folder.h"

#include "engine/client/model-reader.h"
#include "recipe/user-filters.h"
#include "scripts/script.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

/* Saving or copying is several events. */
#define SETTLE_MS 150

struct KlFilterFolder {
    void (*listed)(const GArray *entries, void *data);
    void *data;
    GHashTable *monitors; /* a folder's path → its GFileMonitor */
    GCancellable *reading;
    guint timer;
};

static void read_soon(KlFilterFolder *self);

/* ---- On a worker thread ---- */

static void clear_entry(void *data)
{
    KlFolderEntry *entry = data;

    g_free(entry->path);
    g_free(entry->problem);
    g_clear_pointer(&entry->filter, kl_filter_unref);
}

static KlFolderEntry read_entry(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    gboolean is_model = kl_filter_source_is_model(path);
    g_autoptr(KlFilterSource) source = is_model ? NULL : kl_filter_source_load(path, &error);
    KlFolderEntry entry = { g_strdup(path),
                            is_model ? kl_filter_open(path, NULL, kl_model_reader_open, &error)
                            : source ? kl_script_compile(source, diagnostics)
                                     : NULL };
    const KlDiagnostic *first = kl_diagnostics_first_error(diagnostics);

    if (error)
        entry.problem = g_utf8_make_valid(error->message, -1);
    else if (first)
        entry.problem = g_strdup_printf(_("Line %d: %s"), first->line, first->message);
    return entry;
}

static void read_entries(GTask *task, void *object, void *data, GCancellable *cancel)
{
    g_auto(GStrv) paths = kl_user_filters_list();
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(KlFolderEntry));

    g_array_set_clear_func(entries, clear_entry);
    for (int i = 0; paths[i] && !g_cancellable_is_cancelled(cancel); i++) {
        KlFolderEntry entry = read_entry(paths[i]);

        g_array_append_val(entries, entry);
    }
    g_task_return_pointer(task, entries, (GDestroyNotify)g_array_unref);
}

/* ---- On the main thread ---- */

static void on_read(GObject *object, GAsyncResult *result, void *data)
{
    KlFilterFolder *self = data;
    g_autoptr(GArray) entries = g_task_propagate_pointer(G_TASK(result), NULL);

    if (entries) /* else it was cancelled, and @self may be gone */
        self->listed(entries, self->data);
}

static void watch(KlFilterFolder *self, const char *path)
{
    if (g_hash_table_contains(self->monitors, path))
        return;

    g_autoptr(GFile) folder = g_file_new_for_path(path);
    GFileMonitor *monitor = g_file_monitor_directory(folder, G_FILE_MONITOR_NONE, NULL, NULL);

    if (monitor) {
        g_signal_connect_swapped(monitor, "changed", G_CALLBACK(read_soon), self);
        g_hash_table_insert(self->monitors, g_strdup(path), monitor);
    }
}

/* Projects' folders too, even those that have no filter yet. */
static void watch_folders(KlFilterFolder *self)
{
    g_autofree char *top = kl_user_filters_folder();
    g_autoptr(GDir) names = g_dir_open(top, 0, NULL);

    watch(self, top);
    for (const char *name = NULL; names && (name = g_dir_read_name(names));) {
        g_autofree char *path = g_build_filename(top, name, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            watch(self, path);
    }
}

static void read_now(void *data)
{
    KlFilterFolder *self = data;

    self->timer = 0;
    watch_folders(self);
    g_cancellable_cancel(self->reading);
    g_clear_object(&self->reading);
    self->reading = g_cancellable_new();

    g_autoptr(GTask) task = g_task_new(NULL, self->reading, on_read, self);

    g_task_run_in_thread(task, read_entries);
}

static void read_soon(KlFilterFolder *self)
{
    if (!self->timer)
        self->timer = g_timeout_add_once(SETTLE_MS, read_now, self);
}

static void stop_monitor(void *monitor)
{
    g_file_monitor_cancel(monitor);
    g_object_unref(monitor);
}

KlFilterFolder *kl_filter_folder_new(void (*listed)(const GArray *entries, void *data), void *data)
{
    KlFilterFolder *self = g_new0(KlFilterFolder, 1);

    self->listed = listed;
    self->data = data;
    self->monitors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, stop_monitor);
    read_now(self);
    return self;
}

void kl_filter_folder_free(KlFilterFolder *self)
{
    g_cancellable_cancel(self->reading);
    g_object_unref(self->reading);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_hash_table_unref(self->monitors);
    g_free(self);
}
