#include "window/view/point-handles.h"

#include "window/ui.h"

#include <math.h>

#define HANDLE_SIDE 28

/* How far an arrow key moves a ring, without Shift and with it. */
#define KEY_PIXELS 2.0
#define COARSE_KEY_PIXELS 20.0

typedef struct {
    double x, y;
} Point;

typedef struct {
    GtkWidget *ring;
    guint step;
    int param;
} Handle;

struct _KlPointHandles {
    GtkWidget parent;
    KlDocument *document;
    GArray *handles;
    KlRect image;

    /* Of the drag that is under way, or the key that is held. */
    guint gesture; /* or 0 */
    guint held;    /* an index into the handles */
    Point start;   /* where that was, in GTK's pixels */
};

G_DEFINE_FINAL_TYPE(KlPointHandles, kl_point_handles, GTK_TYPE_WIDGET)

static Handle *handle_at(KlPointHandles *self, guint index)
{
    return &g_array_index(self->handles, Handle, index);
}

gboolean kl_point_handles_is_empty(KlPointHandles *self)
{
    return self->handles->len == 0;
}

/* ---- From a step's input to the screen, and back ---- */

/* Points run from 0 to 1, so of all that can follow their step, only turning and mirroring move
 * them. */
static KlOrientation orientation_of(const KlStep *step)
{
    gboolean prevails = step->enabled && step->opacity >= 0.5;

    return prevails ? kl_step_outline(step).turn : (KlOrientation){ 0 };
}

static Point mirror(Point point, KlOrientation orientation)
{
    return (Point){ orientation.mirror_x ? 1 - point.x : point.x,
                    orientation.mirror_y ? 1 - point.y : point.y };
}

static Point transpose(Point point, KlOrientation orientation)
{
    return orientation.transpose ? (Point){ point.y, point.x } : point;
}

static Point position_of(KlPointHandles *self, const Handle *handle)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    const double *value = kl_step_value(kl_recipe_step(recipe, handle->step), handle->param);
    double scale = gtk_widget_get_scale_factor(GTK_WIDGET(self));
    Point point = { value[0], value[1] };

    for (guint i = handle->step + 1; i < recipe->len; i++) {
        KlOrientation orientation = orientation_of(kl_recipe_step(recipe, i));

        point = transpose(mirror(point, orientation), orientation);
    }
    return (Point){ (self->image.x + point.x * self->image.width) / scale,
                    (self->image.y + point.y * self->image.height) / scale };
}

static void move_to(KlPointHandles *self, const Handle *handle, Point position)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    KlStep step = *kl_recipe_step(recipe, handle->step);
    double *value = kl_step_value(&step, handle->param);
    double scale = gtk_widget_get_scale_factor(GTK_WIDGET(self));
    Point point = { (position.x * scale - self->image.x) / self->image.width,
                    (position.y * scale - self->image.y) / self->image.height };
    /* As few decimals as tell the screen's pixels apart. */
    double steps = pow(10, ceil(log10(MAX(self->image.width, self->image.height))));

    for (guint i = recipe->len - 1; i > handle->step; i--) {
        KlOrientation orientation = orientation_of(kl_recipe_step(recipe, i));

        point = mirror(transpose(point, orientation), orientation);
    }
    value[0] = round(CLAMP(point.x, 0, 1) * steps) / steps;
    value[1] = round(CLAMP(point.y, 0, 1) * steps) / steps;
    kl_document_set_step(self->document, handle->step, &step, self->gesture);
}

static void kl_point_handles_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    KlPointHandles *self = KL_POINT_HANDLES(widget);

    for (guint i = 0; i < self->handles->len; i++) {
        Point centre = position_of(self, handle_at(self, i));
        KlRect square = { (int)lround(centre.x) - HANDLE_SIDE / 2,
                          (int)lround(centre.y) - HANDLE_SIDE / 2, HANDLE_SIDE, HANDLE_SIDE };

        kl_ui_allocate(handle_at(self, i)->ring, square);
    }
}

void kl_point_handles_place(KlPointHandles *self, KlRect image)
{
    if (memcmp(&image, &self->image, sizeof image) == 0)
        return;
    self->image = image;
    gtk_widget_set_visible(GTK_WIDGET(self), image.width > 0);
    gtk_widget_queue_allocate(GTK_WIDGET(self));
}

/* ---- Dragging ---- */

