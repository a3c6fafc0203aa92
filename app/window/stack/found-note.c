#include "window/stack/found-note.h"

#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlFoundNote {
    GtkBox parent;
    GtkWidget *spinner;
    GtkLabel *heading, *values;
};

G_DEFINE_FINAL_TYPE(KlFoundNote, kl_found_note, GTK_TYPE_BOX)

/* Only choices are ever found, and switches that are then on. */
static char *list_found(const KlStep *step)
{
    GString *text = g_string_new(NULL);

    for (int i = 0; i < step->filter->n_params; i++) {
        const KlParam *param = &step->filter->params[i];
        const char *label = kl_ui_filter_text(step->filter, param->label);

        if (!(step->found >> i & 1))
            continue;
        g_string_append(text, text->len ? "\n" : "");
        if (param->type == KL_PARAM_CHOICE)
            g_string_append_printf(
                text, "%s: %s", label,
                kl_ui_filter_text(step->filter,
                                  param->choices[(int)*kl_step_value(step, i)].label));
        else
            g_string_append(text, label);
    }
    return g_string_free(text, FALSE);
}

void kl_found_note_show(KlFoundNote *self, const KlStep *step)
{
    g_autofree char *values = list_found(step);

    gtk_widget_set_visible(GTK_WIDGET(self), step->unsettled || step->found);
    gtk_widget_set_visible(self->spinner, step->unsettled != 0);
    gtk_widget_set_visible(GTK_WIDGET(self->values), step->found != 0);
    gtk_label_set_text(self->heading, step->unsettled ? _("Finding the settings…")
                                                      : _("Found by trying the model"));
    gtk_label_set_text(self->values, values);
}

static void kl_found_note_class_init(KlFoundNoteClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("stack/found-note.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlFoundNote, spinner);
    gtk_widget_class_bind_template_child(widget_class, KlFoundNote, heading);
    gtk_widget_class_bind_template_child(widget_class, KlFoundNote, values);
}

static void kl_found_note_init(KlFoundNote *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
