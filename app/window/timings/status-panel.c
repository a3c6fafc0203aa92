#include "window/timings/status-panel.h"

#include "window/breakpoint.h"
#include "window/timings/filter-times.h"
#include "window/timings/timing-row.h"
#include "window/ui.h"

#include <glib/gi18n.h>

#define PROGRESS_PIXELS 90

struct _KlStatusPanel {
    GtkBox parent;
    GtkLabel *kind, *device, *time, *state;
    GtkWidget *spinner;
    GtkProgressBar *progress;
    KlBreakpoint *breakpoint;
    GtkBox *strip;
    KlFilterTimes *times;
    GtkWidget *no_gpu, *fallback;
    GtkLabel *fallback_notice;
    GtkToggleButton *expand;
    AdwButtonContent *expand_content, *fallback_content;
    KlComparisonView *comparison;

    const KlModels *models; /* NULL for the digits */
    gboolean has_figures, gpu_missing;
};

G_DEFINE_FINAL_TYPE(KlStatusPanel, kl_status_panel, GTK_TYPE_BOX)

/* A narrow strip keeps the slowest filter's time, and leaves the rest to the comparison. */
static void arrange(KlStatusPanel *self)
{
    gboolean wide = !kl_breakpoint_is_narrow(self->breakpoint);

    gtk_widget_set_visible(GTK_WIDGET(self->kind), self->has_figures);
    gtk_widget_set_visible(GTK_WIDGET(self->device), self->has_figures && wide);
    gtk_widget_set_visible(GTK_WIDGET(self->time), self->has_figures && (wide || !self->models));
    gtk_widget_set_visible(GTK_WIDGET(self->times), self->has_figures && self->models);
    gtk_widget_set_visible(GTK_WIDGET(self->state), !self->has_figures || self->models);
    gtk_widget_set_visible(self->no_gpu, self->gpu_missing && wide);
}

/* With no words to show, the button keeps them as its name. */
static void set_words(AdwButtonContent *content, const char *words, gboolean shown)
{
    GtkWidget *button = gtk_widget_get_ancestor(GTK_WIDGET(content), GTK_TYPE_BUTTON);

    adw_button_content_set_label(content, shown ? words : "");
    kl_ui_name_by_label(button, words);
}

static void on_form_changed(KlStatusPanel *self)
{
    gboolean wide = !kl_breakpoint_is_narrow(self->breakpoint);

    gtk_widget_set_size_request(GTK_WIDGET(self->progress), wide ? PROGRESS_PIXELS : -1, -1);
    gtk_box_set_spacing(self->strip, wide ? 10 : 5);
    gtk_label_set_ellipsize(self->kind, wide ? PANGO_ELLIPSIZE_NONE : PANGO_ELLIPSIZE_END);
    set_words(self->expand_content, _("Compare _Speed"), wide);
    set_words(self->fallback_content, _("Device Failed"), wide);
    arrange(self);
}

static void show_figures(KlStatusPanel *self, gboolean visible)
{
    self->has_figures = visible;
    arrange(self);
}

static void show_device(KlStatusPanel *self, const KlDeviceLabel *device, gboolean interpreted)
{
    if (interpreted)
        /* Translators: a processor's name, which goes last, since the end may be cut off. */
        kl_ui_label_printf(self->device, _("Interpreted on %s"), device->name);
    else
        kl_ui_label_printf(self->device, "%s", device->name);
    kl_ui_set_css_class(GTK_WIDGET(self->device), "warning", interpreted);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->device),
                                interpreted ? kl_interpreted_hint() : NULL);
}

void kl_status_panel_show_cost(KlStatusPanel *self, const KlDeviceLabel *device, const KlCost *cost)
{
    g_autofree char *total = kl_ui_format_duration(kl_cost_total_ms(cost));
    g_autofree char *parts = g_strdup_printf(_("Upload %.2f ms, compute %.2f ms, download %.2f ms"),
                                             cost->upload_ms, cost->compute_ms, cost->download_ms);

    kl_ui_label_printf(self->kind, "%s", kl_device_title(device));
    show_device(self, device, cost->interpreted);
    kl_ui_label_printf(self->time, "%s", total);
    kl_ui_set_css_class(GTK_WIDGET(self->kind), "success", device->is_gpu);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->time), parts);
    show_figures(self, TRUE);
    if (g_str_has_prefix(device->backend, "opencl"))
        gtk_widget_set_visible(self->fallback, FALSE);
}

static void show_frame(KlStatusPanel *self, const KlFrame *frame)
{
    if (frame->before)
        return;
    kl_status_panel_show_cost(self, &frame->device, &frame->info.cost);
    kl_filter_times_show(self->times, frame);
    kl_ui_label_printf(self->state, "%s", frame->info.draft ? _("Draft") : _("Exact"));
    kl_ui_set_css_class(GTK_WIDGET(self->state), "warning", frame->info.draft);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->state),
                                frame->info.draft
                                    ? _("Computed from a smaller image; the exact frame follows")
                                    : _("What you see is the export, scaled"));
}

