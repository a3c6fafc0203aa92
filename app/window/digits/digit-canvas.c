#include "window/digits/digit-canvas.h"

#include "window/ui.h"
#include "window/view/image-paint.h"

#include <glib/gi18n.h>
#include <math.h>

/* As shares of the canvas's side. */
#define PEN_WIDTH 0.045
#define LEAST_STEP 0.004
#define KEY_STEP 0.0625

enum {
    MAX_HISTORY = 200
};

typedef struct {
    KlStrokes *strokes;
    KlSharedMemory *picture;
    GdkTexture *texture;
} State;

struct _KlDigitCanvas {
    GtkWidget parent;
    GArray *history; /* of State; never empty */
    guint current;
    gboolean drawing;

    gboolean has_pen; /* the keys have been used, and move a pen that shows */
    double pen_x, pen_y;
};

G_DEFINE_FINAL_TYPE(KlDigitCanvas, kl_digit_canvas, GTK_TYPE_WIDGET)

static guint changed_signal;

static void state_clear(void *data)
{
    State *state = data;

    kl_strokes_free(state->strokes);
    g_clear_pointer(&state->picture, kl_shared_memory_unref);
    g_clear_object(&state->texture);
}

static State *current(KlDigitCanvas *self)
{
    return &g_array_index(self->history, State, self->current);
}

static void changed(KlDigitCanvas *self)
{
    gtk_widget_queue_draw(GTK_WIDGET(self));
    g_signal_emit(self, changed_signal, 0);
}

static void push(KlDigitCanvas *self, State state)
{
    g_array_set_size(self->history, self->current + 1);
    g_array_append_val(self->history, state);
    if (self->history->len > MAX_HISTORY)
        g_array_remove_index(self->history, 0);
    self->current = self->history->len - 1;
    self->drawing = FALSE;
}

const KlStrokes *kl_digit_canvas_get_strokes(KlDigitCanvas *self)
{
    return current(self)->strokes;
}

KlSharedMemory *kl_digit_canvas_get_picture(KlDigitCanvas *self)
{
    return current(self)->picture;
}

gboolean kl_digit_canvas_is_empty(KlDigitCanvas *self)
{
    return current(self)->strokes->count == 0 && !current(self)->picture;
}

void kl_digit_canvas_clear(KlDigitCanvas *self)
{
    if (kl_digit_canvas_is_empty(self))
        return;
    push(self, (State){ kl_strokes_new() });
    changed(self);
}

void kl_digit_canvas_set_picture(KlDigitCanvas *self, KlSharedMemory *picture)
{
    push(self, (State){ kl_strokes_new(), kl_shared_memory_ref(picture) });
    changed(self);
}

void kl_digit_canvas_resolve_picture(KlDigitCanvas *self, KlSharedMemory *picture,
                                     GdkTexture *texture)
{
    for (guint i = 0; i < self->history->len; i++) {
        State *state = &g_array_index(self->history, State, i);

        if (state->picture != picture)
            continue;
        if (texture) {
            g_set_object(&state->texture, texture);
        } else if (i > 0) {
            g_array_remove_index(self->history, i);
            self->current -= self->current >= i;
        }
        changed(self);
        return;
    }
}

gboolean kl_digit_canvas_can_step(KlDigitCanvas *self, int direction)
{
    return direction < 0 ? self->current > 0 : self->current + 1 < self->history->len;
}

void kl_digit_canvas_step(KlDigitCanvas *self, int direction)
{
    if (!kl_digit_canvas_can_step(self, direction))
        return;
    self->current += direction;
    self->drawing = FALSE;
    changed(self);
}

static void add_point(KlDigitCanvas *self, double x, double y, gboolean starts_stroke)
{
    KlStrokes *strokes = current(self)->strokes;
    double side = gtk_widget_get_width(GTK_WIDGET(self));

    x = CLAMP(x / side, 0, 1);
    y = CLAMP(y / side, 0, 1);
    /* Steps finer than this are only the jitter of whole pixels. */
    if (starts_stroke || hypot(x - strokes->points[strokes->count - 1].x,
                               y - strokes->points[strokes->count - 1].y) >= LEAST_STEP)
        kl_strokes_add(strokes, x, y, starts_stroke);
}

