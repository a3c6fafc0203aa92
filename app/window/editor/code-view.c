#include "window/editor/code-view.h"

#include "window/ui.h"

struct _KlCodeView {
    GtkSourceView parent;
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

static void scroll_to_cursor(KlCodeView *self)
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
    scroll_to_cursor(self);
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

gboolean kl_code_view_go_to(KlCodeView *self, const KlDiagnostic *diagnostic)
{
    GtkTextIter place = iter_at(self, diagnostic->line, diagnostic->column);
    GtkTextIter cursor;

    gtk_text_buffer_get_iter_at_mark(buffer_of(self), &cursor,
                                     gtk_text_buffer_get_insert(buffer_of(self)));
    gtk_text_buffer_place_cursor(buffer_of(self), &place);
    scroll_to_cursor(self);
    gtk_widget_grab_focus(GTK_WIDGET(self));
    return !gtk_text_iter_equal(&cursor, &place);
}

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
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(follow_style), self, G_CONNECT_SWAPPED);
    follow_style(self);
    measure_before_painting(self);
}

static void kl_code_view_class_init(KlCodeViewClass *class)
{
    G_OBJECT_CLASS(class)->constructed = kl_code_view_constructed;
    gtk_source_init();
    gtk_source_language_manager_prepend_search_path(gtk_source_language_manager_get_default(),
                                                    "resource://" KL_UI_RESOURCE("languages"));
}

static void kl_code_view_init(KlCodeView *self)
{
}
