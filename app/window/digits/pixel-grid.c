#include "window/digits/pixel-grid.h"

#include "window/digits/heat-colours.h"

enum {
    GAP = 2
};

struct _KlPixelGrid {
    GtkDrawingArea parent;
    cairo_surface_t *strip; /* the pictures, one under another */
    cairo_surface_t *heat;
    KlSize size;
    int count, side, columns;
};

G_DEFINE_FINAL_TYPE(KlPixelGrid, kl_pixel_grid, GTK_TYPE_DRAWING_AREA)

void kl_pixel_grid_show(KlPixelGrid *self, const KlLayerMaps *maps, int side, int columns)
{
    int rows = maps->size.height * maps->channels;

    g_clear_pointer(&self->strip, cairo_surface_destroy);
    self->strip = cairo_image_surface_create(CAIRO_FORMAT_A8, maps->size.width, rows);
    self->size = maps->size;
    self->count = cairo_surface_status(self->strip) == CAIRO_STATUS_SUCCESS ? maps->channels : 0;
    self->side = side;
    self->columns = columns;
    for (int y = 0; self->count > 0 && y < rows; y++)
        memcpy(cairo_image_surface_get_data(self->strip) +
                   y * cairo_image_surface_get_stride(self->strip),
               maps->values + y * maps->size.width, maps->size.width);
    cairo_surface_mark_dirty(self->strip);
    gtk_drawing_area_set_content_width(GTK_DRAWING_AREA(self), columns * (side + GAP) - GAP);
    gtk_drawing_area_set_content_height(GTK_DRAWING_AREA(self),
                                        kl_ceil_div(maps->channels, columns) * (side + GAP) - GAP);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void kl_pixel_grid_set_heat(KlPixelGrid *self, const float *heat)
{
    g_clear_pointer(&self->heat, cairo_surface_destroy);
    self->heat = heat ? kl_heat_colours_new(heat) : NULL;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void draw(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data)
{
    KlPixelGrid *self = KL_PIXEL_GRID(area);

    for (int i = 0; i < self->count; i++) {
        cairo_pattern_t *mask = cairo_pattern_create_for_surface(self->strip);
        int row = i / self->columns;

        cairo_save(cr);
        cairo_translate(cr, i % self->columns * (self->side + GAP), row * (self->side + GAP));
        cairo_rectangle(cr, 0, 0, self->side, self->side);
        cairo_clip(cr);
        cairo_set_source_rgb(cr, 0, 0, 0);
        cairo_paint(cr);
        cairo_scale(cr, (double)self->side / self->size.width,
                    (double)self->side / self->size.height);
        cairo_translate(cr, 0, -i * self->size.height);
        cairo_set_source_rgb(cr, 1, 1, 1);
        cairo_pattern_set_filter(mask, CAIRO_FILTER_NEAREST);
        cairo_mask(cr, mask);
        if (self->heat) {
            cairo_set_source_surface(cr, self->heat, 0, 0);
            cairo_pattern_set_filter(cairo_get_source(cr), CAIRO_FILTER_NEAREST);
            cairo_mask(cr, mask);
        }
        cairo_restore(cr);
        cairo_pattern_destroy(mask);
    }
}

static void kl_pixel_grid_finalize(GObject *object)
{
    g_clear_pointer(&KL_PIXEL_GRID(object)->strip, cairo_surface_destroy);
    g_clear_pointer(&KL_PIXEL_GRID(object)->heat, cairo_surface_destroy);
    G_OBJECT_CLASS(kl_pixel_grid_parent_class)->finalize(object);
}

static void kl_pixel_grid_class_init(KlPixelGridClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_pixel_grid_finalize;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void kl_pixel_grid_init(KlPixelGrid *self)
{
    gtk_widget_set_halign(GTK_WIDGET(self), GTK_ALIGN_CENTER);
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(self), draw, NULL, NULL);
}
