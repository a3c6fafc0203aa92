#include "window/stack/curve-panel.h"

#include "window/params/curve-editor.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlCurvePanel {
    GtkBox parent;
    GtkBox *tabs;
    KlCurveEditor *editor;
    GtkLabel *readout;

    const KlModels *models;
    guint index;
    int param;
};

G_DEFINE_FINAL_TYPE(KlCurvePanel, kl_curve_panel, GTK_TYPE_BOX)

static KlStep current_step(KlCurvePanel *self)
{
    return *kl_recipe_step(kl_document_recipe(self->models->document), self->index);
}

static void show_histogram(KlCurvePanel *self)
{
    const KlProbe *probe = kl_probes_histogram(self->models->probes, self->index);
    float bins[KL_HISTOGRAM_BINS] = { 0 };

    for (int c = 0; probe && c < 3; c++) {
        for (int i = 0; i < KL_HISTOGRAM_BINS && (self->param == 0 || self->param == c + 1); i++)
            bins[i] += probe->histogram[c][i];
    }
    kl_curve_editor_set_histogram(self->editor, bins);
}

void kl_curve_panel_show(KlCurvePanel *self, guint index)
{
    self->index = index;

    KlStep step = current_step(self);
    KlCurve curve = kl_curve_from_data(step.values[self->param].data);

    kl_curve_editor_set_curve(self->editor, &curve);
    gtk_widget_set_name(GTK_WIDGET(self->editor), step.filter->params[self->param].id);
    show_histogram(self);
}

static void on_edited(KlCurvePanel *self)
{
    g_autoptr(KlData) data = kl_curve_to_data(kl_curve_editor_get_curve(self->editor));
    KlStep step = current_step(self);

    step.values[self->param].data = data;
    kl_document_set_step(self->models->document, self->index, &step,
                         kl_curve_editor_get_gesture(self->editor));
}

static void on_selected(KlCurvePanel *self)
{
    const KlPoint *point = kl_curve_editor_get_selected(self->editor);

    if (point)
        kl_ui_label_printf(self->readout, "%.0f → %.0f", point->x * 255, point->y * 255);
    else
        kl_ui_label_printf(self->readout, "%s", _("Drag to add a point; right-click to remove it"));
}

static void on_tab_clicked(KlCurvePanel *self, GtkWidget *tab)
{
    for (self->param = 0; (tab = gtk_widget_get_prev_sibling(tab));)
        self->param++;
    kl_curve_panel_show(self, self->index);
}

KlCurvePanel *kl_curve_panel_new(const KlModels *models, const KlFilter *filter)
{
    KlCurvePanel *self = g_object_new(KL_TYPE_CURVE_PANEL, NULL);

    self->models = models;
    for (int i = 0; i < filter->n_params; i++) {
        GtkWidget *tab = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", _(filter->params[i].label),
                                      "group", gtk_widget_get_first_child(GTK_WIDGET(self->tabs)),
                                      "active", i == 0, NULL);

        g_signal_connect_swapped(tab, "clicked", G_CALLBACK(on_tab_clicked), self);
        gtk_box_append(self->tabs, tab);
    }
    kl_follow(models->probes, "changed", show_histogram, self);
    return self;
}

static void kl_curve_panel_class_init(KlCurvePanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    g_type_ensure(KL_TYPE_CURVE_EDITOR);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("stack/curve-panel.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlCurvePanel, tabs);
    gtk_widget_class_bind_template_child(widget_class, KlCurvePanel, editor);
    gtk_widget_class_bind_template_child(widget_class, KlCurvePanel, readout);
    gtk_widget_class_bind_template_callback(widget_class, on_edited);
    gtk_widget_class_bind_template_callback(widget_class, on_selected);
}

static void kl_curve_panel_init(KlCurvePanel *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kl_ui_label_cut_to_fit(self->readout);
}
