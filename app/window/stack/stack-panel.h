/* The sidebar: a card for each step of the document, and the way to add one. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_STACK_PANEL (kl_stack_panel_get_type())
G_DECLARE_FINAL_TYPE(KlStackPanel, kl_stack_panel, KL, STACK_PANEL, GtkBox)

void kl_stack_panel_bind(KlStackPanel *self, const KlModels *models);
void kl_stack_panel_open_selector(KlStackPanel *self);
