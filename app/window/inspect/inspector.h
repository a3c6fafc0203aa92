/* The drawer under the editor's text: a button for each topic of the study, and the open topic's
 * page. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_INSPECTOR (kl_inspector_get_type())
G_DECLARE_FINAL_TYPE(KlInspector, kl_inspector, KL, INSPECTOR, GtkBox)

/* Once. */
void kl_inspector_bind(KlInspector *self, const KlModels *models);
