/* The controls for switches, choices and colours. */
#include "window/params/param-row-private.h"
#include "window/ui.h"

#include <math.h>

/* In the width of a Latin letter. */
enum {
    BUTTONS_ROOM = 24,
    BUTTON_PADDING = 3
};

static void edit_index(KlParamRow *self, guint index)
{
    kl_param_row_edit(self, &(double){ index });
}

/* ---- A switch ---- */

static void on_switched(KlParamRow *self)
{
    edit_index(self, gtk_switch_get_active(GTK_SWITCH(self->control)));
}

static void build_switch(KlParamRow *self)
{
    kl_param_row_add_control(self, self->line, gtk_switch_new());
    g_signal_connect_swapped(self->control, "notify::active", G_CALLBACK(on_switched), self);
}

static void show_switch(KlParamRow *self)
{
    gtk_switch_set_active(GTK_SWITCH(self->control), self->value[0] != 0);
}

const KlControls kl_controls_switch = { build_switch, show_switch };

/* ---- A few short choices, as buttons ---- */

gboolean kl_param_fits_buttons(const KlFilter *filter, const KlParam *param)
{
    int width = 0;

    for (const KlChoice *choice = param->choices; choice->id; choice++) {
        width += BUTTON_PADDING;
        for (const char *c = kl_ui_filter_text(filter, choice->label); *c; c = g_utf8_next_char(c))
            width += g_unichar_iswide(g_utf8_get_char(c)) ? 2 : 1;
    }
    return width <= BUTTONS_ROOM;
}

static void on_toggled(KlParamRow *self, GtkToggleButton *button)
{
    guint index = 0;

    for (GtkWidget *w = GTK_WIDGET(button); (w = gtk_widget_get_prev_sibling(w));)
        index++;
    if (gtk_toggle_button_get_active(button))
        edit_index(self, index);
}

static void build_buttons(KlParamRow *self)
{
    GtkToggleButton *group = NULL;

    kl_param_row_add_control(self, self->line, gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0));
    gtk_widget_add_css_class(self->control, "linked");
    for (const KlChoice *choice = self->param->choices; choice->id; choice++) {
        GtkWidget *button =
            gtk_toggle_button_new_with_label(kl_ui_filter_text(self->filter, choice->label));

        kl_ui_label_cut_to_fit(GTK_LABEL(gtk_button_get_child(GTK_BUTTON(button))));
        gtk_toggle_button_set_group(GTK_TOGGLE_BUTTON(button), group);
        group = GTK_TOGGLE_BUTTON(button);
        g_signal_connect_swapped(button, "toggled", G_CALLBACK(on_toggled), self);
        gtk_box_append(GTK_BOX(self->control), button);
    }
}

static void show_buttons(KlParamRow *self)
{
    GtkWidget *button = gtk_widget_get_first_child(self->control);

    for (int i = 0; button; i++, button = gtk_widget_get_next_sibling(button))
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(button), i == (int)self->value[0]);
}

const KlControls kl_controls_buttons = { build_buttons, show_buttons };

/* ---- Other choices, in a list that drops down ---- */

static void on_selected(KlParamRow *self)
{
    guint index = gtk_drop_down_get_selected(GTK_DROP_DOWN(self->control));

    if (index != GTK_INVALID_LIST_POSITION)
        edit_index(self, index);
}

static void build_list(KlParamRow *self)
{
    GtkStringList *items = gtk_string_list_new(NULL);
    GtkDropDown *list = GTK_DROP_DOWN(gtk_drop_down_new(NULL, NULL));

    for (const KlChoice *choice = self->param->choices; choice->id; choice++)
        gtk_string_list_append(items, kl_ui_filter_text(self->filter, choice->label));
    kl_ui_drop_down_cut_to_fit(list);
    gtk_drop_down_set_model(list, G_LIST_MODEL(items));
    g_object_unref(items);
    kl_param_row_add_control(self, self->line, GTK_WIDGET(list));
    g_signal_connect_swapped(list, "notify::selected", G_CALLBACK(on_selected), self);
}

static void show_list(KlParamRow *self)
{
    gtk_drop_down_set_selected(GTK_DROP_DOWN(self->control), (guint)self->value[0]);
}

const KlControls kl_controls_list = { build_list, show_list };

/* ---- A colour ---- */

/* A recipe holds a colour as #rrggbbaa, and must give the same picture. */
static double to_8_bits(float channel)
{
    return round(CLAMP(channel, 0, 1) * 255.0) / 255;
}

static void on_color_set(KlParamRow *self)
{
    GdkRGBA color;

    gtk_color_chooser_get_rgba(GTK_COLOR_CHOOSER(self->control), &color);
    kl_param_row_edit(self, (double[]){ to_8_bits(color.red), to_8_bits(color.green),
                                        to_8_bits(color.blue), to_8_bits(color.alpha) });
}

static void build_color(KlParamRow *self)
{
    const char *label = gtk_label_get_text(self->label);

    kl_param_row_add_control(self, self->line,
                             g_object_new(GTK_TYPE_COLOR_BUTTON, "use-alpha", TRUE, "modal", TRUE,
                                          "show-editor", TRUE, "title", label, NULL));
    kl_ui_set_accessible_name(gtk_widget_get_first_child(self->control), label);
    g_signal_connect_swapped(self->control, "color-set", G_CALLBACK(on_color_set), self);
}

static void show_color(KlParamRow *self)
{
    const double *value = self->value;

    gtk_color_chooser_set_rgba(
        GTK_COLOR_CHOOSER(self->control),
        &(GdkRGBA){ (float)value[0], (float)value[1], (float)value[2], (float)value[3] });
}

const KlControls kl_controls_color = { build_color, show_color };
