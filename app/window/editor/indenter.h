/* Indents a new line of code, and takes a line back when its first character closes a bracket. */
#pragma once

#include <gtksourceview/gtksource.h>

#define KL_TYPE_INDENTER (kl_indenter_get_type())
G_DECLARE_FINAL_TYPE(KlIndenter, kl_indenter, KL, INDENTER, GObject)
