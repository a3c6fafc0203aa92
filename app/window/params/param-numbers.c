/* The controls for numbers, seeds, angles and points. */
#include "window/params/dial.h"
#include "window/params/param-row-private.h"
#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

#define FEWEST_STOPS 80

/* A new seed is one of this many, so that it is short enough to note down. */
#define FRESH_SEEDS 10000.0

gboolean kl_param_is_seed(const KlParam *param)
{
    return param->type == KL_PARAM_INTEGER && g_str_equal(param->id, "seed");
}

gboolean kl_param_has_slider(const KlParam *param)
{
    return (param->type == KL_PARAM_INTEGER || param->type == KL_PARAM_NUMBER) &&
           !kl_param_is_seed(param) && param->slider.min < param->slider.max;
}

static void on_field_edited(KlParamRow *self, KlNumberField *field)
{
    double value[KL_MAX_PARAM_VALUES] = { self->value[0], self->value[1] };

    value[field == self->fields[1]] = kl_number_field_get_value(field);
    kl_param_row_edit(self, value);
}

static void add_field(KlParamRow *self, int index, GtkBox *box, const KlNumberStyle *style,
                      const char *name)
{
    self->fields[index] = kl_number_field_new(style, name);
    g_signal_connect_swapped(self->fields[index], "edited", G_CALLBACK(on_field_edited), self);
    gtk_box_append(box, GTK_WIDGET(self->fields[index]));
}

/* ---- A slider and a field ---- */

static double scale_of(KlParamRow *self)
{
    return self->as_percent ? 100 : 1;
}

/* A slider has from 80 to 800 stops, each a round number. */
static KlNumberStyle style_of(KlParamRow *self)
{
    const KlParam *param = self->param;
    double span = (param->slider.max - param->slider.min) * scale_of(self);
    int power = span > 0 ? (int)floor(log10(span / FEWEST_STOPS)) : -2;
    KlNumberStyle style = { param->valid, scale_of(self), pow(10, power) };

    if (param->type == KL_PARAM_INTEGER) {
        style.step = 1;
    } else {
        style.decimals = MAX(-power, 0);
        style.more_decimals = 3;
    }
    return style;
}

static void on_slider_changed(KlParamRow *self)
{
    KlRange ends = self->param->slider;
    GtkAdjustment *adjustment = gtk_range_get_adjustment(GTK_RANGE(self->control));
    double number = gtk_adjustment_get_value(adjustment);
    double value = kl_number_field_round(self->fields[0], number / scale_of(self));

    /* The ends need not be round numbers. */
    if (number <= gtk_adjustment_get_lower(adjustment))
        value = ends.min;
    else if (number >= gtk_adjustment_get_upper(adjustment))
        value = ends.max;
    kl_param_row_edit(self, &value);
}

static void add_slider(KlParamRow *self, double step)
{
    KlRange ends = { self->param->slider.min * scale_of(self),
                     self->param->slider.max * scale_of(self) };
    double page = step * ceil((ends.max - ends.min) / step / 10);
    GtkWidget *slider =
        gtk_scale_new(GTK_ORIENTATION_HORIZONTAL,
                      gtk_adjustment_new(ends.min, ends.min, ends.max, step, page, 0));

    /* Filling it from the left would make zero look like half. */
    gtk_scale_set_has_origin(GTK_SCALE(slider), ends.min >= 0 || ends.max <= 0);
    g_signal_connect_swapped(slider, "value-changed", G_CALLBACK(on_slider_changed), self);
    kl_param_row_add_control(self, GTK_BOX(self), slider);
}

