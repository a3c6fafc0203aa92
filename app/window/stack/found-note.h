/* Says that the settings of a step or a mask are being found, and then which were. It is hidden
 * while there is nothing to say. */
#pragma once

#include "recipe/recipe.h"

#include <gtk/gtk.h>

#define KL_TYPE_FOUND_NOTE (kl_found_note_get_type())
G_DECLARE_FINAL_TYPE(KlFoundNote, kl_found_note, KL, FOUND_NOTE, GtkBox)

void kl_found_note_show(KlFoundNote *self, const KlStep *step);
