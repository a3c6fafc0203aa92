/* Drawing a plot's lines and labels in the colour of its widget's text. */
#pragma once

#include <gtk/gtk.h>
#include <math.h>

typedef struct {
    GtkWidget *widget;
    cairo_t *cr;
    GdkRGBA ink;
} KlPlotPen;

static inline void kl_plot_pen_set_ink(const KlPlotPen *self, double alpha)
{
    cairo_set_source_rgba(self->cr, self->ink.red, self->ink.green, self->ink.blue,
                          self->ink.alpha * alpha);
}

/* Centred on @y; @align is 0 to start at @x and 1 to end there. */
static inline void kl_plot_pen_write(const KlPlotPen *self, const char *text, double x, double y,
                                     double align)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(self->widget, text);
    int width = 0;
    int height = 0;

    pango_layout_get_pixel_size(layout, &width, &height);
    kl_plot_pen_set_ink(self, 0.75);
    cairo_move_to(self->cr, round(x - width * align), round(y - height / 2.0));
    pango_cairo_show_layout(self->cr, layout);
    cairo_new_path(self->cr);
}
