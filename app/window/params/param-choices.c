/* The controls for switches and choices. */
#include "window/params/param-row-private.h"
#include "window/ui.h"

/* In the width of a Latin letter. */
enum {
    BUTTONS_ROOM = 24,
    BUTTON_PADDING = 3
};

static void edit_index(KlParamRow *self, guint index)
{
    kl_param_row_edit(self, (KlValue){ { index } });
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
    gtk_switch_set_active(GTK_SWITCH(self->control), *self->value.numbers != 0);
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
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(button), i == (int)*self->value.numbers);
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
    gtk_drop_down_set_selected(GTK_DROP_DOWN(self->control), (guint)*self->value.numbers);
}

const KlControls kl_controls_list = { build_list, show_list };
