/* Cuts any text into pieces, just finely enough to tell names from comments and quotes. */
#pragma once

#include "assist/assist.h"

#define KL_NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

typedef enum {
    KL_PIECE_END,
    KL_PIECE_NAME,
    KL_PIECE_LITERAL, /* a number, or a text in quotes */
    KL_PIECE_COMMENT,
    KL_PIECE_SIGN, /* any other character */
} KlPieceKind;

typedef struct {
    KlPieceKind kind;
    const char *start, *end;
    const char *line_start;
    int line; /* from 1 */
} KlPiece;

typedef struct {
    KlLanguage language;
    const char *at, *line_start;
    int line;
} KlScanner;

static inline KlScanner kl_scanner_of(KlLanguage language, const char *text)
{
    return (KlScanner){ language, text, text, 1 };
}

KlPiece kl_scanner_next(KlScanner *self);

/* The same, past any comments. */
KlPiece kl_scanner_next_code(KlScanner *self);

/* Whether it is one of @words, which have a space between them. */
gboolean kl_piece_is(KlPiece self, const char *words);
