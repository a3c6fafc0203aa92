/* The menu of a card's mask button: our kinds of mask, the filters in the user's folder, and
 * copying. It activates "masks.add" with an index, "masks.copy" and "masks.paste". */
#pragma once

#include "filter/filter.h"

#include <gtk/gtk.h>

void kl_mask_menu_attach(GtkMenuButton *button);

/* The filter at that @index. It is borrowed until the menu opens again. */
const KlFilter *kl_mask_menu_get(GtkMenuButton *button, guint index);
