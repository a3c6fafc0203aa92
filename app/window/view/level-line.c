#include "window/view/level-line.h"

#include "window/view/image-paint.h"

#include <math.h>

/* In GTK's pixels. A shorter line is a slip of the hand. */
#define SHORTEST_LINE 12.0
#define GRID_CELL 64.0f

struct _KlLevelLine {
    KlImageLayer parent;
    KlPoint from, to; /* the same, while nothing is drawn */
};

G_DEFINE_FINAL_TYPE(KlLevelLine, kl_level_line, KL_TYPE_IMAGE_LAYER)

static void drag(KlImageLayer *layer, KlPoint start, KlPoint now)
{
    KL_LEVEL_LINE(layer)->from = start;
    KL_LEVEL_LINE(layer)->to = now;
    gtk_widget_queue_draw(GTK_WIDGET(layer));
}

static void end_drag(KlImageLayer *layer, KlPoint start, KlPoint end)
{
    const KlModels *models = kl_image_layer_models(layer);
    guint index = kl_image_layer_index(layer);
    KlSize size = kl_image_layer_input_size(layer);
    KlPoint from = kl_image_layer_from_screen(layer, index, start);
    KlPoint to = kl_image_layer_from_screen(layer, index, end);
    double degrees =
        atan2((to.y - from.y) * size.height, (to.x - from.x) * size.width) * 180 / G_PI;
    KlStep step = kl_image_layer_step(layer);

    drag(layer, start, start);
    if (hypot(end.x - start.x, end.y - start.y) < SHORTEST_LINE)
        return;
    *kl_step_value(&step, 0) = round(remainder(-degrees, 90) * 100) / 100 + 0.0;
    kl_image_layer_set_own_step(layer, &step);
    kl_canvas_tool_put_down(models->tool);
}

static void kl_level_line_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    KlLevelLine *self = KL_LEVEL_LINE(widget);
    graphene_rect_t image = kl_image_layer_bounds(KL_IMAGE_LAYER(self));
    graphene_rect_t all = GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(widget),
                                             (float)gtk_widget_get_height(widget));

    graphene_rect_intersection(&image, &all, &image);
    kl_paint_grid(snapshot, &image, (int)(image.size.width / GRID_CELL),
                  (int)(image.size.height / GRID_CELL));
    if (self->from.x == self->to.x && self->from.y == self->to.y)
        return;

    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &all);

    cairo_move_to(cr, self->from.x, self->from.y);
    cairo_line_to(cr, self->to.x, self->to.y);
    kl_paint_outlined(cr, 2);
    cairo_destroy(cr);
}

static void kl_level_line_class_init(KlLevelLineClass *class)
{
    KlImageLayerClass *layer_class = KL_IMAGE_LAYER_CLASS(class);

    GTK_WIDGET_CLASS(class)->snapshot = kl_level_line_snapshot;
    layer_class->tool = KL_TOOL_LEVEL;
    layer_class->cursor = "crosshair";
    layer_class->drag = drag;
    layer_class->end_drag = end_drag;
}

static void kl_level_line_init(KlLevelLine *self)
{
}
