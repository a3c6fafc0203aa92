/* Exporting several photos, each through its own stack: from their edits to the summary. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_BATCH_FLOW (kl_batch_flow_get_type())
G_DECLARE_FINAL_TYPE(KlBatchFlow, kl_batch_flow, KL, BATCH_FLOW, GObject)

/* Borrows both. */
KlBatchFlow *kl_batch_flow_new(GtkWindow *window, const KlModels *models);

/* @photos is an array of KlOriginal, with at least one. */
void kl_batch_flow_export(KlBatchFlow *self, GPtrArray *photos);
