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
    static const char *const of_editor[] = { "win.save-filter", "win.save-filter-as",
                                             "win.go-to-problem" };
    GtkWidget *widget = GTK_WIDGET(self);
    gboolean digits = kl_window_shows_digits(self);
    gboolean exporting = self->export || self->batch;
    gboolean can_export = !digits && self->shape.rect.width > 0 && !exporting;

    for (guint i = 0; i < G_N_ELEMENTS(of_filters); i++)
        gtk_widget_action_set_enabled(widget, of_filters[i], !digits);
    for (guint i = 0; i < G_N_ELEMENTS(of_editor); i++)
        gtk_widget_action_set_enabled(widget, of_editor[i], !digits && kl_window_edited(self));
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
    gtk_widget_action_set_enabled(widget, "win.cancel-export", exporting);
    gtk_widget_action_set_enabled(widget, "win.export-several", !digits && !exporting);
    gtk_widget_set_visible(GTK_WIDGET(self->heading), !digits);
    gtk_widget_set_visible(self->export_button, !digits);
    kl_window_update_welcome(self);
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

static void clear_recent(KlWindow *self)
{
    gtk_popover_popdown(self->recent_menu);
    kl_recent_clear();
}

static void quit(KlWindow *self)
{
    gtk_window_close(GTK_WINDOW(self));
}

static void close_innermost(KlWindow *self)
{
    if (kl_window_edited(self) && !kl_window_shows_digits(self))
        kl_window_close_editor(self);
    else
        quit(self);
}

static void go_to_problem(KlWindow *self)
{
    kl_editor_pane_go_to_problem(self->editor);
}

static void show_result(KlWindow *self)
{
    kl_editor_pane_show_result(self->editor);
}

/* When a key is the window's. */
typedef enum {
    ALWAYS,
    AFTER_FIELDS, /* a text field gets it first */
    INSIDE_EDITOR,
    OUTSIDE_EDITOR,
} Reach;

typedef struct {
    const char *name;
    void (*run)(KlWindow *self);
    const char *keys;
    Reach reach;
} Action;

static const Action actions[] = {
    { "win.open", kl_window_choose_image, "<Control>o" },
    { "win.clear-recent", clear_recent },
    { "win.open-recipe", kl_window_choose_recipe, "<Control><Shift>o" },
    { "win.save-recipe", kl_window_save_recipe, "<Control>s", OUTSIDE_EDITOR },
    { "win.export", kl_window_export, "<Control>e" },
    { "win.export-several", kl_window_choose_photos, "<Control><Shift>e" },
    { "win.cancel-export", kl_window_cancel_export },
    { "win.paste", kl_window_paste, "<Control>v", AFTER_FIELDS },
    { "win.copy-result", kl_window_copy_result, "<Control>c", AFTER_FIELDS },
    { "win.copy-command", kl_window_copy_command, "<Control><Shift>c" },
    { "win.undo", undo, "<Control>z", OUTSIDE_EDITOR },
    { "win.redo", redo, "<Control><Shift>z|<Control>y", OUTSIDE_EDITOR },
    { "win.add-filter", add_filter, "<Control>f" },
    { "win.zoom-in", zoom_in, "<Control>plus|<Control>equal|<Control>KP_Add" },
    { "win.zoom-out", zoom_out, "<Control>minus|<Control>KP_Subtract" },
    { "win.zoom-fit", zoom_fit, "<Control>0" },
    { "win.zoom-actual", zoom_actual, "<Control>1" },
    { "win.split", toggle_split, "<Control>b" },
    { "win.show-filters", show_filters, "<Alt>1" },
    { "win.show-digits", show_digits, "<Alt>2" },
    { "win.open-model", kl_window_choose_model },
    { "win.clear", clear_canvas, "Delete|BackSpace", AFTER_FIELDS },
    { "win.compare", toggle_comparison, "F9" },
    { "win.shortcuts", kl_window_show_shortcuts, "<Control>question" },
    { "win.about", kl_window_show_about },
    { "win.open-filter", kl_window_choose_filter, "<Control><Alt>o" },
    { "win.edit-last-filter", kl_window_edit_last_filter, "F4" },
    { "win.save-filter", kl_window_save_filter, "<Control>s", INSIDE_EDITOR },
    { "win.save-filter-as", kl_window_save_filter_as, "<Control><Shift>s" },
    { "win.go-to-problem", go_to_problem, "F8" },
    { "win.show-result", show_result },
    { "win.close-editor", kl_window_close_editor },
    { "win.close", close_innermost, "<Control>w" },
    { "win.quit", quit, "<Control>q" },
};

