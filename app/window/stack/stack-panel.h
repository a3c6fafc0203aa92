/* The sidebar: a card for each step of the document, and the way to add one. */
#pragma once

#include "window/model/document.h"
#include "window/stack/filter-selector.h"

#define KL_TYPE_STACK_PANEL (kl_stack_panel_get_type())
G_DECLARE_FINAL_TYPE(KlStackPanel, kl_stack_panel, KL, STACK_PANEL, GtkBox)

/* Once. Keeps a reference. */
void kl_stack_panel_set_document(KlStackPanel *self, KlDocument *document);

KlFilterSelector *kl_stack_panel_get_selector(KlStackPanel *self);
void kl_stack_panel_open_selector(KlStackPanel *self);