void kl_status_panel_show_state(KlStatusPanel *self, const char *state)
{
    show_figures(self, FALSE);
    gtk_label_set_text(self->state, state);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self->state), NULL);
    gtk_widget_remove_css_class(GTK_WIDGET(self->state), "warning");
}

void kl_status_panel_show_gpu_missing(KlStatusPanel *self)
{
    gtk_widget_set_tooltip_text(self->no_gpu, kl_cl_install_advice(TRUE));
    self->gpu_missing = TRUE;
    arrange(self);
}

static void show_status(KlStatusPanel *self)
{
    KlPhotoStatus status = kl_photo_state(self->models->photo)->status;

    if (status == KL_PHOTO_OVERDUE) {
        kl_status_panel_show_state(self, _("Working…"));
        gtk_widget_set_visible(self->spinner, !gtk_widget_get_visible(GTK_WIDGET(self->progress)));
    } else if (status == KL_PHOTO_SWITCHING) {
        kl_status_panel_show_state(self, _("Switching…"));
    } else if (status == KL_PHOTO_FAILED) {
        kl_status_panel_show_state(self, _("Failed"));
    }
}

/* The spinner is only for a frame whose progress is not known yet. */
static void show_progress(KlStatusPanel *self)
{
    double fraction = kl_photo_state(self->models->photo)->progress;

    gtk_widget_set_visible(self->spinner, FALSE);
    gtk_widget_set_visible(GTK_WIDGET(self->progress), fraction != KL_NO_PROGRESS);
    if (fraction != KL_NO_PROGRESS)
        gtk_progress_bar_set_fraction(self->progress, fraction);
}

/* Why the CPU has taken over stays within reach, until OpenCL works again. */
static void show_fallback(KlStatusPanel *self, GParamSpec *spec, KlBackendChoice *backend)
{
    const char *notice =
        kl_backend_choice_get_fallback(backend, self->models ? KL_WORK_FILTERS : KL_WORK_DIGITS);

    if (notice)
        gtk_label_set_text(self->fallback_notice, notice);
    gtk_widget_set_visible(self->fallback, notice != NULL);
}

void kl_status_panel_bind(KlStatusPanel *self, const KlModels *models)
{
    self->models = models;
    kl_comparison_view_bind(self->comparison, models);
    kl_comparison_view_bind_backend(self->comparison, models->backend, KL_WORK_FILTERS);
    kl_follow(models->backend, "notify::filters-fallback", show_fallback, self);
    kl_follow(models->photo, "frame", show_frame, self);
    kl_follow(models->photo, "notify::status", show_status, self);
    kl_follow(models->photo, "notify::progress", show_progress, self);
    kl_follow(models->photo, "notify::gpu-missing", kl_status_panel_show_gpu_missing, self);
}

void kl_status_panel_bind_digits(KlStatusPanel *self, KlBackendChoice *backend)
{
    kl_comparison_view_bind_backend(self->comparison, backend, KL_WORK_DIGITS);
    kl_follow(backend, "notify::digits-fallback", show_fallback, self);
}

void kl_status_panel_toggle(KlStatusPanel *self)
{
    gtk_toggle_button_set_active(self->expand, !gtk_toggle_button_get_active(self->expand));
}

KlComparisonView *kl_status_panel_get_comparison(KlStatusPanel *self)
{
    return self->comparison;
}

static void on_no_gpu_clicked(KlStatusPanel *self)
{
    gtk_toggle_button_set_active(self->expand, TRUE);
}

static void on_toggled(KlStatusPanel *self)
{
    gboolean expanded = gtk_toggle_button_get_active(self->expand);

    gtk_widget_set_visible(GTK_WIDGET(self->comparison), expanded);
    adw_button_content_set_icon_name(self->expand_content,
                                     expanded ? "pan-down-symbolic" : "pan-up-symbolic");
}

static void kl_status_panel_class_init(KlStatusPanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    g_type_ensure(KL_TYPE_BREAKPOINT);
    g_type_ensure(KL_TYPE_COMPARISON_VIEW);
    g_type_ensure(KL_TYPE_FILTER_TIMES);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("timings/status-panel.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, kind);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, device);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, time);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, state);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, spinner);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, progress);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, times);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, strip);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, breakpoint);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, fallback_content);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, no_gpu);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, fallback);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, fallback_notice);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, expand);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, expand_content);
    gtk_widget_class_bind_template_child(widget_class, KlStatusPanel, comparison);
    gtk_widget_class_bind_template_callback(widget_class, on_form_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_no_gpu_clicked);
    gtk_widget_class_bind_template_callback(widget_class, on_toggled);
}

static void kl_status_panel_init(KlStatusPanel *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    on_form_changed(self);
    kl_status_panel_show_state(self, _("Opening…"));
}
