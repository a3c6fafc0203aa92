/* What the editor says about a place in the code: its problems, or else what its word means. */
#pragma once

#include "assist/assist.h"

#include <gtk/gtk.h>

/* Both give markup, to be freed with g_free(). The second is NULL if there is nothing to say. */
char *kl_code_help_markup(const KlMeaning *meaning);
char *kl_code_help_at(const GtkTextIter *iter, const KlDiagnostics *diagnostics);

/* A label that wraps such @markup. */
GtkWidget *kl_code_help_label_new(const char *markup);
