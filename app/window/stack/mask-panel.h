/* One mask in a card. All of its controls come from its filter's description. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_MASK_PANEL (kl_mask_panel_get_type())
G_DECLARE_FINAL_TYPE(KlMaskPanel, kl_mask_panel, KL, MASK_PANEL, GtkBox)

/* Borrows @models. It is blank until it is shown. */
KlMaskPanel *kl_mask_panel_new(const KlModels *models, const KlFilter *filter);

const KlFilter *kl_mask_panel_get_filter(KlMaskPanel *self);

/* Shows the mask at @place of the document's @step, which must have its filter. */
void kl_mask_panel_show(KlMaskPanel *self, guint step, guint place);

/* Whether its settings show, or only its heading. */
void kl_mask_panel_set_open(KlMaskPanel *self, gboolean open);

/* Its mask is gone: from now on the panel leaves the document alone. */
void kl_mask_panel_retire(KlMaskPanel *self);
