/* The question before closing. */
#include "window/window-private.h"

#include <glib/gi18n.h>

static void on_close_response(KlWindow *self, const char *response, GtkWindow *dialog)
{
    gtk_window_set_transient_for(dialog, NULL); /* it may outlive the window by a moment */
    if (g_str_equal(response, "discard")) {
        gtk_window_destroy(GTK_WINDOW(self));
    } else if (g_str_equal(response, "export")) {
        self->close_after_export = TRUE;
        /* An export that was running may have ended while the question was open. */
        if (self->export || self->batch)
            return;
        if (kl_document_has_unexported_changes(self->document))
            kl_window_export(self);
        else
            gtk_window_destroy(GTK_WINDOW(self));
    }
}

gboolean kl_window_confirm_close(KlWindow *self)
{
    gboolean exporting = self->export_path || self->batch;

    if (kl_window_ask_about_text(self, "win.quit", NULL))
        return TRUE;
    if (!exporting && !kl_document_has_unexported_changes(self->document))
        return FALSE;
    if (!exporting)
        kl_window_cancel_export(self); /* a copy could not outlive the window anyway */

    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(
        GTK_WINDOW(self), exporting ? _("Stop Exporting?") : _("Export Changes?"),
        exporting ? _("The export has not finished.")
                  : _("Changes that you have not exported will be lost.")));

    adw_message_dialog_add_responses(dialog, "cancel", _("_Cancel"), "discard",
                                     exporting ? _("_Stop") : _("_Discard"), "export",
                                     exporting ? _("Close _When Done") : _("_Export…"), NULL);
    adw_message_dialog_set_response_appearance(dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_response_appearance(dialog, "export", ADW_RESPONSE_SUGGESTED);
    adw_message_dialog_set_default_response(dialog, "export");
    adw_message_dialog_set_close_response(dialog, "cancel");
    g_signal_connect_swapped(dialog, "response", G_CALLBACK(on_close_response), self);
    gtk_window_present(GTK_WINDOW(dialog));
    return TRUE;
}
