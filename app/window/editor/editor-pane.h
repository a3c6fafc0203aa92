/* The pane beside the image that shows the workbench's edited session, and takes the focus when
 * that is set. Its buttons are actions of the window. */
#pragma once

#include "window/editor/find-bar.h"
#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_EDITOR_PANE (kl_editor_pane_get_type())
G_DECLARE_FINAL_TYPE(KlEditorPane, kl_editor_pane, KL, EDITOR_PANE, GtkBox)

void kl_editor_pane_bind(KlEditorPane *self, const KlModels *models);
void kl_editor_pane_show_result(KlEditorPane *self);
void kl_editor_pane_go_to_problem(KlEditorPane *self);

/* Shows code if something else is showing, and returns the bar that searches it. */
KlFindBar *kl_editor_pane_prepare_search(KlEditorPane *self);
