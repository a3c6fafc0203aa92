#include "window/params/curve-editor.h"

#include "base/param.h"
#include "window/ui.h"

#include <math.h>

/* In GTK's pixels. */
#define INSET 7.0
#define GRIP 12.0
#define POINT_RADIUS 4.5
#define DROP_DISTANCE 40.0 /* outside, from where a dragged point is removed */

#define LEVEL (1.0 / 255)
#define COARSE_KEY_LEVELS 10
#define LEAST_GAP 0.008

enum {
    NONE = -1,
};

struct _KlCurveEditor {
    GtkWidget parent;
    KlCurve curve;
    float bins[KL_HISTOGRAM_BINS]; /* from 0 to 1 */
    int selected;

    guint gesture;
    KlCurve grabbed; /* as it was when the drag began, with the point that is held */
    int held;
};

G_DEFINE_FINAL_TYPE(KlCurveEditor, kl_curve_editor, GTK_TYPE_WIDGET)

const KlCurve *kl_curve_editor_get_curve(KlCurveEditor *self)
{
    return &self->curve;
}

const KlPoint *kl_curve_editor_get_selected(KlCurveEditor *self)
{
    return self->selected != NONE ? &self->curve.points[self->selected] : NULL;
}

guint kl_curve_editor_get_gesture(KlCurveEditor *self)
{
    return self->gesture;
}

static void show(KlCurveEditor *self, const KlCurve *curve, int selected)
{
    self->curve = *curve;
    self->selected = selected;
    gtk_widget_queue_draw(GTK_WIDGET(self));
    g_signal_emit_by_name(self, "selected");
}

void kl_curve_editor_set_curve(KlCurveEditor *self, const KlCurve *curve)
{
    show(self, curve, curve->count == self->curve.count ? self->selected : NONE);
}

