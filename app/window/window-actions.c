/* What the window's buttons, menu and keys do, and when they can. */
#include "window/window-private.h"

#include <glib/gi18n.h>

static KlDigitCanvas *canvas_of(KlWindow *self)
{
    return kl_digits_page_get_canvas(self->digits_page);
}

void kl_window_update_actions(KlWindow *self)
{
    static const char *const of_filters[] = {
        "win.open-recipe", "win.save-recipe", "win.copy-command", "win.add-filter", "win.zoom-in",
        "win.zoom-out",    "win.zoom-fit",    "win.zoom-actual",  "win.split"
    };
    GtkWidget *widget = GTK_WIDGET(self);
    gboolean digits = kl_window_shows_digits(self);
    gboolean can_export = !digits && self->shape.rect.width > 0 && !self->export;

    for (guint i = 0; i < G_N_ELEMENTS(of_filters); i++)
        gtk_widget_action_set_enabled(widget, of_filters[i], !digits);
    gtk_widget_action_set_enabled(widget, "win.undo",
                                  digits ? kl_digit_canvas_can_step(canvas_of(self), -1)
                                         : kl_document_can_undo(self->document));
    gtk_widget_action_set_enabled(widget, "win.redo",
                                  digits ? kl_digit_canvas_can_step(canvas_of(self), 1)
                                         : kl_document_can_redo(self->document));
    gtk_widget_action_set_enabled(widget, "win.clear",
                                  digits && !kl_digit_canvas_is_empty(canvas_of(self)));
    gtk_widget_action_set_enabled(widget, "win.export", can_export);
    gtk_widget_action_set_enabled(widget, "win.copy-result", can_export);
    gtk_widget_action_set_enabled(widget, "win.cancel-export", self->export != NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->heading), !digits);
    gtk_widget_set_visible(self->export_button, !digits);
}

static void undo(KlWindow *self)
{
    if (kl_window_shows_digits(self))
        kl_digit_canvas_step(canvas_of(self), -1);
    else
        kl_document_undo(self->document);
}

static void redo(KlWindow *self)
{
    if (kl_window_shows_digits(self))
        kl_digit_canvas_step(canvas_of(self), 1);
    else
        kl_document_redo(self->document);
}

static void clear_canvas(KlWindow *self)
{
    kl_digit_canvas_clear(canvas_of(self));
}

static void show_filters(KlWindow *self)
{
    adw_view_stack_set_visible_child_name(self->pages, "filters");
}

static void show_digits(KlWindow *self)
{
    adw_view_stack_set_visible_child_name(self->pages, "digits");
}

static void add_filter(KlWindow *self)
{
    kl_stack_panel_open_selector(self->stack_panel);
}

static void zoom_in(KlWindow *self)
{
    kl_image_view_step_zoom(self->image_view, 1);
}

static void zoom_out(KlWindow *self)
{
    kl_image_view_step_zoom(self->image_view, -1);
}

static void zoom_fit(KlWindow *self)
{
    kl_image_view_set_zoom(self->image_view, KL_ZOOM_FIT);
}

static void zoom_actual(KlWindow *self)
{
    kl_image_view_set_zoom(self->image_view, 1);
}

static void toggle_split(KlWindow *self)
{
    gtk_toggle_button_set_active(self->split_button,
                                 !gtk_toggle_button_get_active(self->split_button));
}

static void toggle_comparison(KlWindow *self)
{
    kl_status_panel_toggle(kl_window_shows_digits(self)
                               ? kl_digits_page_get_status(self->digits_page)
                               : self->status_panel);
}

static void show_about(KlWindow *self)
{
    adw_show_about_window(GTK_WINDOW(self), "application-name", "Kernlens", "application-icon",
                          KL_APP_ID, "version", KL_VERSION, "developer-name",
                          _("The Kernlens authors"), "license-type", GTK_LICENSE_MIT_X11, NULL);
}

static void quit(KlWindow *self)
{
    gtk_window_close(GTK_WINDOW(self));
}

static const struct {
    const char *name;
    void (*run)(KlWindow *self);
    const char *keys;
    gboolean after_fields; /* a text field gets these keys first */
} actions[] = {
    { "win.open", kl_window_choose_image, "<Control>o" },
    { "win.open-recipe", kl_window_choose_recipe, "<Control><Shift>o" },
    { "win.save-recipe", kl_window_save_recipe, "<Control>s" },
    { "win.export", kl_window_export, "<Control>e" },
    { "win.cancel-export", kl_window_cancel_export },
    { "win.paste", kl_window_paste, "<Control>v", TRUE },
    { "win.copy-result", kl_window_copy_result, "<Control>c", TRUE },
    { "win.copy-command", kl_window_copy_command, "<Control><Shift>c" },
    { "win.undo", undo, "<Control>z" },
    { "win.redo", redo, "<Control><Shift>z|<Control>y" },
    { "win.add-filter", add_filter, "<Control>f" },
    { "win.zoom-in", zoom_in, "<Control>plus|<Control>equal|<Control>KP_Add" },
    { "win.zoom-out", zoom_out, "<Control>minus|<Control>KP_Subtract" },
    { "win.zoom-fit", zoom_fit, "<Control>0" },
    { "win.zoom-actual", zoom_actual, "<Control>1" },
    { "win.split", toggle_split, "<Control>b" },
    { "win.show-filters", show_filters, "<Alt>1" },
    { "win.show-digits", show_digits, "<Alt>2" },
    { "win.open-model", kl_window_choose_model },
    { "win.clear", clear_canvas, "Delete|BackSpace", TRUE },
    { "win.compare", toggle_comparison, "F9" },
    { "win.about", show_about },
    { "win.quit", quit, "<Control>q|<Control>w" },
};

static void on_action(GtkWidget *widget, const char *name, GVariant *parameter)
{
    for (guint i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (g_str_equal(name, actions[i].name))
            actions[i].run(KL_WINDOW(widget));
    }
}

static void add_shortcuts(KlWindow *self, gboolean after_fields)
{
    GtkEventController *controller = gtk_shortcut_controller_new();

    gtk_event_controller_set_propagation_phase(controller,
                                               after_fields ? GTK_PHASE_BUBBLE : GTK_PHASE_CAPTURE);
    for (guint i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (actions[i].keys && actions[i].after_fields == after_fields)
            gtk_shortcut_controller_add_shortcut(
                GTK_SHORTCUT_CONTROLLER(controller),
                gtk_shortcut_new(gtk_shortcut_trigger_parse_string(actions[i].keys),
                                 gtk_named_action_new(actions[i].name)));
    }
    gtk_widget_add_controller(GTK_WIDGET(self), controller);
}

void kl_window_install_actions(GtkWidgetClass *class)
{
    for (guint i = 0; i < G_N_ELEMENTS(actions); i++)
        gtk_widget_class_install_action(class, actions[i].name, NULL, on_action);
}

void kl_window_add_shortcuts(KlWindow *self)
{
    add_shortcuts(self, FALSE);
    add_shortcuts(self, TRUE);
}
