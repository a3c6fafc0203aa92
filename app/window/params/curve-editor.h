/* A curve over a histogram, whose points can be dragged, added and removed, also with the keys.
 * Emits "edited" when the user changes it, and "selected" when the point in hand moves or changes.
 */
#pragma once

#include "base/curve.h"
#include "jobs/probe.h"

#include <gtk/gtk.h>

#define KL_TYPE_CURVE_EDITOR (kl_curve_editor_get_type())
G_DECLARE_FINAL_TYPE(KlCurveEditor, kl_curve_editor, KL, CURVE_EDITOR, GtkWidget)

const KlCurve *kl_curve_editor_get_curve(KlCurveEditor *self);
void kl_curve_editor_set_curve(KlCurveEditor *self, const KlCurve *curve);

/* Of any scale. It is copied, and may be NULL. */
void kl_curve_editor_set_histogram(KlCurveEditor *self, const float bins[KL_HISTOGRAM_BINS]);

/* The point in hand, or NULL. */
const KlPoint *kl_curve_editor_get_selected(KlCurveEditor *self);

/* As kl_param_row_get_gesture(). */
guint kl_curve_editor_get_gesture(KlCurveEditor *self);
