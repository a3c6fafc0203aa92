#include "window/timings/kernel-times.h"

#include "window/ui.h"

#include <glib/gi18n.h>

/* Room for "0.00 ms", so that nothing moves as the figures change. */
#define TIME_CHARS 7

typedef struct {
    char *filter_id; /* which a newer version of the filter shares */
    char *kernel;
    double elapsed_ms;
    gboolean cached; /* so it is no part of this frame's time */
} Time;

struct _KlKernelTimes {
    AdwBin parent;
    GtkBox *line;
    GArray *last[2]; /* of Time: for exact frames and for drafts, which are cached apart */
};

G_DEFINE_FINAL_TYPE(KlKernelTimes, kl_kernel_times, ADW_TYPE_BIN)

static void clear_time(void *time)
{
    g_free(((Time *)time)->filter_id);
    g_free(((Time *)time)->kernel);
}

static GArray *new_times(void)
{
    GArray *times = g_array_new(FALSE, FALSE, sizeof(Time));

    g_array_set_clear_func(times, clear_time);
    return times;
}

static void add_time(GArray *times, const char *id, const char *kernel, double ms, gboolean cached)
{
    g_array_append_vals(times, &(Time){ g_strdup(id), g_strdup(kernel), ms, cached }, 1);
}

static void add_times_of(GArray *times, const char *id, const KlFrame *frame, const GArray *last)
{
    guint before = times->len;

    for (guint i = 0; i < before; i++) {
        if (g_str_equal(g_array_index(times, Time, i).filter_id, id))
            return; /* the filter is in the stack twice */
    }
    for (int i = 0; i < frame->n_kernels; i++) {
        if (g_str_equal(frame->kernels[i].filter->id, id))
            add_time(times, id, frame->kernels[i].kernel, frame->kernels[i].elapsed_ms, FALSE);
    }
    if (times->len > before)
        return;
    for (guint i = 0; i < last->len; i++) {
        const Time *time = &g_array_index(last, Time, i);

        if (g_str_equal(time->filter_id, id))
            add_time(times, id, time->kernel, time->elapsed_ms, TRUE);
    }
}

static GtkWidget *add_item(KlKernelTimes *self)
{
    GtkWidget *item = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
    GtkWidget *name = gtk_label_new(NULL);
    GtkWidget *time = g_object_new(GTK_TYPE_LABEL, "width-chars", TIME_CHARS, "xalign", 0.0, NULL);

    gtk_widget_add_css_class(name, "dim-label");
    gtk_widget_add_css_class(time, "numeric");
    gtk_box_append(GTK_BOX(item), name);
    gtk_box_append(GTK_BOX(item), time);
    gtk_box_append(self->line, item);
    return item;
}

/* Shows the times from @first on, which are those of @filter, after the item @previous. Returns the
 * last item that it used. */
static GtkWidget *show_times(KlKernelTimes *self, const KlFilter *filter, const GArray *times,
                             guint first, gboolean titled, GtkWidget *previous)
{
    const char *title = kl_ui_filter_text(filter, filter->title);

    for (guint i = first; i < times->len; i++) {
        const Time *time = &g_array_index(times, Time, i);
        GtkWidget *next = kl_ui_child_after(GTK_WIDGET(self->line), previous);
        g_autofree char *elapsed = kl_ui_format_duration(time->elapsed_ms);
        /* Translators: a filter and one of its kernels. */
        g_autofree char *name = g_strdup_printf(_("%s: %s"), title, time->kernel);
        g_autofree char *tooltip = g_strdup_printf(_("The kernel “%s” of %s"), time->kernel, title);

        previous = next ? next : add_item(self);
        kl_ui_label_printf(GTK_LABEL(gtk_widget_get_first_child(previous)), "%s",
                           titled && i == first ? name : time->kernel);
        kl_ui_label_printf(GTK_LABEL(gtk_widget_get_last_child(previous)), "%s", elapsed);
        kl_ui_set_css_class(gtk_widget_get_last_child(previous), "dim-label", time->cached);
        gtk_widget_set_tooltip_text(previous, tooltip);
    }
    return previous;
}

void kl_kernel_times_show(KlKernelTimes *self, const KlRecipe *stack, const KlFrame *frame)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_flatten(stack);
    GArray **last = &self->last[frame->info.draft ? 1 : 0];
    GArray *times = new_times();
    GtkWidget *item = NULL;
    int n_scripts = 0;

    for (guint i = 0; i < recipe->len; i++)
        n_scripts += kl_recipe_step(recipe, i)->enabled &&
                     kl_step_outline(kl_recipe_step(recipe, i)).pacing != KL_PACING_BANDS;
    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);
        guint first = times->len;

        if (step->enabled)
            add_times_of(times, step->filter->id, frame, *last);
        item = show_times(self, step->filter, times, first, n_scripts > 1, item);
    }
    for (GtkWidget *spare = NULL; (spare = kl_ui_child_after(GTK_WIDGET(self->line), item));)
        gtk_box_remove(self->line, spare);
    g_array_unref(*last);
    *last = times;
}

static void kl_kernel_times_finalize(GObject *object)
{
    g_array_unref(KL_KERNEL_TIMES(object)->last[0]);
    g_array_unref(KL_KERNEL_TIMES(object)->last[1]);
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
    self->last[0] = new_times();
    self->last[1] = new_times();
}
