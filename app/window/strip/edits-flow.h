/* What the user is asked and told about the photos' saved edits: giving one stack to many, and
 * forgetting them all. */
#pragma once

#include "window/editor/filter-saver.h"
#include "window/strip/filmstrip.h"

#define KL_TYPE_EDITS_FLOW (kl_edits_flow_get_type())
G_DECLARE_FINAL_TYPE(KlEditsFlow, kl_edits_flow, KL, EDITS_FLOW, GObject)

/* Borrows them all. */
KlEditsFlow *kl_edits_flow_new(GtkWindow *window, const KlModels *models, KlFilmstrip *strip,
                               KlFilterSaver *saver);

/* To the filmstrip's chosen photos. */
void kl_edits_flow_give_filters(KlEditsFlow *self);

void kl_edits_flow_forget_all(KlEditsFlow *self);
