#include "window/editor/find-bar.h"

#include "window/ui.h"

#include <glib/gi18n.h>

struct _KlFindBar {
    GtkBox parent;
    GtkEditable *sought, *replacement;
    GtkLabel *count;
    GtkToggleButton *match_case, *replacing;
    GtkWidget *steps, *replace_buttons;

    KlCodeView *view;
    GtkEventController *view_keys;
    GtkSourceSearchSettings *settings;
    GtkSourceSearchContext *search; /* while the bar shows */
    guint count_source;
};

G_DEFINE_FINAL_TYPE(KlFindBar, kl_find_bar, GTK_TYPE_BOX)

static GtkTextBuffer *buffer_of(KlFindBar *self)
{
    return gtk_text_view_get_buffer(GTK_TEXT_VIEW(self->view));
}

/* ---- Finding ---- */

/* It is the one that starts at the cursor. The selection would not do: a text loses that as soon as
 * anything is selected in a field. Without a match, both ends are at the cursor. */
static gboolean find_current(KlFindBar *self, GtkTextIter *start, GtkTextIter *end)
{
    GtkTextIter cursor;

    gtk_text_buffer_get_selection_bounds(buffer_of(self), &cursor, NULL);
    if (gtk_source_search_context_forward(self->search, &cursor, start, end, NULL) &&
        gtk_text_iter_equal(start, &cursor))
        return TRUE;
    *start = *end = cursor;
    return FALSE;
}

static void show_count(void *data)
{
    KlFindBar *self = data;

    self->count_source = 0;
    if (!self->search)
        return;

    gboolean is_empty = !*gtk_editable_get_text(self->sought);
    int count = is_empty ? 0 : gtk_source_search_context_get_occurrences_count(self->search);
    GtkTextIter start, end;

    if (count < 0) /* it is still counting */
        return;

    int position =
        find_current(self, &start, &end)
            ? gtk_source_search_context_get_occurrence_position(self->search, &start, &end)
            : 0;

    kl_code_view_mark_match(self->view, &start, &end);
    if (is_empty)
        gtk_label_set_text(self->count, "");
    else if (position > 0)
        kl_ui_label_printf(self->count, _("%u of %u"), (guint)position, (guint)count);
    else
        kl_ui_label_printf(self->count, ngettext("%d match", "%d matches", count), count);
    kl_ui_set_css_class(GTK_WIDGET(self->sought), "error", count == 0 && !is_empty);
    gtk_widget_set_sensitive(self->steps, count > 0);
    gtk_widget_set_sensitive(self->replace_buttons, count > 0);
}

/* The search cannot be asked while it, or the text, is changing. */
static void queue_count(KlFindBar *self)
{
    if (self->search && !self->count_source)
        self->count_source = g_idle_add_once(show_count, self);
}

static void on_mark_set(KlFindBar *self, const GtkTextIter *place, GtkTextMark *mark)
{
    if (mark == gtk_text_buffer_get_insert(buffer_of(self)))
        queue_count(self);
}

static void select_match(KlFindBar *self, const GtkTextIter *from, int direction)
{
    GtkTextIter start, end;

    if (!(direction > 0 ? gtk_source_search_context_forward : gtk_source_search_context_backward)(
            self->search, from, &start, &end, NULL))
        return;
    gtk_text_buffer_select_range(buffer_of(self), &start, &end);
    kl_code_view_scroll_to_cursor(self->view);
}

/* A match stays selected for as long as it fits what is typed. */
static void on_search_changed(KlFindBar *self)
{
    GtkTextIter start;

    gtk_source_search_settings_set_search_text(self->settings, gtk_editable_get_text(self->sought));
    gtk_source_search_settings_set_case_sensitive(self->settings,
                                                  gtk_toggle_button_get_active(self->match_case));
    if (!self->search)
        return;
    gtk_text_buffer_get_selection_bounds(buffer_of(self), &start, NULL);
    gtk_text_buffer_place_cursor(buffer_of(self), &start);
    select_match(self, &start, 1);
    queue_count(self);
}

