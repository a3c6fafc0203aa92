/* Images, recipes, filters and models come in by dialog, argument, drop and paste. The window only
 * reads their bytes: images and models are decoded in a helper. */
#include "base/error.h"
#include "base/path.h"
#include "window/ui.h"
#include "window/window-private.h"

#include <glib/gi18n.h>

static void origin_clear(KlOrigin *origin)
{
    g_clear_object(&origin->file);
    g_clear_pointer(&origin->name, g_free);
    origin->pasted = FALSE;
}

/* Stops the last read. Its callback sees that, and leaves the window alone. */
static GCancellable *start_reading(KlWindow *self)
{
    g_cancellable_cancel(self->reading);
    g_clear_object(&self->reading);
    self->reading = g_cancellable_new();
    return self->reading;
}

static void report(KlWindow *self, const char *name, const GError *error)
{
    kl_ui_show_open_error(GTK_WINDOW(self), name, error);
    /* The window is never left empty. */
    if (!self->origin.name && !self->next_origin.name)
        kl_window_open_file(self, NULL);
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
    return TRUE;
}

static char *display_name(GFile *file)
{
    g_autofree char *base = g_file_get_basename(file);

    return g_filename_display_name(base);
}

static void on_image_read(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_file_load_bytes_finish(G_FILE(file), result, NULL, &error);
    g_autofree char *name = display_name(G_FILE(file));

    if (bytes)
        open_image(data, bytes, G_FILE(file), name);
    else if (!kl_error_is_cancelled(error))
        report(data, name, error);
}

static void on_recipe_read(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_file_load_bytes_finish(G_FILE(file), result, NULL, &error);
    g_autofree char *name = display_name(G_FILE(file));
    g_autoptr(GFile) folder = g_file_get_parent(G_FILE(file));
    g_autoptr(KlRecipe) recipe =
        bytes ? kl_recipe_from_json(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
                                    folder ? g_file_peek_path(folder) : NULL, &error)
              : NULL;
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
    g_file_load_bytes_async(file, KL_WINDOW(data)->lifetime, on_recipe_read, data);
}

static void on_model_read(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = g_file_load_bytes_finish(G_FILE(file), result, NULL, &error);
    g_autoptr(KlSharedMemory) model = bytes ? kl_shared_memory_new_sealed(bytes, &error) : NULL;
    g_autoptr(GFile) folder = g_file_get_parent(G_FILE(file));
    g_autofree char *name = display_name(G_FILE(file));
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
    g_file_load_bytes_async(file, KL_WINDOW(data)->lifetime, on_model_read, data);
}

static void open_filter(GFile *file, void *data)
{
    if (g_file_peek_path(file))
        kl_window_add_filter_file(data, g_file_peek_path(file), G_MAXUINT);
    else
        kl_window_toast(data, _("A filter must be a file on this computer"));
}

void kl_window_open_file(KlWindow *self, GFile *file)
{
    g_autofree char *name = file ? g_file_get_basename(file) : g_strdup("");
    gboolean for_filters = FALSE;

    if (kl_path_has_extension(name, "json")) {
        open_recipe(file, self);
    } else if (kl_path_has_extension(name, "onnx")) {
        open_model(file, self);
    } else if (kl_filter_source_is_path(name)) {
        open_filter(file, self);
    } else if (file) {
        g_file_load_bytes_async(file, start_reading(self), on_image_read, self);
        for_filters = !kl_window_shows_digits(self);
    }
    if (!for_filters && !self->origin.name && !self->next_origin.name)
        open_image(self, NULL, NULL, _("Sample"));
}

static void on_image_chosen(GFile *file, void *data)
{
    kl_window_open_file(data, file);
}

