/* The controls for numbers, lengths, seeds, angles and points. */
#include "window/params/dial.h"
#include "window/params/param-row-private.h"
#include "window/params/slider.h"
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
    KlValue value = self->value;

    value.numbers[self->param->type == KL_PARAM_POINT && field == self->fields[1]] =
        kl_number_field_get_value(field);
    kl_param_row_edit(self, value);
}

static void add_field(KlParamRow *self, int index, GtkBox *box, const KlNumberStyle *style,
                      const char *name)
{
    self->fields[index] = kl_number_field_new(style, name);
    g_signal_connect_swapped(self->fields[index], "edited", G_CALLBACK(on_field_edited), self);
    gtk_box_append(box, GTK_WIDGET(self->fields[index]));
}

static void show_fields(KlParamRow *self)
{
    for (guint i = 0; i < G_N_ELEMENTS(self->fields) && self->fields[i]; i++)
        kl_number_field_set_value(self->fields[i], self->value.numbers[i]);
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

    style.zero_text = param->is_optional ? _("Any") : NULL;
    if (param->type == KL_PARAM_INTEGER) {
        style.step = 1;
    } else {
        style.decimals = MAX(-power, 0);
        style.more_decimals = 3;
    }
    return style;
}

/* To three digits, which is finer than anyone can see. */
static KlValue as_relative(KlParamRow *self, double pixels)
{
    double percent = 100 * pixels / MAX(self->input_size.width, self->input_size.height);
    double steps = percent != 0 ? pow(10, 2 - floor(log10(fabs(percent)))) : 1;

    return (KlValue){ { kl_round_within(percent, steps, (KlRange){ -100, 100 }) },
                      .is_relative = TRUE };
}

static void on_slider_edited(KlParamRow *self)
{
    KlRange ends = self->param->slider;
    double number = kl_slider_get_number(KL_SLIDER(self->control));
    double value = kl_number_field_round(self->fields[0], number / scale_of(self));

    /* The ends need not be round numbers. */
    if (number <= ends.min * scale_of(self))
        value = ends.min;
    else if (number >= ends.max * scale_of(self))
        value = ends.max;
    kl_param_row_edit(self,
                      self->value.is_relative ? as_relative(self, value) : (KlValue){ { value } });
}

static void add_slider(KlParamRow *self, double step)
{
    KlSlider *slider = kl_slider_new(self->param, scale_of(self), step);

    g_signal_connect_swapped(slider, "edited", G_CALLBACK(on_slider_edited), self);
    kl_param_row_add_control(self, GTK_BOX(self), GTK_WIDGET(slider));
}

static void build_number(KlParamRow *self)
{
    const KlParam *param = self->param;
    KlNumberStyle style = style_of(self);

    if (param->unit == KL_UNIT_PERCENT || self->as_percent)
        gtk_label_set_text(self->unit, "%");
    add_field(self, 0, self->line, &style, gtk_label_get_text(self->label));
    gtk_widget_set_sensitive(GTK_WIDGET(self->fields[0]), param->valid.min < param->valid.max);
    if (kl_param_has_slider(param))
        add_slider(self, style.step);
}

static void show_number(KlParamRow *self)
{
    double number = kl_param_pixels(self->param, self->value, self->input_size);

    kl_number_field_set_value(self->fields[0], number);
    if (self->control)
        kl_slider_set_number(KL_SLIDER(self->control), number * scale_of(self));
}

const KlControls kl_controls_number = { build_number, show_number, .draggable = TRUE };

/* ---- The same for a length, whose unit is a button ---- */

static void on_unit_clicked(KlParamRow *self)
{
    double pixels = kl_param_pixels(self->param, self->value, self->input_size);

    self->gesture = 0;
    kl_param_row_edit(self, self->value.is_relative
                                ? (KlValue){ { kl_number_field_round(self->fields[0], pixels) } }
                                : as_relative(self, pixels));
}

static void build_length(KlParamRow *self)
{
    KlNumberStyle percent = { { self->param->valid.min < 0 ? -100 : 0, 100 },
                              1,
                              .step = 0.1,
                              .decimals = 1,
                              .more_decimals = 3,
                              .zero_text = style_of(self).zero_text };
    GtkWidget *button = gtk_button_new();

    /* A label of the button's own would be all that a screen reader says. */
    gtk_button_set_child(GTK_BUTTON(button), gtk_label_new(NULL));
    kl_param_row_add_button(self, button, _("Switch Between Pixels and Percent of the Longer Side"),
                            on_unit_clicked);
    gtk_widget_set_css_classes(self->button, (const char *[]){ "flat", "unit", NULL });
    gtk_box_reorder_child_after(self->line, self->button, GTK_WIDGET(self->label));
    build_number(self);
    add_field(self, 1, self->line, &percent, gtk_label_get_text(self->label));
}

static void show_length(KlParamRow *self)
{
    gboolean is_relative = self->value.is_relative;

    show_number(self);
    if (is_relative)
        kl_number_field_set_value(self->fields[1], *self->value.numbers);
    gtk_widget_set_visible(GTK_WIDGET(self->fields[0]), !is_relative);
    gtk_widget_set_visible(GTK_WIDGET(self->fields[1]), is_relative);
    gtk_label_set_text(GTK_LABEL(gtk_button_get_child(GTK_BUTTON(self->button))),
                       is_relative ? "%" : _("px"));
}

const KlControls kl_controls_length = { build_length, show_length, .draggable = TRUE };

/* ---- A seed ---- */

static void on_shuffle(KlParamRow *self)
{
    KlRange valid = self->param->valid;
    double least = fmax(valid.min, fmin(0, valid.max - FRESH_SEEDS));
    double count = fmin(valid.max - least + 1, FRESH_SEEDS);
    double seed = *self->value.numbers;

    while (count > 1 && seed == *self->value.numbers)
        seed = least + g_random_int_range(0, (int)count);
    self->gesture = 0;
    kl_param_row_edit(self, (KlValue){ { seed } });
}

static void build_seed(KlParamRow *self)
{
    KlNumberStyle style = style_of(self);

    kl_param_row_add_button(self, gtk_button_new_from_icon_name("media-playlist-shuffle-symbolic"),
                            _("New Seed"), on_shuffle);
    add_field(self, 0, self->line, &style, gtk_label_get_text(self->label));
}

const KlControls kl_controls_seed = { build_seed, show_fields, .draggable = TRUE };

/* ---- A dial and its degrees ---- */

static void on_dial_edited(KlParamRow *self, KlDial *dial)
{
    double angle = kl_number_field_round(self->fields[0], kl_dial_get_angle(dial));

    kl_param_row_edit(self, (KlValue){ { angle } });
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
    show_fields(self);
    kl_dial_set_angle(KL_DIAL(self->control), *self->value.numbers);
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
    gtk_widget_set_tooltip_text(GTK_WIDGET(box), _("You can also drag it on the image"));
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

const KlControls kl_controls_point = { build_point, show_fields, .draggable = TRUE };
