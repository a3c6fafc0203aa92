#include "window/timings/comparison-view.h"

#include "window/breakpoint.h"
#include "window/params/param-row.h"
#include "window/timings/timing-plot.h"
#include "window/timings/timing-row.h"
#include "window/timings/verdict.h"
#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

/* A reference up to this many times as slow as the rest gets its whole bar. */
#define MOST_REFERENCE_RATIO 3.0

#define PLOT_PIXELS 410 /* beside the table */

enum {
    SHOWN_BATCH = 1000
}; /* as its button says */

/* A slider: parameter @param of step @step, or none if that is negative. */
typedef struct {
    int step, param;
} Sweep;

struct _KlComparisonView {
    GtkBox parent;
    GtkProgressBar *progress;
    GtkDropDown *backends, *sliders;
    GtkBox *rows;
    GtkLabel *verdict, *advice, *plot_title;
    GtkWidget *title, *sizes, *run_on, *names, *speed_up, *difference, *tabs, *table, *plot_box;
    GtkToggleButton *one_image, *plot_tab;
    KlBreakpoint *breakpoint, *brief;
    KlTimingPlot *plot;

    KlDocument *document; /* NULL when it times digits */
    KlModelSource model;
    KlSharedMemory *source;
    gboolean has_source;
    KlComparison *comparison; /* only while on screen */
    KlBackendChoice *backend;
    KlWorkKind work;
    GArray *sweeps;   /* a Sweep for each item of the sliders' list */
    gboolean filling; /* the lists are being set, not used */
};

G_DEFINE_FINAL_TYPE(KlComparisonView, kl_comparison_view, GTK_TYPE_BOX)

/* The backends' list has these three first, and then each OpenCL device. */
G_STATIC_ASSERT(KL_BACKEND_AUTO == 0 && KL_BACKEND_REFERENCE == 1 && KL_BACKEND_CPU == 2 &&
                KL_BACKEND_OPENCL == 3);

static const KlComparisonRow *row_at(const GArray *rows, guint index)
{
    return &g_array_index(rows, KlComparisonRow, index);
}

static const GArray *rows_of(KlComparisonView *self)
{
    return self->comparison ? kl_comparison_rows(self->comparison) : NULL;
}

/* Replaces the items of @list, unless they are the same, which would close it under the pointer. */
static void fill_list(KlComparisonView *self, GtkDropDown *list, GStrvBuilder *items,
                      guint selected)
{
    g_auto(GStrv) wanted = g_strv_builder_end(items);
    GtkStringList *model = GTK_STRING_LIST(gtk_drop_down_get_model(list));
    guint count = g_list_model_get_n_items(G_LIST_MODEL(model));
    gboolean same = count == g_strv_length(wanted);

    for (guint i = 0; same && i < count; i++)
        same = g_str_equal(wanted[i], gtk_string_list_get_string(model, i));
    self->filling = TRUE;
    if (!same)
        gtk_string_list_splice(model, 0, count, (const char *const *)wanted);
    gtk_drop_down_set_selected(list, selected < g_strv_length(wanted) ? selected : 0);
    self->filling = FALSE;
}

static void fill_backends(KlComparisonView *self)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    const GArray *rows = rows_of(self);
    KlBackend backend = kl_backend_choice_get_fallback(self->backend, self->work)
                            ? (KlBackend){ KL_BACKEND_CPU }
                            : kl_backend_choice_get(self->backend);
    gboolean opencl = backend.kind == KL_BACKEND_OPENCL;
    guint selected = backend.kind + (opencl ? MAX(backend.index, 0) : 0);
    guint count = KL_BACKEND_OPENCL;

    g_strv_builder_add_many(items, _("Automatic"), _("Reference"), _("CPU"), NULL);
    for (guint i = KL_ROW_FIRST_OPENCL; rows && i < rows->len; i++, count++) {
        const KlDeviceLabel *device = &row_at(rows, i)->device;

        g_strv_builder_add(items, device->is_gpu ? device->name : kl_device_title(device));
    }
    if (selected >= count) { /* asked for by name, but not found */
        g_autofree char *name = kl_backend_name(backend);

        g_strv_builder_add(items, name);
        selected = count;
    }
    fill_list(self, self->backends, items, selected);
}

static void on_backend_selected(KlComparisonView *self)
{
    guint item = gtk_drop_down_get_selected(self->backends);
    KlBackend backend = { MIN(item, KL_BACKEND_OPENCL), (int)item - KL_BACKEND_OPENCL };

    if (!self->filling && item != GTK_INVALID_LIST_POSITION)
        kl_backend_choice_choose(self->backend, backend, rows_of(self));
}

static Sweep chosen_sweep(KlComparisonView *self)
{
    guint item = gtk_drop_down_get_selected(self->sliders);

    return item < self->sweeps->len ? g_array_index(self->sweeps, Sweep, item) : (Sweep){ -1 };
}

/* Where the table and the plot do not fit side by side, they take turns. Narrower still, the table
 * is brief. */
