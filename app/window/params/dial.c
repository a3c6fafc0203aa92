#include "window/params/dial.h"

#include "window/ui.h"

#include <math.h>

#define DEGREES_PER_RADIAN (180 / G_PI)
#define COARSE_DEGREES 15.0
#define TIP_RADIUS 3.5
#define TIP_INSET 7.0

struct _KlDial {
    GtkWidget parent;
    double angle;
};

G_DEFINE_FINAL_TYPE(KlDial, kl_dial, GTK_TYPE_WIDGET)

static guint edited_signal;

double kl_dial_get_angle(KlDial *self)
{
    return self->angle;
}

void kl_dial_set_angle(KlDial *self, double angle)
{
    self->angle = angle;
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_VALUE_NOW,
                                   angle * DEGREES_PER_RADIAN, -1);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void turn_to(KlDial *self, double degrees, double step)
{
    kl_dial_set_angle(self,
                      remainder(step * round(degrees / step), 360) / DEGREES_PER_RADIAN + 0.0);
    g_signal_emit(self, edited_signal, 0);
}

static void on_drag_update(KlDial *self, double dx, double dy, GtkGestureDrag *drag)
{
    GdkModifierType keys = gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(drag));
    double x = 0;
    double y = 0;

    gtk_gesture_drag_get_start_point(drag, &x, &y);
    x += dx - gtk_widget_get_width(GTK_WIDGET(self)) / 2.0;
    y += dy - gtk_widget_get_height(GTK_WIDGET(self)) / 2.0;
    /* The very middle has no direction. */
    if (hypot(x, y) > TIP_RADIUS)
        turn_to(self, atan2(y, x) * DEGREES_PER_RADIAN, keys & GDK_SHIFT_MASK ? COARSE_DEGREES : 1);
}

static void on_drag_begin(KlDial *self, double x, double y, GtkGestureDrag *drag)
{
    gtk_gesture_set_state(GTK_GESTURE(drag), GTK_EVENT_SEQUENCE_CLAIMED);
    gtk_widget_grab_focus(GTK_WIDGET(self));
    on_drag_update(self, 0, 0, drag);
}

static gboolean on_key(KlDial *self, guint key, guint code, GdkModifierType keys)
{
    int arrows =
        (key == GDK_KEY_Right || key == GDK_KEY_Up) - (key == GDK_KEY_Left || key == GDK_KEY_Down);
    int pages = (key == GDK_KEY_Page_Up) - (key == GDK_KEY_Page_Down);
    double step = pages || (keys & GDK_SHIFT_MASK) ? COARSE_DEGREES : 1;

    if (arrows || pages)
        turn_to(self, self->angle * DEGREES_PER_RADIAN + (arrows + pages) * step, step);
    else if (key == GDK_KEY_Home)
        turn_to(self, 0, 1);
    return arrows || pages || key == GDK_KEY_Home;
}

/* The style sheet draws the face, and gives the hand its colour. */
static void kl_dial_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    double side = gtk_widget_get_width(widget);
    double length = side / 2 - TIP_INSET;
    cairo_t *cr =
        gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(0, 0, (float)side, (float)side));
    GdkRGBA color;

    gtk_style_context_get_color(gtk_widget_get_style_context(widget), &color);
    gdk_cairo_set_source_rgba(cr, &color);
    cairo_translate(cr, side / 2, side / 2);
    cairo_rotate(cr, KL_DIAL(widget)->angle);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_move_to(cr, 0, 0);
    cairo_line_to(cr, length, 0);
    cairo_stroke(cr);
    cairo_arc(cr, length, 0, TIP_RADIUS, 0, 2 * G_PI);
    cairo_fill(cr);
    cairo_destroy(cr);
}

static void kl_dial_class_init(KlDialClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    widget_class->snapshot = kl_dial_snapshot;
    edited_signal = kl_signal_new(KL_TYPE_DIAL, "edited", G_TYPE_NONE);
    gtk_widget_class_set_css_name(widget_class, "dial");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_SLIDER);
    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("params/dial.ui"));
    gtk_widget_class_bind_template_callback(widget_class, on_drag_begin);
    gtk_widget_class_bind_template_callback(widget_class, on_drag_update);
    gtk_widget_class_bind_template_callback(widget_class, on_key);
}

static void kl_dial_init(KlDial *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_VALUE_MIN, -180.0,
                                   GTK_ACCESSIBLE_PROPERTY_VALUE_MAX, 180.0, -1);
}