void kl_window_choose_image(KlWindow *self)
{
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Open Image"), GTK_WINDOW(self), GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);
    g_autoptr(GtkFileFilter) images = gtk_file_filter_new();
    g_autoptr(GtkFileFilter) all = gtk_file_filter_new();

    gtk_file_filter_set_name(images, _("Images"));
    for (const KlCodec *const *codec = kl_codecs; *codec; codec++)
        gtk_file_filter_add_mime_type(images, (*codec)->mime_type);
    gtk_file_filter_set_name(all, _("All Files"));
    gtk_file_filter_add_pattern(all, "*");
    gtk_file_chooser_add_filter(GTK_FILE_CHOOSER(chooser), images);
    gtk_file_chooser_add_filter(GTK_FILE_CHOOSER(chooser), all);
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

    filter_by_extension(chooser, _("Filters"), (const char *[]){ "mfg", "mar", "cl", NULL });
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

/* ---- Paste and drop: both offer the same kinds of data, as a stream ---- */

#define URI_LIST "text/uri-list"

typedef struct {
    KlWindow *window;
    GCancellable *cancel;
    GdkDrop *drop; /* NULL for a paste */
    gboolean is_uri_list;
} Transfer;

/* Pixels come first: a browser offers an image's address too, which we cannot fetch. */
static GStrv wanted_mime_types(void)
{
    g_autoptr(GStrvBuilder) types = g_strv_builder_new();

    for (const KlCodec *const *codec = kl_codecs; *codec; codec++)
        g_strv_builder_add(types, (*codec)->mime_type);
    g_strv_builder_add(types, URI_LIST);
    return g_strv_builder_end(types);
}

static void open_uri_list(KlWindow *self, GBytes *list)
{
    g_autofree char *text = g_strndup(g_bytes_get_data(list, NULL), g_bytes_get_size(list));
    g_auto(GStrv) uris = g_uri_list_extract_uris(text ? text : "");
    g_autoptr(GFile) file = uris[0] ? g_file_new_for_uri(uris[0]) : NULL;

    if (file)
        kl_window_open_file(self, file);
    if (file && uris[1])
        kl_window_toast(self, _("Only the first file was opened"));
}

/* Ends @transfer, with either @bytes or @error. */
static void finish_transfer(Transfer *transfer, GBytes *bytes, const GError *error)
{
    const char *name = transfer->drop ? _("Dropped Image") : _("Pasted Image");

    if (g_cancellable_is_cancelled(transfer->cancel)) {
        /* The window may be gone. */
    } else if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED) ||
               g_error_matches(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND)) {
        kl_window_toast(transfer->window, _("There is no image to paste"));
    } else if (error) {
        report(transfer->window, name, error);
    } else if (transfer->is_uri_list) {
        open_uri_list(transfer->window, bytes);
    } else {
        open_image(transfer->window, bytes, NULL, name);
    }
    if (transfer->drop)
        gdk_drop_finish(transfer->drop, bytes ? GDK_ACTION_COPY : 0);
    g_clear_object(&transfer->drop);
    g_object_unref(transfer->cancel);
    g_free(transfer);
}

static void on_transferred(GObject *sink, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = NULL;

    if (g_output_stream_splice_finish(G_OUTPUT_STREAM(sink), result, &error) >= 0)
        bytes = g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(sink));
    finish_transfer(data, bytes, error);
}

static void on_transfer_started(GObject *offer, GAsyncResult *result, void *data)
{
    Transfer *transfer = data;
    g_autoptr(GError) error = NULL;
    const char *type = NULL;
    g_autoptr(GInputStream) stream =
        transfer->drop ? gdk_drop_read_finish(transfer->drop, result, &type, &error)
                       : gdk_clipboard_read_finish(GDK_CLIPBOARD(offer), result, &type, &error);
    g_autoptr(GOutputStream) sink = g_memory_output_stream_new_resizable();

    if (!stream) {
        finish_transfer(transfer, NULL, error);
        return;
    }
    transfer->is_uri_list = g_str_equal(type, URI_LIST);
    g_output_stream_splice_async(
        sink, stream, G_OUTPUT_STREAM_SPLICE_CLOSE_SOURCE | G_OUTPUT_STREAM_SPLICE_CLOSE_TARGET,
        G_PRIORITY_DEFAULT, transfer->cancel, on_transferred, transfer);
}

static Transfer *transfer_new(KlWindow *self, GdkDrop *drop)
{
    Transfer transfer = { self, g_object_ref(start_reading(self)),
                          drop ? g_object_ref(drop) : NULL };

    return g_memdup2(&transfer, sizeof transfer);
}

void kl_window_paste(KlWindow *self)
{
    g_auto(GStrv) types = wanted_mime_types();
    Transfer *transfer = transfer_new(self, NULL);

    gdk_clipboard_read_async(gtk_widget_get_clipboard(GTK_WIDGET(self)), (const char **)types,
                             G_PRIORITY_DEFAULT, transfer->cancel, on_transfer_started, transfer);
}

static gboolean on_drop(KlWindow *self, GdkDrop *drop)
{
    g_auto(GStrv) types = wanted_mime_types();
    Transfer *transfer = transfer_new(self, drop);

    gdk_drop_read_async(drop, (const char **)types, G_PRIORITY_DEFAULT, transfer->cancel,
                        on_transfer_started, transfer);
    return TRUE;
}

void kl_window_open_init(KlWindow *self)
{
    g_auto(GStrv) types = wanted_mime_types();
    GtkDropTargetAsync *target = gtk_drop_target_async_new(
        gdk_content_formats_new((const char **)types, g_strv_length(types)), GDK_ACTION_COPY);

    self->lifetime = g_cancellable_new();
    /* Or else the editor would take a dropped file's name as text. */
    gtk_event_controller_set_propagation_phase(GTK_EVENT_CONTROLLER(target), GTK_PHASE_CAPTURE);
    g_signal_connect_swapped(target, "drop", G_CALLBACK(on_drop), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(target));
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
