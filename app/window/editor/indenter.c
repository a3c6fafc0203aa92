#include "window/editor/indenter.h"

#include "window/editor/code-place.h"

struct _KlIndenter {
    GObject parent;
};

static void indenter_init(GtkSourceIndenterInterface *interface);

G_DEFINE_FINAL_TYPE_WITH_CODE(KlIndenter, kl_indenter, G_TYPE_OBJECT,
                              G_IMPLEMENT_INTERFACE(GTK_SOURCE_TYPE_INDENTER, indenter_init))

static gboolean closes(gunichar character)
{
    return character == '}' || character == ')' || character == ']';
}

static GtkTextIter end_of_indent(GtkTextIter iter)
{
    gtk_text_iter_set_line_offset(&iter, 0);
    while (gtk_text_iter_get_char(&iter) == ' ' || gtk_text_iter_get_char(&iter) == '\t')
        gtk_text_iter_forward_char(&iter);
    return iter;
}

static gboolean is_trigger(GtkSourceIndenter *self, GtkSourceView *view,
                           const GtkTextIter *location, GdkModifierType state, guint keyval)
{
    GtkTextIter text_start = end_of_indent(*location);

    if (state & (GDK_CONTROL_MASK | GDK_ALT_MASK | GDK_SUPER_MASK))
        return FALSE;
    if (keyval == GDK_KEY_Return || keyval == GDK_KEY_KP_Enter)
        return !(state & GDK_SHIFT_MASK);
    return closes(gdk_keyval_to_unicode(keyval)) && gtk_text_iter_equal(location, &text_start);
}

/* Leaves @iter after the indent of its line. */
static void indent_line(GtkSourceView *view, GtkTextIter *iter)
{
    GtkTextBuffer *buffer = gtk_text_iter_get_buffer(iter);
    GtkTextIter end = end_of_indent(*iter);

    gtk_text_iter_set_line_offset(iter, 0);

    g_auto(KlCodePlace) place = kl_code_place_of(iter);
    g_autofree char *blanks = kl_assist_indent(place.language, place.text, place.offset_bytes,
                                               gtk_source_view_get_indent_width(view));

    gtk_text_buffer_delete(buffer, iter, &end);
    gtk_text_buffer_insert(buffer, iter, blanks, -1);
}

/* Whether the line break before @iter came between "{" and "}". */
static gboolean parts_braces(const GtkTextIter *iter)
{
    GtkTextIter before = *iter;

    return gtk_text_iter_backward_chars(&before, 2) && gtk_text_iter_get_char(&before) == '{' &&
           gtk_text_iter_get_char(iter) == '}';
}

/* @iter is after what was typed. */
static void indent(GtkSourceIndenter *self, GtkSourceView *view, GtkTextIter *iter)
{
    GtkTextBuffer *buffer = gtk_text_iter_get_buffer(iter);
    gboolean is_new_line = gtk_text_iter_starts_line(iter);

    if (is_new_line && parts_braces(iter)) {
        gtk_text_buffer_insert(buffer, iter, "\n", 1);
        indent_line(view, iter);
        gtk_text_iter_backward_line(iter);
    }
    indent_line(view, iter);
    if (!is_new_line)
        gtk_text_iter_forward_char(iter);
    gtk_text_buffer_place_cursor(buffer, iter);
}

static void indenter_init(GtkSourceIndenterInterface *interface)
{
    interface->is_trigger = is_trigger;
    interface->indent = indent;
}

static void kl_indenter_class_init(KlIndenterClass *class)
{
}

static void kl_indenter_init(KlIndenter *self)
{
}
