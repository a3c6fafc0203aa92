/* The foot of a card: how its step is mixed with what came before, by an opacity, a blend mode and
 * masks. They lie behind one row, which says what is in use. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_MIX_PANEL (kl_mix_panel_get_type())
G_DECLARE_FINAL_TYPE(KlMixPanel, kl_mix_panel, KL, MIX_PANEL, GtkBox)

/* Borrows @models. These are as for a card. */
KlMixPanel *kl_mix_panel_new(const KlModels *models);
void kl_mix_panel_show(KlMixPanel *self, guint index);
void kl_mix_panel_retire(KlMixPanel *self);
