#include "window/view/brush-layer.h"

#include "base/painting.h"
#include "window/ui.h"
#include "window/view/image-paint.h"

#include <glib/gi18n.h>
#include <math.h>

/* Points are no closer than so many of GTK's pixels, nor than this share of the radius. */
#define LEAST_GAP 2.0
#define GAP_PER_RADIUS 0.125

#define SIZE_STEP 1.25

struct _KlBrushLayer {
    KlImageLayer parent;
    KlPoint pointer;
    gboolean has_pointer;

    /* Of the stroke that is under way. */
    KlBrushPoint last;
    KlPoint last_place;
    gsize count; /* of the mask's points, up to that */
};

G_DEFINE_FINAL_TYPE(KlBrushLayer, kl_brush_layer, KL_TYPE_IMAGE_LAYER)

static double setting(KlImageLayer *layer, int index)
{
    return kl_canvas_tool_get_brush(kl_image_layer_models(layer)->tool, index);
}

/* On the screen. */
static double radius_of(KlImageLayer *layer)
{
    KlSize size = kl_image_layer_input_size(layer);
    cairo_matrix_t matrix =
        kl_image_layer_matrix(layer, (KlPoint){ size.width / 2.0, size.height / 2.0 });

    return setting(layer, KL_BRUSH_SIZE) / 200 * MAX(size.width, size.height) *
           hypot(matrix.xx, matrix.yx);
}

/* ---- Painting ---- */

static double rounded(double number, double steps)
{
    return kl_round_within(number, steps, (KlRange){ -KL_FARTHEST, KL_FARTHEST });
}

static void add_point(KlImageLayer *layer, KlPoint place, double pressure)
{
    KlBrushLayer *self = KL_BRUSH_LAYER(layer);
    KlStep mask = kl_image_layer_step(layer);
    KlPoint at = kl_image_layer_from_screen(layer, kl_image_layer_index(layer), place);
    gsize count = 0;
    const KlBrushPoint *old = kl_painting_from_data(mask.values[0].data, &count);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(KlBrushPoint));

    if (count == KL_MAX_BRUSH_POINTS) {
        if (count != self->count)
            kl_ui_tell(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))),
                       _("This brush mask is full. Add another to go on"));
        self->count = count;
        return;
    }
    self->last.at = (KlPoint){ rounded(at.x, 1e5), rounded(at.y, 1e5) };
    self->last.pressure = kl_round_within(pressure, 100, (KlRange){ 0, 1 });
    self->last.starts = count == 0 || count != self->count; /* also after an undo on the way */
    self->last_place = place;
    self->count = (count + 1) % KL_MAX_BRUSH_POINTS;
    g_array_append_val(g_array_append_vals(points, old, count), self->last);

    g_autoptr(KlData) data =
        kl_painting_to_data((const KlBrushPoint *)(void *)points->data, points->len);

    mask.values[0].data = data;
    kl_image_layer_set_own_step(layer, &mask);
}

/* A mouse has none, and presses fully. */
static double pressure_now(KlImageLayer *layer)
{
    GdkEvent *event = kl_image_layer_event(layer);
    double pressure = 1;

    return event && gdk_event_get_device_tool(event) &&
                   gdk_event_get_axis(event, GDK_AXIS_PRESSURE, &pressure)
               ? pressure
               : 1;
}

static gboolean begin_drag(KlImageLayer *layer, KlPoint start)
{
    KlBrushLayer *self = KL_BRUSH_LAYER(layer);
    GdkEvent *event = kl_image_layer_event(layer);
    GdkDeviceTool *stylus = gdk_event_get_device_tool(event);
    gboolean swaps =
        gdk_event_get_modifier_state(event) & GDK_CONTROL_MASK ||
        (stylus && gdk_device_tool_get_tool_type(stylus) == GDK_DEVICE_TOOL_TYPE_ERASER);

    gtk_widget_grab_focus(GTK_WIDGET(self));
    self->last = (KlBrushPoint){ .size = rounded(setting(layer, KL_BRUSH_SIZE) / 100, 1e5),
                                 setting(layer, KL_BRUSH_SOFTNESS) / 100,
                                 swaps != (setting(layer, KL_BRUSH_ERASE) != 0) };
    self->count = 0;
    add_point(layer, start, pressure_now(layer));
    return TRUE;
}

