#include "window/ui.h"

#include "base/error.h"

#include <glib/gi18n.h>

GdkTexture *kl_ui_texture_new(KlSize size, GBytes *pixels)
{
    return gdk_memory_texture_new(size.width, size.height, GDK_MEMORY_B8G8R8A8_PREMULTIPLIED,
                                  pixels, (gsize)size.width * 4);
}

char *kl_ui_format_duration(double ms)
{
    if (ms >= 1000)
        return g_strdup_printf(_("%.*f s"), ms < 1e4 ? 1 : 0, ms / 1000);
    return g_strdup_printf(_("%.*f ms"), ms < 1 ? 2 : ms < 10 ? 1 : 0, ms);
}

void kl_ui_label_printf(GtkLabel *label, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *text = g_strdup_vprintf(format, args);

    va_end(args);
    if (!g_str_equal(text, gtk_label_get_text(label)))
        gtk_label_set_text(label, text);
}

void kl_ui_set_css_class(GtkWidget *widget, const char *name, gboolean set)
{
    if (set)
        gtk_widget_add_css_class(widget, name);
    else
        gtk_widget_remove_css_class(widget, name);
}

void kl_ui_set_accessible_name(GtkWidget *widget, const char *name)
{
    gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
}

guint kl_ui_signal_new(GType type, const char *name, GType argument)
{
    return g_signal_newv(name, type, G_SIGNAL_RUN_LAST, NULL, NULL, NULL, NULL, G_TYPE_NONE,
                         argument != G_TYPE_NONE, &argument);
}

void kl_ui_show_error(GtkWindow *parent, const char *heading, const GError *error)
{
    if (kl_error_is_cancelled(error))
        return;

    GtkWidget *dialog = adw_message_dialog_new(parent, heading, error->message);

    adw_message_dialog_add_response(ADW_MESSAGE_DIALOG(dialog), "close", _("_Close"));
    adw_message_dialog_set_default_response(ADW_MESSAGE_DIALOG(dialog), "close");
    gtk_window_present(GTK_WINDOW(dialog));
}

void kl_ui_show_open_error(GtkWindow *parent, const char *name, const GError *error)
{
    g_autofree char *heading = g_strdup_printf(_("Could Not Open “%s”"), name);

    kl_ui_show_error(parent, heading, error);
}

void kl_ui_toast(AdwToastOverlay *overlay, const char *text)
{
    g_autofree char *markup = g_markup_escape_text(text, -1);

    adw_toast_overlay_add_toast(overlay, adw_toast_new(markup));
}

static void on_chooser_response(GtkNativeDialog *chooser, int response, void *data)
{
    void (*chosen)(GFile *, void *) = data;
    GtkWindow *parent = gtk_native_dialog_get_transient_for(chooser);
    g_autoptr(GFile) file = response == GTK_RESPONSE_ACCEPT
                                ? gtk_file_chooser_get_file(GTK_FILE_CHOOSER(chooser))
                                : NULL;

    g_object_unref(chooser);
    if (file && parent)
        chosen(file, parent);
}

void kl_ui_run_chooser(GtkFileChooserNative *chooser, void (*chosen)(GFile *file, void *parent))
{
    g_signal_connect(chooser, "response", G_CALLBACK(on_chooser_response), (void *)chosen);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}
