/* The pane beside the image that shows one edit session. Its buttons are actions of the window.
 * Emits "tensor-chosen". */
#pragma once

#include "window/model/edit-session.h"

#include <gtk/gtk.h>

#define KL_TYPE_EDITOR_PANE (kl_editor_pane_get_type())
G_DECLARE_FINAL_TYPE(KlEditorPane, kl_editor_pane, KL, EDITOR_PANE, GtkBox)

/* With a @session, it takes the focus. */
void kl_editor_pane_set_session(KlEditorPane *self, KlEditSession *session);
KlEditSession *kl_editor_pane_get_session(KlEditorPane *self);

/* Why the filter had to be stopped, or NULL. */
void kl_editor_pane_set_failure(KlEditorPane *self, const char *message);

/* The tensor that the user wants as the picture, or NULL. The filter may have none such now. */
const char *kl_editor_pane_get_tensor(KlEditorPane *self);
void kl_editor_pane_show_result(KlEditorPane *self);

void kl_editor_pane_go_to_problem(KlEditorPane *self);
