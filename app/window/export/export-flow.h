/* Results, recipes and commands on their way out, and the question before closing. */
#pragma once

#include "window/editor/filter-saver.h"

#define KL_TYPE_EXPORT_FLOW (kl_export_flow_get_type())
G_DECLARE_FINAL_TYPE(KlExportFlow, kl_export_flow, KL, EXPORT_FLOW, GObject)

/* Borrows them all. From then on, @window asks before it closes if work would be lost. */
KlExportFlow *kl_export_flow_new(GtkWindow *window, const KlModels *models, KlFilterSaver *saver);

void kl_export_flow_export(KlExportFlow *self);
void kl_export_flow_copy_result(KlExportFlow *self);
void kl_export_flow_copy_command(KlExportFlow *self);
void kl_export_flow_save_recipe(KlExportFlow *self);