static void arrange(KlComparisonView *self)
{
    gboolean has_plot = !self->document || self->sweeps->len > 0;
    gboolean by_turns = has_plot && kl_breakpoint_is_narrow(self->breakpoint);
    gboolean only_plot = by_turns && gtk_toggle_button_get_active(self->plot_tab);
    gboolean brief = kl_breakpoint_is_narrow(self->brief);

    gtk_widget_set_visible(self->tabs, by_turns);
    gtk_widget_set_visible(self->table, !only_plot);
    gtk_widget_set_visible(self->plot_box, by_turns ? only_plot : has_plot);
    gtk_widget_set_hexpand(self->plot_box, only_plot);
    gtk_widget_set_size_request(self->plot_box, only_plot ? -1 : PLOT_PIXELS, -1);
    gtk_widget_set_visible(self->names, !brief);
    gtk_widget_set_visible(self->run_on, !brief);
    gtk_widget_set_visible(self->speed_up, !brief);
    gtk_widget_set_visible(self->difference, !brief);
    for (GtkWidget *row = NULL; (row = kl_ui_child_after(GTK_WIDGET(self->rows), row));)
        kl_timing_row_set_brief(KL_TIMING_ROW(row), brief);
}

static void fill_sliders(KlComparisonView *self)
{
    const KlRecipe *recipe = kl_document_recipe(self->document);
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();

    g_array_set_size(self->sweeps, 0);
    for (guint i = 0; i < recipe->len; i++) {
        const KlFilter *filter = kl_recipe_step(recipe, i)->filter;

        for (int p = 0; p < filter->n_params && kl_recipe_step(recipe, i)->enabled; p++) {
            g_autofree char *name = kl_ui_name_param(filter, p);

            if (!kl_param_has_slider(&filter->params[p]))
                continue;
            g_strv_builder_add(items, name);
            g_array_append_vals(self->sweeps, &(Sweep){ (int)i, p }, 1);
        }
    }
    fill_list(self, self->sliders, items, gtk_drop_down_get_selected(self->sliders));
    arrange(self);
}

static double full_bar_ms(const GArray *rows)
{
    double reference_ms = row_at(rows, KL_ROW_REFERENCE)->result.cost.compute_ms;
    double most_ms = G_MINFLOAT;

    for (guint i = KL_ROW_CPU; i < rows->len; i++)
        most_ms = fmax(most_ms, kl_cost_total_ms(&row_at(rows, i)->result.cost));
    /* Leave room, so that a bar that runs off the end is plainly the longest. */
    return reference_ms > MOST_REFERENCE_RATIO * most_ms ? 1.3 * most_ms
                                                         : fmax(most_ms, reference_ms);
}

/* Where on the sweep the bars were measured. */
static double swept_value(KlComparisonView *self)
{
    Sweep sweep = chosen_sweep(self);

    if (!self->document)
        return gtk_toggle_button_get_active(self->one_image) ? 1 : SHOWN_BATCH;

    const KlStep *step = kl_recipe_step(kl_document_recipe(self->document), sweep.step);

    return kl_param_pixels(&step->filter->params[sweep.param], step->values[sweep.param],
                           kl_document_input_size(self->document, sweep.step));
}

static void show_figures(void *data)
{
    KlComparisonView *self = data;
    const GArray *rows = kl_comparison_rows(self->comparison);
    GtkWidget *widget = gtk_widget_get_first_child(GTK_WIDGET(self->rows));
    g_autofree char *verdict = kl_verdict_new(self->comparison);
    g_autofree char *advice = kl_verdict_advice_new(self->comparison);
    const double *sweep = kl_comparison_sweep(self->comparison);

    for (guint i = 0; i < rows->len; i++, widget = gtk_widget_get_next_sibling(widget)) {
        if (!widget) {
            widget = g_object_new(KL_TYPE_TIMING_ROW, NULL);
            gtk_box_append(self->rows, widget);
            arrange(self);
        }
        kl_timing_row_show(KL_TIMING_ROW(widget), rows, i, full_bar_ms(rows));
    }
    if (sweep)
        kl_timing_plot_show(self->plot, rows, sweep, !self->document, swept_value(self));
    kl_ui_label_printf(self->verdict, "%s", verdict);
    kl_ui_label_printf(self->advice, "%s", advice ? advice : "");
    gtk_widget_set_visible(GTK_WIDGET(self->advice), advice != NULL);
    /* Unlike a spinner, it draws only when a figure comes, and so takes no time from the next. */
    gtk_progress_bar_set_fraction(self->progress, kl_comparison_progress(self->comparison));
    gtk_widget_set_opacity(GTK_WIDGET(self->progress), !kl_comparison_is_done(self->comparison));
    fill_backends(self);
}

static void set_work(KlComparisonView *self)
{
    Sweep sweep = chosen_sweep(self);

    if (!self->comparison || self->filling)
        return;
    if (self->document)
        kl_comparison_set_filters(self->comparison, kl_document_recipe(self->document), sweep.step,
                                  sweep.param);
    else
        kl_comparison_set_digits(self->comparison, (int)swept_value(self));
}

