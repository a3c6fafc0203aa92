#include "window/inspect/group-plot.h"

#include "window/timings/plot-pen.h"
#include "window/ui.h"

#include <glib/gi18n.h>

/* Room around the curves: for the times, and for the sizes. */
#define LEFT 66.0
#define RIGHT 16.0
#define TOP 8.0
#define BOTTOM 20.0

#define MOST_GRID_LINES 4

struct _KlGroupPlot {
    GtkWidget parent;
    GArray *curves;
};

G_DEFINE_FINAL_TYPE(KlGroupPlot, kl_group_plot, GTK_TYPE_WIDGET)

typedef struct {
    KlPlotPen pen;
    double width, height; /* of the area within the margins */
    double step_ms;       /* between two lines of the grid */
    int steps;
} Canvas;

void kl_group_plot_show(KlGroupPlot *self, GArray *curves)
{
    g_array_set_size(self->curves, 0);
    g_array_append_vals(self->curves, curves->data, curves->len);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

const char *kl_group_plot_colour(guint curve)
{
    static const char *const colours[] = { "#3584e4", "#ff7800", "#2ec27e",
                                           "#c061cb", "#e01b24", "#9a9996" };

    return colours[curve % G_N_ELEMENTS(colours)];
}

static double x_of(const Canvas *canvas, int place)
{
    return LEFT + canvas->width * place / (KL_N_USUAL_GROUPS - 1);
}

static double y_of(const Canvas *canvas, double ms)
{
    return TOP + canvas->height * (1 - ms / (canvas->step_ms * canvas->steps));
}

/* From zero, in steps of 1, 2 or 5 times a power of ten. */
static void choose_scale(Canvas *canvas, const GArray *curves)
{
    double most_ms = 0.001;

    for (guint i = 0; i < curves->len; i++) {
        for (int place = 0; place < KL_N_USUAL_GROUPS; place++)
            most_ms = MAX(most_ms, g_array_index(curves, KlGroupCurve, i).ms[place]);
    }

    double least = most_ms / MOST_GRID_LINES;
    double unit = pow(10, floor(log10(least)));

    canvas->step_ms = unit * (least <= 2 * unit ? 2 : least <= 5 * unit ? 5 : 10);
    canvas->steps = (int)ceil(most_ms / canvas->step_ms);
}

static void draw_axes(const Canvas *canvas)
{
    for (int i = 0; i <= canvas->steps; i++) {
        double y = round(y_of(canvas, i * canvas->step_ms));
        g_autofree char *text = canvas->step_ms < 500
                                    ? g_strdup_printf(_("%g ms"), i * canvas->step_ms)
                                    : g_strdup_printf(_("%g s"), i * canvas->step_ms / 1000);

        kl_plot_pen_set_ink(&canvas->pen, 0.12);
        cairo_rectangle(canvas->pen.cr, LEFT, y, canvas->width, 1);
        cairo_fill(canvas->pen.cr);
        kl_plot_pen_write(&canvas->pen, text, LEFT - 8, y, 1);
    }
    for (int place = 0; place < KL_N_USUAL_GROUPS; place++) {
        KlSize group = kl_usual_groups[place];
        g_autofree char *text = g_strdup_printf("%d", group.width * group.height);

        kl_plot_pen_write(&canvas->pen, text, x_of(canvas, place),
                          TOP + canvas->height + BOTTOM / 2 + 2, 0.5);
    }
}

static void draw_curve(const Canvas *canvas, const KlGroupCurve *curve, const char *colour)
{
    GdkRGBA ink;

    gdk_rgba_parse(&ink, colour);
    gdk_cairo_set_source_rgba(canvas->pen.cr, &ink);
    for (int place = 0; place < KL_N_USUAL_GROUPS; place++) {
        if (curve->groups[place].width > 0)
            cairo_line_to(canvas->pen.cr, x_of(canvas, place), y_of(canvas, curve->ms[place]));
    }
    cairo_stroke(canvas->pen.cr);
    for (int place = 0; place < KL_N_USUAL_GROUPS; place++) {
        if (curve->groups[place].width > 0)
            cairo_arc(canvas->pen.cr, x_of(canvas, place), y_of(canvas, curve->ms[place]), 3.5, 0,
                      2 * G_PI);
        cairo_fill(canvas->pen.cr);
    }
}

static void kl_group_plot_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    const GArray *curves = KL_GROUP_PLOT(widget)->curves;
    float width = (float)gtk_widget_get_width(widget);
    float height = (float)gtk_widget_get_height(widget);
    Canvas canvas = { { widget, gtk_snapshot_append_cairo(
                                    snapshot, &GRAPHENE_RECT_INIT(0, 0, width, height)) },
                      width - LEFT - RIGHT,
                      height - TOP - BOTTOM };

    gtk_style_context_get_color(gtk_widget_get_style_context(widget), &canvas.pen.ink);
    choose_scale(&canvas, curves);
    draw_axes(&canvas);
    for (guint i = 0; i < curves->len; i++)
        draw_curve(&canvas, &g_array_index(curves, KlGroupCurve, i), kl_group_plot_colour(i));
    cairo_destroy(canvas.pen.cr);
}

static void kl_group_plot_finalize(GObject *object)
{
    g_array_unref(KL_GROUP_PLOT(object)->curves);
    G_OBJECT_CLASS(kl_group_plot_parent_class)->finalize(object);
}

static void kl_group_plot_class_init(KlGroupPlotClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_group_plot_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = kl_group_plot_snapshot;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void kl_group_plot_init(KlGroupPlot *self)
{
    self->curves = g_array_new(FALSE, FALSE, sizeof(KlGroupCurve));
    gtk_widget_set_size_request(GTK_WIDGET(self), 200, 120);
    gtk_widget_add_css_class(GTK_WIDGET(self), "caption");
    kl_ui_set_accessible_name(GTK_WIDGET(self), _("Plot of time against work-group size"));
}
