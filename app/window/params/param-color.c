/* The controls for a colour. */
#include "window/params/param-row-private.h"
#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

/* A recipe holds a colour as #rrggbbaa, and must give the same picture. */
static double to_8_bits(float channel)
{
    return kl_round_within(channel, 255, (KlRange){ 0, 1 });
}

static void on_color_set(KlParamRow *self)
{
    GdkRGBA color;

    gtk_color_chooser_get_rgba(GTK_COLOR_CHOOSER(self->control), &color);
    kl_param_row_edit(self, (KlValue){ { to_8_bits(color.red), to_8_bits(color.green),
                                         to_8_bits(color.blue), to_8_bits(color.alpha) } });
}

static void on_eyedropper_clicked(KlParamRow *self)
{
    g_signal_emit_by_name(self, "pick");
}

void kl_param_row_set_picking(KlParamRow *self, gboolean picking)
{
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self->button), picking);
}

static void build_color(KlParamRow *self)
{
    const char *label = gtk_label_get_text(self->label);

    kl_param_row_add_button(
        self, g_object_new(GTK_TYPE_TOGGLE_BUTTON, "icon-name", "color-select-symbolic", NULL),
        _("Pick from the Image"), on_eyedropper_clicked);
    kl_param_row_add_control(self, self->line,
                             g_object_new(GTK_TYPE_COLOR_BUTTON, "use-alpha", TRUE, "modal", TRUE,
                                          "show-editor", TRUE, "title", label, NULL));
    kl_ui_set_accessible_name(gtk_widget_get_first_child(self->control), label);
    g_signal_connect_swapped(self->control, "color-set", G_CALLBACK(on_color_set), self);
}

static void show_color(KlParamRow *self)
{
    const double *value = self->value.numbers;

    gtk_color_chooser_set_rgba(
        GTK_COLOR_CHOOSER(self->control),
        &(GdkRGBA){ (float)value[0], (float)value[1], (float)value[2], (float)value[3] });
}

const KlControls kl_controls_color = { build_color, show_color };
