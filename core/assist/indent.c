/* A line is indented like the statement before it, one level more after a bracket that opens, and
 * if it closes one, like the statement that opened it. */
#include "assist/scanner.h"

#include <string.h>

/* Takes the start of a line. */
static char *copy_indent(const char *line)
{
    return g_strndup(line, strspn(line, " \t"));
}

char *kl_assist_indent(KlLanguage language, const char *text, int line_start, int width)
{
    KlScanner scanner = kl_scanner_of(language, text);
    g_autoptr(GPtrArray) openers = g_ptr_array_new(); /* the statement of each open bracket */
    const char *line = text + line_start;
    const char *statement = ""; /* the line where the last one began */
    gboolean has_opened = FALSE;
    int last_line = 0;

    for (KlPiece piece = kl_scanner_next_code(&scanner); piece.start < line;
         piece = kl_scanner_next_code(&scanner)) {
        if (piece.line != last_line)
            statement = piece.line_start;
        last_line = piece.line;
        has_opened = kl_piece_is(piece, "{ ( [");
        if (has_opened)
            g_ptr_array_add(openers, (void *)statement);
        else if (kl_piece_is(piece, "} ) ]") && openers->len > 0)
            statement = g_ptr_array_steal_index(openers, openers->len - 1);
    }

    char first = line[strspn(line, " \t")];

    if (first && strchr("})]", first) && openers->len > 0)
        return copy_indent(openers->pdata[openers->len - 1]);

    g_autofree char *indent = copy_indent(statement);

    if (!has_opened)
        return g_steal_pointer(&indent);
    return *indent == '\t' ? g_strconcat(indent, "\t", NULL)
                           : g_strdup_printf("%s%*s", indent, width, "");
}
