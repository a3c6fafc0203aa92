#include "window/inspect/inspector.h"

#include "window/inspect/groups-page.h"
#include "window/inspect/kernels-page.h"
#include "window/inspect/printed-page.h"
#include "window/inspect/race-page.h"
#include "window/inspect/values-page.h"

#include <glib/gi18n.h>

struct _KlInspector {
    GtkBox parent;
    GtkBox *buttons;
    GtkSpinner *spinner;
    GtkWidget *drawer;
    GtkStack *pages;

    /* For each topic but none. */
    GtkToggleButton *button_of[KL_N_TOPICS];
    GtkWidget *page_of[KL_N_TOPICS];

    const KlModels *models;
    gboolean has_printed; /* the edited filter, when it last ran */
};

G_DEFINE_FINAL_TYPE(KlInspector, kl_inspector, GTK_TYPE_BOX)

static const struct {
    const char *label, *tooltip;
    GType (*page_type)(void);
} topics[KL_N_TOPICS] = {
    [KL_TOPIC_VALUES] = { N_("Values"), N_("See a Pixel in Each Tensor or Buffer"),
                          kl_values_page_get_type },
    [KL_TOPIC_PRINTED] = { N_("Printed"), N_("Read What the Filter Prints"),
                           kl_printed_page_get_type },
    [KL_TOPIC_KERNELS] = { N_("Kernels"), N_("Time Each Kernel Against a Plain Copy"),
                           kl_kernels_page_get_type },
    [KL_TOPIC_GROUPS] = { N_("Groups"), N_("Try Work-Groups of Other Sizes"),
                          kl_groups_page_get_type },
    /* Translators: a contest of speed. */
    [KL_TOPIC_RACE] = { N_("Race"), N_("Compare with a Pinned Version"), kl_race_page_get_type },
};

/* The button of the open topic closes it. */
static void on_topic_toggled(KlInspector *self, GtkToggleButton *button)
{
    KlTopic open = kl_study_state(self->models->study)->topic;

    for (KlTopic topic = KL_TOPIC_VALUES; topic < KL_N_TOPICS; topic++) {
        if (button == self->button_of[topic] &&
            gtk_toggle_button_get_active(button) != (topic == open))
            kl_study_set_topic(self->models->study, topic == open ? KL_TOPIC_NONE : topic);
    }
}

static void show_topic(KlInspector *self)
{
    const KlStudyState *state = kl_study_state(self->models->study);

    for (KlTopic topic = KL_TOPIC_VALUES; topic < KL_N_TOPICS; topic++)
        gtk_toggle_button_set_active(self->button_of[topic], topic == state->topic);
    if (state->topic != KL_TOPIC_NONE)
        gtk_stack_set_visible_child(self->pages, self->page_of[state->topic]);
    gtk_widget_set_visible(self->drawer, state->topic != KL_TOPIC_NONE);
    gtk_widget_set_visible(GTK_WIDGET(self->spinner), state->is_busy);
    gtk_spinner_set_spinning(self->spinner, state->is_busy);
}

/* The drawer opens when a filter starts to print. Once it is closed again, it stays so. */
static void notice_printing(KlInspector *self)
{
    const KlStudyState *state = kl_study_state(self->models->study);
    const KlRemarks *remarks = kl_logbook_remarks(self->models->logbook, state->subject.filter);
    gboolean had_printed = self->has_printed;

    self->has_printed = remarks && remarks->printed->len > 0;
    if (self->has_printed && !had_printed && state->topic == KL_TOPIC_NONE)
        kl_study_set_topic(self->models->study, KL_TOPIC_PRINTED);
}

void kl_inspector_bind(KlInspector *self, const KlModels *models)
{
    self->models = models;
    for (KlTopic topic = KL_TOPIC_VALUES; topic < KL_N_TOPICS; topic++)
        kl_study_page_bind(KL_STUDY_PAGE(self->page_of[topic]), models);
    kl_follow(models->study, "changed", show_topic, self);
    kl_follow(models->logbook, "changed", notice_printing, self);
    kl_follow(models->workbench, "notify::edited", notice_printing, self);
    show_topic(self);
}

static void kl_inspector_class_init(KlInspectorClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("inspect/inspector.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlInspector, buttons);
    gtk_widget_class_bind_template_child(widget_class, KlInspector, spinner);
    gtk_widget_class_bind_template_child(widget_class, KlInspector, drawer);
    gtk_widget_class_bind_template_child(widget_class, KlInspector, pages);
}

static void add_topic(KlInspector *self, KlTopic topic)
{
    GtkWidget *button = gtk_toggle_button_new_with_label(_(topics[topic].label));

    gtk_label_set_ellipsize(GTK_LABEL(gtk_button_get_child(GTK_BUTTON(button))),
                            PANGO_ELLIPSIZE_END);
    gtk_widget_set_tooltip_text(button, _(topics[topic].tooltip));
    gtk_widget_add_css_class(button, "flat");
    g_signal_connect_swapped(button, "toggled", G_CALLBACK(on_topic_toggled), self);
    gtk_box_append(self->buttons, button);
    self->button_of[topic] = GTK_TOGGLE_BUTTON(button);
    self->page_of[topic] = g_object_new(topics[topic].page_type(), NULL);
    gtk_stack_add_child(self->pages, self->page_of[topic]);
}

static void kl_inspector_init(KlInspector *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    for (KlTopic topic = KL_TOPIC_VALUES; topic < KL_N_TOPICS; topic++)
        add_topic(self, topic);
}
