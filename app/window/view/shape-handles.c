#include "window/view/shape-handles.h"

#include "window/model/mask-shape.h"
#include "window/ui.h"
#include "window/view/image-paint.h"

#include <glib/gi18n.h>
#include <math.h>

/* In GTK's pixels. */
#define RING_SIDE 22
#define RING_GAP 28.0
#define SLIP 6.0 /* a shorter drag draws no new shape */

enum {
    ELLIPSE_POINTS = 180,
};

struct _KlShapeHandles {
    KlImageLayer parent;
    GtkWidget *rings[KL_N_GRIPS];

    /* Of the drag that is under way. */
    KlGrip held; /* KL_N_GRIPS, to draw anew */
    KlMaskShape start;
};

G_DEFINE_FINAL_TYPE(KlShapeHandles, kl_shape_handles, KL_TYPE_IMAGE_LAYER)

static KlMaskShape current_shape(KlImageLayer *layer)
{
    KlStep mask = kl_image_layer_step(layer);

    return kl_mask_shape_of(&mask, kl_image_layer_input_size(layer));
}

static void set_shape(KlImageLayer *layer, KlMaskShape shape)
{
    KlStep mask = kl_image_layer_step(layer);

    kl_mask_shape_store(shape, kl_image_layer_input_size(layer), &mask);
    kl_image_layer_set_own_step(layer, &mask);
}

static double gap_in_pixels(const cairo_matrix_t *matrix)
{
    return RING_GAP / fmax(hypot(matrix->xx, matrix->yx), 1e-9);
}

/* ---- Dragging ---- */

static void move_grip(KlImageLayer *layer, KlMaskShape shape, KlGrip grip, KlPoint by)
{
    cairo_matrix_t matrix = kl_image_layer_matrix(layer, shape.shape.centre);
    double gap = gap_in_pixels(&matrix);

    if (cairo_matrix_invert(&matrix) != CAIRO_STATUS_SUCCESS)
        return;
    cairo_matrix_transform_distance(&matrix, &by.x, &by.y);
    set_shape(layer, kl_mask_shape_drag(shape, grip, gap, by));
}

static gboolean begin_drag(KlImageLayer *layer, KlPoint start)
{
    KlShapeHandles *self = KL_SHAPE_HANDLES(layer);
    GtkWidget *picked = gtk_widget_pick(GTK_WIDGET(self), start.x, start.y, GTK_PICK_DEFAULT);

    self->start = current_shape(layer);
    self->held = kl_mask_shape_contains(self->start, kl_image_layer_to_input(layer, start))
                     ? KL_GRIP_MIDDLE
                     : KL_N_GRIPS;
    for (KlGrip grip = 0; grip < KL_N_GRIPS; grip++)
        self->held = self->rings[grip] == picked ? grip : self->held;
    gtk_widget_grab_focus(self->rings[self->held % KL_N_GRIPS]);
    return TRUE;
}

static void drag(KlImageLayer *layer, KlPoint start, KlPoint now)
{
    KlShapeHandles *self = KL_SHAPE_HANDLES(layer);
    KlPoint by = { now.x - start.x, now.y - start.y };

    if (self->held < KL_N_GRIPS && (by.x != 0 || by.y != 0))
        move_grip(layer, self->start, self->held, by);
    else if (hypot(by.x, by.y) >= SLIP)
        set_shape(layer, kl_mask_shape_redraw(self->start, kl_image_layer_to_input(layer, start),
                                              kl_image_layer_to_input(layer, now)));
}

static gboolean nudge(KlImageLayer *layer, KlPoint move)
{
    KlGrip grip = KL_N_GRIPS - 1;

    while (grip != KL_GRIP_MIDDLE && !gtk_widget_is_focus(KL_SHAPE_HANDLES(layer)->rings[grip]))
        grip--;
    move_grip(layer, current_shape(layer), grip, move);
    return TRUE;
}

/* ---- Showing ---- */

static void update(KlImageLayer *layer)
{
    for (KlGrip grip = 0; grip < KL_N_GRIPS && gtk_widget_get_visible(GTK_WIDGET(layer)); grip++) {
        GtkWidget *ring = KL_SHAPE_HANDLES(layer)->rings[grip];
        const char *name = kl_mask_shape_name_grip(current_shape(layer), grip);

        gtk_widget_set_visible(ring, name != NULL);
        if (name && g_strcmp0(name, gtk_widget_get_tooltip_text(ring)) != 0) {
            gtk_widget_set_tooltip_text(ring, name);
            kl_ui_set_accessible_name(ring, name);
        }
    }
}

