/* What the controls of every type have in common. */
#include "window/params/param-row-private.h"
#include "window/ui.h"

void kl_param_row_set_value(KlParamRow *self, const double *value)
{
    memmove(self->value, value, kl_param_value_bytes(self->param));
    self->showing = TRUE;
    for (guint i = 0; i < G_N_ELEMENTS(self->fields) && self->fields[i]; i++)
        kl_number_field_set_value(self->fields[i], value[i]);
    if (self->controls->show)
        self->controls->show(self);
    self->showing = FALSE;
}

void kl_param_row_edit(KlParamRow *self, const double *value)
{
    if (self->showing || memcmp(value, self->value, kl_param_value_bytes(self->param)) == 0)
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
