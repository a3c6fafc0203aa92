/* Finds and replaces text in a view of code. It shows until Escape, or until the view is hidden. */
#pragma once

#include "window/editor/code-view.h"

#define KL_TYPE_FIND_BAR (kl_find_bar_get_type())
G_DECLARE_FINAL_TYPE(KlFindBar, kl_find_bar, KL, FIND_BAR, GtkBox)

/* What the next three work on. Borrows @view. */
void kl_find_bar_set_view(KlFindBar *self, KlCodeView *view);

/* Both start with the selected text, and take the focus. */
void kl_find_bar_find(KlFindBar *self);
void kl_find_bar_replace(KlFindBar *self);

/* Selects the next match for a @direction of 1, and the one before for -1. */
void kl_find_bar_step(KlFindBar *self, int direction);
