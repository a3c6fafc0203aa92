#include "window/actions/peek.h"

#include "window/editor/editor-pane.h"
#include "window/ui.h"

static void stop_peeking(KlImageView *view)
{
    kl_image_view_set_peeking(view, FALSE);
}

static gboolean is_peek_key(guint key)
{
    return gdk_keyval_to_lower(key) == GDK_KEY_b || key == GDK_KEY_backslash;
}

static gboolean on_key_pressed(GtkWidget *view, guint key, guint code, GdkModifierType keys)
{
    /* Popovers and the editor are the only places where letters can be typed. */
    gboolean typing =
        kl_ui_focus_is_in(view, GTK_TYPE_POPOVER) || kl_ui_focus_is_in(view, KL_TYPE_EDITOR_PANE);

    if (typing || !gtk_widget_get_mapped(view) || !is_peek_key(key) ||
        (keys & (GDK_CONTROL_MASK | GDK_ALT_MASK)))
        return GDK_EVENT_PROPAGATE;
    kl_image_view_set_peeking(KL_IMAGE_VIEW(view), TRUE);
    return GDK_EVENT_STOP;
}

static void on_key_released(KlImageView *view, guint key)
{
    if (is_peek_key(key))
        stop_peeking(view);
}

void kl_peek_listen(GtkWindow *window, KlImageView *view)
{
    GtkEventController *keys = gtk_event_controller_key_new();

    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    kl_follow(keys, "key-pressed", on_key_pressed, view);
    kl_follow(keys, "key-released", on_key_released, view);
    gtk_widget_add_controller(GTK_WIDGET(window), keys);
    kl_follow(window, "notify::is-active", stop_peeking, view);
}