static void begin_stroke(KlDigitCanvas *self, double x, double y)
{
    push(self, (State){ kl_strokes_copy(current(self)->strokes) });
    self->drawing = TRUE;
    add_point(self, x, y, TRUE);
    changed(self);
}

/* The arrows move the pen, and the space bar lowers and lifts it. */
static gboolean on_key(KlDigitCanvas *self, guint key)
{
    int dx = (key == GDK_KEY_Right) - (key == GDK_KEY_Left);
    int dy = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);
    double side = gtk_widget_get_width(GTK_WIDGET(self));
    gboolean is_down = self->has_pen && self->drawing;

    if (!dx && !dy && key != GDK_KEY_space)
        return GDK_EVENT_PROPAGATE;
    self->has_pen = TRUE;
    self->drawing = is_down && key != GDK_KEY_space;
    self->pen_x = CLAMP(self->pen_x + dx * KEY_STEP, 0, 1);
    self->pen_y = CLAMP(self->pen_y + dy * KEY_STEP, 0, 1);
    if (self->drawing)
        add_point(self, self->pen_x * side, self->pen_y * side, FALSE);
    else if (!is_down && key == GDK_KEY_space)
        begin_stroke(self, self->pen_x * side, self->pen_y * side);
    changed(self);
    return GDK_EVENT_STOP;
}

static void on_drag_begin(KlDigitCanvas *self, double x, double y, GtkGesture *drag)
{
    gtk_gesture_set_state(drag, GTK_EVENT_SEQUENCE_CLAIMED);
    gtk_widget_grab_focus(GTK_WIDGET(self));
    self->has_pen = FALSE;
    begin_stroke(self, x, y);
}

static void on_drag_update(KlDigitCanvas *self, double dx, double dy, GtkGestureDrag *drag)
{
    GdkEvent *event = gtk_event_controller_get_current_event(GTK_EVENT_CONTROLLER(drag));
    gboolean moved = event && gdk_event_get_event_type(event) == GDK_MOTION_NOTIFY;
    guint n_skipped = 0;
    /* GTK gives one event a frame. Without those between, a quick curve would have corners. */
    g_autofree GdkTimeCoord *skipped = moved ? gdk_event_get_history(event, &n_skipped) : NULL;
    double x = 0;
    double y = 0;
    double surface_x = 0;
    double surface_y = 0;

    if (!self->drawing || !gtk_gesture_drag_get_start_point(drag, &x, &y))
        return;
    if (moved)
        gdk_event_get_position(event, &surface_x, &surface_y);
    for (guint i = 0; i < n_skipped; i++) {
        if (skipped[i].flags & GDK_AXIS_FLAG_X)
            add_point(self, x + dx + skipped[i].axes[GDK_AXIS_X] - surface_x,
                      y + dy + skipped[i].axes[GDK_AXIS_Y] - surface_y, FALSE);
    }
    add_point(self, x + dx, y + dy, FALSE);
    changed(self);
}

/* Curves from the middle of each step to the middle of the next, pulled toward the point between.
 */
static void trace(cairo_t *cr, const KlStrokes *strokes)
{
    for (int i = 0; i < strokes->count; i++) {
        const KlStrokePoint *point = &strokes->points[i];
        gboolean last = i + 1 == strokes->count || point[1].starts_stroke;

        if (point->starts_stroke)
            cairo_move_to(cr, point->x, point->y);
        if (last)
            cairo_line_to(cr, point->x, point->y);
        else
            cairo_curve_to(cr, point->x, point->y, point->x, point->y, (point->x + point[1].x) / 2,
                           (point->y + point[1].y) / 2);
    }
}

