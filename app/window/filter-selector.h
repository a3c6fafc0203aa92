/* The popover that offers every filter, by category and by search. Emits "chosen" with a KlFilter.
 */
#pragma once

#include "base/rect.h"

#include <gtk/gtk.h>

/* In GTK's pixels. */
#define KL_THUMBNAIL_SIZE ((KlSize){ 108, 72 })

#define KL_TYPE_FILTER_SELECTOR (kl_filter_selector_get_type())
G_DECLARE_FINAL_TYPE(KlFilterSelector, kl_filter_selector, KL, FILTER_SELECTOR, GtkPopover)

/* For kl_filters[@index]. */
void kl_filter_selector_set_thumbnail(KlFilterSelector *self, int index, GdkTexture *texture);
