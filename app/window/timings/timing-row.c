#include "window/timings/timing-row.h"

#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

#define NO_FIGURE "–"
#define LEAST_PART_PIXELS 2.0
#define FADE_PIXELS 48.0
#define NAME_PIXELS 190 /* as its head, in comparison-view.ui */
#define BRIEF_NAME_PIXELS 96

struct _KlTimingRow {
    GtkBox parent;
    GtkLabel *title, *device, *parts, *total, *speed_up, *difference;
    GtkWidget *names, *figures;
    GtkDrawingArea *bar;

    double shares[3]; /* of the bar's width: upload, compute, download */
};

G_DEFINE_FINAL_TYPE(KlTimingRow, kl_timing_row, GTK_TYPE_BOX)

const char *kl_device_title(const KlDeviceLabel *device)
{
    if (g_str_equal(device->backend, "reference"))
        return _("Reference");
    if (g_str_equal(device->backend, "cpu"))
        return _("CPU");
    return device->is_gpu ? _("GPU") : _("OpenCL on the CPU");
}

const char *kl_interpreted_hint(void)
{
    return _("An MFG filter ran in the interpreter, which is slower. Its native code was not ready "
             "yet, or cannot be made on this computer.");
}

char *kl_format_ratio(double ratio)
{
    double unit = pow(10, floor(log10(ratio)) - 1); /* timings are good for two digits */

    return g_strdup_printf("%.*f×", ratio < 10 ? 1 : 0, round(ratio / unit) * unit);
}

static void draw_bar(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data)
{
    /* As the legend's, in style.css. */
    static const char *const colors[] = { "#f5c211", "#3584e4", "#c061cb" };
    KlTimingRow *self = data;
    double radius = 3;
    double x = 0;

    cairo_push_group(cr);
    for (int i = 0; i < 3; i++) {
        double length = self->shares[i] > 0 ? fmax(self->shares[i] * width, LEAST_PART_PIXELS) : 0;
        GdkRGBA color;

        gdk_rgba_parse(&color, colors[i]);
        gdk_cairo_set_source_rgba(cr, &color);
        length = fmin(length, 2.0 * width);
        cairo_rectangle(cr, round(x), 0, round(x + length) - round(x), height);
        cairo_fill(cr);
        x += length;
    }
    cairo_pop_group_to_source(cr);

    double right = fmax(fmin(round(x), width), 2 * radius);
    cairo_pattern_t *fade = cairo_pattern_create_linear(width - FADE_PIXELS, 0, width, 0);

    cairo_arc(cr, radius, radius, radius, G_PI, 1.5 * G_PI);
    cairo_arc(cr, right - radius, radius, radius, 1.5 * G_PI, 0);
    cairo_arc(cr, right - radius, height - radius, radius, 0, 0.5 * G_PI);
    cairo_arc(cr, radius, height - radius, radius, 0.5 * G_PI, G_PI);
    cairo_clip(cr);
    cairo_pattern_add_color_stop_rgba(fade, 0, 0, 0, 0, 1);
    cairo_pattern_add_color_stop_rgba(fade, 1, 0, 0, 0, x > width + 2 * LEAST_PART_PIXELS ? 0 : 1);
    cairo_mask(cr, fade);
    cairo_pattern_destroy(fade);
}

static void show_parts(KlTimingRow *self, const KlComparisonRow *row)
{
    const KlCost *cost = &row->result.cost;
    gboolean interpreted = !row->failure && row->timed && cost->interpreted;
    g_autofree char *upload = kl_ui_format_duration(cost->upload_ms);
    g_autofree char *compute = kl_ui_format_duration(cost->compute_ms);
    g_autofree char *download = kl_ui_format_duration(cost->download_ms);
    /* Translators: read out for a bar, as in "GPU: upload 2 ms, compute 1 ms, download 3 ms". */
    g_autofree char *spoken =
        g_strdup_printf(_("%s: upload %s, compute %s, download %s"), kl_device_title(&row->device),
                        upload, compute, download);

    kl_ui_set_accessible_name(GTK_WIDGET(self->bar),
                              row->timed ? spoken : kl_device_title(&row->device));
    if (row->failure)
        gtk_label_set_text(self->parts, row->failure);
    else if (!row->timed)
        gtk_label_set_text(self->parts, _("Measuring…"));
    else if (interpreted)
        gtk_label_set_text(self->parts, _("Interpreted"));
    else if (row->result.estimate)
        gtk_label_set_text(self->parts, _("Estimate, from a part of the work"));
    else if (cost->upload_ms > 0)
        kl_ui_label_printf(self->parts, "%s + %s + %s", upload, compute, download);
    else
        gtk_label_set_text(self->parts, _("No transfers"));
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->parts),
                                interpreted ? kl_interpreted_hint() : row->failure);
    kl_ui_set_css_class(GTK_WIDGET(self->parts), "error", row->failure != NULL);
    kl_ui_set_css_class(GTK_WIDGET(self->parts), "warning", interpreted);
    kl_ui_set_css_class(GTK_WIDGET(self->parts), "dim-label", !row->failure && !interpreted);
}