static void paint_hint(GtkWidget *widget, GtkSnapshot *snapshot, const char *text, GdkRGBA ink,
                       float side)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, text);
    int height = 0;

    pango_layout_set_width(layout, (int)side * PANGO_SCALE);
    pango_layout_set_alignment(layout, PANGO_ALIGN_CENTER);
    pango_layout_get_pixel_size(layout, NULL, &height);
    gtk_snapshot_save(snapshot);
    ink.alpha *= 0.45f;
    gtk_snapshot_translate(snapshot, &GRAPHENE_POINT_INIT(0, roundf((side - (float)height) / 2)));
    gtk_snapshot_append_layout(snapshot, layout, &ink);
    gtk_snapshot_restore(snapshot);
}

static void paint_picture(GtkSnapshot *snapshot, GdkTexture *texture, float side)
{
    float width = (float)gdk_texture_get_width(texture);
    float height = (float)gdk_texture_get_height(texture);
    float scale = side / MAX(width, height);
    graphene_rect_t bounds = GRAPHENE_RECT_INIT(
        (side - width * scale) / 2, (side - height * scale) / 2, width * scale, height * scale);

    /* Ink of any colour on a transparent ground shows against this. */
    kl_paint_checkerboard(snapshot, &bounds);
    gtk_snapshot_append_texture(snapshot, texture, &bounds);
}

/* A ring while it is lifted, and a dot while it draws. */
static void paint_pen(KlDigitCanvas *self, GtkSnapshot *snapshot, float side)
{
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(0, 0, side, side));
    GdkRGBA color;

    gtk_style_context_lookup_color(gtk_widget_get_style_context(GTK_WIDGET(self)), "accent_color",
                                   &color);
    gdk_cairo_set_source_rgba(cr, &color);
    cairo_arc(cr, self->pen_x * side, self->pen_y * side, PEN_WIDTH * side * 0.7, 0, 2 * G_PI);
    if (self->drawing)
        cairo_fill_preserve(cr);
    cairo_stroke(cr);
    cairo_destroy(cr);
}

static void kl_digit_canvas_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    KlDigitCanvas *self = KL_DIGIT_CANVAS(widget);
    float side = (float)gtk_widget_get_width(widget);
    GdkRGBA ink;

    gtk_style_context_get_color(gtk_widget_get_style_context(widget), &ink);
    if (kl_digit_canvas_is_empty(self)) {
        paint_hint(widget, snapshot,
                   self->has_pen ? _("Space lowers the pen") : _("Draw a digit here"), ink, side);
    } else if (current(self)->texture) {
        paint_picture(snapshot, current(self)->texture, side);
    } else {
        cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(0, 0, side, side));

        cairo_scale(cr, side, side);
        cairo_set_line_width(cr, PEN_WIDTH);
        cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
        cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
        gdk_cairo_set_source_rgba(cr, &ink);
        trace(cr, current(self)->strokes);
        cairo_stroke(cr);
        cairo_destroy(cr);
    }
    if (self->has_pen)
        paint_pen(self, snapshot, side);
}

static void kl_digit_canvas_finalize(GObject *object)
{
    g_array_unref(KL_DIGIT_CANVAS(object)->history);
    G_OBJECT_CLASS(kl_digit_canvas_parent_class)->finalize(object);
}

static void kl_digit_canvas_class_init(KlDigitCanvasClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_digit_canvas_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = kl_digit_canvas_snapshot;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
    changed_signal = kl_signal_new(KL_TYPE_DIGIT_CANVAS, "changed", G_TYPE_NONE);
}

static void kl_digit_canvas_init(KlDigitCanvas *self)
{
    GtkGesture *drag = gtk_gesture_drag_new();
    GtkEventController *keys = gtk_event_controller_key_new();

    self->pen_x = self->pen_y = 0.5;
    self->history = g_array_new(FALSE, FALSE, sizeof(State));
    g_array_set_clear_func(self->history, state_clear);
    g_array_append_vals(self->history, &(State){ kl_strokes_new() }, 1);
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drag));
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), "crosshair");
    kl_ui_set_accessible_name(GTK_WIDGET(self), _("Canvas"));
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   _("The arrow keys move the pen, and Space lowers or lifts it"),
                                   -1);
}
