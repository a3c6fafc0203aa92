/* Images, recipes, filters and models come in by dialog, argument, drop and paste. The window only
 * reads their bytes: images and models are decoded in a helper. */
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "engine/client/model-reader.h"
#include "scripts/onnx/model-file.h"
#include "scripts/script.h"
#include "window/ui.h"
#include "window/window-private.h"

#include <glib/gi18n.h>

static void origin_clear(KlOrigin *origin)
{
    g_clear_object(&origin->file);
    g_clear_pointer(&origin->name, g_free);
    origin->pasted = FALSE;
}

GCancellable *kl_window_start_reading(KlWindow *self)
{
    g_cancellable_cancel(self->reading);
    g_clear_object(&self->reading);
    self->reading = g_cancellable_new();
    return self->reading;
}

static void never_stay_empty(KlWindow *self)
{
    if (!self->origin.name && !self->next_origin.name)
        kl_window_open_bytes(self, NULL, _("Sample"), NULL);
}

static void report(KlWindow *self, const char *name, const GError *error)
{
    kl_ui_show_open_error(GTK_WINDOW(self), name, error);
    never_stay_empty(self);
}

/* With no @bytes, the sample. */
static void open_image(KlWindow *self, GBytes *bytes, GFile *file, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlSharedMemory) source = bytes ? kl_shared_memory_new_sealed(bytes, &error) : NULL;

    if (error) {
        report(self, name, error);
        return;
    }
    if (source && kl_window_shows_digits(self)) {
        kl_digits_page_open_picture(self->digits_page, source, name);
        return;
    }
    origin_clear(&self->next_origin);
    self->next_origin =
        (KlOrigin){ file ? g_object_ref(file) : NULL, g_strdup(name), bytes && !file };
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), "progress");
    kl_preview_open(self->preview, source);
}

gboolean kl_window_finish_open(KlWindow *self, const GError *error)
{
    KlOrigin origin = self->next_origin;

    self->next_origin = (KlOrigin){ 0 };
    gtk_widget_set_cursor(GTK_WIDGET(self), NULL);
    if (error) {
        if (origin.file || origin.pasted)
            report(self, origin.name, error);
        else
            kl_ui_show_error(GTK_WINDOW(self), _("Could Not Start"), error);
        origin_clear(&origin);
        return FALSE;
    }
    /* A pasted image is in no file, so closing would lose it even with no filter changed. */
    kl_document_set_image_unsaved(self->document, origin.pasted);
    g_clear_pointer(&self->export_recipe, g_array_unref); /* a running export is of the last one */
    origin_clear(&self->origin);
    self->origin = origin;
    if (origin.file)
        kl_recent_add(origin.file);
    return TRUE;
}

void kl_window_open_bytes(KlWindow *self, GBytes *bytes, const char *name, const GError *error)
{
    if (error)
        report(self, name, error);
    else
        open_image(self, bytes, NULL, name);
}

static void on_image_read(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_file_load_bytes_finish(G_FILE(file), result, NULL, &error);
    g_autofree char *name = kl_ui_file_name(G_FILE(file));

    if (bytes)
        open_image(data, bytes, G_FILE(file), name);
    else if (!kl_error_is_cancelled(error))
        report(data, name, error);
}

/* A huge file on this computer is refused before it fills the memory. */
static GBytes *read_within(GFile *file, gsize max_bytes, GCancellable *cancel, GError **error)
{
    const char *path = g_file_peek_path(file);

    return path ? kl_file_read(path, max_bytes, error)
                : g_file_load_bytes(file, cancel, NULL, error);
}

/* A recipe may name models, which are slow to read. So this runs on a thread. */
static void read_recipe(GTask *task, void *file, void *data, GCancellable *cancel)
{
    GError *error = NULL;
    g_autoptr(GBytes) bytes = read_within(file, KL_MAX_JSON_BYTES, cancel, &error);
    g_autoptr(GFile) folder = g_file_get_parent(file);
    KlRecipe *recipe =
        bytes ? kl_recipe_from_json(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
                                    folder ? g_file_peek_path(folder) : NULL, kl_model_reader_open,
                                    &error)
              : NULL;

    if (recipe)
        g_task_return_pointer(task, recipe, (GDestroyNotify)g_array_unref);
    else
        g_task_return_error(task, error);
}