/* A press that is not on a ring is left to the image view. */
static void on_drag_begin(KlPointHandles *self, double x, double y, GtkGesture *drag)
{
    GtkWidget *picked = gtk_widget_pick(GTK_WIDGET(self), x, y, GTK_PICK_DEFAULT);

    self->gesture = 0;
    for (guint i = 0; i < self->handles->len; i++) {
        if (handle_at(self, i)->ring == picked) {
            self->gesture = kl_ui_new_gesture();
            self->held = i;
            self->start = position_of(self, handle_at(self, i));
        }
    }
    gtk_gesture_set_state(drag,
                          self->gesture ? GTK_EVENT_SEQUENCE_CLAIMED : GTK_EVENT_SEQUENCE_DENIED);
}

static void on_drag_update(KlPointHandles *self, double dx, double dy)
{
    if (self->gesture && self->held < self->handles->len && self->image.width > 0)
        move_to(self, handle_at(self, self->held),
                (Point){ self->start.x + dx, self->start.y + dy });
}

static gboolean on_key_pressed(KlPointHandles *self, guint key, guint code, GdkModifierType keys)
{
    int dx = (key == GDK_KEY_Right) - (key == GDK_KEY_Left);
    int dy = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);
    double step = keys & GDK_SHIFT_MASK ? COARSE_KEY_PIXELS : KEY_PIXELS;

    for (guint i = 0; i < self->handles->len && (dx || dy); i++) {
        if (!gtk_widget_is_focus(handle_at(self, i)->ring))
            continue;

        Point from = position_of(self, handle_at(self, i));

        if (!self->gesture)
            self->gesture = kl_ui_new_gesture();
        move_to(self, handle_at(self, i), (Point){ from.x + dx * step, from.y + dy * step });
    }
    return dx || dy;
}

static void end_gesture(KlPointHandles *self)
{
    self->gesture = 0;
}

/* ---- Following the document ---- */

static void show_handle(KlPointHandles *self, guint index, guint step, int param)
{
    const KlFilter *filter = kl_recipe_step(kl_document_recipe(self->document), step)->filter;
    g_autofree char *name = kl_ui_name_param(filter, param);

    if (index == self->handles->len) {
        Handle handle = { g_object_new(ADW_TYPE_BIN, "css-name", "ring", "focusable", TRUE, NULL) };

        gtk_widget_set_cursor_from_name(handle.ring, "move");
        gtk_widget_set_parent(handle.ring, GTK_WIDGET(self));
        g_array_append_val(self->handles, handle);
    }

    Handle *handle = handle_at(self, index);

    handle->step = step;
    handle->param = param;
    gtk_widget_set_tooltip_text(handle->ring, name);
    kl_ui_set_accessible_name(handle->ring, name);
}

static void show_document(KlPointHandles *self)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    guint count = 0;

    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);

        for (int p = 0; step->enabled && p < step->filter->n_params; p++) {
            if (step->filter->params[p].type == KL_PARAM_POINT)
                show_handle(self, count++, i, p);
        }
    }
    g_array_set_size(self->handles, count);
    gtk_widget_queue_allocate(GTK_WIDGET(self));
}

void kl_point_handles_set_document(KlPointHandles *self, KlDocument *document)
{
    self->document = g_object_ref(document);
    g_signal_connect_object(document, "changed", G_CALLBACK(show_document), self,
                            G_CONNECT_SWAPPED);
    show_document(self);
}

static void clear_handle(void *handle)
{
    gtk_widget_unparent(((Handle *)handle)->ring);
}

static void kl_point_handles_dispose(GObject *object)
{
    KlPointHandles *self = KL_POINT_HANDLES(object);

    g_clear_pointer(&self->handles, g_array_unref);
    g_clear_object(&self->document);
    G_OBJECT_CLASS(kl_point_handles_parent_class)->dispose(object);
}

static void kl_point_handles_class_init(KlPointHandlesClass *class)
{
    G_OBJECT_CLASS(class)->dispose = kl_point_handles_dispose;
    GTK_WIDGET_CLASS(class)->size_allocate = kl_point_handles_size_allocate;
}

static void kl_point_handles_init(KlPointHandles *self)
{
    GtkGesture *drag = gtk_gesture_drag_new();
    GtkEventController *keys = gtk_event_controller_key_new();

    self->handles = g_array_new(FALSE, FALSE, sizeof(Handle));
    g_array_set_clear_func(self->handles, clear_handle);
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(end_gesture), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drag));
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key_pressed), self);
    g_signal_connect_swapped(keys, "key-released", G_CALLBACK(end_gesture), self);
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
}
