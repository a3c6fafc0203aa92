#include "window/view/image-layer.h"

#include "window/ui.h"

/* How far an arrow key moves things, without Shift and with it. */
#define KEY_PIXELS 2.0
#define COARSE_KEY_PIXELS 20.0

typedef struct {
    const KlModels *models;
    KlRect image;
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
    KlRect image = private_of(self)->image;
    float scale = (float)gtk_widget_get_scale_factor(GTK_WIDGET(self));

    return GRAPHENE_RECT_INIT((float)image.x / scale, (float)image.y / scale,
                              (float)image.width / scale, (float)image.height / scale);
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

KlStep kl_image_layer_step(KlImageLayer *self)
{
    return *kl_recipe_step(kl_document_recipe(private_of(self)->models->document),
                           kl_image_layer_index(self));
}

void kl_image_layer_set_step(KlImageLayer *self, guint index, const KlStep *step)
{
    KlImageLayerPrivate *own = private_of(self);

    if (!own->gesture)
        own->gesture = kl_ui_new_gesture();
    kl_document_set_step(own->models->document, index, step, own->gesture);
}

/* ---- Showing ---- */

static void update(KlImageLayer *self)
{
    KlImageLayerPrivate *own = private_of(self);
    const KlImageLayerClass *class = KL_IMAGE_LAYER_GET_CLASS(self);
    GtkWidget *widget = GTK_WIDGET(self);
    gboolean shows =
        own->image.width > 0 && kl_canvas_tool_get(own->models->tool).kind == class->tool;
    gboolean appears = shows && !gtk_widget_get_visible(widget);

    own->is_dragging &= shows;
    if (!shows && gtk_widget_is_focus(widget))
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

void kl_image_layer_place(KlImageLayer *self, KlRect image)
{
    if (memcmp(&image, &private_of(self)->image, sizeof image) == 0)
        return;
    private_of(self)->image = image;
    update(self);
}

void kl_image_layer_bind(KlImageLayer *self, const KlModels *models)
{
    private_of(self)->models = models;
    kl_follow(models->plan, "changed", update, self);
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

static void kl_image_layer_class_init(KlImageLayerClass *class)
{
}

static void kl_image_layer_init(KlImageLayer *self)
{
    GtkGesture *drag = gtk_gesture_drag_new();
    GtkEventController *keys = gtk_event_controller_key_new();

    g_signal_connect_swapped(drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), self);
    gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(drag));
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key_pressed), self);
    g_signal_connect_swapped(keys, "key-released", G_CALLBACK(end_gesture), self);
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
}
