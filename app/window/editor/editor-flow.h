/* Decides which filter the editor shows. Its functions are actions of the window. */
#pragma once

#include "window/editor/filter-saver.h"

#define KL_TYPE_EDITOR_FLOW (kl_editor_flow_get_type())
G_DECLARE_FINAL_TYPE(KlEditorFlow, kl_editor_flow, KL, EDITOR_FLOW, GObject)

/* Borrows them all. */
KlEditorFlow *kl_editor_flow_new(GtkWindow *window, const KlModels *models, KlFilterSaver *saver);

void kl_editor_flow_new_filter(KlEditorFlow *self, GVariant *kind);
void kl_editor_flow_edit_filter(KlEditorFlow *self, GVariant *step_index);
void kl_editor_flow_edit_file(KlEditorFlow *self, GVariant *path);
void kl_editor_flow_edit_last_filter(KlEditorFlow *self);
void kl_editor_flow_convert_to_opencl(KlEditorFlow *self);
void kl_editor_flow_close(KlEditorFlow *self);
