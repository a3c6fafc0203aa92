/* Where the pointer is on the result, and the values there before and after the filters. It is
 * empty while the pointer is elsewhere. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_READOUT (kl_readout_get_type())
G_DECLARE_FINAL_TYPE(KlReadout, kl_readout, KL, READOUT, GtkGrid)

void kl_readout_bind(KlReadout *self, const KlModels *models);
