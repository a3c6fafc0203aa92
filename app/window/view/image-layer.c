#include "window/view/image-layer.h"

#include "window/ui.h"

/* How far an arrow key moves things, without Shift and with it. */
#define KEY_PIXELS 2.0
#define COARSE_KEY_PIXELS 20.0

#define SLOPE_SPAN 0.05

typedef struct {
    const KlModels *models;
    GtkGesture *drag;
    graphene_rect_t image;
    KlPoint start;
    gboolean is_dragging;
    guint gesture; /* or 0 */
} KlImageLayerPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(KlImageLayer, kl_image_layer, GTK_TYPE_WIDGET)

static KlImageLayerPrivate *private_of(KlImageLayer *self)
{
    return kl_image_layer_get_instance_private(self);
}

const KlModels *kl_image_layer_models(KlImageLayer *self)
{
    return private_of(self)->models;
}

graphene_rect_t kl_image_layer_bounds(KlImageLayer *self)
{
    return private_of(self)->image;
}

KlPoint kl_image_layer_to_screen(KlImageLayer *self, guint index, KlPoint point)
{
    const KlModels *models = private_of(self)->models;
    g_autoptr(KlRecipe) recipe = kl_canvas_tool_recipe(models->tool);
    graphene_rect_t bounds = kl_image_layer_bounds(self);

    point = kl_recipe_destination(recipe, index, kl_document_image_size(models->document), point);
    return (KlPoint){ bounds.origin.x + point.x * bounds.size.width,
                      bounds.origin.y + point.y * bounds.size.height };
}

KlPoint kl_image_layer_from_screen(KlImageLayer *self, guint index, KlPoint place)
{
    const KlModels *models = private_of(self)->models;
    g_autoptr(KlRecipe) recipe = kl_canvas_tool_recipe(models->tool);
    graphene_rect_t bounds = kl_image_layer_bounds(self);

    return kl_recipe_origin(recipe, index, kl_document_image_size(models->document),
                            (KlPoint){ (place.x - bounds.origin.x) / bounds.size.width,
                                       (place.y - bounds.origin.y) / bounds.size.height });
}

guint kl_image_layer_index(KlImageLayer *self)
{
    return kl_canvas_tool_get(private_of(self)->models->tool).step;
}

KlSize kl_image_layer_input_size(KlImageLayer *self)
{
    return kl_document_input_size(private_of(self)->models->document, kl_image_layer_index(self));
}

KlPoint kl_image_layer_to_input(KlImageLayer *self, KlPoint place)
{
    KlPoint point = kl_image_layer_from_screen(self, kl_image_layer_index(self), place);
    KlSize size = kl_image_layer_input_size(self);

    return (KlPoint){ point.x * size.width, point.y * size.height };
}

KlStep kl_image_layer_step(KlImageLayer *self)
{
    const KlModels *models = private_of(self)->models;

    return *kl_tool_find_subject(kl_canvas_tool_get(models->tool),
                                 kl_document_recipe(models->document));
}

/* Over a few pixels of a filter that bends, the slopes would be mostly rounding. */
cairo_matrix_t kl_image_layer_matrix(KlImageLayer *self, KlPoint place)
{
    guint index = kl_image_layer_index(self);
    KlSize size = kl_image_layer_input_size(self);
    KlPoint point = { place.x / size.width, place.y / size.height };
    KlPoint at = kl_image_layer_to_screen(self, index, point);
    KlPoint right =
        kl_image_layer_to_screen(self, index, (KlPoint){ point.x + SLOPE_SPAN, point.y });
    KlPoint below =
        kl_image_layer_to_screen(self, index, (KlPoint){ point.x, point.y + SLOPE_SPAN });
    cairo_matrix_t matrix = { right.x - at.x, right.y - at.y, below.x - at.x,
                              below.y - at.y, at.x,           at.y };

    cairo_matrix_scale(&matrix, 1 / (SLOPE_SPAN * size.width), 1 / (SLOPE_SPAN * size.height));
    cairo_matrix_translate(&matrix, -place.x, -place.y);
    return matrix;
}

GdkEvent *kl_image_layer_event(KlImageLayer *self)
{
    return gtk_event_controller_get_current_event(GTK_EVENT_CONTROLLER(private_of(self)->drag));
}

static guint current_gesture(KlImageLayer *self)
{
    if (!private_of(self)->gesture)
        private_of(self)->gesture = kl_ui_new_gesture();
    return private_of(self)->gesture;
}

void kl_image_layer_set_step(KlImageLayer *self, guint index, const KlStep *step)
{
    kl_document_set_step(private_of(self)->models->document, index, step, current_gesture(self));
}

void kl_image_layer_set_own_step(KlImageLayer *self, const KlStep *step)
{
    const KlModels *models = private_of(self)->models;

    kl_tool_set_subject(kl_canvas_tool_get(models->tool), models->document, step,
                        current_gesture(self));
}

/* ---- Showing ---- */

