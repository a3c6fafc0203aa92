#include "window/export-dialog.h"

#include "base/error.h"
#include "window/params/param-row.h"
#include "window/ui.h"

#include <glib/gi18n.h>

static const KlParam quality_param = {
    .id = "quality",
    .label = N_("Quality"),
    .valid = { 1, 100 },
    .slider = { 1, 100 },
    .initial = { KL_DEFAULT_QUALITY },
};

struct _KlExportDialog {
    AdwWindow parent;
    AdwWindowTitle *heading;
    GtkWidget *export_button, *metadata_row;
    AdwActionRow *format_row;
    GtkBox *formats;
    GtkListBoxRow *quality_row;
    GtkSwitch *keep_metadata;
    KlParamRow *quality;

    const KlCodec *codec;
    KlFormat format; /* of the result */
    GFile *original;
    GFile *folder; /* of the last export */
    char *path;    /* chosen, but perhaps not yet confirmed */
};

G_DEFINE_FINAL_TYPE(KlExportDialog, kl_export_dialog, ADW_TYPE_WINDOW)

static guint chosen_signal;

char *kl_export_name(GFile *original, const KlCodec *codec)
{
    g_autofree char *base = original ? g_file_get_basename(original) : g_strdup(_("image"));
    char *dot = strrchr(base, '.');

    if (dot && dot != base)
        *dot = '\0';
    /* Translators: the end of an exported file's name, as in "photo-filtered.png". */
    return g_strdup_printf("%s-%s.%s", base, _("filtered"), codec->extensions[0]);
}

KlEncodeOptions kl_export_dialog_get_options(KlExportDialog *self)
{
    return (KlEncodeOptions){ (int)*kl_param_row_get_value(self->quality),
                              !gtk_switch_get_active(self->keep_metadata) };
}

static const char *what_is_lost(KlExportDialog *self)
{
    if (self->codec->lossy && !kl_format_is_opaque(self->format))
        return _("Transparency becomes white");
    if (kl_format_depth(self->format) > self->codec->max_depth)
        return _("16 bits become 8");
    return self->codec->lossy ? _("Small, with some loss") : _("Keeps every pixel");
}

static void show_format(KlExportDialog *self)
{
    adw_action_row_set_subtitle(self->format_row, what_is_lost(self));
    gtk_widget_set_sensitive(GTK_WIDGET(self->quality_row), self->codec->lossy);
    gtk_widget_set_sensitive(self->metadata_row, self->codec->holds_exif);
}

static void on_format_toggled(KlExportDialog *self, GtkToggleButton *button)
{
    if (!gtk_toggle_button_get_active(button))
        return;
    self->codec = g_object_get_data(G_OBJECT(button), "codec");
    show_format(self);
}

static void accept(KlExportDialog *self)
{
    gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
    g_signal_emit(self, chosen_signal, 0, self->path);
}

static void ask_to_replace(KlExportDialog *self)
{
    g_autofree char *name = g_filename_display_basename(self->path);
    AdwMessageDialog *dialog =
        ADW_MESSAGE_DIALOG(adw_message_dialog_new(GTK_WINDOW(self), _("Replace File?"), NULL));

    adw_message_dialog_format_body(dialog, _("A file named “%s” already exists."), name);
    adw_message_dialog_add_responses(dialog, "cancel", _("_Cancel"), "replace", _("_Replace"),
                                     NULL);
    adw_message_dialog_set_response_appearance(dialog, "replace", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_close_response(dialog, "cancel");
    g_signal_connect_swapped(dialog, "response::replace", G_CALLBACK(accept), self);
    gtk_window_present(GTK_WINDOW(dialog));
}

static void on_file_chosen(GFile *file, void *data)
{
    KlExportDialog *self = data;
    const char *path = g_file_peek_path(file);

    if (!path) {
        g_autoptr(GError) error =
            g_error_new(KL_ERROR, KL_ERROR_FILE, _("Choose a folder on this computer."));

        kl_ui_show_error(GTK_WINDOW(self), _("Could Not Export"), error);
        return;
    }

    /* An extension that the user typed decides the format. */
    gboolean complete = kl_codec_for_path(path, NULL) != NULL;

    g_free(self->path);
    self->path =
        complete ? g_strdup(path) : g_strconcat(path, ".", self->codec->extensions[0], NULL);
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
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        _("Export Image"), GTK_WINDOW(self), GTK_FILE_CHOOSER_ACTION_SAVE, _("_Export"), NULL);
    g_autoptr(GFile) beside = self->original ? g_file_get_parent(self->original) : NULL;
    g_autofree char *name = kl_export_name(self->original, self->codec);
    g_autofree char *shown_name = g_filename_display_name(name);

    if (self->folder || beside)
        gtk_file_chooser_set_current_folder(GTK_FILE_CHOOSER(chooser),
                                            self->folder ? self->folder : beside, NULL);
    gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), shown_name);
    kl_ui_run_chooser(chooser, on_file_chosen);
}

KlExportDialog *kl_export_dialog_new(GtkWindow *parent)
{
    return g_object_new(KL_TYPE_EXPORT_DIALOG, "transient-for", parent, NULL);
}

void kl_export_dialog_present(KlExportDialog *self, GFile *original, const KlPixels *result)
{
    g_autofree char *size =
        g_strdup_printf(_("%d × %d pixels"), result->rect.width, result->rect.height);

    g_set_object(&self->original, original);
    self->format = result->format;
    adw_window_title_set_subtitle(self->heading, size);
    show_format(self);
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
    chosen_signal = kl_ui_signal_new(KL_TYPE_EXPORT_DIALOG, "chosen", G_TYPE_STRING);
    gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("export-dialog.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlExportDialog, heading);
    gtk_widget_class_bind_template_child(widget_class, KlExportDialog, export_button);
    gtk_widget_class_bind_template_child(widget_class, KlExportDialog, format_row);
    gtk_widget_class_bind_template_child(widget_class, KlExportDialog, formats);
    gtk_widget_class_bind_template_child(widget_class, KlExportDialog, quality_row);
    gtk_widget_class_bind_template_child(widget_class, KlExportDialog, metadata_row);
    gtk_widget_class_bind_template_child(widget_class, KlExportDialog, keep_metadata);
    gtk_widget_class_bind_template_callback(widget_class, on_export_clicked);
}

static void kl_export_dialog_init(KlExportDialog *self)
{
    GtkToggleButton *first = NULL;

    gtk_widget_init_template(GTK_WIDGET(self));
    self->quality = kl_param_row_new(&quality_param, FALSE);
    gtk_list_box_row_set_child(self->quality_row, GTK_WIDGET(self->quality));
    for (const KlCodec *const *codec = kl_codecs; *codec; codec++) {
        GtkToggleButton *button =
            GTK_TOGGLE_BUTTON(gtk_toggle_button_new_with_label((*codec)->name));

        g_object_set_data(G_OBJECT(button), "codec", (void *)*codec);
        g_signal_connect_swapped(button, "toggled", G_CALLBACK(on_format_toggled), self);
        gtk_toggle_button_set_group(button, first);
        gtk_box_append(self->formats, GTK_WIDGET(button));
        first = first ? first : button;
    }
    gtk_toggle_button_set_active(first, TRUE);
}
