#include "window/inspect/study-page.h"

#include <glib/gi18n.h>

typedef struct {
    const KlModels *models;
    GtkLabel *message;
} KlStudyPagePrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(KlStudyPage, kl_study_page, GTK_TYPE_BOX)

static KlStudyPagePrivate *private_of(KlStudyPage *self)
{
    return kl_study_page_get_instance_private(self);
}

const KlModels *kl_study_page_models(KlStudyPage *self)
{
    return private_of(self)->models;
}

void kl_grid_empty(GtkGrid *grid)
{
    for (GtkWidget *child = NULL; (child = gtk_widget_get_first_child(GTK_WIDGET(grid)));)
        gtk_grid_remove(grid, child);
}

GtkLabel *kl_grid_add_label(GtkGrid *grid, int column, int row, const char *text, const char *style)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1); /* a name may be cut within a letter */
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", valid, "xalign", 0.0, "valign",
                                    GTK_ALIGN_BASELINE, NULL);

    if (style)
        gtk_widget_add_css_class(label, style);
    gtk_grid_attach(grid, label, column, row, 1, 1);
    return GTK_LABEL(label);
}

GtkLabel *kl_study_page_add_note(KlStudyPage *self, const char *style)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "wrap-mode",
                                    PANGO_WRAP_WORD_CHAR, NULL);

    gtk_widget_add_css_class(label, style);
    gtk_box_append(GTK_BOX(self), label);
    return GTK_LABEL(label);
}

static void update(KlStudyPage *self)
{
    const KlStudyPagePrivate *own = private_of(self);
    GtkWidget *widget = GTK_WIDGET(self);

    if (!gtk_widget_get_mapped(widget))
        return;

    const KlStudyState *state = kl_study_state(own->models->study);
    const char *message =
        state->subject.filter
            ? KL_STUDY_PAGE_GET_CLASS(self)->update(self, state)
            : _("There is something to see here once the filter runs in the stack.");

    gtk_label_set_text(own->message, message ? message : "");
    for (GtkWidget *child = NULL; (child = kl_ui_child_after(widget, child));)
        gtk_widget_set_visible(child, (child == GTK_WIDGET(own->message)) == (message != NULL));
}

void kl_study_page_bind(KlStudyPage *self, const KlModels *models)
{
    private_of(self)->models = models;
    kl_follow(models->study, "changed", update, self);
    g_signal_connect_after(self, "map", G_CALLBACK(update), NULL);
    if (KL_STUDY_PAGE_GET_CLASS(self)->follows_logbook)
        kl_follow(models->logbook, "changed", update, self);
}

static void kl_study_page_class_init(KlStudyPageClass *class)
{
}

static void kl_study_page_init(KlStudyPage *self)
{
    GtkLabel *message = kl_study_page_add_note(self, "dim-label");

    g_object_set(self, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 8, NULL);
    g_object_set(message, "xalign", 0.5, "justify", GTK_JUSTIFY_CENTER, "vexpand", TRUE, NULL);
    gtk_widget_add_css_class(GTK_WIDGET(self), "study-page");
    private_of(self)->message = message;
}
