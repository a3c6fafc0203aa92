/* Holding a key shows the image without its filters. */
#include "window/window-private.h"

static void set_peeking(KlWindow *self, gboolean peeking)
{
    if (self->peeking != peeking)
        kl_image_view_set_peeking(self->image_view, peeking);
    self->peeking = peeking;
}

static void stop_peeking(KlWindow *self)
{
    set_peeking(self, FALSE);
}

static gboolean is_peek_key(guint key)
{
    return gdk_keyval_to_lower(key) == GDK_KEY_b || key == GDK_KEY_backslash;
}

static gboolean on_key_pressed(KlWindow *self, guint key, guint code, GdkModifierType keys)
{
    GtkWidget *focus = gtk_window_get_focus(GTK_WINDOW(self));
    /* Popovers and the editor are the only places where letters can be typed. */
    gboolean typing =
        kl_window_editor_has_focus(self) ||
        (focus && gtk_widget_get_ancestor(focus, GTK_TYPE_POPOVER) && gtk_widget_get_mapped(focus));

    if (typing || kl_window_shows_digits(self) || !is_peek_key(key) ||
        (keys & (GDK_CONTROL_MASK | GDK_ALT_MASK)))
        return GDK_EVENT_PROPAGATE;
    set_peeking(self, TRUE);
    return GDK_EVENT_STOP;
}

static void on_key_released(KlWindow *self, guint key)
{
    if (is_peek_key(key))
        stop_peeking(self);
}

void kl_window_peek_init(KlWindow *self)
{
    GtkEventController *keys = gtk_event_controller_key_new();

    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key_pressed), self);
    g_signal_connect_swapped(keys, "key-released", G_CALLBACK(on_key_released), self);
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
    g_signal_connect(self, "notify::is-active", G_CALLBACK(stop_peeking), NULL);
}