GtkWidget *kl_image_layer_add_ring(KlImageLayer *self)
{
    GtkWidget *ring = g_object_new(ADW_TYPE_BIN, "css-name", "ring", "focusable", TRUE, NULL);

    gtk_widget_set_cursor_from_name(ring, "move");
    gtk_widget_set_parent(ring, GTK_WIDGET(self));
    return ring;
}

static void update(KlImageLayer *self)
{
    KlImageLayerPrivate *own = private_of(self);
    const KlImageLayerClass *class = KL_IMAGE_LAYER_GET_CLASS(self);
    GtkWidget *widget = GTK_WIDGET(self);
    KlTool kind = kl_canvas_tool_get(own->models->tool).kind;
    gboolean shows =
        own->image.size.width > 0 && (kind == class->tool || (kind && kind == class->other_tool));
    gboolean appears = shows && !gtk_widget_get_visible(widget);

    own->is_dragging &= shows;
    if (!shows && gtk_widget_get_visible(widget) && kl_ui_has_focus_within(widget))
        gtk_widget_grab_focus(gtk_widget_get_parent(widget));
    gtk_widget_set_visible(widget, shows);
    if (appears && class->tool) {
        gtk_widget_set_cursor_from_name(widget, class->cursor);
        gtk_widget_set_focusable(widget, class->nudge != NULL);
        gtk_widget_grab_focus(class->nudge ? widget : gtk_widget_get_parent(widget));
    }
    if (class->update)
        class->update(self);
    gtk_widget_queue_allocate(widget);
    gtk_widget_queue_draw(widget);
}

void kl_image_layer_place(KlImageLayer *self, graphene_rect_t image)
{
    if (graphene_rect_equal(&image, &private_of(self)->image))
        return;
    private_of(self)->image = image;
    update(self);
}

void kl_image_layer_bind(KlImageLayer *self, const KlModels *models)
{
    private_of(self)->models = models;
    kl_follow(models->plan, "changed", update, self);
    kl_follow(models->tool, "collapsed", update, self);
    kl_follow(models->study, "changed", gtk_widget_queue_draw, self);
    update(self);
}

/* ---- Input ---- */

static void end_gesture(KlImageLayer *self)
{
    private_of(self)->gesture = 0;
}

static void on_drag_begin(KlImageLayer *self, double x, double y, GtkGesture *drag)
{
    KlImageLayerPrivate *own = private_of(self);
    const KlImageLayerClass *class = KL_IMAGE_LAYER_GET_CLASS(self);

    end_gesture(self);
    own->start = (KlPoint){ x, y };
    own->is_dragging = !class->begin_drag || class->begin_drag(self, own->start);
    gtk_gesture_set_state(drag, own->is_dragging ? GTK_EVENT_SEQUENCE_CLAIMED
                                                 : GTK_EVENT_SEQUENCE_DENIED);
}

static void on_drag_update(KlImageLayer *self, double dx, double dy)
{
    KlPoint start = private_of(self)->start;

    if (private_of(self)->is_dragging && KL_IMAGE_LAYER_GET_CLASS(self)->drag)
        KL_IMAGE_LAYER_GET_CLASS(self)->drag(self, start, (KlPoint){ start.x + dx, start.y + dy });
}

static void on_drag_end(KlImageLayer *self, double dx, double dy)
{
    KlPoint start = private_of(self)->start;
    gboolean was_dragging = private_of(self)->is_dragging;

    private_of(self)->is_dragging = FALSE;
    if (was_dragging && KL_IMAGE_LAYER_GET_CLASS(self)->end_drag)
        KL_IMAGE_LAYER_GET_CLASS(self)->end_drag(self, start,
                                                 (KlPoint){ start.x + dx, start.y + dy });
    end_gesture(self);
}

static gboolean on_key_pressed(KlImageLayer *self, guint key, guint code, GdkModifierType keys)
{
    int dx = (key == GDK_KEY_Right) - (key == GDK_KEY_Left);
    int dy = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);
    double step = keys & GDK_SHIFT_MASK ? COARSE_KEY_PIXELS : KEY_PIXELS;

    return (dx || dy) && KL_IMAGE_LAYER_GET_CLASS(self)->nudge &&
           KL_IMAGE_LAYER_GET_CLASS(self)->nudge(self, (KlPoint){ dx * step, dy * step });
}

static void on_key_released(KlImageLayer *self)
{
    if (!private_of(self)->is_dragging)
        end_gesture(self);
}

static void kl_image_layer_class_init(KlImageLayerClass *class)
{
}

static void kl_image_layer_init(KlImageLayer *self)
{
    GtkGesture *drag = gtk_gesture_drag_new();
    GtkEventController *keys = gtk_event_controller_key_new();

    private_of(self)->drag = drag;
    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drag));
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key_pressed), self);
    g_signal_connect_swapped(keys, "key-released", G_CALLBACK(on_key_released), self);
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
}
