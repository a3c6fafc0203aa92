/* A place in a buffer of code, as core/assist wants it. */
#pragma once

#include "assist/assist.h"

#include <gtksourceview/gtksource.h>

typedef struct {
    KlLanguage language;
    char *text; /* all of it */
    int offset_bytes;
} KlCodePlace;

KlCodePlace kl_code_place_of(const GtkTextIter *iter);
void kl_code_place_clear(KlCodePlace *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlCodePlace, kl_code_place_clear)

GtkTextIter kl_code_cursor(GtkTextBuffer *buffer);
