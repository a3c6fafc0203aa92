#include "window/param-row.h"

#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

struct _KlParamRow {
    GtkBox parent;
    GtkLabel *label, *unit;
    GtkSpinButton *field;
    GtkRange *slider;
    GtkBox *choices;

    const KlParam *param;
    double value;
    double scale;     /* from the value to the number shown */
    gboolean showing; /* the controls are being set, not used */
    guint gesture;
    gboolean key_down;
};

G_DEFINE_FINAL_TYPE(KlParamRow, kl_param_row, GTK_TYPE_BOX)

static guint edited_signal;
static guint last_gesture;

double kl_param_row_get_value(KlParamRow *self)
{
    return self->value;
}

guint kl_param_row_get_gesture(KlParamRow *self)
{
    return self->gesture;
}

void kl_param_row_set_value(KlParamRow *self, double value)
{
    GtkWidget *button = gtk_widget_get_first_child(GTK_WIDGET(self->choices));

    self->value = value;
    self->showing = TRUE;
    gtk_range_set_value(self->slider, value * self->scale);
    gtk_spin_button_set_value(self->field, value * self->scale);
    for (int i = 0; button; i++, button = gtk_widget_get_next_sibling(button))
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(button), i == (int)value);
    self->showing = FALSE;
}

static void edit(KlParamRow *self, double value)
{
    if (self->showing || value == self->value)
        return;
    kl_param_row_set_value(self, value);
    g_signal_emit(self, edited_signal, 0);
}

/* The value that a number stands for, to as many digits as the field shows. */
static double from_shown(KlParamRow *self, double number)
{
    double steps = pow(10, gtk_spin_button_get_digits(self->field));

    return round(number * steps) / (steps * self->scale);
}

static void on_slider_changed(KlParamRow *self)
{
    edit(self, from_shown(self, gtk_range_get_value(self->slider)));
}

static void on_field_changed(KlParamRow *self)
{
    double value = from_shown(self, gtk_spin_button_get_value(self->field));

    /* Leaving the field reads its text back, which must not cut a recipe's finer value short. */
    if (value != from_shown(self, self->value * self->scale))
        edit(self, value);
}

static void on_choice_toggled(KlParamRow *self, GtkToggleButton *button)
{
    int index = 0;

    for (GtkWidget *w = GTK_WIDGET(button); (w = gtk_widget_get_prev_sibling(w));)
        index++;
    if (gtk_toggle_button_get_active(button))
        edit(self, index);
}

static gboolean on_event(KlParamRow *self, GdkEvent *event)
{
    GdkEventType type = gdk_event_get_event_type(event);
    gboolean starts = type == GDK_BUTTON_PRESS || type == GDK_TOUCH_BEGIN || type == GDK_SCROLL ||
                      (type == GDK_KEY_PRESS && !self->key_down);

    if (starts)
        self->gesture = ++last_gesture;
    if (starts || type == GDK_KEY_RELEASE)
        self->key_down = type == GDK_KEY_PRESS;
    return GDK_EVENT_PROPAGATE;
}

static void set_up_choices(KlParamRow *self)
{
    GtkToggleButton *group = NULL;

    for (const KlChoice *choice = self->param->choices; choice->id; choice++) {
        GtkWidget *button = gtk_toggle_button_new_with_label(_(choice->label));

        gtk_toggle_button_set_group(GTK_TOGGLE_BUTTON(button), group);
        group = GTK_TOGGLE_BUTTON(button);
        g_signal_connect_swapped(button, "toggled", G_CALLBACK(on_choice_toggled), self);
        gtk_box_append(self->choices, button);
    }
    gtk_widget_set_visible(GTK_WIDGET(self->field), FALSE);
    gtk_widget_set_visible(GTK_WIDGET(self->slider), FALSE);
}

static void set_up_number(KlParamRow *self)
{
    const KlParam *param = self->param;
    double scale = self->scale;
    gboolean fine =
        param->type == KL_PARAM_NUMBER && (param->slider.max - param->slider.min) * scale < 20;
    double step = fine ? 0.05 : 1;

    gtk_spin_button_set_digits(self->field, fine ? 2 : param->unit == KL_UNIT_PERCENT ? 1 : 0);
    gtk_spin_button_set_range(self->field, param->valid.min * scale, param->valid.max * scale);
    gtk_spin_button_set_increments(self->field, step, 10 * step);
    gtk_range_set_range(self->slider, param->slider.min * scale, param->slider.max * scale);
    gtk_range_set_increments(self->slider, step, 10 * step);
    gtk_range_set_round_digits(self->slider, fine ? 2 : 0);
    kl_ui_set_accessible_name(GTK_WIDGET(self->slider), _(param->label));
    kl_ui_set_accessible_name(GTK_WIDGET(self->field), _(param->label));
    gtk_widget_set_visible(GTK_WIDGET(self->choices), FALSE);
}

KlParamRow *kl_param_row_new(const KlParam *param, gboolean as_percent)
{
    KlParamRow *self = g_object_new(KL_TYPE_PARAM_ROW, NULL);

    self->param = param;
    self->scale = as_percent ? 100 : 1;
    self->showing = TRUE;
    gtk_label_set_text(self->label, _(param->label));
    if (param->unit == KL_UNIT_PIXELS)
        gtk_label_set_text(self->unit, _("px"));
    else if (param->unit == KL_UNIT_PERCENT || as_percent)
        gtk_label_set_text(self->unit, "%");
    if (param->type == KL_PARAM_CHOICE)
        set_up_choices(self);
    else
        set_up_number(self);
    kl_param_row_set_value(self, *param->initial);
    return self;
}

static void kl_param_row_class_init(KlParamRowClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    edited_signal = kl_ui_signal_new(KL_TYPE_PARAM_ROW, "edited", G_TYPE_NONE);
    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("param-row.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlParamRow, label);
    gtk_widget_class_bind_template_child(widget_class, KlParamRow, unit);
    gtk_widget_class_bind_template_child(widget_class, KlParamRow, field);
    gtk_widget_class_bind_template_child(widget_class, KlParamRow, slider);
    gtk_widget_class_bind_template_child(widget_class, KlParamRow, choices);
    gtk_widget_class_bind_template_callback(widget_class, on_event);
    gtk_widget_class_bind_template_callback(widget_class, on_field_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_slider_changed);
}

static void kl_param_row_init(KlParamRow *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
