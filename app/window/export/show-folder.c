#include "window/export/show-folder.h"

#include "window/ui.h"

#include <glib/gi18n.h>

void kl_export_tell(GtkWindow *window, const char *text, const char *detail, const char *folder)
{
    g_autofree char *address = g_filename_to_uri(folder, NULL, NULL);
    g_autoptr(GVariant) target = g_variant_ref_sink(g_variant_new_string(address));
    g_autofree char *action = g_action_print_detailed_name("win.show-folder", target);

    kl_ui_tell_with_button(window, text, detail, _("Show in _Folder"), action);
}

void kl_export_show_folder(GtkWindow *window, GVariant *address)
{
    gtk_show_uri(window, g_variant_get_string(address, NULL), GDK_CURRENT_TIME);
}
