/* Asks where several photos are to go and in what format, and settles what may be overwritten. Then
 * it starts the export, and closes. */
#pragma once

#include "window/model/models.h"

#include <adwaita.h>

#define KL_TYPE_BATCH_DIALOG (kl_batch_dialog_get_type())
G_DECLARE_FINAL_TYPE(KlBatchDialog, kl_batch_dialog, KL, BATCH_DIALOG, AdwWindow)

/* @paths has at least one, and ends with NULL. @recipes has the stack of each, or NULL for a photo
 * with no edits. It keeps a reference to that, and borrows @models. */
KlBatchDialog *kl_batch_dialog_new(GtkWindow *parent, const KlModels *models, char *const *paths,
                                   GPtrArray *recipes);
