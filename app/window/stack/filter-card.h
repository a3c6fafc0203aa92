/* One step of the stack. All of its controls come from the filter's description. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_FILTER_CARD (kl_filter_card_get_type())
G_DECLARE_FINAL_TYPE(KlFilterCard, kl_filter_card, KL, FILTER_CARD, GtkBox)

/* Borrows @models. It is blank until it is shown. */
KlFilterCard *kl_filter_card_new(const KlModels *models);

const KlFilter *kl_filter_card_get_filter(KlFilterCard *self);

/* Shows step @index of the document. If that has another filter, such as a newer version, only the
 * controls that differ are replaced. */
void kl_filter_card_show(KlFilterCard *self, guint index);

/* Whether its settings show, as they do at first, or only its heading. */
void kl_filter_card_set_open(KlFilterCard *self, gboolean open);

/* Its step is gone: from now on the card leaves the document alone. */
void kl_filter_card_retire(KlFilterCard *self);