/* A spike at either end would flatten all else, so those may run off the top. */
void kl_curve_editor_set_histogram(KlCurveEditor *self, const float bins[KL_HISTOGRAM_BINS])
{
    float most = 1;

    for (int i = 1; bins && i < KL_HISTOGRAM_BINS - 1; i++)
        most = fmaxf(most, bins[i]);
    for (int i = 0; i < KL_HISTOGRAM_BINS; i++)
        self->bins[i] = bins ? fminf(sqrtf(bins[i] / most) * 0.9f, 1) : 0;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* ---- Editing ---- */

static KlPoint plot_size(KlCurveEditor *self)
{
    return (KlPoint){ gtk_widget_get_width(GTK_WIDGET(self)) - 2 * INSET,
                      gtk_widget_get_height(GTK_WIDGET(self)) - 2 * INSET };
}

static KlPoint to_screen(KlCurveEditor *self, KlPoint point)
{
    return (KlPoint){ INSET + point.x * plot_size(self).x,
                      INSET + (1 - point.y) * plot_size(self).y };
}

static void edit(KlCurveEditor *self, const KlCurve *curve, int selected)
{
    show(self, curve, selected);
    g_signal_emit_by_name(self, "edited");
}

static double tidy(double value)
{
    return kl_round_within(value, 1000, (KlRange){ 0, 1 });
}

/* It stays between its neighbours. */
static KlCurve with_moved(KlCurve curve, int index, KlPoint to)
{
    KlPoint *point = &curve.points[index];
    double least = index > 0 ? point[-1].x + LEAST_GAP : 0;
    double most = index + 1 < curve.count ? point[1].x - LEAST_GAP : 1;

    *point = (KlPoint){ least < most ? tidy(CLAMP(to.x, least, most)) : point->x, tidy(to.y) };
    return curve;
}

static KlCurve without(KlCurve curve, int index)
{
    curve.count--;
    memmove(&curve.points[index], &curve.points[index + 1],
            (curve.count - index) * sizeof(KlPoint));
    return curve;
}

/* Returns the index of the new point; or of the nearest, if there is no room for one. */
static int insert(KlCurve *curve, KlPoint point)
{
    int index = 0;

    while (index < curve->count && curve->points[index].x < point.x - LEAST_GAP)
        index++;
    if (curve->count == KL_MAX_CURVE_POINTS ||
        (index < curve->count && curve->points[index].x < point.x + LEAST_GAP))
        return MIN(index, curve->count - 1);
    memmove(&curve->points[index + 1], &curve->points[index],
            (curve->count++ - index) * sizeof point);
    curve->points[index] = (KlPoint){ tidy(point.x), tidy(point.y) };
    return index;
}

static int find_point(KlCurveEditor *self, double x, double y)
{
    double least = GRIP;
    int nearest = NONE;

    for (int i = 0; i < self->curve.count; i++) {
        KlPoint at = to_screen(self, self->curve.points[i]);

        if (hypot(at.x - x, at.y - y) < least) {
            least = hypot(at.x - x, at.y - y);
            nearest = i;
        }
    }
    return nearest;
}

static void remove_point(KlCurveEditor *self, int index)
{
    if (index == NONE || self->curve.count == 2)
        return;

    KlCurve curve = without(self->curve, index);

    edit(self, &curve, NONE);
}

/* A new point near the line goes on it, so that a click alone changes nothing. */
static void on_drag_begin(KlCurveEditor *self, double x, double y, GtkGesture *drag)
{
    KlSpline spline = kl_spline_through(self->curve);
    KlPoint point = { CLAMP((x - INSET) / plot_size(self).x, 0, 1),
                      1 - (y - INSET) / plot_size(self).y };

    gtk_gesture_set_state(drag, GTK_EVENT_SEQUENCE_CLAIMED);
    gtk_widget_grab_focus(GTK_WIDGET(self));
    self->gesture = kl_ui_new_gesture();
    self->grabbed = self->curve;
    self->held = find_point(self, x, y);
    if (gtk_gesture_single_get_current_button(GTK_GESTURE_SINGLE(drag)) == GDK_BUTTON_SECONDARY) {
        remove_point(self, self->held);
        self->held = NONE;
        return;
    }
    if (fabs(kl_spline_at(&spline, point.x) - point.y) * plot_size(self).y < GRIP)
        point.y = kl_spline_at(&spline, point.x);
    if (self->held == NONE)
        self->held = insert(&self->grabbed, point);
    edit(self, &self->grabbed, self->held);
}

static void on_drag_update(KlCurveEditor *self, double dx, double dy)
{
    if (self->held == NONE || (dx == 0 && dy == 0))
        return;

    KlPoint size = plot_size(self);
    KlPoint from = self->grabbed.points[self->held];
    KlPoint to = { from.x + dx / size.x, from.y - dy / size.y };
    double outside = fmax((fabs(to.x - 0.5) - 0.5) * size.x, (fabs(to.y - 0.5) - 0.5) * size.y);
    gboolean drops =
        outside > DROP_DISTANCE && self->held > 0 && self->held + 1 < self->grabbed.count;
    KlCurve curve =
        drops ? without(self->grabbed, self->held) : with_moved(self->grabbed, self->held, to);

    edit(self, &curve, drops ? NONE : self->held);
}

static void end_gesture(KlCurveEditor *self)
{
    self->gesture = 0;
}

/* Halfway to the next point, or for the last, to the one before. */
static void add_beside(KlCurveEditor *self, int index)
{
    KlSpline spline = kl_spline_through(self->curve);
    const KlPoint *left = &self->curve.points[MIN(index, self->curve.count - 2)];
    double x = (left[0].x + left[1].x) / 2;
    int added = insert(&spline.curve, (KlPoint){ x, kl_spline_at(&spline, x) });

    edit(self, &spline.curve, added);
}

static gboolean on_key(KlCurveEditor *self, guint key, guint code, GdkModifierType keys)
{
    int dx = (key == GDK_KEY_Right) - (key == GDK_KEY_Left);
    int dy = (key == GDK_KEY_Up) - (key == GDK_KEY_Down);
    double step = LEVEL * (keys & GDK_SHIFT_MASK ? COARSE_KEY_LEVELS : 1);
    int index = MAX(self->selected, 0);
    KlPoint from = self->curve.points[index];
    KlCurve moved =
        with_moved(self->curve, index, (KlPoint){ from.x + dx * step, from.y + dy * step });

    if (!self->gesture)
        self->gesture = kl_ui_new_gesture();
    if (dx && (keys & GDK_CONTROL_MASK))
        show(self, &self->curve, CLAMP(self->selected + dx, 0, self->curve.count - 1));
    else if (dx || dy)
        edit(self, &moved, index);
    else if (key == GDK_KEY_Insert || key == GDK_KEY_Return)
        add_beside(self, index);
    else if (key == GDK_KEY_Delete || key == GDK_KEY_BackSpace)
        remove_point(self, self->selected);
    else
        return GDK_EVENT_PROPAGATE;
    return GDK_EVENT_STOP;
}

/* ---- Drawing ---- */

static void line_to(KlCurveEditor *self, cairo_t *cr, double x, double y)
{
    KlPoint at = to_screen(self, (KlPoint){ x, y });

    cairo_line_to(cr, at.x, at.y);
}

static void draw_ground(KlCurveEditor *self, cairo_t *cr, GdkRGBA ink)
{
    line_to(self, cr, 0, 0);
    for (int i = 0; i < KL_HISTOGRAM_BINS; i++)
        line_to(self, cr, i * LEVEL, self->bins[i]);
    line_to(self, cr, 1, 0);
    cairo_set_source_rgba(cr, ink.red, ink.green, ink.blue, 0.22);
    cairo_fill(cr);
    for (int i = 0; i <= 4; i++) {
        KlPoint at = to_screen(self, (KlPoint){ i / 4.0, i / 4.0 });

        cairo_rectangle(cr, floor(at.x), INSET, 1, plot_size(self).y);
        cairo_rectangle(cr, INSET, floor(at.y), plot_size(self).x, 1);
    }
    cairo_set_source_rgba(cr, 0.5, 0.5, 0.5, 0.25);
    cairo_fill(cr);
    line_to(self, cr, 0, 0);
    line_to(self, cr, 1, 1);
    cairo_set_line_width(cr, 1);
    cairo_stroke(cr);
}

static void kl_curve_editor_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    KlCurveEditor *self = KL_CURVE_EDITOR(widget);
    KlSpline spline = kl_spline_through(self->curve);
    cairo_t *cr = gtk_snapshot_append_cairo(
        snapshot, &GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(widget),
                                      (float)gtk_widget_get_height(widget)));
    GdkRGBA ink;

    gtk_style_context_get_color(gtk_widget_get_style_context(widget), &ink);
    draw_ground(self, cr, ink);
    gdk_cairo_set_source_rgba(cr, &ink);
    cairo_set_line_width(cr, 2);
    for (int i = 0; i < KL_HISTOGRAM_BINS; i++)
        line_to(self, cr, i * LEVEL, kl_spline_at(&spline, i * LEVEL));
    cairo_stroke(cr);
    for (int i = 0; i < self->curve.count; i++) {
        KlPoint at = to_screen(self, self->curve.points[i]);

        cairo_arc(cr, at.x, at.y, POINT_RADIUS + (i == self->selected ? 2 : 0), 0, 2 * G_PI);
        cairo_fill(cr);
    }
    cairo_destroy(cr);
}

static void kl_curve_editor_class_init(KlCurveEditorClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    widget_class->snapshot = kl_curve_editor_snapshot;
    kl_signal_new(KL_TYPE_CURVE_EDITOR, "edited", G_TYPE_NONE);
    kl_signal_new(KL_TYPE_CURVE_EDITOR, "selected", G_TYPE_NONE);
    gtk_widget_class_set_css_name(widget_class, "curve");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("params/curve-editor.ui"));
    gtk_widget_class_bind_template_callback(widget_class, end_gesture);
    gtk_widget_class_bind_template_callback(widget_class, on_drag_begin);
    gtk_widget_class_bind_template_callback(widget_class, on_drag_update);
    gtk_widget_class_bind_template_callback(widget_class, on_key);
}

static void kl_curve_editor_init(KlCurveEditor *self)
{
    self->curve = kl_curve_from_data(NULL);
    self->selected = self->held = NONE;
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), "crosshair");
}