static void on_document_changed(KlComparisonView *self)
{
    if (self->comparison && self->document)
        fill_sliders(self);
    set_work(self);
}

static void stop(KlComparisonView *self)
{
    g_clear_pointer(&self->comparison, kl_comparison_free);
}

static void restart(KlComparisonView *self)
{
    stop(self);
    if (!self->has_source || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    for (GtkWidget *row = NULL; (row = gtk_widget_get_first_child(GTK_WIDGET(self->rows)));)
        gtk_box_remove(self->rows, row);
    self->comparison =
        kl_comparison_new(self->source, self->document ? NULL : &self->model, show_figures, self);
    on_document_changed(self);
}

void kl_comparison_view_set_model(KlComparisonView *self, const KlModelSource *model)
{
    kl_model_source_set(&self->model, model);
    self->has_source = TRUE;
    gtk_widget_set_visible(self->title, FALSE);
    gtk_widget_set_visible(self->sizes, TRUE);
    gtk_widget_set_visible(GTK_WIDGET(self->sliders), FALSE);
    gtk_label_set_text(self->plot_title, _("Compute Time by Batch Size"));
    gtk_widget_set_tooltip_text(
        self->difference,
        _("The largest difference from the reference’s scores, in percentage points"));
    restart(self);
}

static void on_opened(KlComparisonView *self, KlPhoto *photo)
{
    KlSharedMemory *source = kl_preview_source(kl_photo_preview(photo));

    g_clear_pointer(&self->source, kl_shared_memory_unref);
    self->source = source ? kl_shared_memory_ref(source) : NULL;
    self->has_source = TRUE;
    restart(self);
}

void kl_comparison_view_bind(KlComparisonView *self, const KlModels *models)
{
    self->document = models->document;
    kl_follow(models->document, "changed", on_document_changed, self);
    kl_follow(models->photo, "opened", on_opened, self);
    kl_follow(models->photo, "requested", kl_comparison_view_give_way, self);
    kl_follow(models->photo, "frame", kl_comparison_view_give_way, self);
    kl_follow(models->exports, "notify::progress", kl_comparison_view_give_way, self);
}

void kl_comparison_view_bind_backend(KlComparisonView *self, KlBackendChoice *backend,
                                     KlWorkKind work)
{
    self->backend = backend;
    self->work = work;
    kl_follow(backend, "notify", fill_backends, self);
    fill_backends(self);
}

void kl_comparison_view_give_way(KlComparisonView *self)
{
    if (self->comparison)
        kl_comparison_give_way(self->comparison);
}

static void kl_comparison_view_finalize(GObject *object)
{
    KlComparisonView *self = KL_COMPARISON_VIEW(object);

    kl_model_source_clear(&self->model);
    g_clear_pointer(&self->source, kl_shared_memory_unref);
    g_array_unref(self->sweeps);
    G_OBJECT_CLASS(kl_comparison_view_parent_class)->finalize(object);
}

static void kl_comparison_view_class_init(KlComparisonViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = kl_comparison_view_finalize;
    g_type_ensure(KL_TYPE_BREAKPOINT);
    g_type_ensure(KL_TYPE_TIMING_PLOT);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("timings/comparison-view.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, title);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, sizes);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, one_image);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, progress);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, advice);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, run_on);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, names);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, speed_up);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, brief);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, difference);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, plot_title);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, backends);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, sliders);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, rows);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, verdict);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, plot_box);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, plot);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, breakpoint);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, tabs);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, plot_tab);
    gtk_widget_class_bind_template_child(widget_class, KlComparisonView, table);
    gtk_widget_class_bind_template_callback(widget_class, arrange);
    gtk_widget_class_bind_template_callback(widget_class, on_backend_selected);
    gtk_widget_class_bind_template_callback(widget_class, set_work);
    gtk_widget_class_bind_template_callback(widget_class, restart);
    gtk_widget_class_bind_template_callback(widget_class, stop);
}

static void kl_comparison_view_init(KlComparisonView *self)
{
    g_autoptr(GtkStringList) backends = gtk_string_list_new(NULL);
    g_autoptr(GtkStringList) sliders = gtk_string_list_new(NULL);

    self->sweeps = g_array_new(FALSE, FALSE, sizeof(Sweep));
    gtk_widget_init_template(GTK_WIDGET(self));
    kl_ui_set_accessible_name(GTK_WIDGET(self->backends), _("Backend"));
    kl_ui_set_accessible_name(GTK_WIDGET(self->sliders), _("The Slider to Plot"));
    kl_ui_drop_down_cut_to_fit(self->backends);
    kl_ui_drop_down_cut_to_fit(self->sliders);
    gtk_drop_down_set_model(self->backends, G_LIST_MODEL(backends));
    gtk_drop_down_set_model(self->sliders, G_LIST_MODEL(sliders));
    arrange(self);
}
