#include "window/view/readout.h"

#include "window/ui.h"

#include <glib/gi18n.h>

/* As wide as a digit, so that nothing moves as the numbers change. */
#define FIGURE_SPACE "\u2007"

struct _KlReadout {
    GtkGrid parent;
    GtkLabel *x, *y, *before, *after;
    const KlModels *models;
};

G_DEFINE_FINAL_TYPE(KlReadout, kl_readout, GTK_TYPE_GRID)

/* With room for any number up to @most. */
static void append_number(GString *text, char letter, int number, int most)
{
    g_string_append_printf(text, "%s<span alpha='60%%'>%c</span> %d", text->len ? "  " : "", letter,
                           number);
    for (int room = 10; room <= most; room *= 10) {
        if (number < room)
            g_string_append(text, FIGURE_SPACE);
    }
}

static void show_numbers(GtkLabel *label, const char *letters, const int *numbers, int most)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; letters[i]; i++)
        append_number(text, letters[i], numbers[i], most);
    gtk_label_set_markup(label, text->str);
}

static void update(KlReadout *self)
{
    const KlReading *reading = kl_probes_reading(self->models->probes);
    const KlPhotoState *photo = kl_photo_state(self->models->photo);
    int most = kl_format_max(photo->shape.format);

    gtk_widget_set_visible(GTK_WIDGET(self), reading != NULL);
    if (!reading)
        return;

    gboolean is_opaque = kl_format_is_opaque(photo->shape.format) && reading->after[3] == most;
    int longest = MAX(photo->result.width, photo->result.height) - 1;

    show_numbers(self->x, "X", &reading->x, longest);
    show_numbers(self->y, "Y", &reading->y, longest);
    show_numbers(self->before, is_opaque ? "RGB" : "RGBA", reading->before, most);
    show_numbers(self->after, is_opaque ? "RGB" : "RGBA", reading->after, most);
}

void kl_readout_bind(KlReadout *self, const KlModels *models)
{
    self->models = models;
    kl_follow(models->probes, "reading", update, self);
}

static void kl_readout_class_init(KlReadoutClass *class)
{
}

static GtkLabel *add_label(KlReadout *self, const char *text, int column, int row)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0f, "ellipsize",
                                    column == 2 ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_NONE, NULL);

    kl_ui_set_css_class(label, "dim-label", text != NULL);
    gtk_grid_attach(GTK_GRID(self), label, column, row, 1, 1);
    return GTK_LABEL(label);
}

static void kl_readout_init(KlReadout *self)
{
    g_object_set(self, "visible", FALSE, "column-spacing", 12, "css-classes",
                 (const char *[]){ "readout", "numeric", NULL }, NULL);
    self->x = add_label(self, NULL, 0, 0);
    self->y = add_label(self, NULL, 0, 1);
    add_label(self, _("Before"), 1, 0);
    self->before = add_label(self, NULL, 2, 0);
    add_label(self, _("After"), 1, 1);
    self->after = add_label(self, NULL, 2, 1);
}
