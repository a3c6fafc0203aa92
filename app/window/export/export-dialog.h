/* Asks for the format and quality, and then for a file. It hides rather than closes, and so keeps
 * its last folder. Emits "chosen" with the path. */
#pragma once

#include "window/export/export-options.h"

#define KL_TYPE_EXPORT_DIALOG (kl_export_dialog_get_type())
G_DECLARE_FINAL_TYPE(KlExportDialog, kl_export_dialog, KL, EXPORT_DIALOG, AdwWindow)

/* Borrows @models. */
KlExportDialog *kl_export_dialog_new(GtkWindow *parent, const KlModels *models);

/* @original is the open file, or NULL. */
void kl_export_dialog_present(KlExportDialog *self, GFile *original, const KlExportFacts *facts);

KlExportOptions *kl_export_dialog_get_options(KlExportDialog *self);
