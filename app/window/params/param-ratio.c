/* The controls for a ratio: a list of the usual ones, and a button that stands it on end. */
#include "window/params/param-row-private.h"
#include "window/ui.h"

#include <glib/gi18n.h>
#include <math.h>

enum {
    FREE,
    ORIGINAL,
    FIRST_USUAL,
};

/* Lying down. After them, the list has any other that a recipe has brought. */
static const KlSize usual[] = { { 1, 1 }, { 5, 4 }, { 4, 3 }, { 7, 5 }, { 3, 2 }, { 16, 9 } };

#define OTHER (FIRST_USUAL + G_N_ELEMENTS(usual))

static KlSize original(KlParamRow *self)
{
    KlSize size = self->input_size;
    int divisor = size.width;

    for (int rest = size.height; rest > 0;) {
        int next = divisor % rest;

        divisor = rest;
        rest = next;
    }
    return (KlSize){ MAX(size.width, size.height) / divisor,
                     MIN(size.width, size.height) / divisor };
}

/* With no ratio yet, as the picture is. */
static gboolean is_upright(KlParamRow *self)
{
    const double *sides = self->value.numbers;

    return sides[0] != sides[1] ? sides[0] < sides[1]
                                : self->input_size.width < self->input_size.height;
}

static KlValue value_of(KlParamRow *self, guint index)
{
    if (index == FREE)
        return (KlValue){ 0 };

    KlSize size = index == ORIGINAL ? original(self) : usual[index - FIRST_USUAL];

    return is_upright(self) ? (KlValue){ { size.height, size.width } }
                            : (KlValue){ { size.width, size.height } };
}

static gboolean is_current(KlParamRow *self, guint index)
{
    KlValue value = value_of(self, index);

    return kl_values_key(0, &value, 1) == kl_values_key(0, &self->value, 1);
}

static void on_selected(KlParamRow *self)
{
    guint index = gtk_drop_down_get_selected(GTK_DROP_DOWN(self->control));

    if (index < OTHER)
        kl_param_row_edit(self, value_of(self, index));
}

static void on_turned(KlParamRow *self)
{
    kl_param_row_edit(self, (KlValue){ { self->value.numbers[1], self->value.numbers[0] } });
}

static void build(KlParamRow *self)
{
    kl_param_row_add_button(self, gtk_button_new_from_icon_name("object-rotate-right-symbolic"),
                            _("Switch Between Landscape and Portrait"), on_turned);
    kl_param_row_add_control(
        self, self->line,
        gtk_drop_down_new_from_strings((const char *[]){ _("Free"), _("Original"), NULL }));
    g_signal_connect_swapped(self->control, "notify::selected", G_CALLBACK(on_selected), self);
}

/* The items only change if they must, as this may come from the list's own signal. */
static void show(KlParamRow *self)
{
    GtkDropDown *list = GTK_DROP_DOWN(self->control);
    GtkStringList *items = GTK_STRING_LIST(gtk_drop_down_get_model(list));
    guint selected = gtk_drop_down_get_selected(list);

    if (selected >= OTHER || !is_current(self, selected)) {
        for (selected = 0; selected < OTHER && !is_current(self, selected);)
            selected++;
    }
    for (guint i = FIRST_USUAL; i < OTHER + (selected == OTHER); i++) {
        KlValue value = i < OTHER ? value_of(self, i) : self->value;
        g_autofree char *text = g_strdup_printf("%g∶%g", value.numbers[0], value.numbers[1]);
        const char *old = gtk_string_list_get_string(items, i);

        if (g_strcmp0(old, text) != 0)
            gtk_string_list_splice(items, i, old != NULL, (const char *[]){ text, NULL });
    }
    gtk_drop_down_set_selected(list, selected);
    if (selected < OTHER && gtk_string_list_get_string(items, OTHER))
        gtk_string_list_remove(items, OTHER);
    gtk_widget_set_sensitive(self->button, self->value.numbers[0] != self->value.numbers[1]);
}

const KlControls kl_controls_ratio = { build, show };
