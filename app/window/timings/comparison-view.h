/* The expanded part of the status panel. It measures only while it is on screen. */
#pragma once

#include "engine/client/model-source.h"
#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_COMPARISON_VIEW (kl_comparison_view_get_type())
G_DECLARE_FINAL_TYPE(KlComparisonView, kl_comparison_view, KL, COMPARISON_VIEW, GtkBox)

/* Makes it time digits with a copy of @model. */
void kl_comparison_view_set_model(KlComparisonView *self, const KlModelSource *model);

/* Makes it time the document's filters on the photo. Once. */
void kl_comparison_view_bind(KlComparisonView *self, const KlModels *models);

/* Once. Its list shows where @work runs, and chooses for all work. */
void kl_comparison_view_bind_backend(KlComparisonView *self, KlBackendChoice *backend,
                                     KlWorkKind work);

/* Pauses until the preview has been quiet for a moment. */
void kl_comparison_view_give_way(KlComparisonView *self);
