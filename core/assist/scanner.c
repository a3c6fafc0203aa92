#include "assist/scanner.h"

#include <string.h>

static void advance(KlScanner *self, const char *to)
{
    for (; self->at < to; self->at++) {
        if (*self->at == '\n') {
            self->line++;
            self->line_start = self->at + 1;
        }
    }
}

/* NULL if no comment starts here. */
static const char *end_of_comment(KlLanguage language, const char *start)
{
    if (language == KL_LANGUAGE_MFG ? *start == '#' : strncmp(start, "//", 2) == 0)
        return start + strcspn(start, "\n");
    if (language == KL_LANGUAGE_MFG || strncmp(start, "/*", 2) != 0)
        return NULL;

    const char *closing = strstr(start + 2, "*/");

    return closing ? closing + 2 : start + strlen(start);
}

/* Quotes that are left open end with their line. */
static const char *end_of_quotes(const char *start)
{
    const char *end = start + 1;

    while (*end && *end != '\n' && *end != *start)
        end += end[0] == '\\' && (end[1] == '\\' || end[1] == *start) ? 2 : 1;
    return end + (*end == *start);
}

KlPiece kl_scanner_next(KlScanner *self)
{
    advance(self, self->at + strspn(self->at, " \t\r\n"));

    const char *start = self->at;
    KlPiece piece = { KL_PIECE_END, start, start, self->line_start, self->line };
    const char *comment_end = end_of_comment(self->language, start);

    if (comment_end) {
        piece.kind = KL_PIECE_COMMENT;
        piece.end = comment_end;
    } else if (*start == '"' || (*start == '\'' && self->language == KL_LANGUAGE_OPENCL)) {
        piece.kind = KL_PIECE_LITERAL;
        piece.end = end_of_quotes(start);
    } else if (g_ascii_isalnum(*start) || *start == '_') {
        piece.kind = g_ascii_isdigit(*start) ? KL_PIECE_LITERAL : KL_PIECE_NAME;
        piece.end = start + strspn(start, KL_NAME_CHARACTERS);
    } else if (*start) {
        piece.kind = KL_PIECE_SIGN;
        piece.end = g_utf8_next_char(start);
    }
    advance(self, piece.end);
    return piece;
}

KlPiece kl_scanner_next_code(KlScanner *self)
{
    KlPiece piece = kl_scanner_next(self);

    while (piece.kind == KL_PIECE_COMMENT)
        piece = kl_scanner_next(self);
    return piece;
}

gboolean kl_piece_is(KlPiece self, const char *words)
{
    while (self.kind != KL_PIECE_END && *words) {
        gsize length = strcspn(words, " ");

        if (length == (gsize)(self.end - self.start) && memcmp(words, self.start, length) == 0)
            return TRUE;
        words += length + (words[length] == ' ');
    }
    return FALSE;
}
