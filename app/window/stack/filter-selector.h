/* The popover that offers every look and filter, by category and by search. Emits "chosen" with a
 * KlFilter, and "look-chosen" with a KlLookChoice. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_FILTER_SELECTOR (kl_filter_selector_get_type())
G_DECLARE_FINAL_TYPE(KlFilterSelector, kl_filter_selector, KL, FILTER_SELECTOR, GtkPopover)

typedef struct {
    const KlRecipe *before; /* what stays of the document's steps */
    const KlRecipe *look;   /* as it is in its file */
} KlLookChoice;

/* Borrows @models. */
void kl_filter_selector_bind(KlFilterSelector *self, const KlModels *models);