static void read_on_thread(KlWindow *self, GFile *file, GTaskThreadFunc read,
                           GAsyncReadyCallback on_read)
{
    g_autoptr(GTask) task = g_task_new(file, self->lifetime, on_read, self);

    g_task_run_in_thread(task, read);
}

static void on_recipe_read(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = g_task_propagate_pointer(G_TASK(result), &error);
    g_autofree char *name = kl_ui_file_name(G_FILE(file));
    KlWindow *self = data;

    if (recipe) {
        adw_view_stack_set_visible_child_name(self->pages, "filters");
        kl_workbench_use_recipe(self->workbench, recipe);
        kl_window_ask_to_run(self);
    } else if (!kl_error_is_cancelled(error)) {
        report(self, name, error);
    }
}

static void open_recipe(GFile *file, void *data)
{
    read_on_thread(data, file, read_recipe, on_recipe_read);
}

static void read_model(GTask *task, void *file, void *data, GCancellable *cancel)
{
    GError *error = NULL;
    GBytes *bytes = read_within(file, KL_MAX_MODEL_BYTES, cancel, &error);

    if (bytes)
        g_task_return_pointer(task, bytes, (GDestroyNotify)g_bytes_unref);
    else
        g_task_return_error(task, error);
}

static void on_model_read(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_task_propagate_pointer(G_TASK(result), &error);
    g_autoptr(KlSharedMemory) model = bytes ? kl_shared_memory_new_sealed(bytes, &error) : NULL;
    g_autoptr(GFile) folder = g_file_get_parent(G_FILE(file));
    g_autofree char *name = kl_ui_file_name(G_FILE(file));
    KlWindow *self = data;

    if (model) {
        adw_view_stack_set_visible_child_name(self->pages, "digits");
        kl_digits_page_open_model(self->digits_page, model,
                                  folder ? g_file_peek_path(folder) : NULL, name);
    } else if (!kl_error_is_cancelled(error)) {
        report(self, name, error);
    }
}

static void open_model(GFile *file, void *data)
{
    read_on_thread(data, file, read_model, on_model_read);
}

static void read_model_filter(GTask *task, void *file, void *data, GCancellable *cancel)
{
    GError *error = NULL;
    const KlFilter *filter = kl_model_reader_open(g_file_peek_path(file), &error);

    if (filter)
        g_task_return_pointer(task, (void *)filter, (GDestroyNotify)kl_filter_unref);
    else
        g_task_return_error(task, error);
}

static void on_model_filter_read(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterRef) filter = g_task_propagate_pointer(G_TASK(result), &error);
    g_autofree char *name = kl_ui_file_name(G_FILE(file));
    KlWindow *self = data;

    if (kl_error_is_cancelled(error))
        return;
    gtk_widget_set_cursor(GTK_WIDGET(self), NULL);
    if (filter) {
        adw_view_stack_set_visible_child_name(self->pages, "filters");
        kl_document_insert(self->document, G_MAXUINT, filter);
    } else if (error->domain == KL_DIGIT_MODEL_ERROR) {
        open_model(G_FILE(file), self);
    } else {
        report(self, name, error);
    }
}

static void open_filter(GFile *file, void *data)
{
    const char *path = g_file_peek_path(file);

    if (!path) {
        kl_window_toast(data, _("A filter must be a file on this computer"));
    } else if (kl_filter_source_is_model(path)) {
        gtk_widget_set_cursor_from_name(data, "progress");
        read_on_thread(data, file, read_model_filter, on_model_filter_read);
    } else {
        kl_window_add_filter_file(data, path, G_MAXUINT);
    }
}

static void open_file(KlWindow *self, GFile *file)
{
    g_autofree char *name = g_file_get_basename(file);

    if (kl_path_has_extension(name, "json")) {
        open_recipe(file, self);
    } else if (kl_filter_source_is_model(name) && kl_window_shows_digits(self)) {
        open_model(file, self);
    } else if (kl_filter_source_is_path(name)) {
        open_filter(file, self);
    } else {
        g_file_load_bytes_async(file, kl_window_start_reading(self), on_image_read, self);
    }
}

static void on_image_chosen(GFile *file, void *data)
{
    open_file(data, file);
}