static void show_bar(KlFindBar *self)
{
    gboolean editable = gtk_text_view_get_editable(GTK_TEXT_VIEW(self->view));

    if (self->search)
        return;
    self->search =
        gtk_source_search_context_new(GTK_SOURCE_BUFFER(buffer_of(self)), self->settings);
    kl_follow(self->search, "notify::occurrences-count", queue_count, self);
    gtk_toggle_button_set_active(self->replacing, FALSE);
    gtk_widget_set_visible(GTK_WIDGET(self->replacing), editable);
    gtk_widget_show(GTK_WIDGET(self));
    queue_count(self);
}

static void hide_bar(KlFindBar *self)
{
    g_clear_object(&self->search);
    kl_code_view_mark_match(self->view, NULL, NULL);
    gtk_widget_hide(GTK_WIDGET(self));
}

void kl_find_bar_step(KlFindBar *self, int direction)
{
    GtkTextIter start, end;

    if (!*gtk_editable_get_text(self->sought)) {
        kl_find_bar_find(self);
        return;
    }
    show_bar(self);
    find_current(self, &start, &end);
    select_match(self, direction > 0 ? &end : &start, direction);
}

static void on_next(KlFindBar *self)
{
    kl_find_bar_step(self, 1);
}

static void on_previous(KlFindBar *self)
{
    kl_find_bar_step(self, -1);
}

void kl_find_bar_find(KlFindBar *self)
{
    GtkTextIter start, end;

    if (!kl_ui_has_focus_within(GTK_WIDGET(self)) &&
        gtk_text_buffer_get_selection_bounds(buffer_of(self), &start, &end) &&
        gtk_text_iter_get_line(&start) == gtk_text_iter_get_line(&end)) {
        g_autofree char *selected = gtk_text_iter_get_text(&start, &end);

        gtk_text_buffer_select_range(buffer_of(self), &start, &end); /* with the cursor first */
        gtk_editable_set_text(self->sought, selected);
    }
    show_bar(self);
    gtk_widget_grab_focus(GTK_WIDGET(self->sought));
    gtk_editable_select_region(self->sought, 0, -1);
}

/* ---- Replacing ---- */

void kl_find_bar_replace(KlFindBar *self)
{
    kl_find_bar_find(self);
    gtk_toggle_button_set_active(self->replacing,
                                 gtk_text_view_get_editable(GTK_TEXT_VIEW(self->view)));
}

/* If the cursor is at no match, this only goes to one, so that nothing changes unseen. */
static void on_replace(KlFindBar *self)
{
    GtkTextIter start, end;

    if (find_current(self, &start, &end) &&
        gtk_source_search_context_replace(self->search, &start, &end,
                                          gtk_editable_get_text(self->replacement), -1, NULL))
        gtk_text_buffer_place_cursor(buffer_of(self), &end);
    select_match(self, &end, 1);
}

static void append_range(GString *text, const GtkTextIter *start, const GtkTextIter *end)
{
    g_autofree char *range = gtk_text_iter_get_text(start, end);

    g_string_append(text, range);
}

/* As one change, since each is backed up and compiled. */
static void on_replace_all(KlFindBar *self)
{
    GtkTextBuffer *buffer = buffer_of(self);
    g_autoptr(GString) text = g_string_new(NULL);
    GtkTextIter done, last, start, end;
    gboolean wrapped = FALSE;

    gtk_text_buffer_get_bounds(buffer, &done, &last);
    while (gtk_source_search_context_forward(self->search, &done, &start, &end, &wrapped) &&
           !wrapped) {
        append_range(text, &done, &start);
        g_string_append(text, gtk_editable_get_text(self->replacement));
        done = end;
    }
    append_range(text, &done, &last);
    gtk_widget_grab_focus(GTK_WIDGET(self->view)); /* where Ctrl+Z takes it back */
    kl_code_view_update(self->view, text->str);
}

