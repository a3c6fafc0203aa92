#include "window/export/export-flow.h"

#include "base/error.h"
#include "base/file.h"
#include "recipe/arguments.h"
#include "render/graph.h"
#include "window/choosers.h"
#include "window/export/export-dialog.h"
#include "window/export/show-folder.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlExportFlow {
    GObject parent;
    GtkWindow *window;
    const KlModels *models;
    KlFilterSaver *saver;
    KlExportDialog *dialog;
    gboolean close_after_export;
    GCancellable *lifetime;
};

G_DEFINE_FINAL_TYPE(KlExportFlow, kl_export_flow, G_TYPE_OBJECT)

/* ---- The result ---- */

static void report(KlExportFlow *self, const KlExportOutcome *outcome)
{
    if (outcome->error) {
        kl_ui_show_error(self->window, outcome->path ? _("Could Not Export") : _("Could Not Copy"),
                         outcome->error);
    } else if (outcome->png) {
        g_autoptr(GdkContentProvider) content =
            gdk_content_provider_new_for_bytes(kl_codec_png.mime_type, outcome->png);

        gdk_clipboard_set_content(gtk_widget_get_clipboard(GTK_WIDGET(self->window)), content);
        kl_ui_tell(self->window, _("Result copied"));
    } else if (outcome->path) {
        g_autofree char *name = g_filename_display_basename(outcome->path);
        g_autofree char *message = g_strdup_printf(_("Exported “%s”"), name);
        g_autofree char *lack = kl_parts_say_left_out(outcome->left_out);

        kl_export_tell(self->window, message, lack, outcome->folder);
    }
}

static void on_ended(KlExportFlow *self, const KlExportOutcome *outcome)
{
    gboolean close = outcome->succeeded && self->close_after_export;

    self->close_after_export = FALSE;
    if (!outcome->report)
        report(self, outcome);
    if (close)
        gtk_window_close(self->window);
}

static void on_path_chosen(KlExportFlow *self, const char *path)
{
    KlExportOptions *options = kl_export_dialog_get_options(self->dialog);

    kl_exports_start(self->models->exports, path, kl_export_options_get_encoding(options),
                     kl_size_row_get_long_side(kl_export_options_get_size_row(options)));
}

static gboolean on_dialog_cancelled(KlExportFlow *self)
{
    self->close_after_export = FALSE;
    return GDK_EVENT_PROPAGATE;
}

void kl_export_flow_export(KlExportFlow *self)
{
    KlPhoto *photo = self->models->photo;
    const KlPhotoState *state = kl_photo_state(photo);
    g_autoptr(GError) error = NULL;
    g_autoptr(KlGraph) graph =
        kl_graph_new(kl_document_recipe(self->models->document), &state->shape, NULL, &error);

    if (!graph) {
        on_dialog_cancelled(self);
        kl_ui_show_error(self->window, _("Could Not Export"), error);
        return;
    }
    if (!self->dialog) {
        self->dialog = g_object_ref(kl_export_dialog_new(self->window, self->models));
        kl_follow(self->dialog, "chosen", on_path_chosen, self);
        kl_follow(self->dialog, "close-request", on_dialog_cancelled, self);
    }

    KlExportFacts facts = { kl_node_shape(graph->result),
                            *kl_preview_origin(kl_photo_preview(photo)), kl_graph_is_empty(graph) };

    /* A filter that may add transparency seldom does. */
    if (kl_photo_result_is_opaque(photo))
        facts.result.format = state->shape.format;
    kl_export_dialog_present(self->dialog, state->origin.file, &facts);
}

void kl_export_flow_copy_result(KlExportFlow *self)
{
    kl_exports_start(self->models->exports, NULL, (KlEncodeOptions){ .keep = KL_KEEP_NOTHING }, 0);
}

/* ---- The stack ---- */

void kl_export_flow_copy_command(KlExportFlow *self)
{
    if (kl_filter_saver_ask_about_files(self->saver, "win.copy-command", TRUE))
        return;

    GFile *file = kl_photo_state(self->models->photo)->origin.file;
    const char *path = file ? g_file_peek_path(file) : NULL;
    g_autofree char *output = kl_export_name(file, &kl_codec_png);
    g_autofree char *command = kl_recipe_to_command(kl_document_recipe(self->models->document),
                                                    path ? path : "INPUT", output);

    gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(self->window)), command);
    kl_ui_tell(self->window, path ? _("Command copied")
                                  : _("Command copied; replace INPUT with the name of a file"));
}

