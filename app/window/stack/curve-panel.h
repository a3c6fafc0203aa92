/* The curves of one step, which take turns in one editor. */
#pragma once

#include "window/model/models.h"

#include <gtk/gtk.h>

#define KL_TYPE_CURVE_PANEL (kl_curve_panel_get_type())
G_DECLARE_FINAL_TYPE(KlCurvePanel, kl_curve_panel, KL, CURVE_PANEL, GtkBox)

/* For a @filter whose parameters are a curve for all channels, and then one for each. */
KlCurvePanel *kl_curve_panel_new(const KlModels *models, const KlFilter *filter);

/* Shows step @index of the document. */
void kl_curve_panel_show(KlCurvePanel *self, guint index);
