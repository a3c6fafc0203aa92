#include "window/histogram/histogram-panel.h"

#include "window/histogram/histogram-graph.h"
#include "window/model/settings.h"
#include "window/ui.h"

#include <glib/gi18n.h>

/* Nearly every photo has a few such pixels. This is the least that does not round to "0.0%". */
#define LEAST_CLIPPED_PERCENT 0.051

struct _KlHistogramPanel {
    GtkBox parent;
    GtkImage *arrow;
    GtkWidget *body;
    KlHistogramGraph *graph;
    GtkLabel *black, *white;

    KlProbes *probes;
};

G_DEFINE_FINAL_TYPE(KlHistogramPanel, kl_histogram_panel, GTK_TYPE_BOX)

static void show_mark(GtkLabel *mark, const KlProbe *probe, KlClipping kind)
{
    double percent = probe ? 100 * probe->clipped[kind] : 0;
    g_autofree char *share = g_strdup_printf("%.*f%%", percent < 9.95 ? 1 : 0, percent);
    /* Translators: %s is a share of the picture, such as "2.5%". */
    g_autofree char *meaning = kind == KL_CLIPPED_BLACK
                                   ? g_strdup_printf(_("Shadows clipped: %s"), share)
                                   /* Translators: %s is a share of the picture, such as "2.5%". */
                                   : g_strdup_printf(_("Highlights clipped: %s"), share);

    gtk_widget_set_visible(GTK_WIDGET(mark), percent >= LEAST_CLIPPED_PERCENT);
    kl_ui_label_printf(mark, "%s", share);
    kl_ui_set_accessible_name(GTK_WIDGET(mark), meaning);
    gtk_widget_set_tooltip_text(GTK_WIDGET(mark), meaning);
}

static void show_result(KlHistogramPanel *self)
{
    const KlProbe *probe = kl_probes_result(self->probes);

    kl_histogram_graph_show(self->graph, probe);
    show_mark(self->black, probe, KL_CLIPPED_BLACK);
    show_mark(self->white, probe, KL_CLIPPED_WHITE);
}

static void on_mapped(KlHistogramPanel *self)
{
    kl_probes_want_result(self->probes, TRUE);
}

static void on_unmapped(KlHistogramPanel *self)
{
    kl_probes_want_result(self->probes, FALSE);
}

static void show_arrow(KlHistogramPanel *self)
{
    gtk_image_set_from_icon_name(
        self->arrow, gtk_widget_get_visible(self->body) ? "pan-down-symbolic" : "pan-end-symbolic");
}

void kl_histogram_panel_bind(KlHistogramPanel *self, KlProbes *probes)
{
    self->probes = probes;
    kl_follow(probes, "result", show_result, self);
    g_settings_bind(kl_settings(), "show-histogram", self->body, "visible", G_SETTINGS_BIND_GET);
}

static void kl_histogram_panel_class_init(KlHistogramPanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    g_type_ensure(KL_TYPE_HISTOGRAM_GRAPH);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("histogram/histogram-panel.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlHistogramPanel, arrow);
    gtk_widget_class_bind_template_child(widget_class, KlHistogramPanel, body);
    gtk_widget_class_bind_template_child(widget_class, KlHistogramPanel, graph);
    gtk_widget_class_bind_template_child(widget_class, KlHistogramPanel, black);
    gtk_widget_class_bind_template_child(widget_class, KlHistogramPanel, white);
    gtk_widget_class_bind_template_callback(widget_class, on_mapped);
    gtk_widget_class_bind_template_callback(widget_class, on_unmapped);
    gtk_widget_class_bind_template_callback(widget_class, show_arrow);
}

static void kl_histogram_panel_init(KlHistogramPanel *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
