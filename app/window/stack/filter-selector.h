/* The popover that offers every filter, by category and by search. Emits "chosen" with a KlFilter.
 */
#pragma once

#include "window/stack/filter-tile.h"

#define KL_TYPE_FILTER_SELECTOR (kl_filter_selector_get_type())
G_DECLARE_FINAL_TYPE(KlFilterSelector, kl_filter_selector, KL, FILTER_SELECTOR, GtkPopover)

/* For kl_offers()[@index]. */
void kl_filter_selector_set_thumbnail(KlFilterSelector *self, int index, GdkTexture *texture);
