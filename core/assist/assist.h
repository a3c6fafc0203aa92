/* What an editor offers for MFG and OpenCL C: names to complete, help about them, and indentation.
 * None of it needs a text that compiles. Texts are UTF-8, and places in them are in bytes. Each
 * call reads its text once, and has no limit of its own. */
#pragma once

#include "base/diagnostic.h"
#include "scripts/source.h"

typedef struct {
    char *name;
    char *usage;       /* code: a signature, an example, or the line that defines it */
    char *description; /* translated */
} KlMeaning;

void kl_meaning_free(KlMeaning *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlMeaning, kl_meaning_free)

/* An array of KlMeaning, for the names that go on from what has been typed before @cursor, which
 * begins at @start. Those in the same case come first, and among them the text's own. */
GPtrArray *kl_assist_complete(KlLanguage language, const char *text, int cursor, int *start);

/* About the name that has the character at @place; or NULL. */
KlMeaning *kl_assist_explain(KlLanguage language, const char *text, int place);

/* The blanks that the line at @line_start should begin with, where a level is @width spaces. Free
 * with g_free(). */
char *kl_assist_indent(KlLanguage language, const char *text, int line_start, int width);
