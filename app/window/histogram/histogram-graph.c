#include "window/histogram/histogram-graph.h"

#include <math.h>

/* A spike, such as a plain sky, would flatten the rest. So the graph is at most so many times as
 * high as the tallest bin that is not among the few tallest. */
#define MOST_OVER_REST 1.5
#define SPIKE_BINS 24

/* In pixels: so that the two end bins stay clear of the round corners, and a few pixels still show.
 */
#define SIDE_MARGIN 6.0
#define TOP_MARGIN 4.0
#define LEAST_HEIGHT 1.0

enum {
    LAST_BIN = KL_HISTOGRAM_BINS - 1,
    N_ZONES = 4,
};

struct _KlHistogramGraph {
    GtkWidget parent;
    double heights[3][KL_HISTOGRAM_BINS]; /* from 0 to 1 */
};

G_DEFINE_FINAL_TYPE(KlHistogramGraph, kl_histogram_graph, GTK_TYPE_WIDGET)

/* Stretching 8 bits leaves a comb, which says nothing about the picture. The two ends stay apart
 * from their neighbours, since they tell of clipping. */
static double smoothed(const float *bins, int i)
{
    if (i == 0 || i == LAST_BIN)
        return bins[i];
    return (bins[MAX(i - 1, 1)] + 2.0 * bins[i] + bins[MIN(i + 1, LAST_BIN - 1)]) / 4;
}

static int by_height(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static double full_height(const KlProbe *probe)
{
    double tallest[3 * (LAST_BIN - 1)];

    for (guint i = 0; i < G_N_ELEMENTS(tallest); i++)
        tallest[i] = smoothed(probe->histogram[i % 3], 1 + (int)i / 3);
    qsort(tallest, G_N_ELEMENTS(tallest), sizeof *tallest, by_height);
    return fmax(fmin(tallest[0], MOST_OVER_REST * tallest[SPIKE_BINS]), 1);
}

void kl_histogram_graph_show(KlHistogramGraph *self, const KlProbe *probe)
{
    double full = probe ? full_height(probe) : 1;

    for (int c = 0; c < 3; c++) {
        for (int i = 0; i < KL_HISTOGRAM_BINS; i++)
            self->heights[c][i] = probe ? fmin(smoothed(probe->histogram[c], i) / full, 1) : 0;
    }
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void trace(cairo_t *cr, const double *heights, double width, double height)
{
    double bin_width = (width - 2 * SIDE_MARGIN) / KL_HISTOGRAM_BINS;

    cairo_move_to(cr, SIDE_MARGIN, height);
    for (int i = 0; i < KL_HISTOGRAM_BINS; i++) {
        double tall = heights[i] > 0 ? fmax(heights[i] * (height - TOP_MARGIN), LEAST_HEIGHT) : 0;

        cairo_line_to(cr, SIDE_MARGIN + i * bin_width, height - tall);
        cairo_line_to(cr, SIDE_MARGIN + (i + 1) * bin_width, height - tall);
    }
    cairo_line_to(cr, width - SIDE_MARGIN, height);
}

static void kl_histogram_graph_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    static const GdkRGBA lights[] = { { 0.68f, 0.1f, 0.1f, 1 },
                                      { 0.04f, 0.5f, 0.1f, 1 },
                                      { 0.08f, 0.2f, 0.6f, 1 } };
    float width = (float)gtk_widget_get_width(widget);
    float height = (float)gtk_widget_get_height(widget);

    for (int i = 1; i < N_ZONES; i++) {
        float x = (float)round(SIDE_MARGIN + (width - 2 * SIDE_MARGIN) * i / N_ZONES);

        gtk_snapshot_append_color(snapshot, &(GdkRGBA){ 1, 1, 1, 0.1f },
                                  &GRAPHENE_RECT_INIT(x, 0, 1, height));
    }

    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(0, 0, width, height));

    cairo_push_group(cr);
    cairo_set_operator(cr, CAIRO_OPERATOR_ADD);
    for (int c = 0; c < 3; c++) {
        trace(cr, KL_HISTOGRAM_GRAPH(widget)->heights[c], width, height);
        gdk_cairo_set_source_rgba(cr, &lights[c]);
        cairo_fill(cr);
    }
    cairo_pop_group_to_source(cr);
    cairo_paint(cr);
    cairo_destroy(cr);
}

static void kl_histogram_graph_class_init(KlHistogramGraphClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    widget_class->snapshot = kl_histogram_graph_snapshot;
    gtk_widget_class_set_css_name(widget_class, "histogram");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void kl_histogram_graph_init(KlHistogramGraph *self)
{
}