/* A ring that would be out of sight waits at the edge. */
static void kl_shape_handles_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    KlMaskShape shape = current_shape(KL_IMAGE_LAYER(widget));
    cairo_matrix_t matrix = kl_image_layer_matrix(KL_IMAGE_LAYER(widget), shape.shape.centre);

    for (KlGrip grip = 0; grip < KL_N_GRIPS; grip++) {
        KlPoint at = kl_mask_shape_place_grip(shape, grip, gap_in_pixels(&matrix));

        cairo_matrix_transform_point(&matrix, &at.x, &at.y);
        if (kl_mask_shape_name_grip(shape, grip))
            kl_ui_allocate(
                KL_SHAPE_HANDLES(widget)->rings[grip],
                (KlRect){ (int)lround(fmin(fmax(at.x - RING_SIDE / 2.0, 0), width - RING_SIDE)),
                          (int)lround(fmin(fmax(at.y - RING_SIDE / 2.0, 0), height - RING_SIDE)),
                          RING_SIDE, RING_SIDE });
    }
}

static void line_to(cairo_t *cr, const cairo_matrix_t *matrix, KlFigure shape, double x, double y)
{
    KlPoint at = kl_figure_place(shape, (KlPoint){ x, y });

    cairo_matrix_transform_point(matrix, &at.x, &at.y);
    cairo_line_to(cr, at.x, at.y);
}

static void trace_outline(cairo_t *cr, const cairo_matrix_t *matrix, KlMaskShape own, double margin)
{
    KlPoint half = { fabs(own.shape.half.x) + margin, fabs(own.shape.half.y) + margin };
    int count = own.filter == &kl_mask_ellipse ? ELLIPSE_POINTS : 4;
    double reach = count == 4 ? G_SQRT2 : 1;

    cairo_new_sub_path(cr);
    for (int i = 0; i < count; i++) {
        double angle = (i + 0.5) * 2 * G_PI / count;

        line_to(cr, matrix, own.shape, reach * half.x * cos(angle), reach * half.y * sin(angle));
    }
    cairo_close_path(cr);
}

/* A line across the gradient, at its start (-1) or its end (1). */
static void trace_across(cairo_t *cr, const cairo_matrix_t *matrix, KlFigure shape, int end,
                         double reach)
{
    double length = hypot(shape.half.x, shape.half.y);

    shape.angle = atan2(shape.half.y, shape.half.x);
    cairo_new_sub_path(cr);
    line_to(cr, matrix, shape, end * length, -reach);
    line_to(cr, matrix, shape, end * length, reach);
}

static void kl_shape_handles_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    KlImageLayer *layer = KL_IMAGE_LAYER(widget);
    KlMaskShape own = current_shape(layer);
    KlSize input = kl_image_layer_input_size(layer);
    cairo_matrix_t matrix = kl_image_layer_matrix(layer, own.shape.centre);
    graphene_rect_t image = kl_image_layer_bounds(layer);
    cairo_t *cr = gtk_snapshot_append_cairo(
        snapshot, &GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(widget),
                                      (float)gtk_widget_get_height(widget)));
    gboolean is_gradient = own.filter == &kl_mask_gradient;

    if (is_gradient) {
        cairo_rectangle(cr, image.origin.x, image.origin.y, image.size.width, image.size.height);
        cairo_clip(cr);
        trace_across(cr, &matrix, own.shape, -1, input.width + input.height);
    } else {
        trace_outline(cr, &matrix, own, 0);
    }
    kl_paint_outlined(cr, 1.5);
    cairo_set_dash(cr, (double[]){ 5, 6 }, 2, 0);
    if (is_gradient)
        trace_across(cr, &matrix, own.shape, 1, input.width + input.height);
    else if (own.feather > 0)
        trace_outline(cr, &matrix, own, own.feather);
    kl_paint_outlined(cr, 1);
    cairo_destroy(cr);
    GTK_WIDGET_CLASS(kl_shape_handles_parent_class)->snapshot(widget, snapshot);
}

static void kl_shape_handles_dispose(GObject *object)
{
    for (KlGrip grip = 0; grip < KL_N_GRIPS; grip++)
        g_clear_pointer(&KL_SHAPE_HANDLES(object)->rings[grip], gtk_widget_unparent);
    G_OBJECT_CLASS(kl_shape_handles_parent_class)->dispose(object);
}

static void kl_shape_handles_class_init(KlShapeHandlesClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    KlImageLayerClass *layer_class = KL_IMAGE_LAYER_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_shape_handles_dispose;
    widget_class->size_allocate = kl_shape_handles_size_allocate;
    widget_class->snapshot = kl_shape_handles_snapshot;
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
    layer_class->tool = KL_TOOL_SHAPE;
    layer_class->other_tool = KL_TOOL_GRADIENT;
    layer_class->cursor = "crosshair";
    layer_class->update = update;
    layer_class->begin_drag = begin_drag;
    layer_class->drag = drag;
    layer_class->nudge = nudge;
}

static void kl_shape_handles_init(KlShapeHandles *self)
{
    kl_ui_set_accessible_name(GTK_WIDGET(self), _("Mask"));
    for (KlGrip grip = 0; grip < KL_N_GRIPS; grip++) {
        self->rings[grip] = kl_image_layer_add_ring(KL_IMAGE_LAYER(self));
        gtk_widget_add_css_class(self->rings[grip], grip >= KL_GRIP_ANGLE ? "satellite" : "small");
    }
}