static double distance_gone(KlImageLayer *layer, KlPoint now)
{
    KlPoint last = KL_BRUSH_LAYER(layer)->last_place;

    return hypot(now.x - last.x, now.y - last.y);
}

static void drag(KlImageLayer *layer, KlPoint start, KlPoint now)
{
    if (distance_gone(layer, now) >= fmax(LEAST_GAP, GAP_PER_RADIUS * radius_of(layer)))
        add_point(layer, now, pressure_now(layer));
}

static void end_drag(KlImageLayer *layer, KlPoint start, KlPoint end)
{
    if (distance_gone(layer, end) >= 1)
        add_point(layer, end, KL_BRUSH_LAYER(layer)->last.pressure);
}

/* The arrow keys pan, as they do with no tool. Having this gets the layer the other keys. */
static gboolean nudge(KlImageLayer *layer, KlPoint move)
{
    return FALSE;
}

static gboolean on_size_key(GtkWidget *widget, GVariant *factor, void *data)
{
    KlImageLayer *layer = KL_IMAGE_LAYER(widget);

    kl_canvas_tool_set_brush(
        kl_image_layer_models(layer)->tool, KL_BRUSH_SIZE,
        rounded(setting(layer, KL_BRUSH_SIZE) * g_variant_get_double(factor), 1000));
    return TRUE;
}

/* ---- The outline ---- */

static void on_motion(KlBrushLayer *self, double x, double y)
{
    self->pointer = (KlPoint){ x, y };
    self->has_pointer = TRUE;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_leave(KlBrushLayer *self)
{
    self->has_pointer = FALSE;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void kl_brush_layer_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    KlBrushLayer *self = KL_BRUSH_LAYER(widget);
    KlImageLayer *layer = KL_IMAGE_LAYER(widget);
    KlPoint at = self->pointer;
    double radius = radius_of(layer);
    float reach = ceilf((float)radius) + 4;
    graphene_rect_t bounds = GRAPHENE_RECT_INIT(floorf((float)at.x) - reach,
                                                floorf((float)at.y) - reach, 2 * reach, 2 * reach);

    if (!self->has_pointer ||
        !graphene_rect_intersection(&bounds,
                                    &GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(widget),
                                                        (float)gtk_widget_get_height(widget)),
                                    &bounds))
        return;

    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &bounds);

    cairo_arc(cr, at.x, at.y, radius, 0, 2 * G_PI);
    kl_paint_outlined(cr, 1);
    cairo_set_dash(cr, (double[]){ 3, 5 }, 2, 0);
    if (setting(layer, KL_BRUSH_SOFTNESS) > 0)
        cairo_arc(cr, at.x, at.y, radius * (1 - setting(layer, KL_BRUSH_SOFTNESS) / 100), 0,
                  2 * G_PI);
    kl_paint_outlined(cr, 1);
    cairo_destroy(cr);
}

static void kl_brush_layer_class_init(KlBrushLayerClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    KlImageLayerClass *layer_class = KL_IMAGE_LAYER_CLASS(class);

    widget_class->snapshot = kl_brush_layer_snapshot;
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_bracketleft, 0, on_size_key, "d",
                                 1 / SIZE_STEP);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_bracketright, 0, on_size_key, "d",
                                 SIZE_STEP);
    layer_class->tool = KL_TOOL_BRUSH;
    layer_class->cursor = "crosshair";
    layer_class->begin_drag = begin_drag;
    layer_class->drag = drag;
    layer_class->end_drag = end_drag;
    layer_class->nudge = nudge;
}

static void kl_brush_layer_init(KlBrushLayer *self)
{
    GtkEventController *motion = gtk_event_controller_motion_new();

    g_signal_connect_swapped(motion, "enter", G_CALLBACK(on_motion), self);
    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), self);
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), self);
    gtk_widget_add_controller(GTK_WIDGET(self), motion);
    kl_ui_set_accessible_name(GTK_WIDGET(self), _("Brush"));
}
