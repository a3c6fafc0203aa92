/* What the user is asked and told about the photos' saved edits. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_EDITS_FLOW (kl_edits_flow_get_type())
G_DECLARE_FINAL_TYPE(KlEditsFlow, kl_edits_flow, KL, EDITS_FLOW, GObject)

/* Borrows both. */
KlEditsFlow *kl_edits_flow_new(GtkWindow *window, const KlModels *models);

void kl_edits_flow_forget_all(KlEditsFlow *self);
