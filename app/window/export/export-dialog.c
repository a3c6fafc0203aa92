#include "window/export/export-dialog.h"

#include "window/choosers.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlExportDialog {
    AdwWindow parent;
    GtkWidget *export_button;
    KlExportOptions *options;

    GFile *original;
    GFile *folder; /* of the last export */
    char *path;    /* chosen, but perhaps not yet confirmed */
};

G_DEFINE_FINAL_TYPE(KlExportDialog, kl_export_dialog, ADW_TYPE_WINDOW)

static guint chosen_signal;

KlExportOptions *kl_export_dialog_get_options(KlExportDialog *self)
{
    return self->options;
}

static void accept(KlExportDialog *self)
{
    kl_export_options_remember(self->options);
    gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
    g_signal_emit(self, chosen_signal, 0, self->path);
}

static void ask_to_replace(KlExportDialog *self)
{
    g_autofree char *name = g_filename_display_basename(self->path);
    g_autofree char *body = g_strdup_printf(_("A file named “%s” already exists."), name);
    const char *heading = ngettext("Replace File?", "Replace Files?", 1);

    g_signal_connect_swapped(kl_ui_ask_to_replace(GTK_WINDOW(self), heading, body),
                             "response::replace", G_CALLBACK(accept), self);
}

static void on_file_chosen(GFile *file, void *data)
{
    KlExportDialog *self = data;
    const char *path = g_file_peek_path(file);

    if (!path) {
        kl_ui_show_message(data, _("Could Not Export"), _("Choose a folder on this computer."));
        return;
    }

    /* An extension that the user typed decides the format. */
    gboolean complete = kl_codec_for_path(path, NULL) != NULL;
    const KlCodec *codec = kl_export_options_get_codec(self->options);

    g_free(self->path);
    self->path = complete ? g_strdup(path) : g_strconcat(path, ".", codec->extensions[0], NULL);
    g_clear_object(&self->folder);
    self->folder = g_file_get_parent(file);
    /* The file chooser has only asked about the name as it was typed. */
    if (!complete && g_file_test(self->path, G_FILE_TEST_EXISTS))
        ask_to_replace(self);
    else
        accept(self);
}

static void on_export_clicked(KlExportDialog *self)
{
    const KlCodec *codec = kl_export_options_get_codec(self->options);
    g_autoptr(GError) error = NULL;

    if (!kl_codec_check_size(
            codec, kl_size_row_get_size(kl_export_options_get_size_row(self->options)), &error)) {
        kl_ui_show_error(GTK_WINDOW(self), _("Could Not Export"), error);
        return;
    }

    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Export Image"), GTK_WINDOW(self), GTK_FILE_CHOOSER_ACTION_SAVE, _("_Export"), NULL);
    g_autoptr(GFile) beside = kl_export_folder(self->original);
    g_autofree char *name = kl_export_name(self->original, codec);
    g_autofree char *shown_name = g_filename_display_name(name);

    if (self->folder || beside)
        gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(chooser),
                                            self->folder ? self->folder : beside, NULL);
    gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), shown_name);
    kl_chooser_run(chooser, on_file_chosen, self);
}

KlExportDialog *kl_export_dialog_new(GtkWindow *parent, const KlModels *models)
{
    KlExportDialog *self = g_object_new(KL_TYPE_EXPORT_DIALOG, "transient-for", parent, NULL);

    kl_size_row_bind(kl_export_options_get_size_row(self->options), models, 1);
    return self;
}

void kl_export_dialog_present(KlExportDialog *self, GFile *original, const KlExportFacts *facts)
{
    g_set_object(&self->original, original);
    kl_export_options_recall(self->options, original, facts);
    kl_export_fit_dialog(GTK_WINDOW(self));
    gtk_window_present(GTK_WINDOW(self));
    gtk_widget_grab_focus(self->export_button);
}

static void kl_export_dialog_finalize(GObject *object)
{
    KlExportDialog *self = KL_EXPORT_DIALOG(object);

    g_clear_object(&self->original);
    g_clear_object(&self->folder);
    g_free(self->path);
    G_OBJECT_CLASS(kl_export_dialog_parent_class)->finalize(object);
}

static void kl_export_dialog_class_init(KlExportDialogClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = kl_export_dialog_finalize;
    chosen_signal = kl_signal_new(KL_TYPE_EXPORT_DIALOG, "chosen", G_TYPE_STRING);
    g_type_ensure(KL_TYPE_EXPORT_OPTIONS);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("export/export-dialog.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlExportDialog, export_button);
    gtk_widget_class_bind_template_child(widget_class, KlExportDialog, options);
    gtk_widget_class_bind_template_callback(widget_class, on_export_clicked);
}

static void kl_export_dialog_init(KlExportDialog *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
