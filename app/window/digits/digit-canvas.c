#include "window/digits/digit-canvas.h"

#include "window/digits/canvas-paint.h"
#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

/* As shares of the height of a line of writing. */
#define PEN_WIDTH 0.032
#define LEAST_STEP 0.004
#define KEY_STEP 0.0625

/* A line is the sheet's height, but no more than this share of its width. */
#define TALLEST_LINE 0.45

enum {
    MAX_HISTORY = 200,
    TRAIL_LENGTH = 3,
    CLICK_SLACK = 4 /* how many pixels a click may slip */
};

typedef struct {
    KlStrokes *strokes;
    KlSharedMemory *picture;
    GdkTexture *texture;
    KlDigitBox sheet; /* what showed when the last stroke began. At any size, all of it does. */
} State;

struct _KlDigitCanvas {
    GtkWidget parent;
    GArray *history; /* of State; never empty */
    guint current;
    gboolean drawing;
    gboolean may_be_click; /* the pointer is down in a box or on a picture, and has not moved */
    KlFindings *findings;

    gboolean has_pen;    /* the keys have been used, and move a pen that shows */
    double pen_x, pen_y; /* as shares of the widget */
    graphene_point_t
        trail[TRAIL_LENGTH]; /* where that pen last drew, in the widget; newest first */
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

static KlCanvasScene scene_of(KlDigitCanvas *self)
{
    const State *state = current(self);
    double width = MAX(gtk_widget_get_width(GTK_WIDGET(self)), 1);
    double height = MAX(gtk_widget_get_height(GTK_WIDGET(self)), 1);
    KlDigitBox sheet = state->sheet.width > 0 ? state->sheet : (KlDigitBox){ 0, 0, width, height };
    double scale = fmin(width / sheet.width, height / sheet.height);

    return (KlCanvasScene){
        .widget = GTK_WIDGET(self),
        .strokes = state->strokes,
        .texture = state->texture,
        .findings = self->findings,
        .scale = scale,
        .left = width / 2 - (sheet.x + sheet.width / 2) * scale,
        .top = height / 2 - (sheet.y + sheet.height / 2) * scale,
        .pen_width = PEN_WIDTH * fmin(height, TALLEST_LINE * width),
    };
}

static double line_height(KlDigitCanvas *self)
{
    return scene_of(self).pen_width / PEN_WIDTH;
}

static void changed(KlDigitCanvas *self)
{
    kl_findings_forget_choices(self->findings);
    gtk_widget_queue_draw(GTK_WIDGET(self));
    g_signal_emit(self, changed_signal, 0);
}

/* The boxes of one picture do not fit another, nor strokes. */
static void prepare_for(KlDigitCanvas *self, const State *next)
{
    if (next->picture != current(self)->picture)
        kl_findings_set(self->findings, NULL);
}

static void push(KlDigitCanvas *self, State state)
{
    prepare_for(self, &state);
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
            state->sheet = (KlDigitBox){ 0, 0, gdk_texture_get_width(texture),
                                         gdk_texture_get_height(texture) };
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
    prepare_for(self, current(self) + direction);
    self->current += direction;
    self->drawing = FALSE;
    changed(self);
}

/* @x and @y are in the widget. */
static void add_point(KlDigitCanvas *self, double x, double y, gboolean starts_stroke)
{
    KlStrokes *strokes = current(self)->strokes;
    KlCanvasScene scene = scene_of(self);
    double least_step = LEAST_STEP * line_height(self) / scene.scale;

    x = (CLAMP(x, 0, gtk_widget_get_width(scene.widget)) - scene.left) / scene.scale;
    y = (CLAMP(y, 0, gtk_widget_get_height(scene.widget)) - scene.top) / scene.scale;
    /* Steps finer than this are only the jitter of whole pixels. */
    if (starts_stroke || hypot(x - strokes->points[strokes->count - 1].x,
                               y - strokes->points[strokes->count - 1].y) >= least_step)
        kl_strokes_add(strokes, x, y, starts_stroke);
}

static void begin_stroke(KlDigitCanvas *self, double x, double y)
{
    KlCanvasScene scene = scene_of(self);
    KlDigitBox sheet = { -scene.left / scene.scale, -scene.top / scene.scale,
                         gtk_widget_get_width(scene.widget) / scene.scale,
                         gtk_widget_get_height(scene.widget) / scene.scale };

    push(self, (State){ kl_strokes_copy(scene.strokes), .sheet = sheet });
    self->drawing = TRUE;
    add_point(self, x, y, TRUE);
    changed(self);
}

/* The ink follows the mean of the pen's last places. That makes slopes and curves of the keys'
 * stairs and corners, which no hand writes and no model knows. */
static void draw_with_pen(KlDigitCanvas *self, graphene_point_t pen, gboolean starts_stroke)
{
    double x = 0;
    double y = 0;

    for (int i = TRAIL_LENGTH - 1; i >= 0; i--) {
        self->trail[i] = i == 0 || starts_stroke ? pen : self->trail[i - 1];
        x += self->trail[i].x / TRAIL_LENGTH;
        y += self->trail[i].y / TRAIL_LENGTH;
    }
    if (starts_stroke) {
        begin_stroke(self, x, y);
        return;
    }
    add_point(self, x, y, FALSE);
    if (!self->drawing)
        add_point(self, pen.x, pen.y, FALSE);
    changed(self);
}

/* The arrows move the pen, and the space bar lowers and lifts it. */
static gboolean on_key(KlDigitCanvas *self, guint key)
{
    int dx = (key == GDK_KEY_Right) - (key == GDK_KEY_Left);
    int dy = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);
    double width = MAX(gtk_widget_get_width(GTK_WIDGET(self)), 1);
    double height = MAX(gtk_widget_get_height(GTK_WIDGET(self)), 1);
    double step = KEY_STEP * line_height(self);
    gboolean is_down = self->has_pen && self->drawing;

