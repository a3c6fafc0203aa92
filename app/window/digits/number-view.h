/* The number that was read, large and selectable, with a question mark for what is no digit. A
 * click on a digit chooses its place. */
#pragma once

#include "window/digits/findings.h"

#include <gtk/gtk.h>

#define KL_TYPE_NUMBER_VIEW (kl_number_view_get_type())
G_DECLARE_FINAL_TYPE(KlNumberView, kl_number_view, KL, NUMBER_VIEW, GtkBox)

/* Once. Borrows @findings. */
void kl_number_view_bind(KlNumberView *self, KlFindings *findings);
