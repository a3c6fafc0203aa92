#include "window/timings/filter-times.h"

#include "window/ui.h"

#include <glib/gi18n.h>

enum {
    TIME_CHARS = 7, /* room for "0.00 ms", so that nothing moves as the figures change */
    GAP_PIXELS = 8,
    LEAST_PIXELS = 80,
};

typedef struct {
    char *filter_id;   /* which a newer version of the filter shares */
    double exact_ms;   /* in the last exact frame that ran it */
    double elapsed_ms; /* as shown */
    GtkWidget *widget; /* its title, and then its time */
    int width;         /* that it gets; 0 for none */
} Item;

struct _KlFilterTimes {
    GtkWidget parent;
    GArray *items; /* in the order of the stack */
};

G_DEFINE_FINAL_TYPE(KlFilterTimes, kl_filter_times, GTK_TYPE_WIDGET)

static Item *item_at(KlFilterTimes *self, guint index)
{
    return &g_array_index(self->items, Item, index);
}

static void clear_item(void *data)
{
    Item *item = data;

    g_free(item->filter_id);
    gtk_widget_unparent(item->widget);
}

static Item item_new(KlFilterTimes *self, const KlFilter *filter)
{
    GtkWidget *widget = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
    GtkWidget *title = gtk_label_new(NULL);
    GtkWidget *time = g_object_new(GTK_TYPE_LABEL, "width-chars", TIME_CHARS, "xalign", 0.0, NULL);

    g_object_set(title, "ellipsize", PANGO_ELLIPSIZE_END, "single-line-mode", TRUE, NULL);
    gtk_widget_add_css_class(title, "dim-label");
    gtk_widget_add_css_class(time, "numeric");
    gtk_box_append(GTK_BOX(widget), title);
    gtk_box_append(GTK_BOX(widget), time);
    gtk_widget_set_parent(widget, GTK_WIDGET(self));
    return (Item){ g_strdup(filter->id), .widget = widget };
}

/* Puts an item for @filter at @index: the next one that it already has, or else a new one. */
static Item *bring_item(KlFilterTimes *self, const KlFilter *filter, guint index)
{
    guint found = index;

    while (found < self->items->len && !g_str_equal(item_at(self, found)->filter_id, filter->id))
        found++;
    if (found == self->items->len)
        g_array_append_vals(self->items, (Item[]){ item_new(self, filter) }, 1);

    Item item = *item_at(self, found);

    memmove(item_at(self, index) + 1, item_at(self, index), (found - index) * sizeof item);
    *item_at(self, index) = item;
    return item_at(self, index);
}

/* The slowest of those that have no width yet, or NULL. */
static Item *find_slowest_left(KlFilterTimes *self)
{
    Item *slowest = NULL;

    for (guint i = 0; i < self->items->len; i++) {
        Item *item = item_at(self, i);

        if (item->width == 0 && (!slowest || item->elapsed_ms > slowest->elapsed_ms))
            slowest = item;
    }
    return slowest;
}

void kl_filter_times_show(KlFilterTimes *self, const KlFrame *frame)
{
    g_autoptr(GString) tooltip = g_string_new(NULL);
    guint count = 0;

    for (guint i = 0; i < frame->recipe->len; i++) {
        const KlStep *step = kl_recipe_step(frame->recipe, i);

        if (!step->enabled || step->opacity == 0)
            continue;

        Item *item = bring_item(self, step->filter, count++);
        GtkWidget *time = gtk_widget_get_last_child(item->widget);
        const char *title = kl_ui_filter_text(step->filter, step->filter->title);
        gboolean cached = frame->steps_ms[i] == 0; /* so it is no part of this frame's time */

        if (!cached && !frame->info.draft)
            item->exact_ms = frame->steps_ms[i];
        if (!cached || item->exact_ms > 0)
            item->elapsed_ms = cached ? item->exact_ms : frame->steps_ms[i];
        item->width = 0;

        g_autofree char *elapsed =
            item->elapsed_ms > 0 ? kl_ui_format_duration(item->elapsed_ms) : g_strdup("–");

        kl_ui_label_printf(GTK_LABEL(gtk_widget_get_first_child(item->widget)), "%s", title);
        kl_ui_label_printf(GTK_LABEL(time), "%s", elapsed);
        kl_ui_set_css_class(time, "dim-label", cached);
        g_string_append(tooltip, count > 1 ? "\n" : "");
        g_string_append_printf(tooltip, _("%s: %s"), title, elapsed);
    }
    g_array_set_size(self->items, count);
    for (guint i = 0; i < count; i++)
        kl_ui_set_css_class(item_at(self, i)->widget, "slowest",
                            count > 1 && item_at(self, i) == find_slowest_left(self));
    gtk_widget_set_tooltip_text(GTK_WIDGET(self), tooltip->str);
    gtk_widget_queue_allocate(GTK_WIDGET(self));
}

static void kl_filter_times_measure(GtkWidget *widget, GtkOrientation orientation, int for_size,
                                    int *least, int *natural, int *least_baseline,
                                    int *natural_baseline)
{
    GtkWidget *first = gtk_widget_get_first_child(widget);

    if (first && orientation == GTK_ORIENTATION_VERTICAL)
        gtk_widget_measure(first, orientation, -1, least, natural, NULL, NULL);
    else
        *least = *natural = orientation == GTK_ORIENTATION_HORIZONTAL ? LEAST_PIXELS : 0;
}

/* The slowest always gets room, if only for the start of its title. */
static void share_out(KlFilterTimes *self, int room)
{
    for (guint i = 0; i < self->items->len; i++)
        item_at(self, i)->width = 0;
    for (guint i = 0; i < self->items->len; i++) {
        Item *item = find_slowest_left(self);
        int least = 0;
        int natural = 0;

        gtk_widget_measure(item->widget, GTK_ORIENTATION_HORIZONTAL, -1, &least, &natural, NULL,
                           NULL);
        if (i > 0 && natural > room)
            return;
        item->width = MAX(MIN(natural, room), least);
        room -= item->width + GAP_PIXELS;
    }
}

static void kl_filter_times_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    KlFilterTimes *self = KL_FILTER_TIMES(widget);
    int x = 0;

    share_out(self, width);
    for (guint i = 0; i < self->items->len; i++) {
        const Item *item = item_at(self, i);

        gtk_widget_set_child_visible(item->widget, item->width > 0);
        if (item->width == 0)
            continue;
        kl_ui_allocate(item->widget, (KlRect){ x, 0, item->width, height });
        x += item->width + GAP_PIXELS;
    }
}

static void kl_filter_times_dispose(GObject *object)
{
    g_clear_pointer(&KL_FILTER_TIMES(object)->items, g_array_unref);
    G_OBJECT_CLASS(kl_filter_times_parent_class)->dispose(object);
}

static void kl_filter_times_class_init(KlFilterTimesClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_filter_times_dispose;
    widget_class->measure = kl_filter_times_measure;
    widget_class->size_allocate = kl_filter_times_size_allocate;
    gtk_widget_class_set_css_name(widget_class, "filtertimes");
}

static void kl_filter_times_init(KlFilterTimes *self)
{
    self->items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(self->items, clear_item);
}
