#include "window/timings/kernel-times.h"

#include "window/ui.h"

/* Room for "0.00 ms", so that nothing moves as the figures change. */
#define TIME_CHARS 7

struct _KlKernelTimes {
    AdwBin parent;
    GtkBox *line;
    KlLogbook *logbook;
    const KlFilter *filter; /* a reference, or NULL */
};

G_DEFINE_FINAL_TYPE(KlKernelTimes, kl_kernel_times, ADW_TYPE_BIN)

/* The label after @previous, which is made if there is none. */
static GtkWidget *set_next_label(KlKernelTimes *self, GtkWidget *previous, const char *text,
                                 gboolean is_time)
{
    GtkWidget *label = kl_ui_child_after(GTK_WIDGET(self->line), previous);

    if (!label) {
        label = g_object_new(GTK_TYPE_LABEL, "width-chars", is_time ? TIME_CHARS : -1, "xalign",
                             0.0, NULL);
        gtk_widget_add_css_class(label, is_time ? "numeric" : "monospace");
        gtk_box_append(self->line, label);
    }
    kl_ui_label_printf(GTK_LABEL(label), "%s", text);
    return label;
}

static void show_times(KlKernelTimes *self)
{
    const KlJournal *journal = kl_logbook_find(self->logbook, self->filter);
    GtkWidget *label = NULL;

    for (guint i = 0; journal && i < journal->kernels->len; i++) {
        const KlKernelTime *time = kl_journal_kernel(journal, i);
        g_autofree char *elapsed = kl_ui_format_duration(time->elapsed_ms);

        label = set_next_label(self, label, time->kernel, FALSE);
        label = set_next_label(self, label, elapsed, TRUE);
    }
    for (GtkWidget *spare = NULL; (spare = kl_ui_child_after(GTK_WIDGET(self->line), label));)
        gtk_box_remove(self->line, spare);
    gtk_widget_set_visible(GTK_WIDGET(self), label != NULL);
}

void kl_kernel_times_bind(KlKernelTimes *self, KlLogbook *logbook)
{
    self->logbook = logbook;
    kl_follow(logbook, "changed", show_times, self);
}

void kl_kernel_times_set_filter(KlKernelTimes *self, const KlFilter *filter)
{
    g_clear_pointer(&self->filter, kl_filter_unref);
    self->filter = filter ? kl_filter_ref(filter) : NULL;
    show_times(self);
}

static void kl_kernel_times_finalize(GObject *object)
{
    g_clear_pointer(&KL_KERNEL_TIMES(object)->filter, kl_filter_unref);
    G_OBJECT_CLASS(kl_kernel_times_parent_class)->finalize(object);
}

static void kl_kernel_times_class_init(KlKernelTimesClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = kl_kernel_times_finalize;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("timings/kernel-times.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlKernelTimes, line);
}

static void kl_kernel_times_init(KlKernelTimes *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
