/* The expanded part of the status panel. It measures only while it is on screen.
 * Emits "backend-chosen" with a pointer to a KlBackend. */
#pragma once

#include "engine/client/model-source.h"
#include "window/model/document.h"

#include <gtk/gtk.h>

#define KL_TYPE_COMPARISON_VIEW (kl_comparison_view_get_type())
G_DECLARE_FINAL_TYPE(KlComparisonView, kl_comparison_view, KL, COMPARISON_VIEW, GtkBox)

/* Makes it time digits with a copy of @model. */
void kl_comparison_view_set_model(KlComparisonView *self, const KlModelSource *model);

/* Makes it time filters. Once; it keeps a reference. */
void kl_comparison_view_set_document(KlComparisonView *self, KlDocument *document);

/* The bytes of the open image, or NULL for the sample. */
void kl_comparison_view_set_source(KlComparisonView *self, KlSharedMemory *source);

/* Shows which backend is chosen. */
void kl_comparison_view_set_backend(KlComparisonView *self, KlBackend backend);

/* Pauses until the preview has been quiet for a moment. */
void kl_comparison_view_give_way(KlComparisonView *self);

/* As kl_comparison_rows(), or NULL while it is not on screen. */
const GArray *kl_comparison_view_get_rows(KlComparisonView *self);
