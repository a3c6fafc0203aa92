/* Results, recipes and commands on their way out. */
#include "base/error.h"
#include "base/file.h"
#include "jobs/clashes.h"
#include "window/export/export-options.h"
#include "window/ui.h"
#include "window/window-private.h"

#include <glib/gi18n.h>

static void clear_export(KlWindow *self)
{
    g_clear_pointer(&self->export, kl_export_free);
    g_clear_pointer(&self->batch, kl_batch_export_free);
    self->batch_stopping = FALSE;
    g_clear_pointer(&self->export_recipe, g_array_unref);
    g_clear_pointer(&self->export_path, g_free);
    self->close_after_export = FALSE;
}

void kl_window_export_dispose(KlWindow *self)
{
    clear_export(self);
    g_clear_object(&self->export_dialog);
}

void kl_window_end_export(KlWindow *self, gboolean succeeded)
{
    gboolean close = succeeded && self->close_after_export;

    if (succeeded && self->export_recipe)
        kl_document_mark_exported(self->document, self->export_recipe);
    clear_export(self);
    gtk_revealer_set_reveal_child(self->task, FALSE);
    kl_window_update_actions(self);
    if (close)
        gtk_window_close(GTK_WINDOW(self));
}

/* A batch first gets the chance to say how far it came. */
void kl_window_cancel_export(KlWindow *self)
{
    if (self->batch && !self->batch_stopping)
        kl_window_stop_batch(self);
    else
        kl_window_end_export(self, FALSE);
}

void kl_window_show_task(KlWindow *self, const char *text)
{
    gtk_label_set_text(self->task_label, text);
    kl_window_show_progress(0, self);
    gtk_revealer_set_reveal_child(self->task, TRUE);
    kl_window_update_actions(self);
}

void kl_window_show_progress(double fraction, void *window)
{
    KlWindow *self = window;

    gtk_progress_bar_set_fraction(self->task_progress, fraction);
    kl_comparison_view_give_way(kl_status_panel_get_comparison(self->status_panel));
}

void kl_window_toast_export(KlWindow *self, const char *text, const KlParts *left_out)
{
    g_autofree char *lack = kl_parts_say_left_out(left_out);

    if (lack)
        kl_ui_toast_with_detail(self->toasts, text, lack);
    else
        kl_window_toast(self, text);
}

static void on_exported(GBytes *png, const KlParts *left_out, const GError *error, void *data)
{
    KlWindow *self = data;

    if (error) {
        kl_ui_show_error(GTK_WINDOW(self),
                         self->export_path ? _("Could Not Export") : _("Could Not Copy"), error);
    } else if (png) {
        g_autoptr(GdkContentProvider) content =
            gdk_content_provider_new_for_bytes(kl_codec_png.mime_type, png);

        gdk_clipboard_set_content(gtk_widget_get_clipboard(GTK_WIDGET(self)), content);
        kl_window_toast(self, _("Result copied"));
    } else {
        g_autofree char *name = g_filename_display_basename(self->export_path);
        g_autofree char *message = g_strdup_printf(_("Exported “%s”"), name);

        kl_window_toast_export(self, message, left_out);
    }
    kl_window_end_export(self, !error);
}

static void on_fell_back(const char *notice, void *data)
{
    kl_window_toast(data, notice);
}

/* To @path, or to the clipboard for NULL. */
static void start_export(KlWindow *self, const char *path, KlEncodeOptions options)
{
    static const KlExportCallbacks callbacks = { kl_window_show_progress, on_exported,
                                                 on_fell_back };
    g_autoptr(GError) error = NULL;
    g_autofree char *name = path ? g_filename_display_basename(path) : NULL;
    KlExportRequest request = { kl_preview_source(self->preview),
                                kl_document_recipe(self->document),
                                kl_preview_backend(self->preview), path, options };

    self->export_recipe = path ? kl_recipe_copy(request.recipe) : NULL;
    self->export_path = g_strdup(path);
    self->export = kl_export_start(&request, &callbacks, self, &error);
    if (!self->export) {
        on_exported(NULL, NULL, error, self);
        return;
    }

    g_autofree char *task =
        path ? g_strdup_printf(_("Exporting “%s”"), name) : g_strdup(_("Copying the result"));

    kl_window_show_task(self, task);
}