    if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down) {
        kl_findings_step_place(self->findings, key == GDK_KEY_Page_Up ? -1 : 1);
        return GDK_EVENT_STOP;
    }
    if (!dx && !dy && key != GDK_KEY_space)
        return GDK_EVENT_PROPAGATE;
    self->has_pen = TRUE;
    self->drawing = is_down && key != GDK_KEY_space;
    self->pen_x = CLAMP(self->pen_x + dx * step / width, 0, 1);
    self->pen_y = CLAMP(self->pen_y + dy * step / height, 0, 1);
    if (is_down || key == GDK_KEY_space)
        draw_with_pen(
            self, GRAPHENE_POINT_INIT((float)(self->pen_x * width), (float)(self->pen_y * height)),
            !is_down);
    gtk_widget_queue_draw(GTK_WIDGET(self));
    return GDK_EVENT_STOP;
}

static void on_drag_begin(KlDigitCanvas *self, double x, double y, GtkGesture *drag)
{
    KlCanvasScene scene = scene_of(self);

    gtk_gesture_set_state(drag, GTK_EVENT_SEQUENCE_CLAIMED);
    gtk_widget_grab_focus(GTK_WIDGET(self));
    gtk_widget_queue_draw(GTK_WIDGET(self));
    self->has_pen = self->drawing = FALSE;
    self->may_be_click = scene.texture || kl_canvas_place_at(&scene, x, y) >= 0;
    if (!self->may_be_click)
        begin_stroke(self, x, y);
}

static void on_drag_end(KlDigitCanvas *self, double dx, double dy, GtkGestureDrag *drag)
{
    KlCanvasScene scene = scene_of(self);
    double x = 0;
    double y = 0;

    if (self->may_be_click && gtk_gesture_drag_get_start_point(drag, &x, &y))
        kl_findings_choose_place(self->findings, kl_canvas_place_at(&scene, x, y));
    self->may_be_click = FALSE;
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

    gtk_gesture_drag_get_start_point(drag, &x, &y);
    if (self->may_be_click && hypot(dx, dy) > CLICK_SLACK) {
        self->may_be_click = FALSE;
        begin_stroke(self, x, y);
    }
    if (!self->drawing)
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

static void paint_hint(GtkWidget *widget, GtkSnapshot *snapshot, const char *text)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, text);
    int height = 0;
    GdkRGBA ink;

    pango_layout_set_width(layout, gtk_widget_get_width(widget) * PANGO_SCALE);
    pango_layout_set_alignment(layout, PANGO_ALIGN_CENTER);
    pango_layout_get_pixel_size(layout, NULL, &height);
    gtk_style_context_get_color(gtk_widget_get_style_context(widget), &ink);
    ink.alpha *= 0.55f;

    int top = (gtk_widget_get_height(widget) - height) / 2;

    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot, &GRAPHENE_POINT_INIT(0, (float)top));
    gtk_snapshot_append_layout(snapshot, layout, &ink);
    gtk_snapshot_restore(snapshot);
}

static void kl_digit_canvas_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    KlDigitCanvas *self = KL_DIGIT_CANVAS(widget);
    KlCanvasScene scene = scene_of(self);

    if (kl_digit_canvas_is_empty(self))
        paint_hint(widget, snapshot,
                   self->has_pen ? _("Space lowers the pen") : _("Write a number here"));
    kl_canvas_paint(&scene, snapshot);
    if (self->has_pen)
        kl_canvas_paint_pen(&scene, snapshot, self->pen_x * gtk_widget_get_width(widget),
                            self->pen_y * gtk_widget_get_height(widget), self->drawing);
}

/* A screen reader says the new description of what has the focus, as the canvas does in use. */
static void on_read(KlDigitCanvas *self)
{
    g_autofree char *read =
        kl_findings_get_place(self->findings) ? kl_findings_describe(self->findings) : NULL;

    gtk_accessible_update_property(
        GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
        read ? read : _("The arrow keys move the pen, and Space lowers or lifts it"), -1);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void kl_digit_canvas_bind(KlDigitCanvas *self, KlFindings *findings)
{
    self->findings = findings;
    kl_follow(findings, "changed", on_read, self);
    on_read(self);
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
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drag));
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self), "crosshair");
    kl_ui_set_accessible_name(GTK_WIDGET(self), _("Canvas"));
}
