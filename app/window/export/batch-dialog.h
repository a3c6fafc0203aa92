/* Asks where several photos are to go and in what format, and settles what may be overwritten.
 * Then it emits "chosen" with a KlBatchRequest that lacks the recipe and the backend, and closes.
 */
#pragma once

#include <adwaita.h>

#define KL_TYPE_BATCH_DIALOG (kl_batch_dialog_get_type())
G_DECLARE_FINAL_TYPE(KlBatchDialog, kl_batch_dialog, KL, BATCH_DIALOG, AdwWindow)

/* @paths has at least one, and ends with NULL. */
KlBatchDialog *kl_batch_dialog_new(GtkWindow *parent, char *const *paths);