static void on_path_chosen(KlWindow *self, const char *path)
{
    KlEncodeOptions options = kl_export_dialog_get_options(self->export_dialog);
    const char *original = self->origin.file ? g_file_peek_path(self->origin.file) : NULL;

    options.replaces_source = original && kl_paths_are_one_file(original, path);
    start_export(self, path, options);
}

static gboolean on_dialog_cancelled(KlWindow *self)
{
    self->close_after_export = FALSE;
    return GDK_EVENT_PROPAGATE;
}

void kl_window_export(KlWindow *self)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlGraph) graph =
        kl_graph_new(kl_document_recipe(self->document), &self->shape, NULL, &error);

    if (!graph) {
        on_dialog_cancelled(self);
        kl_ui_show_error(GTK_WINDOW(self), _("Could Not Export"), error);
        return;
    }
    adw_view_stack_set_visible_child_name(self->pages, "filters"); /* where its progress shows */
    if (!self->export_dialog) {
        self->export_dialog = g_object_ref(kl_export_dialog_new(GTK_WINDOW(self)));
        g_signal_connect_swapped(self->export_dialog, "chosen", G_CALLBACK(on_path_chosen), self);
        g_signal_connect_swapped(self->export_dialog, "close-request",
                                 G_CALLBACK(on_dialog_cancelled), self);
    }

    KlExportFacts facts = { kl_node_shape(graph->result), *kl_preview_origin(self->preview),
                            kl_graph_is_empty(graph) };

    /* A filter that may add transparency seldom does. */
    if (!self->frame_due && kl_image_view_shows_all_opaque(self->image_view) &&
        kl_recipe_equal(self->requested, kl_document_recipe(self->document)))
        facts.result.format = self->shape.format;
    kl_export_dialog_present(self->export_dialog, self->origin.file, &facts);
}

void kl_window_copy_result(KlWindow *self)
{
    start_export(self, NULL, (KlEncodeOptions){ .keep = KL_KEEP_NOTHING });
}

void kl_window_copy_command(KlWindow *self)
{
    if (kl_window_ask_about_files(self, "win.copy-command", TRUE))
        return;

    GFile *file = self->origin.file;
    const char *path = file ? g_file_peek_path(file) : NULL;
    g_autofree char *output = kl_export_name(file, NULL, &kl_codec_png);
    g_autofree char *command =
        kl_recipe_to_command(kl_document_recipe(self->document), path ? path : "INPUT", output);

    gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(self)), command);
    kl_window_toast(self, path ? _("Command copied")
                               : _("Command copied; replace INPUT with the name of a file"));
}

static void on_recipe_saved(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;

    if (g_task_propagate_boolean(G_TASK(result), &error))
        kl_window_toast(data, _("Recipe saved"));
    else if (!kl_error_is_cancelled(error))
        kl_ui_show_error(data, _("Could Not Save the Recipe"), error);
}

/* Not with GIO, which writes over the old file itself if that has links. */
static void write_recipe(GTask *task, void *file, void *json, GCancellable *cancel)
{
    const char *path = g_file_peek_path(file);
    GError *error = NULL;

    if (!path)
        g_task_return_new_error(task, KL_ERROR, KL_ERROR_FILE,
                                _("Choose a folder on this computer"));
    else if (kl_file_write(path, json, strlen(json), &error))
        g_task_return_boolean(task, TRUE);
    else
        g_task_return_error(task, error);
}

static void on_recipe_file_chosen(GFile *file, void *data)
{
    KlWindow *self = data;
    g_autoptr(GFile) folder = g_file_get_parent(file);
    g_autoptr(GTask) task = g_task_new(file, self->lifetime, on_recipe_saved, self);
    char *json = kl_recipe_to_json(kl_document_recipe(self->document), g_file_peek_path(folder));

    g_task_set_task_data(task, json, g_free);
    g_task_run_in_thread(task, write_recipe);
}

void kl_window_save_recipe(KlWindow *self)
{
    if (kl_window_ask_about_files(self, "win.save-recipe", FALSE))
        return;

    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Save Recipe"), GTK_WINDOW(self), GTK_FILE_CHOOSER_ACTION_SAVE, NULL, NULL);

    kl_window_filter_recipes(chooser);
    gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), _("recipe.json"));
    kl_ui_run_chooser(chooser, on_recipe_file_chosen);
}
