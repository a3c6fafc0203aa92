#include "window/editor/code-place.h"

KlCodePlace kl_code_place_of(const GtkTextIter *iter)
{
    GtkTextBuffer *buffer = gtk_text_iter_get_buffer(iter);
    GtkSourceLanguage *language = gtk_source_buffer_get_language(GTK_SOURCE_BUFFER(buffer));
    gboolean is_mfg = language && g_str_equal(gtk_source_language_get_id(language), "mfg");
    GtkTextIter start, end;

    gtk_text_buffer_get_bounds(buffer, &start, &end);

    char *text = gtk_text_iter_get_slice(&start, &end);
    const char *place = g_utf8_offset_to_pointer(text, gtk_text_iter_get_offset(iter));

    return (KlCodePlace){ is_mfg ? KL_LANGUAGE_MFG : KL_LANGUAGE_OPENCL, text,
                          (int)(place - text) };
}

void kl_code_place_clear(KlCodePlace *self)
{
    g_clear_pointer(&self->text, g_free);
}

GtkTextIter kl_code_cursor(GtkTextBuffer *buffer)
{
    GtkTextIter cursor;

    gtk_text_buffer_get_iter_at_mark(buffer, &cursor, gtk_text_buffer_get_insert(buffer));
    return cursor;
}
