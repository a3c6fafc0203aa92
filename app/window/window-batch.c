/* Exporting several photos with the current stack. */
#include "window/export/batch-dialog.h"
#include "window/ui.h"
#include "window/window-private.h"

#include <glib/gi18n.h>

enum {
    MOST_LIST_PIXELS = 240,
};

static void on_progress(const KlBatchReport *report, void *data)
{
    KlWindow *self = data;
    int current = MIN(report->written + (int)report->failures->len + 1, report->total);

    if (!self->batch_stopping)
        /* Translators: as in "Exporting photo 3 of 12". */
        kl_ui_label_printf(self->task_label, _("Exporting photo %d of %d"), current, report->total);
    kl_window_show_progress(report->fraction, self);
}

static GtkWidget *list_failures(const GPtrArray *failures)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < failures->len; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? "\n\n" : "", (char *)failures->pdata[i]);

    GtkWidget *label =
        g_object_new(GTK_TYPE_LABEL, "label", text->str, "xalign", 0.0f, "yalign", 0.0f, "wrap",
                     TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "selectable", TRUE, NULL);
    GtkWidget *list =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", label, "hscrollbar-policy",
                     GTK_POLICY_NEVER, "min-content-height",
                     MOST_LIST_PIXELS / (failures->len > 2 ? 1 : 2), "width-request", 400, NULL);

    gtk_widget_set_css_classes(list, (const char *[]){ "card", "failures", NULL });
    return list;
}

static void sum_up(KlWindow *self, const KlBatchReport *report, const GError *error)
{
    int failed = (int)report->failures->len;
    int total = report->total;
    g_autofree char *count =
        report->written == total
            ? g_strdup_printf(ngettext("Exported %d photo", "Exported %d photos", total), total)
            : g_strdup_printf(
                  ngettext("Exported %d of %d photo", "Exported %d of %d photos", total),
                  report->written, total);
    g_autofree char *body =
        error ? g_strdup_printf(_("The export ended early: %s"), error->message)
              : g_strdup_printf(ngettext("%d photo could not be exported.",
                                         "%d photos could not be exported.", failed),
                                failed);

    if (report->notice)
        kl_window_toast(self, report->notice);
    if (report->left_out.kinds || (!error && failed == 0))
        kl_window_toast_export(self, count, &report->left_out);
    if (!error && failed == 0)
        return;

    AdwMessageDialog *dialog = kl_ui_show_message(GTK_WINDOW(self), count, body);

    if (failed > 0)
        adw_message_dialog_set_extra_child(dialog, list_failures(report->failures));
}

static void on_done(const KlBatchReport *report, const GError *error, void *data)
{
    KlWindow *self = data;

    sum_up(self, report, error);
    kl_window_end_export(self, report->written == report->total);
}

static void start(KlWindow *self, KlBatchRequest *request)
{
    static const KlBatchCallbacks callbacks = { on_progress, on_done };
    const char *open = self->origin.file ? g_file_peek_path(self->origin.file) : NULL;

    request->recipe = kl_document_recipe(self->document);
    request->backend = kl_preview_backend(self->preview);
    if (open && g_strv_contains((const char *const *)request->inputs, open))
        self->export_recipe = kl_recipe_copy(request->recipe);
    self->batch = kl_batch_export_start(request, &callbacks, self);
    kl_window_show_task(self, _("Starting the export"));
}

void kl_window_stop_batch(KlWindow *self)
{
    self->batch_stopping = TRUE;
    kl_batch_export_stop(self->batch);
    gtk_label_set_text(self->task_label, _("Stopping…"));
}

void kl_window_export_photos(KlWindow *self, GVariant *paths)
{
    g_auto(GStrv) inputs = g_variant_dup_bytestring_array(paths, NULL);

    if (self->export || self->batch) {
        kl_window_toast(self, _("Another export is still running"));
        return;
    }

    KlBatchDialog *dialog = kl_batch_dialog_new(GTK_WINDOW(self), inputs);

    adw_view_stack_set_visible_child_name(self->pages, "filters"); /* where its progress shows */
    g_signal_connect_swapped(dialog, "chosen", G_CALLBACK(start), self);
    gtk_window_present(GTK_WINDOW(dialog));
}

/* NULL, after a message, if one of @files has no path. */
static GVariant *paths_of(KlWindow *self, const GPtrArray *files)
{
    g_autofree const char **paths = g_new0(const char *, files->len);

    for (guint i = 0; i < files->len; i++) {
        paths[i] = g_file_peek_path(files->pdata[i]);
        if (!paths[i]) {
            kl_window_toast(self, _("To export several photos, copy them to this computer"));
            return NULL;
        }
    }
    return g_variant_ref_sink(g_variant_new_bytestring_array(paths, files->len));
}

void kl_window_export_files(const GPtrArray *files, void *window)
{
    g_autoptr(GVariant) paths = paths_of(window, files);

    if (paths)
        kl_window_export_photos(window, paths);
}

/* The offer stays while the user finds the right filters. As a toast, it would hold up the others.
 */
void kl_window_offer_export(KlWindow *self, const GPtrArray *files)
{
    g_autoptr(GVariant) paths = paths_of(self, files);

    if (!paths)
        return;

    g_autoptr(GtkBuilder) builder =
        gtk_builder_new_from_resource(KL_UI_RESOURCE("export/offer.ui"));
    GtkActionable *button = GTK_ACTIONABLE(gtk_builder_get_object(builder, "export"));

    kl_ui_label_printf(GTK_LABEL(gtk_builder_get_object(builder, "count")),
                       ngettext("%u photo", "%u photos", files->len), files->len);
    gtk_actionable_set_action_target_value(button, paths);
    gtk_actionable_set_action_name(button, "win.export-photos");
    gtk_box_prepend(GTK_BOX(gtk_widget_get_parent(GTK_WIDGET(self->task))),
                    GTK_WIDGET(gtk_builder_get_object(builder, "bar")));
}

void kl_window_choose_photos(KlWindow *self)
{
    GtkFileChooserNative *chooser =
        gtk_file_chooser_native_new(_("Choose Photos to Export"), GTK_WINDOW(self),
                                    GTK_FILE_CHOOSER_ACTION_OPEN, _("_Choose"), NULL);
    g_autoptr(GFile) folder = self->origin.file ? g_file_get_parent(self->origin.file) : NULL;

    kl_window_filter_images(chooser);
    if (folder)
        gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(chooser), folder, NULL);
    kl_ui_run_chooser_for_many(chooser, kl_window_export_files);
}
