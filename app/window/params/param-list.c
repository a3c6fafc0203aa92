/* The control for a list of numbers: a line of text, which counts once it is entered or left. */
#include "base/text.h"
#include "window/params/param-row-private.h"
#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

/* Of the square that so many numbers fill, as a mask's mostly do; or 0. */
static int side_of(int count)
{
    int side = (int)lround(sqrt(count));

    return side > 1 && side * side == count ? side : 0;
}

static char *format(const KlData *list)
{
    GString *text = g_string_new(NULL);
    int count = 0;
    const double *numbers = kl_number_list_from_data(list, &count);
    int side = side_of(count);

    for (int i = 0; i < count; i++) {
        g_autofree char *number = kl_text_from_number(numbers[i]);

        if (i > 0)
            g_string_append(text, side > 0 && i % side == 0 ? "; " : " ");
        g_string_append(text, number);
    }
    return g_string_free(text, FALSE);
}

static gboolean is_current(KlParamRow *self, KlValue value)
{
    return kl_values_key(0, &value, 1) == kl_values_key(0, &self->value, 1);
}

/* It is said beside the label, since the text stays for the user to mend. */
static void show_verdict(KlParamRow *self, gboolean is_wrong)
{
    g_autofree char *valid = kl_param_describe_valid(self->param);
    g_autofree char *hint = g_strdup_printf(_("Valid: %s"), valid);
    int count = 0;

    kl_number_list_from_data(self->value.data, &count);
    if (self->param->per_color)
        gtk_label_set_text(self->unit, is_wrong ? _("1 or 3 numbers") : "");
    else if (is_wrong)
        gtk_label_set_text(self->unit, _("Not a list of numbers"));
    else if (side_of(count))
        kl_ui_label_printf(self->unit, "%d × %d", side_of(count), side_of(count));
    else if (count > 0)
        kl_ui_label_printf(self->unit, ngettext("%d number", "%d numbers", count), count);
    else
        gtk_label_set_text(self->unit, "");
    (is_wrong ? gtk_widget_add_css_class : gtk_widget_remove_css_class)(self->control, "error");
    gtk_widget_set_tooltip_text(self->control, is_wrong || self->param->per_color ? hint : NULL);
    gtk_accessible_update_state(
        GTK_ACCESSIBLE(self->control), GTK_ACCESSIBLE_STATE_INVALID,
        is_wrong ? GTK_ACCESSIBLE_INVALID_TRUE : GTK_ACCESSIBLE_INVALID_FALSE, -1);
}

static void on_entered(KlParamRow *self)
{
    KlValue value = { 0 };
    gboolean is_list = kl_param_parse(
        self->param, gtk_editable_get_text(GTK_EDITABLE(self->control)), &value, NULL);
    g_autoptr(KlData) list = value.data;

    show_verdict(self, !is_list);
    if (is_list && !is_current(self, (KlValue){ .data = list }))
        kl_param_row_edit(self, (KlValue){ .data = list });
}

static void on_left(KlParamRow *self)
{
    if (gtk_widget_get_mapped(GTK_WIDGET(self))) /* else it is being taken apart */
        on_entered(self);
}

static void build(KlParamRow *self)
{
    GtkEventController *focus = gtk_event_controller_focus_new();

    kl_param_row_add_control(
        self, self->param->per_color ? self->line : GTK_BOX(self),
        g_object_new(GTK_TYPE_ENTRY, "placeholder-text", self->param->placeholder, NULL));
    if (self->param->per_color) {
        gtk_editable_set_width_chars(GTK_EDITABLE(self->control), 6);
        gtk_editable_set_max_width_chars(GTK_EDITABLE(self->control), 16);
    }
    kl_ui_label_cut_to_fit(self->unit);
    g_signal_connect_swapped(self->control, "activate", G_CALLBACK(on_entered), self);
    g_signal_connect_swapped(focus, "leave", G_CALLBACK(on_left), self);
    gtk_widget_add_controller(self->control, focus);
}

/* What was typed stays while it means the same, as 1/9 reads better than its decimals. So does what
 * is being typed, unless the value changes. */
static void show(KlParamRow *self)
{
    GtkEditable *entry = GTK_EDITABLE(self->control);
    g_autoptr(KlData) typed = NULL;
    g_autofree char *text = format(self->value.data);

    if (is_current(self, (KlValue){ .data = g_object_get_data(G_OBJECT(entry), "shown") }))
        return;
    g_object_set_data_full(G_OBJECT(entry), "shown", kl_data_ref(self->value.data),
                           (GDestroyNotify)kl_data_unref);
    if (!kl_number_list_parse(gtk_editable_get_text(entry), &typed) ||
        !is_current(self, (KlValue){ .data = typed }))
        gtk_editable_set_text(entry, text);
    show_verdict(self, FALSE);
}

const KlControls kl_controls_number_list = { build, show };
