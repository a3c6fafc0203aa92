#include "window/editor/code-view.h"

#include "window/editor/code-help.h"
#include "window/editor/code-place.h"
#include "window/editor/completer.h"
#include "window/editor/indenter.h"
#include "window/ui.h"

struct _KlCodeView {
    GtkSourceView parent;
    KlDiagnostics *diagnostics; /* that are marked */
    GtkWidget *help;            /* the popover for F1, or NULL */
};

G_DEFINE_FINAL_TYPE(KlCodeView, kl_code_view, GTK_SOURCE_TYPE_VIEW)

/* The name is that of a tag, and of a category of marks. The colours suit both styles. */
static const struct {
    const char *name;
    GdkRGBA color;
} severities[] = {
    [KL_SEVERITY_ERROR] = { "error", { 0.93f, 0.20f, 0.23f, 1 } },
    [KL_SEVERITY_WARNING] = { "warning", { 0.90f, 0.65f, 0.04f, 1 } },
};

static GtkTextBuffer *buffer_of(KlCodeView *self)
{
    return gtk_text_view_get_buffer(GTK_TEXT_VIEW(self));
}

static GtkSourceLanguage *find_language(KlLanguage language)
{
    return gtk_source_language_manager_get_language(gtk_source_language_manager_get_default(),
                                                    language == KL_LANGUAGE_MFG ? "mfg" : "opencl");
}

void kl_code_view_scroll_to_cursor(KlCodeView *self)
{
    gtk_text_view_scroll_to_mark(GTK_TEXT_VIEW(self), gtk_text_buffer_get_insert(buffer_of(self)),
                                 0.1, FALSE, 0, 0);
}

void kl_code_view_load(KlCodeView *self, const char *text, KlLanguage language)
{
    GtkTextBuffer *buffer = buffer_of(self);
    GtkTextIter start;

    gtk_source_buffer_set_language(GTK_SOURCE_BUFFER(buffer), find_language(language));
    gtk_source_view_set_indent_width(GTK_SOURCE_VIEW(self), language == KL_LANGUAGE_MFG ? 2 : 4);
    gtk_text_buffer_begin_irreversible_action(buffer);
    gtk_text_buffer_set_text(buffer, text, -1);
    gtk_text_buffer_end_irreversible_action(buffer);
    gtk_text_buffer_get_start_iter(buffer, &start);
    gtk_text_buffer_place_cursor(buffer, &start);
    kl_code_view_scroll_to_cursor(self);
}

char *kl_code_view_get_text(KlCodeView *self)
{
    GtkTextIter start, end;

    gtk_text_buffer_get_bounds(buffer_of(self), &start, &end);
    return gtk_text_buffer_get_text(buffer_of(self), &start, &end, TRUE);
}

void kl_code_view_update(KlCodeView *self, const char *text)
{
    GtkTextBuffer *buffer = buffer_of(self);
    const char *text_end = text + strlen(text);
    GtkTextIter start, end;

    gtk_text_buffer_get_bounds(buffer, &start, &end);
    while (*text && gtk_text_iter_get_char(&start) == g_utf8_get_char(text)) {
        gtk_text_iter_forward_char(&start);
        text = g_utf8_next_char(text);
    }
    for (GtkTextIter last = end; text < text_end && !gtk_text_iter_equal(&start, &end);
         end = last) {
        gtk_text_iter_backward_char(&last);
        if (gtk_text_iter_get_char(&last) != g_utf8_get_char(g_utf8_prev_char(text_end)))
            break;
        text_end = g_utf8_prev_char(text_end);
    }
    gtk_text_buffer_begin_user_action(buffer);
    gtk_text_buffer_delete(buffer, &start, &end);
    gtk_text_buffer_insert(buffer, &start, text, (int)(text_end - text));
    gtk_text_buffer_end_user_action(buffer);
}

static GtkTextIter iter_at(KlCodeView *self, int line, int column)
{
    GtkTextIter iter;

    gtk_text_buffer_get_iter_at_line_offset(buffer_of(self), &iter, MAX(line - 1, 0),
                                            MAX(column - 1, 0));
    return iter;
}

void kl_code_view_mark(KlCodeView *self, const KlDiagnostics *diagnostics)
{
    GtkTextBuffer *buffer = buffer_of(self);
    GtkTextIter start, end;

    g_array_set_size(self->diagnostics, 0);
    kl_diagnostics_append(self->diagnostics, diagnostics);
    gtk_text_buffer_get_bounds(buffer, &start, &end);
    gtk_source_buffer_remove_source_marks(GTK_SOURCE_BUFFER(buffer), &start, &end, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(severities); i++)
        gtk_text_buffer_remove_tag_by_name(buffer, severities[i].name, &start, &end);
    for (guint i = 0; i < diagnostics->len; i++) {
        const KlDiagnostic *diagnostic = &g_array_index(diagnostics, KlDiagnostic, i);
        const char *name = severities[diagnostic->severity].name;

        start = iter_at(self, diagnostic->line, diagnostic->column);
        end = iter_at(self, diagnostic->line, diagnostic->column + diagnostic->length);
        /* What is missing at the end of a line has no character of its own. */
        if (gtk_text_iter_equal(&start, &end) && !gtk_text_iter_starts_line(&start))
            gtk_text_iter_backward_char(&start);
        gtk_text_buffer_apply_tag_by_name(buffer, name, &start, &end);
        gtk_text_iter_set_line_offset(&start, 0);
        gtk_source_buffer_create_source_mark(GTK_SOURCE_BUFFER(buffer), NULL, name, &start);
    }
}

