/* Source code, highlighted in the colours of the desktop's style, with its errors underlined. It
 * indents and completes, and explains what is under the pointer, or for F1 at the cursor. */
#pragma once

#include "base/diagnostic.h"
#include "scripts/source.h"

#include <gtksourceview/gtksource.h>

#define KL_TYPE_CODE_VIEW (kl_code_view_get_type())
G_DECLARE_FINAL_TYPE(KlCodeView, kl_code_view, KL, CODE_VIEW, GtkSourceView)

/* Starts on another text, with nothing to undo. */
void kl_code_view_load(KlCodeView *self, const char *text, KlLanguage language);

/* Changes only the part that differs, so the cursor and the scrolling stay. It can be undone. */
void kl_code_view_update(KlCodeView *self, const char *text);

/* Free with g_free(). */
char *kl_code_view_get_text(KlCodeView *self);

void kl_code_view_scroll_to_cursor(KlCodeView *self);

void kl_code_view_mark(KlCodeView *self, const KlDiagnostics *diagnostics);

/* Makes one match of a search stand out from the others; or with NULL, none. */
void kl_code_view_mark_match(KlCodeView *self, const GtkTextIter *start, const GtkTextIter *end);

/* Puts the cursor on @diagnostic, and takes the focus. Returns FALSE if it was there already. */
gboolean kl_code_view_go_to(KlCodeView *self, const KlDiagnostic *diagnostic);