/* ---- The widget ---- */

static void on_close(KlFindBar *self)
{
    gtk_widget_grab_focus(GTK_WIDGET(self->view));
    hide_bar(self);
}

static gboolean on_escape(GtkWidget *widget, GVariant *arguments, void *data)
{
    KlFindBar *self = data;

    if (!self->search)
        return FALSE;
    on_close(self);
    return TRUE;
}

static gboolean on_shift_enter(GtkWidget *widget, GVariant *arguments, void *self)
{
    on_previous(self);
    return TRUE;
}

static GtkEventController *add_key(KlFindBar *self, GtkWidget *widget, const char *keys,
                                   GtkShortcutFunc func)
{
    GtkEventController *controller = gtk_shortcut_controller_new();

    gtk_shortcut_controller_add_shortcut(
        GTK_SHORTCUT_CONTROLLER(controller),
        gtk_shortcut_new(gtk_shortcut_trigger_parse_string(keys),
                         gtk_callback_action_new(func, self, NULL)));
    gtk_widget_add_controller(widget, controller);
    return controller;
}

static void drop_view(KlFindBar *self)
{
    g_clear_object(&self->search);
    if (!self->view)
        return;
    g_signal_handlers_disconnect_by_data(buffer_of(self), self);
    g_signal_handlers_disconnect_by_data(self->view, self);
    gtk_widget_remove_controller(GTK_WIDGET(self->view), self->view_keys);
    g_clear_weak_pointer(&self->view);
}

void kl_find_bar_set_view(KlFindBar *self, KlCodeView *view)
{
    if (view == self->view)
        return;
    drop_view(self);
    g_set_weak_pointer(&self->view, view);
    self->view_keys = add_key(self, GTK_WIDGET(view), "Escape", on_escape);
    kl_follow(view, "unmap", hide_bar, self);
    kl_follow(buffer_of(self), "changed", queue_count, self);
    kl_follow(buffer_of(self), "mark-set", on_mark_set, self);
}

static void kl_find_bar_dispose(GObject *object)
{
    drop_view(KL_FIND_BAR(object));
    g_clear_handle_id(&KL_FIND_BAR(object)->count_source, g_source_remove);
    g_clear_object(&KL_FIND_BAR(object)->settings);
    G_OBJECT_CLASS(kl_find_bar_parent_class)->dispose(object);
}

static void kl_find_bar_class_init(KlFindBarClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->dispose = kl_find_bar_dispose;
    gtk_widget_class_set_template_from_resource(widget_class, KL_UI_RESOURCE("editor/find-bar.ui"));
    gtk_widget_class_bind_template_child(widget_class, KlFindBar, sought);
    gtk_widget_class_bind_template_child(widget_class, KlFindBar, replacement);
    gtk_widget_class_bind_template_child(widget_class, KlFindBar, count);
    gtk_widget_class_bind_template_child(widget_class, KlFindBar, match_case);
    gtk_widget_class_bind_template_child(widget_class, KlFindBar, replacing);
    gtk_widget_class_bind_template_child(widget_class, KlFindBar, steps);
    gtk_widget_class_bind_template_child(widget_class, KlFindBar, replace_buttons);
    gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_next);
    gtk_widget_class_bind_template_callback(widget_class, on_previous);
    gtk_widget_class_bind_template_callback(widget_class, on_replace);
    gtk_widget_class_bind_template_callback(widget_class, on_replace_all);
    gtk_widget_class_bind_template_callback(widget_class, on_close);
}

static void kl_find_bar_init(KlFindBar *self)
{
    self->settings = g_object_new(GTK_SOURCE_TYPE_SEARCH_SETTINGS, "wrap-around", TRUE, NULL);
    gtk_widget_init_template(GTK_WIDGET(self));
    add_key(self, GTK_WIDGET(self), "Escape", on_escape);
    add_key(self, GTK_WIDGET(self->sought), "<Shift>Return|<Shift>KP_Enter", on_shift_enter);
}
