/* The controls for one parameter, of any type but a curve. Emits "edited" when the user changes the
 * value, and "pick" when the user presses a colour's eyedropper. */
#pragma once

#include "filter/filter.h"

#include <gtk/gtk.h>

#define KL_TYPE_PARAM_ROW (kl_param_row_get_type())
G_DECLARE_FINAL_TYPE(KlParamRow, kl_param_row, KL, PARAM_ROW, GtkBox)

/* For a constant @param. With @as_percent, a value from 0 to 1 is shown from 0 to 100. */
KlParamRow *kl_param_row_new(const KlParam *param, gboolean as_percent);

/* For parameter @index of @filter, to which it keeps a reference. */
KlParamRow *kl_param_row_new_for_filter(const KlFilter *filter, int index);

/* Whether a row for parameter @index of @filter would be just like this one. */
gboolean kl_param_row_suits(KlParamRow *self, const KlFilter *filter, int index);

/* The row keeps a reference to the value's data. */
KlValue kl_param_row_get_value(KlParamRow *self);
void kl_param_row_set_value(KlParamRow *self, KlValue value);

/* What a relative length and a ratio go by. It shows with the next value. */
void kl_param_row_set_input_size(KlParamRow *self, KlSize size);

/* For a colour: whether its eyedropper is in use. */
void kl_param_row_set_picking(KlParamRow *self, gboolean picking);

/* The same number for all edits of one drag or one held key, and for no others; 0 for an edit that
 * stands alone. */
guint kl_param_row_get_gesture(KlParamRow *self);

/* Whether @param is a quantity with a range to drag through. */
gboolean kl_param_has_slider(const KlParam *param);