void kl_timing_row_show(KlTimingRow *self, const GArray *rows, guint index, double full_ms)
{
    const KlComparisonRow *row = &g_array_index(rows, KlComparisonRow, index);
    const KlComparisonRow *reference = &g_array_index(rows, KlComparisonRow, KL_ROW_REFERENCE);
    /* Until a new figure comes, the last one stays, dimmed. */
    KlCost cost = row->failure && !row->timed ? (KlCost){ 0 } : row->result.cost;
    double total_ms = kl_cost_total_ms(&cost);
    g_autofree char *total = kl_ui_format_duration(total_ms);

    gtk_label_set_text(self->title, kl_device_title(&row->device));
    gtk_label_set_text(self->device, row->device.name);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->device), row->device.name);
    gtk_widget_set_opacity(self->figures, row->timed || row->failure ? 1 : 0.45);
    show_parts(self, row);

    self->shares[0] = cost.upload_ms / full_ms;
    self->shares[1] = cost.compute_ms / full_ms;
    self->shares[2] = cost.download_ms / full_ms;
    gtk_widget_queue_draw(GTK_WIDGET(self->bar));

    gtk_label_set_text(self->total, NO_FIGURE);
    gtk_label_set_text(self->speed_up, NO_FIGURE);
    gtk_label_set_text(self->difference, NO_FIGURE);
    if (total_ms > 0)
        kl_ui_label_printf(self->total, "%s%s", row->result.estimate ? "≈ " : "", total);
    if (row != reference && total_ms > 0 && row->timed && reference->timed) {
        g_autofree char *ratio = kl_format_ratio(reference->result.cost.compute_ms / total_ms);

        kl_ui_label_printf(self->speed_up, "%s%s",
                           reference->result.estimate || row->result.estimate ? "≈ " : "", ratio);
    }
    if (row != reference && row->checked && !isnan(row->result.max_difference))
        kl_ui_label_printf(self->difference, "%g", round(row->result.max_difference * 1e4) / 1e4);
}

void kl_timing_row_set_brief(KlTimingRow *self, gboolean brief)
{
    gtk_widget_set_size_request(self->names, brief ? BRIEF_NAME_PIXELS : NAME_PIXELS, -1);
    gtk_widget_set_visible(GTK_WIDGET(self->speed_up), !brief);
    gtk_widget_set_visible(GTK_WIDGET(self->difference), !brief);
}

static void kl_timing_row_class_init(KlTimingRowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("timings/timing-row.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlTimingRow, title);
    gtk_widget_class_bind_template_child(widget_class, KlTimingRow, device);
    gtk_widget_class_bind_template_child(widget_class, KlTimingRow, figures);
    gtk_widget_class_bind_template_child(widget_class, KlTimingRow, names);
    gtk_widget_class_bind_template_child(widget_class, KlTimingRow, bar);
    gtk_widget_class_bind_template_child(widget_class, KlTimingRow, parts);
    gtk_widget_class_bind_template_child(widget_class, KlTimingRow, total);
    gtk_widget_class_bind_template_child(widget_class, KlTimingRow, speed_up);
    gtk_widget_class_bind_template_child(widget_class, KlTimingRow, difference);
}

static void kl_timing_row_init(KlTimingRow *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_drawing_area_set_draw_func(self->bar, draw_bar, self, NULL);
}
