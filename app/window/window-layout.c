/* What changes with the window's width, and the recent images over the sample. */
#include "window/window-private.h"

enum {
    EDITOR_WIDTH = 480
};

/* In a narrow window the editor lies above the picture instead of beside it. */
void kl_window_change_form(KlWindow *self)
{
    gboolean narrow = kl_breakpoint_is_narrow(self->breakpoint);

    adw_view_switcher_set_policy(self->switcher, narrow ? ADW_VIEW_SWITCHER_POLICY_NARROW
                                                        : ADW_VIEW_SWITCHER_POLICY_WIDE);
    gtk_orientable_set_orientation(GTK_ORIENTABLE(self->panes),
                                   narrow ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL);
    gtk_paned_set_position(self->panes,
                           narrow ? gtk_widget_get_height(GTK_WIDGET(self)) / 2 : EDITOR_WIDTH);
    kl_window_update_welcome(self);
}

/* They make way as soon as the user turns to the sample itself. */
void kl_window_update_welcome(KlWindow *self)
{
    gboolean is_sample = self->origin.name && !self->origin.file && !self->origin.pasted;

    gtk_widget_set_visible(self->welcome, is_sample && !kl_document_can_undo(self->document) &&
                                              !kl_window_edited(self) &&
                                              !kl_breakpoint_is_narrow(self->breakpoint));
}
