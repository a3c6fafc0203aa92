#include "window/inspect/tensor-graph.h"

#include "window/ui.h"

#include <math.h>

#define HEIGHT 32

static void draw(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data)
{
    const KlTensorFacts *facts = data;
    double top = MAX(facts->range.max, 0);
    double span = MAX(top - MIN(facts->range.min, 0), FLT_MIN);
    double zero = top > 0 || facts->range.min < 0 ? (height - 1) * top / span : height - 1;
    double step = (double)width / facts->n_plotted;
    GdkRGBA ink;

    gtk_style_context_get_color(gtk_widget_get_style_context(GTK_WIDGET(area)), &ink);
    gdk_cairo_set_source_rgba(cr, &ink);
    for (int i = 0; i < facts->n_plotted; i++)
        cairo_rectangle(cr, i * step, zero, step, -(height - 1) * (facts->plot[i] / span));
    cairo_fill(cr);
    cairo_rectangle(cr, 0, floor(zero), width, 1);
    cairo_fill(cr);
}

GtkWidget *kl_tensor_graph_new(const KlTensorFacts *facts, const char *name)
{
    GtkWidget *area =
        g_object_new(GTK_TYPE_DRAWING_AREA, "accessible-role", GTK_ACCESSIBLE_ROLE_IMG,
                     "content-height", HEIGHT, "hexpand", TRUE, NULL);

    gtk_widget_add_css_class(area, "accent");
    kl_ui_set_accessible_name(area, name);
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(area), draw, g_memdup2(facts, sizeof *facts),
                                   g_free);
    return area;
}
