#include "window/params/param-row-private.h"
#include "window/ui.h"

#include <glib/gi18n.h>

G_DEFINE_FINAL_TYPE(KlParamRow, kl_param_row, GTK_TYPE_BOX)

KlValue kl_param_row_get_value(KlParamRow *self)
{
    return self->value;
}

void kl_param_row_set_input_size(KlParamRow *self, KlSize size)
{
    self->input_size = size;
}

guint kl_param_row_get_gesture(KlParamRow *self)
{
    return self->controls->draggable ? self->gesture : 0;
}

static gboolean on_event(KlParamRow *self, GdkEvent *event)
{
    GdkEventType type = gdk_event_get_event_type(event);
    gboolean starts = type == GDK_BUTTON_PRESS || type == GDK_TOUCH_BEGIN || type == GDK_SCROLL ||
                      (type == GDK_KEY_PRESS && !self->key_down);

    if (starts)
        self->gesture = kl_ui_new_gesture();
    if (starts || type == GDK_KEY_RELEASE)
        self->key_down = type == GDK_KEY_PRESS;
    return GDK_EVENT_PROPAGATE;
}

static void set_takes_wheel(GtkWidget *widget, gboolean takes)
{
    g_autoptr(GListModel) controllers = gtk_widget_observe_controllers(widget);

    for (guint i = 0; i < g_list_model_get_n_items(controllers); i++) {
        g_autoptr(GObject) controller = g_list_model_get_item(controllers, i);

        if (GTK_IS_EVENT_CONTROLLER_SCROLL(controller))
            gtk_event_controller_set_propagation_phase(GTK_EVENT_CONTROLLER(controller),
                                                       takes ? GTK_PHASE_BUBBLE : GTK_PHASE_NONE);
    }
}

/* The wheel changes a value only in the row that has the focus. Elsewhere it scrolls the panel,
 * which would otherwise be a minefield. */
static void share_wheel(KlParamRow *self)
{
    gboolean focused = kl_ui_has_focus_within(GTK_WIDGET(self));

    if (!gtk_widget_get_first_child(GTK_WIDGET(self))) /* it is being taken apart */
        return;
    if (GTK_IS_RANGE(self->control))
        set_takes_wheel(self->control, focused);
    for (guint i = 0; i < G_N_ELEMENTS(self->fields) && self->fields[i]; i++)
        set_takes_wheel(adw_bin_get_child(ADW_BIN(self->fields[i])), focused);
}

static const KlControls *controls_for(const KlFilter *filter, const KlParam *param)
{
    switch (param->type) {
    case KL_PARAM_CHOICE:
        return kl_param_fits_buttons(filter, param) ? &kl_controls_buttons : &kl_controls_list;
    case KL_PARAM_SWITCH:
        return &kl_controls_switch;
    case KL_PARAM_ANGLE:
        return &kl_controls_angle;
    case KL_PARAM_POINT:
        return &kl_controls_point;
    case KL_PARAM_COLOR:
        return &kl_controls_color;
    case KL_PARAM_RATIO:
        return &kl_controls_ratio;
    case KL_PARAM_FILE:
        return &kl_controls_file;
    case KL_PARAM_LIST:
        return &kl_controls_number_list;
    default:
        if (param->unit == KL_UNIT_PIXELS && !kl_param_is_seed(param))
            return &kl_controls_length;
        return kl_param_is_seed(param) ? &kl_controls_seed : &kl_controls_number;
    }
}

static KlParamRow *new_row(const KlFilter *filter, const KlParam *param, gboolean as_percent)
{
    KlParamRow *self = g_object_new(KL_TYPE_PARAM_ROW, NULL);

    self->filter = filter ? kl_filter_ref(filter) : NULL;
    self->param = param;
    self->as_percent = as_percent;
    self->controls = controls_for(filter, param);
    self->input_size = KL_USUAL_PHOTO;
    self->showing = TRUE;
    gtk_label_set_text(self->label, kl_ui_filter_text(filter, param->label));
    self->controls->build(self);
    share_wheel(self);
    kl_param_row_set_value(self, kl_param_initial(param));
    return self;
}

KlParamRow *kl_param_row_new(const KlParam *param, gboolean as_percent)
{
    return new_row(NULL, param, as_percent);
}

KlParamRow *kl_param_row_new_for_filter(const KlFilter *filter, int index)
{
    return new_row(filter, &filter->params[index], FALSE);
}

static gboolean same_range(KlRange a, KlRange b)
{
    return a.min == b.min && a.max == b.max;
}

static gboolean same_colors(const KlParam *a, const KlParam *b)
{
    return a->n_colors == b->n_colors &&
           (!a->colors || memcmp(a->colors, b->colors, a->n_colors * sizeof *a->colors) == 0);
}

gboolean kl_param_row_suits(KlParamRow *self, const KlFilter *filter, int index)
{
    const KlParam *old = self->param;
    const KlParam *param = &filter->params[index];

    if (old->type != param->type || old->unit != param->unit || !g_str_equal(old->id, param->id) ||
        !same_range(old->valid, param->valid) || !same_range(old->slider, param->slider) ||
        !same_colors(old, param) || g_strcmp0(old->placeholder, param->placeholder) != 0 ||
        old->is_optional != param->is_optional ||
        !g_str_equal(gtk_label_get_text(self->label), kl_ui_filter_text(filter, param->label)))
        return FALSE;
    /* The ranges say that there are equally many. */
    for (int i = 0; param->type == KL_PARAM_CHOICE && param->choices[i].id; i++) {
        if (g_strcmp0(old->choices[i].label, param->choices[i].label) != 0)
            return FALSE;
    }
    return TRUE;
}

static void kl_param_row_finalize(GObject *object)
{
    g_clear_pointer(&KL_PARAM_ROW(object)->filter, kl_filter_unref);
    kl_data_unref(KL_PARAM_ROW(object)->value.data);
    G_OBJECT_CLASS(kl_param_row_parent_class)->finalize(object);
}

static void kl_param_row_class_init(KlParamRowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = kl_param_row_finalize;
    kl_signal_new(KL_TYPE_PARAM_ROW, "edited", G_TYPE_NONE);
    kl_signal_new(KL_TYPE_PARAM_ROW, "pick", G_TYPE_NONE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("params/param-row.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlParamRow, line);
    gtk_widget_class_bind_template_child(widget_class, KlParamRow, label);
    gtk_widget_class_bind_template_child(widget_class, KlParamRow, unit);
    gtk_widget_class_bind_template_callback(widget_class, on_event);
    gtk_widget_class_bind_template_callback(widget_class, share_wheel);
}

static void kl_param_row_init(KlParamRow *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kl_ui_label_cut_to_fit(self->label);
}
