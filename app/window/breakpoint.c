#include "window/breakpoint.h"

#include "window/ui.h"

struct _KlBreakpoint {
    AdwBin parent;
    int least_wide;
    int wide_needs; /* the child's least width when it was last in its wide form */
    gboolean narrow;
    guint pending;
};

G_DEFINE_FINAL_TYPE(KlBreakpoint, kl_breakpoint, ADW_TYPE_BIN)

enum {
    PROP_LEAST_WIDE = 1,
    PROP_NARROW
};

gboolean kl_breakpoint_is_narrow(KlBreakpoint *self)
{
    return self->narrow;
}

static void set_upright(GtkWidget *widget, gboolean upright)
{
    gtk_orientable_set_orientation(GTK_ORIENTABLE(widget),
                                   upright ? GTK_ORIENTATION_VERTICAL : GTK_ORIENTATION_HORIZONTAL);
}

void kl_breakpoint_turn(KlBreakpoint *self, GParamSpec *spec, GtkWidget *row)
{
    set_upright(row, self->narrow);
    for (GtkWidget *child = NULL; (child = kl_ui_child_after(row, child));) {
        if (GTK_IS_SEPARATOR(child))
            set_upright(child, !self->narrow);
    }
}

static GtkWidget *child_of(GtkWidget *widget)
{
    return adw_bin_get_child(ADW_BIN(widget));
}

static int least_width(GtkWidget *child)
{
    int least = 0;

    gtk_widget_measure(child, GTK_ORIENTATION_HORIZONTAL, -1, &least, NULL, NULL, NULL);
    return least;
}

static GtkSizeRequestMode kl_breakpoint_get_request_mode(GtkWidget *widget)
{
    return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
}

static void kl_breakpoint_measure(GtkWidget *widget, GtkOrientation orientation, int for_size,
                                  int *least, int *natural, int *least_baseline,
                                  int *natural_baseline)
{
    GtkWidget *child = child_of(widget);
    gboolean across = orientation == GTK_ORIENTATION_HORIZONTAL;
    int width = across || for_size < 0 ? -1 : MAX(for_size, least_width(child));

    gtk_widget_measure(child, orientation, width, least, natural, NULL, NULL);
    if (across && !KL_BREAKPOINT(widget)->narrow)
        *least = 0;
}

static gboolean change_form(void *data)
{
    KlBreakpoint *self = data;

    self->pending = 0;
    self->narrow = !self->narrow;
    g_object_notify(G_OBJECT(self), "narrow");
    gtk_widget_queue_resize(GTK_WIDGET(self));
    return G_SOURCE_REMOVE;
}

/* Widgets must not change in the middle of a layout, so one frame has the old form, cut off. */
static void kl_breakpoint_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    KlBreakpoint *self = KL_BREAKPOINT(widget);
    int needs = least_width(child_of(widget));

    if (!self->narrow)
        self->wide_needs = needs;
    g_clear_handle_id(&self->pending, g_source_remove);
    if (self->narrow != (width < MAX(self->least_wide, self->wide_needs)))
        self->pending = g_idle_add_full(G_PRIORITY_HIGH_IDLE, change_form, self, NULL);
    gtk_widget_allocate(child_of(widget), MAX(width, needs), height, baseline, NULL);
}

static void kl_breakpoint_get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    g_value_set_boolean(value, KL_BREAKPOINT(object)->narrow);
}

static void kl_breakpoint_set_property(GObject *object, guint id, const GValue *value,
                                       GParamSpec *spec)
{
    KL_BREAKPOINT(object)->least_wide = g_value_get_int(value);
}

static void kl_breakpoint_dispose(GObject *object)
{
    g_clear_handle_id(&KL_BREAKPOINT(object)->pending, g_source_remove);
    G_OBJECT_CLASS(kl_breakpoint_parent_class)->dispose(object);
}

static void kl_breakpoint_class_init(KlBreakpointClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    object_class->get_property = kl_breakpoint_get_property;
    object_class->set_property = kl_breakpoint_set_property;
    object_class->dispose = kl_breakpoint_dispose;
    widget_class->get_request_mode = kl_breakpoint_get_request_mode;
    widget_class->measure = kl_breakpoint_measure;
    widget_class->size_allocate = kl_breakpoint_size_allocate;
    g_object_class_install_property(
        object_class, PROP_LEAST_WIDE,
        g_param_spec_int("least-wide", NULL, NULL, 0, G_MAXINT, 0, G_PARAM_WRITABLE));
    g_object_class_install_property(
        object_class, PROP_NARROW,
        g_param_spec_boolean("narrow", NULL, NULL, FALSE, G_PARAM_READABLE));
}

static void kl_breakpoint_init(KlBreakpoint *self)
{
    gtk_widget_set_layout_manager(GTK_WIDGET(self), NULL);
}