static void on_recipe_saved(GObject *file, GAsyncResult *result, void *data)
{
    g_autoptr(GError) error = NULL;

    if (g_task_propagate_boolean(G_TASK(result), &error))
        kl_ui_tell(data, _("Recipe saved"));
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
    KlExportFlow *self = data;
    g_autoptr(GFile) folder = g_file_get_parent(file);
    g_autoptr(GTask) task = g_task_new(file, self->lifetime, on_recipe_saved, self->window);
    char *json =
        kl_recipe_to_json(kl_document_recipe(self->models->document), g_file_peek_path(folder));

    g_task_set_task_data(task, json, g_free);
    g_task_run_in_thread(task, write_recipe);
}

void kl_export_flow_save_recipe(KlExportFlow *self)
{
    if (kl_filter_saver_ask_about_files(self->saver, "win.save-recipe", FALSE))
        return;

    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Save Recipe"), self->window, GTK_FILE_CHOOSER_ACTION_SAVE, NULL, NULL);

    kl_chooser_filter_recipes(chooser);
    gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), _("recipe.json"));
    kl_chooser_run(chooser, on_recipe_file_chosen, self);
}

/* ---- Closing ---- */

static void on_close_response(KlExportFlow *self, const char *response, GtkWindow *dialog)
{
    gtk_window_set_transient_for(dialog, NULL); /* it may outlive the window by a moment */
    if (g_str_equal(response, "discard")) {
        gtk_window_destroy(self->window);
    } else if (g_str_equal(response, "export")) {
        self->close_after_export = kl_exports_is_running(self->models->exports) ||
                                   kl_album_count(self->models->album) == 0;
        /* An export that was running may have ended while the question was open. */
        if (kl_exports_is_running(self->models->exports))
            return;
        if (!kl_keeper_would_lose(self->models->keeper)) {
            gtk_window_destroy(self->window);
            return;
        }
        kl_ui_activate(self->window, "win.show-filters"); /* the other page exports nothing */
        kl_ui_activate(self->window,
                       self->close_after_export ? "win.export" : "win.export-several");
    }
}

/* Returns whether the window must stay for now. */
static gboolean on_close_request(KlExportFlow *self)
{
    gboolean exporting = kl_exports_is_writing(self->models->exports);

    if (kl_filter_saver_ask_about_text(self->saver, "win.quit", NULL))
        return TRUE;
    if (!exporting && !kl_keeper_would_lose(self->models->keeper))
        return FALSE;
    if (!exporting)
        kl_exports_cancel(self->models->exports); /* a copy could not outlive the window anyway */

    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(
        self->window, exporting ? _("Stop Exporting?") : _("Export Changes?"),
        exporting ? _("The export has not finished.")
                  : _("Changes that you have not exported will be lost.")));

    adw_message_dialog_add_responses(dialog, "cancel", _("_Cancel"), "discard",
                                     exporting ? _("_Stop") : _("_Discard"), "export",
                                     exporting ? _("Close _When Done") : _("_Export…"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_response_appearance(dialog, "export", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "export");
    adw_message_dialog_set_close_response(dialog, "cancel");
    kl_follow(dialog, "response", on_close_response, self);
    gtk_window_present(GTK_WINDOW(dialog));
    return TRUE;
}

/* ---- The object ---- */

KlExportFlow *kl_export_flow_new(GtkWindow *window, const KlModels *models, KlFilterSaver *saver)
{
    KlExportFlow *self = g_object_new(KL_TYPE_EXPORT_FLOW, NULL);

    self->window = window;
    self->models = models;
    self->saver = saver;
    /* Last of all, since it may close the window. */
    g_signal_connect_object(models->exports, "ended", G_CALLBACK(on_ended), self,
                            G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    kl_follow(window, "close-request", on_close_request, self);
    return self;
}

static void kl_export_flow_finalize(GObject *object)
{
    KlExportFlow *self = KL_EXPORT_FLOW(object);

    g_cancellable_cancel(self->lifetime);
    g_object_unref(self->lifetime);
    g_clear_object(&self->dialog);
    G_OBJECT_CLASS(kl_export_flow_parent_class)->finalize(object);
}

static void kl_export_flow_class_init(KlExportFlowClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_export_flow_finalize;
}

static void kl_export_flow_init(KlExportFlow *self)
{
    self->lifetime = g_cancellable_new();
}