void kl_window_open_address(KlWindow *self, GVariant *uri)
{
    g_autoptr(GFile) file = g_file_new_for_uri(g_variant_get_string(uri, NULL));

    gtk_popover_popdown(self->recent_menu);
    open_file(self, file);
}

static gboolean is_photo(GFile *file)
{
    g_autofree char *name = g_file_get_basename(file);

    return !kl_path_has_extension(name, "json") && !kl_filter_source_is_path(name);
}

void kl_window_open_files(KlWindow *self, const GPtrArray *files, gboolean dropped)
{
    g_autoptr(GPtrArray) photos = g_ptr_array_new();

    for (guint i = 0; i < files->len; i++) {
        if (is_photo(files->pdata[i]))
            g_ptr_array_add(photos, files->pdata[i]);
    }

    gboolean several = photos->len > 1 && !kl_window_shows_digits(self);

    if (photos->len > 0 && !(several && dropped))
        open_file(self, photos->pdata[0]);
    for (guint i = 0; i < files->len; i++) {
        if (!is_photo(files->pdata[i]))
            open_file(self, files->pdata[i]);
    }
    if (photos->len == 0 || kl_window_shows_digits(self))
        never_stay_empty(self);
    if (several && dropped)
        kl_window_export_files(photos, self);
    else if (several)
        kl_window_offer_export(self, photos);
    else if (photos->len > 1)
        kl_window_toast(self, _("Only the first image was opened"));
}

void kl_window_filter_images(GtkFileChooserNative *chooser)
{
    g_autoptr(GtkFileFilter) images = gtk_file_filter_new();
    g_autoptr(GtkFileFilter) all = gtk_file_filter_new();

    gtk_file_filter_set_name(images, _("Images"));
    for (const KlCodec *const *codec = kl_codecs; *codec; codec++)
        gtk_file_filter_add_mime_type(images, (*codec)->mime_type);
    gtk_file_filter_set_name(all, _("All Files"));
    gtk_file_filter_add_pattern(all, "*");
    gtk_file_chooser_add_filter(GTK_FILE_CHOOSER(chooser), images);
    gtk_file_chooser_add_filter(GTK_FILE_CHOOSER(chooser), all);
}

void kl_window_choose_image(KlWindow *self)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Open Image"), GTK_WINDOW(self), GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);
    g_autoptr(GFile) folder = self->origin.file ? g_file_get_parent(self->origin.file) : NULL;

    kl_window_filter_images(chooser);
    if (folder)
        gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(chooser), folder, NULL);
    kl_ui_run_chooser(chooser, on_image_chosen);
}

static void filter_by_extension(GtkFileChooserNative *chooser, const char *name,
                                const char *const *extensions)
{
    g_autoptr(GtkFileFilter) filter = gtk_file_filter_new();

    gtk_file_filter_set_name(filter, name);
    for (; *extensions; extensions++)
        gtk_file_filter_add_suffix(filter, *extensions);
    gtk_file_chooser_add_filter(GTK_FILE_CHOOSER(chooser), filter);
}

void kl_window_filter_recipes(GtkFileChooserNative *chooser)
{
    filter_by_extension(chooser, _("Recipes"), (const char *[]){ "json", NULL });
}

void kl_window_choose_filter(KlWindow *self)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Open Filter"), GTK_WINDOW(self), GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);

    filter_by_extension(chooser, _("Filters"),
                        (const char *[]){ "mfg", "mar", "cl", "onnx", NULL });
    kl_ui_run_chooser(chooser, open_filter);
}

void kl_window_choose_model(KlWindow *self)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Open Model"), GTK_WINDOW(self), GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);

    filter_by_extension(chooser, _("ONNX Models"), (const char *[]){ "onnx", NULL });
    kl_ui_run_chooser(chooser, open_model);
}

void kl_window_choose_recipe(KlWindow *self)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Open Recipe"), GTK_WINDOW(self), GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);

    kl_window_filter_recipes(chooser);
    kl_ui_run_chooser(chooser, open_recipe);
}

void kl_window_open_dispose(KlWindow *self)
{
    g_cancellable_cancel(self->reading);
    g_cancellable_cancel(self->lifetime);
    g_clear_object(&self->reading);
    g_clear_object(&self->lifetime);
    origin_clear(&self->origin);
    origin_clear(&self->next_origin);
}