void kl_code_view_mark_match(KlCodeView *self, const GtkTextIter *start, const GtkTextIter *end)
{
    GtkTextBuffer *buffer = buffer_of(self);
    GtkTextTagTable *tags = gtk_text_buffer_get_tag_table(buffer);
    GtkTextTag *tag = gtk_text_tag_table_lookup(tags, "match");
    GtkTextIter first, last;

    gtk_text_buffer_get_bounds(buffer, &first, &last);
    gtk_text_buffer_remove_tag(buffer, tag, &first, &last);
    gtk_text_tag_set_priority(tag, gtk_text_tag_table_get_size(tags) - 1);
    if (start)
        gtk_text_buffer_apply_tag(buffer, tag, start, end);
}

gboolean kl_code_view_go_to(KlCodeView *self, const KlDiagnostic *diagnostic)
{
    GtkTextIter place = iter_at(self, diagnostic->line, diagnostic->column);
    GtkTextIter cursor = kl_code_cursor(buffer_of(self));

    gtk_text_buffer_place_cursor(buffer_of(self), &place);
    kl_code_view_scroll_to_cursor(self);
    gtk_widget_grab_focus(GTK_WIDGET(self));
    return !gtk_text_iter_equal(&cursor, &place);
}

/* ---- Help ---- */

static GdkRectangle area_of(KlCodeView *self, const GtkTextIter *iter)
{
    GdkRectangle area;

    gtk_text_view_get_iter_location(GTK_TEXT_VIEW(self), iter, &area);
    gtk_text_view_buffer_to_window_coords(GTK_TEXT_VIEW(self), GTK_TEXT_WINDOW_WIDGET, area.x,
                                          area.y, &area.x, &area.y);
    return area;
}

static gboolean query_tooltip(GtkWidget *widget, int x, int y, gboolean by_keyboard,
                              GtkTooltip *tooltip)
{
    GtkTextView *view = GTK_TEXT_VIEW(widget);
    GtkTextIter iter;

    gtk_text_view_window_to_buffer_coords(view, GTK_TEXT_WINDOW_WIDGET, x, y, &x, &y);
    if (!gtk_text_view_get_iter_at_position(view, &iter, NULL, x, y))
        return FALSE;

    g_autofree char *help = kl_code_help_at(&iter, KL_CODE_VIEW(widget)->diagnostics);
    GdkRectangle area = area_of(KL_CODE_VIEW(widget), &iter);

    gtk_tooltip_set_markup(tooltip, help);
    gtk_tooltip_set_tip_area(tooltip, &area);
    return help != NULL;
}

static void hide_help(KlCodeView *self)
{
    g_clear_pointer(&self->help, gtk_widget_unparent);
}

/* It takes no keys, so that typing goes on. */
static gboolean show_help(GtkWidget *widget, GVariant *arguments, void *data)
{
    KlCodeView *self = KL_CODE_VIEW(widget);
    GtkTextIter iter = kl_code_cursor(buffer_of(self));
    g_autofree char *help = kl_code_help_at(&iter, self->diagnostics);

    if (!help && !gtk_text_iter_starts_line(&iter) && gtk_text_iter_backward_char(&iter))
        help = kl_code_help_at(&iter, self->diagnostics);
    hide_help(self);
    if (!help)
        return TRUE;

    GdkRectangle area = area_of(self, &iter);
    GtkWidget *label = kl_code_help_label_new(help);

    self->help = g_object_new(GTK_TYPE_POPOVER, "child", label, "autohide", FALSE, "has-arrow",
                              FALSE, "can-focus", FALSE, "pointing-to", &area, NULL);
    gtk_widget_add_css_class(self->help, "code-help");
    gtk_widget_set_parent(self->help, widget);
    gtk_popover_popup(GTK_POPOVER(self->help));
    return TRUE;
}

static gboolean on_escape(GtkWidget *widget, GVariant *arguments, void *data)
{
    gboolean had_help = KL_CODE_VIEW(widget)->help != NULL;

    hide_help(KL_CODE_VIEW(widget));
    return had_help;
}

/* Otherwise Ctrl+Space would go on with what typing began, which offers less. */
static void restart_completion(GtkSourceCompletion *completion)
{
    gtk_source_completion_block_interactive(completion);
    gtk_source_completion_unblock_interactive(completion);
}

