#include "window/digits/number-view.h"

#include "window/ui.h"

#include <glib/gi18n.h>

enum {
    FULL_SIZE_PLACES = 6 /* a longer number is written smaller */
};

struct _KlNumberView {
    GtkBox parent;
    KlFindings *findings;
    GtkLabel *label;
};

G_DEFINE_FINAL_TYPE(KlNumberView, kl_number_view, GTK_TYPE_BOX)

static void mark(PangoAttrList *list, PangoAttribute *attribute, int place)
{
    attribute->start_index = place;
    attribute->end_index = place + 1;
    pango_attr_list_insert(list, attribute);
}

static void show_number(KlNumberView *self)
{
    const KlNumber *number = kl_findings_get_number(self->findings);
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();
    g_autofree char *spoken = kl_findings_describe(self->findings);
    char text[KL_MAX_PLACES + 1] = "";

    if (number->count > FULL_SIZE_PLACES)
        pango_attr_list_insert(
            attributes, pango_attr_scale_new(MAX((double)FULL_SIZE_PLACES / number->count, 0.4)));
    for (int i = 0; i < number->count; i++) {
        const KlDigitPlace *place = &number->places[i];

        text[i] = kl_digit_symbol(place->prediction.digit);
        if (place->prediction.digit == KL_NO_DIGIT)
            mark(attributes, pango_attr_foreground_alpha_new(G_MAXUINT16 / 2), i);
        if (number->count > 1 && place == kl_findings_get_place(self->findings))
            mark(attributes, pango_attr_underline_new(PANGO_UNDERLINE_SINGLE), i);
    }
    /* Setting the same text again would end a selection. */
    if (!g_str_equal(gtk_label_get_text(self->label), text))
        gtk_label_set_text(self->label, text);
    gtk_label_set_attributes(self->label, attributes);
    gtk_label_set_selectable(self->label, number->count > 0);
    kl_ui_set_accessible_name(GTK_WIDGET(self->label), spoken);
}

static void on_pressed(KlNumberView *self, int n_presses, double x, double y)
{
    int left = 0;
    int top = 0;
    int index = 0;

    gtk_label_get_layout_offsets(self->label, &left, &top);
    if (pango_layout_xy_to_index(gtk_label_get_layout(self->label), (int)(x - left) * PANGO_SCALE,
                                 (int)(y - top) * PANGO_SCALE, &index, NULL))
        kl_findings_choose_place(self->findings, index);
}

void kl_number_view_bind(KlNumberView *self, KlFindings *findings)
{
    self->findings = findings;
    kl_follow(findings, "changed", show_number, self);
    show_number(self);
}

static void kl_number_view_class_init(KlNumberViewClass *class)
{
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_STATUS);
}

static void kl_number_view_init(KlNumberView *self)
{
    GtkEventController *click = GTK_EVENT_CONTROLLER(gtk_gesture_click_new());

    self->label = g_object_new(GTK_TYPE_LABEL, "hexpand", TRUE, "ellipsize", PANGO_ELLIPSIZE_END,
                               "css-classes", (const char *[]){ "number", "numeric", NULL }, NULL);
    /* The label takes the press for its selection. */
    gtk_event_controller_set_propagation_phase(click, GTK_PHASE_CAPTURE);
    g_signal_connect_swapped(click, "pressed", G_CALLBACK(on_pressed), self);
    gtk_widget_add_controller(GTK_WIDGET(self->label), click);
    gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->label));
    kl_ui_set_accessible_name(GTK_WIDGET(self), _("The number that was read"));
}
