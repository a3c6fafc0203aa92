#include "base/diagnostic.h"

#include <string.h>

/* Of a longer line, only this many characters before and after the caret are quoted. */
enum {
    QUOTED_CHARACTERS = 120
};

static void clear_diagnostic(void *diagnostic)
{
    g_free(((KlDiagnostic *)diagnostic)->message);
}

KlDiagnostics *kl_diagnostics_new(void)
{
    KlDiagnostics *self = g_array_new(FALSE, FALSE, sizeof(KlDiagnostic));

    g_array_set_clear_func(self, clear_diagnostic);
    return self;
}

void kl_diagnostics_add(KlDiagnostics *self, KlSeverity severity, const char *text, KlSpan span,
                        const char *format, ...)
{
    KlDiagnostic diagnostic = { severity, .line = 1 };
    const char *start = text + span.start;
    const char *line = text;
    gssize bytes = MIN(span.end - span.start, (gssize)strcspn(start, "\n"));
    va_list args;

    for (const char *c = text; c < start; c++) {
        if (*c == '\n') {
            diagnostic.line++;
            line = c + 1;
        }
    }
    diagnostic.column = (int)g_utf8_strlen(line, start - line) + 1;
    diagnostic.length = MAX(1, (int)g_utf8_strlen(start, bytes));
    va_start(args, format);
    diagnostic.message = g_strdup_vprintf(format, args);
    va_end(args);
    g_array_append_val(self, diagnostic);
}

void kl_diagnostics_append(KlDiagnostics *self, const KlDiagnostics *others)
{
    for (guint i = 0; i < others->len; i++) {
        KlDiagnostic copy = g_array_index(others, KlDiagnostic, i);

        copy.message = g_strdup(copy.message);
        g_array_append_val(self, copy);
    }
}

const KlDiagnostic *kl_diagnostics_first_error(const KlDiagnostics *self)
{
    for (guint i = 0; i < self->len; i++) {
        if (g_array_index(self, KlDiagnostic, i).severity == KL_SEVERITY_ERROR)
            return &g_array_index(self, KlDiagnostic, i);
    }
    return NULL;
}

/* The marks line up in a terminal: a tab stays a tab, and a wide character takes two cells. */
static void append_quote(GString *out, const char *line, const KlDiagnostic *diagnostic)
{
    g_autoptr(GString) marks = g_string_new(NULL);
    int column = 1;

    g_string_append(out, "\n    ");
    for (const char *c = line; *c; c = g_utf8_next_char(c), column++) {
        gunichar character = g_utf8_get_char(c);
        int offset = column - diagnostic->column;
        int cells = g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);

        if (ABS(offset) > QUOTED_CHARACTERS)
            continue;
        g_string_append_unichar(out, character != '\t' && g_unichar_iscntrl(character) ? ' '
                                                                                       : character);
        for (int i = 0; i < cells && offset < diagnostic->length; i++)
            g_string_append_c(marks, offset >= 0 ? '~' : character == '\t' ? '\t' : ' ');
    }

    gsize indent = strspn(marks->str, " \t");

    g_string_overwrite(marks, indent, "^");
    g_string_append_printf(out, "\n    %s", marks->str);
}

char *kl_diagnostics_format(const KlDiagnostics *self, const char *path, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *name = g_filename_display_name(path);
    GString *out = g_string_new(NULL);

    for (guint i = 0; i < self->len; i++) {
        const KlDiagnostic *diagnostic = &g_array_index(self, KlDiagnostic, i);

        /* Editors look for these two words in English. */
        g_string_append_printf(
            out, "%s%s:%d:%d: %s: %s", i ? "\n" : "", name, diagnostic->line, diagnostic->column,
            diagnostic->severity == KL_SEVERITY_ERROR ? "error" : "warning", diagnostic->message);
        if (diagnostic->line >= 1 && diagnostic->line <= (int)g_strv_length(lines))
            append_quote(out, lines[diagnostic->line - 1], diagnostic);
    }
    return g_string_free(out, FALSE);
}
