#include "window/timings/timing-plot.h"

#include "window/timings/plot-pen.h"
#include "window/timings/timing-row.h"
#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

/* Room around the curves: for the times and the slider's values. */
#define LEFT 62.0
#define RIGHT 20.0
#define BOTTOM 20.0

#define LEGEND_LINE 16.0
#define LEAST_MS 0.01
#define LEAST_GRID_PIXELS 18.0
#define LEAST_TICK_PIXELS 48.0

struct _KlTimingPlot {
    GtkWidget parent;
    GArray *rows;
    double sweep[KL_SWEEP_POINTS];
    gboolean multiplies;
    double value;
};

G_DEFINE_FINAL_TYPE(KlTimingPlot, kl_timing_plot, GTK_TYPE_WIDGET)

typedef struct {
    KlTimingPlot *plot;
    KlPlotPen pen;
    double width, height; /* of the area within the margins */
    double top;           /* of that area, below the legend */
    int low, high;        /* the powers of ten, in ms, at the bottom and the top */
} Canvas;

void kl_timing_plot_show(KlTimingPlot *self, const GArray *rows, const double *sweep,
                         gboolean multiplies, double value)
{
    GArray *kept = g_array_ref((GArray *)rows);

    g_clear_pointer(&self->rows, g_array_unref);
    self->rows = kept;
    memcpy(self->sweep, sweep, sizeof self->sweep);
    self->multiplies = multiplies;
    self->value = value;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

/* Where @value is on the axis, in any unit. */
static double along(const KlTimingPlot *self, double value)
{
    return self->multiplies ? log10(value) : value;
}

static double x_of(const Canvas *canvas, double value)
{
    const KlTimingPlot *plot = canvas->plot;
    double first = along(plot, plot->sweep[0]);
    double span = along(plot, plot->sweep[KL_SWEEP_POINTS - 1]) - first;

    return LEFT + (span > 0 ? canvas->width * (along(plot, value) - first) / span : 0);
}

static double y_of(const Canvas *canvas, double ms)
{
    return canvas->top + canvas->height * (canvas->high - log10(fmax(ms, LEAST_MS))) /
                             (canvas->high - canvas->low);
}

static void choose_decades(Canvas *canvas)
{
    double least = INFINITY;
    double most = LEAST_MS;

    for (guint i = 0; i < canvas->plot->rows->len; i++) {
        const KlComparisonRow *row = &g_array_index(canvas->plot->rows, KlComparisonRow, i);

        for (int p = 0; p < row->n_points; p++) {
            least = fmin(least, fmax(row->curve_ms[p], LEAST_MS));
            most = fmax(most, row->curve_ms[p]);
        }
    }
    canvas->low = isinf(least) ? 0 : (int)floor(log10(least));
    canvas->high = isinf(least) ? 4 : MAX((int)ceil(log10(most)), canvas->low + 1);
}

static void draw_times(const Canvas *canvas)
{
    int stride = (int)ceil(LEAST_GRID_PIXELS * (canvas->high - canvas->low) / canvas->height);

    for (int power = canvas->low; power <= canvas->high; power++) {
        double ms = pow(10, power);
        double y = round(y_of(canvas, ms));
        g_autofree char *text =
            ms < 1000 ? g_strdup_printf(_("%g ms"), ms) : g_strdup_printf(_("%g s"), ms / 1000);

        kl_plot_pen_set_ink(&canvas->pen, 0.12);
        cairo_rectangle(canvas->pen.cr, LEFT, y, canvas->width, 1);
        cairo_fill(canvas->pen.cr);
        if ((power - canvas->low) % stride == 0)
            kl_plot_pen_write(&canvas->pen, text, LEFT - 8, y, 1);
    }
}

/* The first of 1, 2, 5, 10, 20 and so on, or of their tenths, that is at least @least. */
static double round_step(double least)
{
    double unit = pow(10, floor(log10(least)));

    return unit * (least <= unit ? 1 : least <= 2 * unit ? 2 : least <= 5 * unit ? 5 : 10);
}

static void draw_values(const Canvas *canvas)
{
    const KlTimingPlot *plot = canvas->plot;
    double first = along(plot, plot->sweep[0]);
    double last = along(plot, plot->sweep[KL_SWEEP_POINTS - 1]);
    double step = round_step((last - first) * LEAST_TICK_PIXELS / canvas->width);
    double bottom = canvas->top + canvas->height;

    step = plot->multiplies ? ceil(step) : step;
    for (int i = 0; step > 0 && i <= canvas->width / LEAST_TICK_PIXELS; i++) {
        double tick = (ceil(first / step) + i) * step;
        double value = plot->multiplies ? pow(10, tick) : tick;
        g_autofree char *text = g_strdup_printf("%g", value);

        if (tick > last + step / 1000)
            break;
        kl_plot_pen_set_ink(&canvas->pen, 0.3);
        cairo_rectangle(canvas->pen.cr, round(x_of(canvas, value)), bottom, 1, 4);
        cairo_fill(canvas->pen.cr);
        kl_plot_pen_write(&canvas->pen, text, x_of(canvas, value), bottom + BOTTOM / 2 + 2, 0.5);
    }
    if (along(plot, plot->value) >= first && along(plot, plot->value) <= last) {
        kl_plot_pen_set_ink(&canvas->pen, 0.3);
        cairo_rectangle(canvas->pen.cr, round(x_of(canvas, plot->value)), canvas->top, 1,
                        canvas->height);
        cairo_fill(canvas->pen.cr);
    }
}

/* An estimate is a ring. */
static void draw_dot(const Canvas *canvas, double x, double y, gboolean estimate)
{
    cairo_arc(canvas->pen.cr, x, y, 3.5, 0, 2 * G_PI);
    if (estimate) {
        cairo_new_sub_path(canvas->pen.cr);
        cairo_arc_negative(canvas->pen.cr, x, y, 2.2, 2 * G_PI, 0);
    }
    cairo_fill(canvas->pen.cr);
}

static void set_curve_color(const Canvas *canvas, guint index)
{
    static const char *const colors[] = { "#9a9996", "#ff7800", "#2ec27e", "#e01b24", "#62a0ea" };
    GdkRGBA color;

    gdk_rgba_parse(&color, colors[index % G_N_ELEMENTS(colors)]);
    gdk_cairo_set_source_rgba(canvas->pen.cr, &color);
}

/* In as many lines as it needs. Returns where the curves may start. */
static double draw_legend(const Canvas *canvas)
{
    const GArray *rows = canvas->plot->rows;
    double x = 0;
    double y = LEGEND_LINE / 2;

    for (guint i = 0; i <= rows->len; i++) {
        gboolean estimate = i == rows->len;
        const char *name = estimate
                               ? _("Estimate")
                               : kl_device_title(&g_array_index(rows, KlComparisonRow, i).device);
        g_autoptr(PangoLayout) layout =
            gtk_widget_create_pango_layout(GTK_WIDGET(canvas->plot), name);
        int width = 0;

        pango_layout_get_pixel_size(layout, &width, NULL);
        if (x > 0 && x + 11 + width > LEFT + canvas->width + RIGHT) {
            x = 0;
            y += LEGEND_LINE;
        }
        if (estimate)
            kl_plot_pen_set_ink(&canvas->pen, 0.6);
        else
            set_curve_color(canvas, i);
        draw_dot(canvas, x + 4, y, estimate);
        kl_plot_pen_write(&canvas->pen, name, x + 11, y, 0);
        x += 21 + width;
    }
    return y + LEGEND_LINE + 2;
}

static void draw_curve(const Canvas *canvas, guint index)
{
    const KlComparisonRow *row = &g_array_index(canvas->plot->rows, KlComparisonRow, index);
    const double *sweep = canvas->plot->sweep;

    set_curve_color(canvas, index);
    for (int p = 0; p < row->n_points; p++) {
        double x = x_of(canvas, sweep[p]);
        double y = y_of(canvas, row->curve_ms[p]);

        draw_dot(canvas, x, y, row->curve_estimated[p]);
        if (p == 0)
            continue;

        /* From the edge of the last dot to the edge of this one. */
        double dx = x - x_of(canvas, sweep[p - 1]);
        double dy = y - y_of(canvas, row->curve_ms[p - 1]);
        double gap = 3 / fmax(hypot(dx, dy), 6);

        cairo_move_to(canvas->pen.cr, x - dx * (1 - gap), y - dy * (1 - gap));
        cairo_line_to(canvas->pen.cr, x - dx * gap, y - dy * gap);
        cairo_stroke(canvas->pen.cr);
    }
}

static void kl_timing_plot_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    KlTimingPlot *self = KL_TIMING_PLOT(widget);
    float width = (float)gtk_widget_get_width(widget);
    float height = (float)gtk_widget_get_height(widget);
    Canvas canvas = { self, { widget }, width - LEFT - RIGHT };

    if (!self->rows)
        return;
    canvas.pen.cr = gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(0, 0, width, height));
    gtk_style_context_get_color(gtk_widget_get_style_context(widget), &canvas.pen.ink);
    canvas.top = draw_legend(&canvas);
    canvas.height = fmax(height - canvas.top - BOTTOM, 1);
    choose_decades(&canvas);
    draw_times(&canvas);
    draw_values(&canvas);
    for (guint i = 0; i < self->rows->len; i++)
        draw_curve(&canvas, i);
    cairo_destroy(canvas.pen.cr);
}

static void kl_timing_plot_finalize(GObject *object)
{
    g_clear_pointer(&KL_TIMING_PLOT(object)->rows, g_array_unref);
    G_OBJECT_CLASS(kl_timing_plot_parent_class)->finalize(object);
}

static void kl_timing_plot_class_init(KlTimingPlotClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_timing_plot_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = kl_timing_plot_snapshot;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void kl_timing_plot_init(KlTimingPlot *self)
{
    gtk_widget_set_size_request(GTK_WIDGET(self), 200, 150);
    gtk_widget_add_css_class(GTK_WIDGET(self), "caption");
    kl_ui_set_accessible_name(GTK_WIDGET(self), _("Plot of compute time"));
}