static void assist(KlCodeView *self)
{
    GtkSourceCompletion *completion = gtk_source_view_get_completion(GTK_SOURCE_VIEW(self));
    g_autoptr(GtkSourceCompletionProvider) completer = g_object_new(KL_TYPE_COMPLETER, NULL);
    g_autoptr(GtkSourceIndenter) indenter = g_object_new(KL_TYPE_INDENTER, NULL);

    g_object_set(completion, "select-on-show", TRUE, "show-icons", FALSE, "page-size", 6, NULL);
    gtk_source_completion_add_provider(completion, completer);
    gtk_source_view_set_indenter(GTK_SOURCE_VIEW(self), indenter);
    gtk_widget_set_has_tooltip(GTK_WIDGET(self), TRUE);
    kl_follow(buffer_of(self), "cursor-moved", hide_help, self);
    kl_follow(self, "notify::has-focus", hide_help, self);
    kl_follow(self, "show-completion", restart_completion, completion);
    kl_follow(self, "unmap", hide_help, self);
}

/* ---- The widget ---- */

static void follow_style(KlCodeView *self)
{
    gboolean dark = adw_style_manager_get_dark(adw_style_manager_get_default());

    gtk_source_buffer_set_style_scheme(
        GTK_SOURCE_BUFFER(buffer_of(self)),
        gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(),
                                                   dark ? "Adwaita-dark" : "Adwaita"));
}

static void color_lines(GtkSourceBuffer *buffer, const GtkTextIter *start, const GtkTextIter *end)
{
    GtkTextIter next_line = *end;

    gtk_text_iter_forward_line(&next_line);
    gtk_source_buffer_ensure_highlight(buffer, start, &next_line);
}

/* Text that is measured while it is painted moves the scrollbar after the layout, and GTK warns.
 * That happens if a frame comes straight after a change, which a resize prevents, and if lines get
 * their colours only as they scroll into view. */
static void measure_before_painting(KlCodeView *self)
{
    static const char *const changes[] = { "changed", "cursor-moved", "highlight-updated" };

    for (guint i = 0; i < G_N_ELEMENTS(changes); i++)
        g_signal_connect_object(buffer_of(self), changes[i], G_CALLBACK(gtk_widget_queue_resize),
                                self, G_CONNECT_SWAPPED);
    g_signal_connect(self, "preedit-changed", G_CALLBACK(gtk_widget_queue_resize), NULL);
    g_signal_connect(buffer_of(self), "highlight-updated", G_CALLBACK(color_lines), NULL);
}

static void kl_code_view_constructed(GObject *object)
{
    KlCodeView *self = KL_CODE_VIEW(object);

    G_OBJECT_CLASS(kl_code_view_parent_class)->constructed(object);
    g_object_set(self, "monospace", TRUE, "show-line-numbers", TRUE, "auto-indent", TRUE,
                 "insert-spaces-instead-of-tabs", TRUE, "smart-backspace", TRUE, "tab-width", 4,
                 "smart-home-end", GTK_SOURCE_SMART_HOME_END_BEFORE, "wrap-mode",
                 GTK_WRAP_WORD_CHAR, "top-margin", 8, "bottom-margin", 8, "left-margin", 6,
                 "right-margin", 6, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(severities); i++) {
        g_autoptr(GtkSourceMarkAttributes) attributes = gtk_source_mark_attributes_new();
        GdkRGBA tint = severities[i].color;

        tint.alpha = 0.14f;
        gtk_source_mark_attributes_set_background(attributes, &tint);
        gtk_source_view_set_mark_attributes(GTK_SOURCE_VIEW(self), severities[i].name, attributes,
                                            i == KL_SEVERITY_ERROR);
        tint.alpha = 0.25f; /* the underline alone is faint */
        gtk_text_buffer_create_tag(buffer_of(self), severities[i].name, "underline",
                                   PANGO_UNDERLINE_ERROR, "underline-rgba", &severities[i].color,
                                   "background-rgba", &tint, NULL);
    }
    gtk_text_buffer_create_tag(buffer_of(self), "match", "background", "#ffa348", "foreground",
                               "black", NULL);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(follow_style), self, G_CONNECT_SWAPPED);
    follow_style(self);
    measure_before_painting(self);
    assist(self);
}

static void kl_code_view_dispose(GObject *object)
{
    hide_help(KL_CODE_VIEW(object));
    G_OBJECT_CLASS(kl_code_view_parent_class)->dispose(object);
}

static void kl_code_view_finalize(GObject *object)
{
    g_array_unref(KL_CODE_VIEW(object)->diagnostics);
    G_OBJECT_CLASS(kl_code_view_parent_class)->finalize(object);
}

static void kl_code_view_class_init(KlCodeViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->constructed = kl_code_view_constructed;
    G_OBJECT_CLASS(class)->dispose = kl_code_view_dispose;
    G_OBJECT_CLASS(class)->finalize = kl_code_view_finalize;
    widget_class->query_tooltip = query_tooltip;
    gtk_widget_class_add_binding(widget_class, GDK_KEY_F1, 0, show_help, NULL);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Escape, 0, on_escape, NULL);
    gtk_source_init();
    gtk_source_language_manager_prepend_search_path(gtk_source_language_manager_get_default(),
                                                    "resource://" KL_UI_RESOURCE("languages"));
}

static void kl_code_view_init(KlCodeView *self)
{
    self->diagnostics = kl_diagnostics_new();
}