static const struct {
    const char *name, *target_type;
    void (*run)(KlWindow *self, GVariant *target);
} targeted_actions[] = {
    { "win.open-address", "s", kl_window_open_address },
    { "win.export-photos", "aay", kl_window_export_photos },
    { "win.new-filter", "s", kl_window_new_filter },
    { "win.edit-filter", "u", kl_window_edit_filter },
    { "win.edit-file", "ay", kl_window_edit_file },
};

static void on_action(GtkWidget *widget, const char *name, GVariant *target)
{
    for (guint i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (g_str_equal(name, actions[i].name))
            actions[i].run(KL_WINDOW(widget));
    }
    for (guint i = 0; i < G_N_ELEMENTS(targeted_actions); i++) {
        if (g_str_equal(name, targeted_actions[i].name))
            targeted_actions[i].run(KL_WINDOW(widget), target);
    }
}

static gboolean on_key_by_focus(GtkWidget *widget, GVariant *arguments, void *data)
{
    const Action *action = data;
    g_autoptr(GtkShortcutAction) named = gtk_named_action_new(action->name);

    return kl_window_editor_has_focus(KL_WINDOW(widget)) == (action->reach == INSIDE_EDITOR) &&
           gtk_shortcut_action_activate(named, 0, widget, NULL);
}

static GtkShortcut *shortcut_for(const Action *action)
{
    gboolean by_focus = action->reach == INSIDE_EDITOR || action->reach == OUTSIDE_EDITOR;

    return gtk_shortcut_new(gtk_shortcut_trigger_parse_string(action->keys),
                            by_focus
                                ? gtk_callback_action_new(on_key_by_focus, (void *)action, NULL)
                                : gtk_named_action_new(action->name));
}

static GtkShortcut *new_filter_shortcut(const char *keys, const char *kind)
{
    return gtk_shortcut_new_with_arguments(gtk_shortcut_trigger_parse_string(keys),
                                           gtk_named_action_new("win.new-filter"), "s", kind);
}

static GtkShortcutController *add_controller(KlWindow *self, GtkPropagationPhase phase)
{
    GtkEventController *controller = gtk_shortcut_controller_new();

    gtk_event_controller_set_propagation_phase(controller, phase);
    gtk_widget_add_controller(GTK_WIDGET(self), controller);
    return GTK_SHORTCUT_CONTROLLER(controller);
}

void kl_window_install_actions(GtkWidgetClass *class)
{
    for (guint i = 0; i < G_N_ELEMENTS(actions); i++)
        gtk_widget_class_install_action(class, actions[i].name, NULL, on_action);
    for (guint i = 0; i < G_N_ELEMENTS(targeted_actions); i++)
        gtk_widget_class_install_action(class, targeted_actions[i].name,
                                        targeted_actions[i].target_type, on_action);
}

void kl_window_add_shortcuts(KlWindow *self)
{
    GtkShortcutController *first = add_controller(self, GTK_PHASE_CAPTURE);
    GtkShortcutController *last = add_controller(self, GTK_PHASE_BUBBLE);

    for (guint i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (actions[i].keys)
            gtk_shortcut_controller_add_shortcut(actions[i].reach == AFTER_FIELDS ? last : first,
                                                 shortcut_for(&actions[i]));
    }
    gtk_shortcut_controller_add_shortcut(first, new_filter_shortcut("<Control>n", "mfg"));
    gtk_shortcut_controller_add_shortcut(first, new_filter_shortcut("<Control><Shift>n", "opencl"));
}
