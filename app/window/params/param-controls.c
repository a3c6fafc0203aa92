/* What the controls of every type have in common. */
#include "window/params/param-row-private.h"
#include "window/ui.h"

void kl_param_row_set_value(KlParamRow *self, KlValue value)
{
    kl_data_ref(value.data);
    kl_data_unref(self->value.data);
    self->value = value;
    self->showing = TRUE;
    self->controls->show(self);
    self->showing = FALSE;
}

void kl_param_row_edit(KlParamRow *self, KlValue value)
{
    if (self->showing ||
        (!value.data && kl_values_key(0, &value, 1) == kl_values_key(0, &self->value, 1)))
        return;
    kl_param_row_set_value(self, value);
    g_signal_emit_by_name(self, "edited");
}

void kl_param_row_add_control(KlParamRow *self, GtkBox *box, GtkWidget *control)
{
    self->control = control;
    kl_ui_set_accessible_name(control, gtk_label_get_text(self->label));
    gtk_widget_set_valign(control, GTK_ALIGN_CENTER);
    gtk_box_append(box, control);
}

void kl_param_row_add_button(KlParamRow *self, GtkWidget *button, const char *name,
                             void (*on_clicked)(KlParamRow *self))
{
    self->button = button;
    gtk_widget_add_css_class(button, "flat");
    gtk_widget_set_valign(button, GTK_ALIGN_CENTER);
    gtk_widget_set_tooltip_text(button, name);
    kl_ui_set_accessible_name(button, name);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_clicked), self);
    gtk_box_append(self->line, button);
}
