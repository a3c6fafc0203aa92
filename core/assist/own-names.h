/* The names that a text defines, going by the pieces around each. */
#pragma once

#include "assist/scanner.h"

typedef struct {
    KlPiece piece;
    int depth;       /* of the braces that it lasts for */
    gboolean is_set; /* from outside: a parameter, or a kernel or its argument */
} KlOwnName;

/* An array of KlOwnName, in the order of the text: those that are in scope at @place; or if that is
 * NULL, all. */
GArray *kl_own_names_find(KlLanguage language, const char *text, const char *place);
