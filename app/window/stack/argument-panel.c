#include "window/stack/argument-panel.h"

#include "scripts/opencl/readings.h"
#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlArgumentPanel {
    GtkBox parent;
    GtkExpander *expander;
    GtkGrid *grid;

    KlWorkbench *workbench;
    const KlFilter *filter;
    int choice; /* of the kernels that run */
};

G_DEFINE_FINAL_TYPE(KlArgumentPanel, kl_argument_panel, GTK_TYPE_BOX)

/* The subject of a bind line, and its role. */
#define BIND_TARGET "(ss)"

static void on_bind(GtkWidget *widget, const char *action, GVariant *target)
{
    KlArgumentPanel *self = KL_ARGUMENT_PANEL(widget);
    KlEditSession *session = kl_workbench_session_of(self->workbench, self->filter);
    const char *subject = NULL, *role = NULL;

    if (!session)
        return;
    g_variant_get(target, "(&s&s)", &subject, &role);

    g_autofree char *text =
        kl_cl_text_bind(kl_edit_session_state(session)->source->text, subject, role);

    kl_workbench_set_edited(self->workbench, session);
    kl_edit_session_set_text(session, text);
}

static void add_choice(GMenu *menu, const char *label, const char *subject, const char *role)
{
    g_autoptr(GMenuItem) item = g_menu_item_new(label, NULL);

    g_menu_item_set_action_and_target(item, "arguments.bind", BIND_TARGET, subject, role);
    g_menu_append_item(menu, item);
}

static GMenuModel *offer_roles(const KlClReading *reading)
{
    g_autofree char *subject = g_strjoin(".", reading->kernel, reading->name, NULL);
    g_autoptr(GMenu) roles = g_menu_new();
    g_autoptr(GMenu) undoing = g_menu_new();
    GMenu *menu = g_menu_new();

    for (char **role = reading->choices; *role; role++)
        add_choice(roles, *role, subject, *role);
    if (reading->is_stated)
        add_choice(undoing, _("_Work It Out"), subject, "");
    g_menu_append_section(menu, NULL, G_MENU_MODEL(roles));
    g_menu_append_section(menu, NULL, G_MENU_MODEL(undoing));
    return G_MENU_MODEL(menu);
}

static GtkWidget *new_label(const char *text, const char *css_class)
{
    GtkWidget *label = gtk_label_new(NULL);

    kl_ui_label_cut_to_fit(GTK_LABEL(label));
    kl_ui_label_printf(GTK_LABEL(label), "%s", text);
    gtk_label_set_xalign(GTK_LABEL(label), 0);
    gtk_widget_add_css_class(label, css_class);
    return label;
}

/* A kernel's name has a line to itself, with its grid on the next. */
static int add_row(KlArgumentPanel *self, const KlClReading *reading, int row)
{
    GtkWidget *button = gtk_menu_button_new();
    GtkWidget *role = new_label(reading->role, "role");
    g_autoptr(GMenuModel) menu = offer_roles(reading);
    g_autofree char *name =
        g_strdup_printf("%s: %s", reading->name ? reading->name : reading->kernel, reading->role);
    g_autofree char *tooltip = g_strdup_printf("%s\n%s", name, reading->meaning);
    GtkWidget *label = new_label(reading->name ? reading->name : reading->kernel,
                                 reading->name ? "name" : "kernel");

    kl_ui_set_css_class(role, "stated", reading->is_stated);
    kl_ui_set_css_class(label, "caption-heading", !reading->name);
    gtk_widget_set_has_tooltip(role, FALSE);
    gtk_widget_set_halign(button, GTK_ALIGN_START);
    gtk_widget_set_tooltip_text(button, tooltip);
    gtk_widget_set_sensitive(button, *reading->choices || reading->is_stated);
    gtk_menu_button_set_child(GTK_MENU_BUTTON(button), role);
    gtk_menu_button_set_always_show_arrow(GTK_MENU_BUTTON(button), TRUE);
    gtk_menu_button_set_has_frame(GTK_MENU_BUTTON(button), FALSE);
    gtk_menu_button_set_menu_model(GTK_MENU_BUTTON(button), menu);
    kl_ui_set_accessible_name(button, name);
    if (reading->name) {
        gtk_grid_attach(self->grid, label, 0, row, 1, 1);
        gtk_grid_attach(self->grid, button, 1, row, 1, 1);
        return row + 1;
    }
    gtk_grid_attach(self->grid, label, 0, row, 2, 1);
    gtk_grid_attach(self->grid, button, 1, row + 1, 1, 1);
    return row + 2;
}

/* Only while it shows, since the filter changes with each key that is typed. */
static void fill(KlArgumentPanel *self)
{
    GtkWidget *grid = GTK_WIDGET(self->grid);

    if (kl_ui_has_focus_within(grid))
        gtk_widget_grab_focus(GTK_WIDGET(self->expander));
    while (gtk_widget_get_first_child(grid))
        gtk_grid_remove(self->grid, gtk_widget_get_first_child(grid));
    if (!gtk_expander_get_expanded(self->expander) || !self->filter)
        return;

    g_autoptr(GArray) readings = kl_cl_filter_readings(self->filter, self->choice);

    for (guint i = 0, row = 0; i < readings->len; i++)
        row = add_row(self, &g_array_index(readings, KlClReading, i), (int)row);
}

void kl_argument_panel_show(KlArgumentPanel *self, const KlStep *step)
{
    const KlFilter *filter = kl_filter_is_native(step->filter) ? step->filter : NULL;
    int choice = filter ? kl_cl_filter_choice(filter, step->values) : 0;

    if (filter == self->filter && choice == self->choice)
        return;
    g_clear_pointer(&self->filter, kl_filter_unref);
    self->filter = filter ? kl_filter_ref(filter) : NULL;
    self->choice = choice;
    gtk_widget_set_visible(GTK_WIDGET(self), filter != NULL);
    fill(self);
}

KlArgumentPanel *kl_argument_panel_new(KlWorkbench *workbench)
{
    KlArgumentPanel *self = g_object_new(KL_TYPE_ARGUMENT_PANEL, NULL);

    self->workbench = workbench;
    return self;
}

static void kl_argument_panel_finalize(GObject *object)
{
    g_clear_pointer(&KL_ARGUMENT_PANEL(object)->filter, kl_filter_unref);
    G_OBJECT_CLASS(kl_argument_panel_parent_class)->finalize(object);
}

static void kl_argument_panel_class_init(KlArgumentPanelClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = kl_argument_panel_finalize;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                KL_UI_RESOURCE("stack/argument-panel.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlArgumentPanel, expander);
    gtk_widget_class_bind_template_child(widget_class, KlArgumentPanel, grid);
    gtk_widget_class_bind_template_callback(widget_class, fill);
    gtk_widget_class_install_action(widget_class, "arguments.bind", BIND_TARGET, on_bind);
}

static void kl_argument_panel_init(KlArgumentPanel *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    kl_ui_set_accessible_name(GTK_WIDGET(self->expander), _("Arguments"));
}
