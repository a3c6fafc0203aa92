/* Exporting several photos with the current stack: asks which and how, and sums up at the end. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_BATCH_FLOW (kl_batch_flow_get_type())
G_DECLARE_FINAL_TYPE(KlBatchFlow, kl_batch_flow, KL, BATCH_FLOW, GObject)

/* Borrows both. */
KlBatchFlow *kl_batch_flow_new(GtkWindow *window, const KlModels *models);

void kl_batch_flow_choose_photos(KlBatchFlow *self);
void kl_batch_flow_export_paths(KlBatchFlow *self, GVariant *paths);

/* An array of GFile: @at_once, or else later, by a button over the picture. */
void kl_batch_flow_export_files(KlBatchFlow *self, const GPtrArray *files, gboolean at_once);
