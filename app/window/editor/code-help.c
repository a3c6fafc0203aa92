#include "window/editor/code-help.h"

#include "window/editor/code-place.h"

enum {
    WIDTH_CHARACTERS = 40
};

char *kl_code_help_markup(const KlMeaning *meaning)
{
    return g_markup_printf_escaped("<tt>%s</tt>\n%s", meaning->usage, meaning->description);
}

/* Those under @iter, or on its whole line. */
static char *list_problems(const GtkTextIter *iter, const KlDiagnostics *diagnostics,
                           gboolean whole_line)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int column = gtk_text_iter_get_line_offset(iter) + 1;

    for (guint i = 0; i < diagnostics->len; i++) {
        const KlDiagnostic *problem = &g_array_index(diagnostics, KlDiagnostic, i);
        gboolean is_under = column >= problem->column && column < problem->column + problem->length;

        if (problem->line == gtk_text_iter_get_line(iter) + 1 && (is_under || whole_line))
            g_string_append_printf(text, "%s%s", text->len ? "\n\n" : "", problem->message);
    }
    return text->len ? g_markup_escape_text(text->str, -1) : NULL;
}

char *kl_code_help_at(const GtkTextIter *iter, const KlDiagnostics *diagnostics)
{
    char *problems = list_problems(iter, diagnostics, FALSE);

    if (problems)
        return problems;

    g_auto(KlCodePlace) place = kl_code_place_of(iter);
    g_autoptr(KlMeaning) meaning =
        kl_assist_explain(place.language, place.text, place.offset_bytes);

    return meaning ? kl_code_help_markup(meaning) : list_problems(iter, diagnostics, TRUE);
}

GtkWidget *kl_code_help_label_new(const char *markup)
{
    return g_object_new(GTK_TYPE_LABEL, "label", markup, "use-markup", TRUE, "xalign", 0.0f, "wrap",
                        TRUE, "max-width-chars", WIDTH_CHARACTERS, NULL);
}
