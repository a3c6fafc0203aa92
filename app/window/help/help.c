#include "window/help/help.h"

#include "engine/client/device-report.h"
#include "window/ui.h"

#include <glib/gi18n.h>

void kl_help_show_shortcuts(GtkWindow *parent)
{
    g_autoptr(GtkBuilder) builder =
        gtk_builder_new_from_resource(KL_UI_RESOURCE("help/shortcuts.ui"));
    GtkWindow *shortcuts = GTK_WINDOW(gtk_builder_get_object(builder, "shortcuts"));

    gtk_window_set_transient_for(shortcuts, parent);
    gtk_window_present(shortcuts);
}

/* In English, for whoever reads the report. */
static char *describe_program(GtkWindow *parent, KlBackend in_use)
{
    GtkWidget *widget = GTK_WIDGET(parent);
    g_autofree char *system = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    g_autofree char *backend = kl_backend_name(in_use);

    return g_strdup_printf(
        "Kernlens %s on %s\nGTK %u.%u.%u, libadwaita %u.%u.%u\n"
        "%s, %s, scale %d\nBackend: %s\n",
        KL_VERSION, system ? system : "Linux", gtk_get_major_version(), gtk_get_minor_version(),
        gtk_get_micro_version(), adw_get_major_version(), adw_get_minor_version(),
        adw_get_micro_version(), G_OBJECT_TYPE_NAME(gtk_widget_get_display(widget)),
        G_OBJECT_TYPE_NAME(gtk_native_get_renderer(GTK_NATIVE(parent))),
        gtk_widget_get_scale_factor(widget), backend);
}

static void show_details(AdwAboutWindow *about, const char *devices)
{
    g_autofree char *text =
        g_strjoin("\n", g_object_get_data(G_OBJECT(about), "program"), devices, NULL);

    adw_about_window_set_debug_info(about, text);
}

static void on_devices_described(GObject *source, GAsyncResult *result, void *about)
{
    g_autofree char *devices = kl_device_report_finish(result, NULL);

    if (devices) /* else the window has gone */
        show_details(about, devices);
}

void kl_help_show_about(GtkWindow *parent, KlBackend in_use)
{
    g_autoptr(GCancellable) closed = g_cancellable_new();
    AdwAboutWindow *about =
        g_object_new(ADW_TYPE_ABOUT_WINDOW, "transient-for", parent, "destroy-with-parent", TRUE,
                     "application-name", "Kernlens", "application-icon", KL_APP_ID, "version",
                     KL_VERSION, "developer-name", _("The Kernlens authors"), "license-type",
                     GTK_LICENSE_MIT_X11, "debug-info-filename", "kernlens-devices.txt", NULL);

    /* Translators: who made this translation, one a line. */
    adw_about_window_set_translator_credits(about, _("translator-credits"));
    g_object_set_data_full(G_OBJECT(about), "program", describe_program(parent, in_use), g_free);
    show_details(about, _("Looking for devices…"));
    g_signal_connect_object(about, "unrealize", G_CALLBACK(g_cancellable_cancel), closed,
                            G_CONNECT_SWAPPED);
    kl_device_report_async(closed, on_devices_described, about);
    gtk_window_present(GTK_WINDOW(about));
}
