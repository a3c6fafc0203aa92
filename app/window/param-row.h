/* The controls for one parameter: a slider with a number field, or a button for each choice.
 * Emits "edited" when the user changes the value. */
#pragma once

#include "base/param.h"

#include <gtk/gtk.h>

#define KL_TYPE_PARAM_ROW (kl_param_row_get_type())
G_DECLARE_FINAL_TYPE(KlParamRow, kl_param_row, KL, PARAM_ROW, GtkBox)

/* With @as_percent, a value from 0 to 1 is shown from 0 to 100. */
KlParamRow *kl_param_row_new(const KlParam *param, gboolean as_percent);

double kl_param_row_get_value(KlParamRow *self);
void kl_param_row_set_value(KlParamRow *self, double value);

/* The same number for all edits of one drag or one held key, and for no others. */
guint kl_param_row_get_gesture(KlParamRow *self);
