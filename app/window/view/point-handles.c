#include "window/view/point-handles.h"

#include "window/ui.h"

#include <math.h>

#define HANDLE_SIDE 28

typedef struct {
    GtkWidget *ring;
    guint step;
    int param;
} Handle;

struct _KlPointHandles {
    KlImageLayer parent;
    GArray *handles;

    /* Of the drag that is under way. */
    guint held;    /* an index into the handles */
    KlPoint start; /* where that was */
};

G_DEFINE_FINAL_TYPE(KlPointHandles, kl_point_handles, KL_TYPE_IMAGE_LAYER)

static Handle *handle_at(KlPointHandles *self, guint index)
{
    return &g_array_index(self->handles, Handle, index);
}

gboolean kl_point_handles_is_empty(KlPointHandles *self)
{
    return self->handles->len == 0;
}

static const KlRecipe *recipe_of(KlPointHandles *self)
{
    return kl_document_recipe(kl_image_layer_models(KL_IMAGE_LAYER(self))->document);
}

/* One that a later crop has cut off waits at the edge, where it can still be fetched. */
static KlPoint position_of(KlPointHandles *self, const Handle *handle)
{
    const double *value =
        kl_step_value(kl_recipe_step(recipe_of(self), handle->step), handle->param);
    graphene_rect_t image = kl_image_layer_bounds(KL_IMAGE_LAYER(self));
    KlPoint at = kl_image_layer_to_screen(KL_IMAGE_LAYER(self), handle->step + 1,
                                          (KlPoint){ value[0], value[1] });

    return (KlPoint){ fmin(fmax(at.x, image.origin.x), image.origin.x + image.size.width),
                      fmin(fmax(at.y, image.origin.y), image.origin.y + image.size.height) };
}

static void move_to(KlPointHandles *self, const Handle *handle, KlPoint position)
{
    KlImageLayer *layer = KL_IMAGE_LAYER(self);
    KlStep step = *kl_recipe_step(recipe_of(self), handle->step);
    double *value = kl_step_value(&step, handle->param);
    KlPoint point = kl_image_layer_from_screen(layer, handle->step + 1, position);
    KlPoint next = kl_image_layer_from_screen(layer, handle->step + 1,
                                              (KlPoint){ position.x + 1, position.y + 1 });
    /* As few decimals as tell the screen's pixels apart. */
    double apart = hypot(next.x - point.x, next.y - point.y) / 2;
    double steps = pow(10, ceil(-log10(fmax(apart, 1e-7))));

    value[0] = kl_round_within(point.x, steps, (KlRange){ 0, 1 });
    value[1] = kl_round_within(point.y, steps, (KlRange){ 0, 1 });
    kl_image_layer_set_step(layer, handle->step, &step);
}

static void kl_point_handles_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    KlPointHandles *self = KL_POINT_HANDLES(widget);

    for (guint i = 0; i < self->handles->len; i++) {
        KlPoint centre = position_of(self, handle_at(self, i));
        KlRect square = { (int)lround(centre.x) - HANDLE_SIDE / 2,
                          (int)lround(centre.y) - HANDLE_SIDE / 2, HANDLE_SIDE, HANDLE_SIDE };

        kl_ui_allocate(handle_at(self, i)->ring, square);
    }
}

/* ---- Dragging ---- */

static gboolean begin_drag(KlImageLayer *layer, KlPoint start)
{
    KlPointHandles *self = KL_POINT_HANDLES(layer);
    GtkWidget *picked = gtk_widget_pick(GTK_WIDGET(self), start.x, start.y, GTK_PICK_DEFAULT);

    for (self->held = 0; self->held < self->handles->len; self->held++) {
        if (handle_at(self, self->held)->ring == picked) {
            self->start = position_of(self, handle_at(self, self->held));
            return TRUE;
        }
    }
    return FALSE;
}

static void drag(KlImageLayer *layer, KlPoint start, KlPoint now)
{
    KlPointHandles *self = KL_POINT_HANDLES(layer);

    if (self->held < self->handles->len)
        move_to(self, handle_at(self, self->held),
                (KlPoint){ self->start.x + now.x - start.x, self->start.y + now.y - start.y });
}

static gboolean nudge(KlImageLayer *layer, KlPoint move)
{
    KlPointHandles *self = KL_POINT_HANDLES(layer);

    for (guint i = 0; i < self->handles->len; i++) {
        if (!gtk_widget_is_focus(handle_at(self, i)->ring))
            continue;

        KlPoint from = position_of(self, handle_at(self, i));

        move_to(self, handle_at(self, i), (KlPoint){ from.x + move.x, from.y + move.y });
    }
    return TRUE;
}

/* ---- Following the document ---- */

static void show_handle(KlPointHandles *self, guint index, guint step, int param)
{
    const KlFilter *filter = kl_recipe_step(recipe_of(self), step)->filter;
    g_autofree char *name = kl_ui_name_param(filter, param);

    if (index == self->handles->len) {
        Handle handle = { kl_image_layer_add_ring(KL_IMAGE_LAYER(self)) };

        g_array_append_val(self->handles, handle);
    }

    Handle *handle = handle_at(self, index);

    handle->step = step;
    handle->param = param;
    gtk_widget_set_tooltip_text(handle->ring, name);
    kl_ui_set_accessible_name(handle->ring, name);
}

/* A filter with a tool of its own has no rings. */
static void update(KlImageLayer *layer)
{
    KlPointHandles *self = KL_POINT_HANDLES(layer);
    const KlRecipe *recipe = recipe_of(self);
    guint count = 0;

    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);
        gboolean has_rings = step->enabled && !step->filter->tool &&
                             !kl_canvas_tool_is_collapsed(kl_image_layer_models(layer)->tool, i);

        for (int p = 0; has_rings && p < step->filter->n_params; p++) {
            if (step->filter->params[p].type == KL_PARAM_POINT)
                show_handle(self, count++, i, p);
        }
    }
    g_array_set_size(self->handles, count);
}

static void clear_handle(void *handle)
{
    gtk_widget_unparent(((Handle *)handle)->ring);
}

static void kl_point_handles_dispose(GObject *object)
{
    g_clear_pointer(&KL_POINT_HANDLES(object)->handles, g_array_unref);
    G_OBJECT_CLASS(kl_point_handles_parent_class)->dispose(object);
}

static void kl_point_handles_class_init(KlPointHandlesClass *class)
{
    KlImageLayerClass *layer_class = KL_IMAGE_LAYER_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_point_handles_dispose;
    GTK_WIDGET_CLASS(class)->size_allocate = kl_point_handles_size_allocate;
    layer_class->update = update;
    layer_class->begin_drag = begin_drag;
    layer_class->drag = drag;
    layer_class->nudge = nudge;
}

static void kl_point_handles_init(KlPointHandles *self)
{
    self->handles = g_array_new(FALSE, FALSE, sizeof(Handle));
    g_array_set_clear_func(self->handles, clear_handle);
}
