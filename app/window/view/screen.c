#include "window/view/screen.h"

#include "window/model/object.h"

/* A surface has a fractional scale from GTK 4.12 on. Before, it is drawn at the next whole scale,
 * and the compositor shrinks it. By name, the same program is right with either. */
static double scale_of(GtkWidget *widget)
{
    GdkSurface *surface = gtk_native_get_surface(gtk_widget_get_native(widget));
    double scale = gtk_widget_get_scale_factor(widget);

    if (surface && g_object_class_find_property(G_OBJECT_GET_CLASS(surface), "scale"))
        g_object_get(surface, "scale", &scale, NULL);
    return scale;
}

KlScreenGrid kl_screen_grid_of(GtkWidget *widget)
{
    GtkNative *window = gtk_widget_get_native(widget);
    KlPoint shadow = { 0 };
    KlPoint origin = { 0 };

    gtk_native_get_surface_transform(window, &shadow.x, &shadow.y);
    gtk_widget_translate_coordinates(widget, GTK_WIDGET(window), 0, 0, &origin.x, &origin.y);
    return kl_screen_grid_new(
        (KlPoint){ shadow.x + origin.x, shadow.y + origin.y },
        (KlSize){ gtk_widget_get_width(widget), gtk_widget_get_height(widget) }, scale_of(widget));
}

static void on_realized(GtkWidget *widget)
{
    GdkSurface *surface = gtk_native_get_surface(gtk_widget_get_native(widget));

    kl_follow(surface, "notify::scale", gtk_widget_queue_allocate, widget);
    kl_follow(surface, "notify::scale-factor", gtk_widget_queue_allocate, widget);
}

void kl_screen_follow_scale(GtkWidget *widget)
{
    g_signal_connect(widget, "realize", G_CALLBACK(on_realized), NULL);
}