static void build_number(KlParamRow *self)
{
    const KlParam *param = self->param;
    KlNumberStyle style = style_of(self);

    if (param->unit == KL_UNIT_PIXELS)
        gtk_label_set_text(self->unit, _("px"));
    else if (param->unit == KL_UNIT_PERCENT || self->as_percent)
        gtk_label_set_text(self->unit, "%");
    add_field(self, 0, self->line, &style, gtk_label_get_text(self->label));
    gtk_widget_set_sensitive(GTK_WIDGET(self->fields[0]), param->valid.min < param->valid.max);
    if (kl_param_has_slider(param))
        add_slider(self, style.step);
}

static void show_number(KlParamRow *self)
{
    if (self->control)
        gtk_range_set_value(GTK_RANGE(self->control), self->value[0] * scale_of(self));
}

const KlControls kl_controls_number = { build_number, show_number, .draggable = TRUE };

/* ---- A seed ---- */

static void on_shuffle(KlParamRow *self)
{
    KlRange valid = self->param->valid;
    double least = fmax(valid.min, fmin(0, valid.max - FRESH_SEEDS));
    double count = fmin(valid.max - least + 1, FRESH_SEEDS);
    double seed = self->value[0];

    while (count > 1 && seed == self->value[0])
        seed = least + g_random_int_range(0, (int)count);
    self->gesture = 0;
    kl_param_row_edit(self, &seed);
}

static void build_seed(KlParamRow *self)
{
    KlNumberStyle style = style_of(self);
    GtkWidget *button = gtk_button_new_from_icon_name("media-playlist-shuffle-symbolic");

    gtk_widget_add_css_class(button, "flat");
    gtk_widget_set_tooltip_text(button, _("New Seed"));
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_shuffle), self);
    kl_param_row_add_control(self, self->line, button);
    kl_ui_set_accessible_name(button, _("New Seed"));
    add_field(self, 0, self->line, &style, gtk_label_get_text(self->label));
}

const KlControls kl_controls_seed = { build_seed, .draggable = TRUE };

/* ---- A dial and its degrees ---- */

static void on_dial_edited(KlParamRow *self, KlDial *dial)
{
    double angle = kl_number_field_round(self->fields[0], kl_dial_get_angle(dial));

    kl_param_row_edit(self, &angle);
}

static void build_angle(KlParamRow *self)
{
    KlNumberStyle degrees = { self->param->valid, 180 / G_PI, .step = 1, .more_decimals = 1,
                              .wraps = TRUE };
    GtkWidget *dial = g_object_new(KL_TYPE_DIAL, NULL);

    gtk_label_set_text(self->unit, _("deg"));
    g_signal_connect_swapped(dial, "edited", G_CALLBACK(on_dial_edited), self);
    kl_param_row_add_control(self, self->line, dial);
    add_field(self, 0, self->line, &degrees, gtk_label_get_text(self->label));
}

static void show_angle(KlParamRow *self)
{
    kl_dial_set_angle(KL_DIAL(self->control), self->value[0]);
}

const KlControls kl_controls_angle = { build_angle, show_angle, .draggable = TRUE };

/* ---- A point, whose handle is in point-handles.c ---- */

static void build_point(KlParamRow *self)
{
    KlNumberStyle percent = { self->param->valid, 100, .step = 1, .decimals = 1,
                              .more_decimals = 1 };
    const char *axes[] = { _("X"), _("Y") };
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6));

    gtk_label_set_text(self->unit, "%");
    gtk_widget_set_tooltip_text(GTK_WIDGET(box), _("You can also drag the ring on the image"));
    for (int i = 0; i < 2; i++) {
        GtkWidget *axis = gtk_label_new(axes[i]);
        g_autofree char *name = g_strjoin(" ", gtk_label_get_text(self->label), axes[i], NULL);

        gtk_widget_add_css_class(axis, "dim-label");
        gtk_widget_set_hexpand(axis, TRUE);
        gtk_label_set_xalign(GTK_LABEL(axis), 1);
        gtk_box_append(box, axis);
        add_field(self, i, box, &percent, name);
    }
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(box));
}

const KlControls kl_controls_point = { build_point, .draggable = TRUE };
