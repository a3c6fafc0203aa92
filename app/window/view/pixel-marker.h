/* While a filter is being edited, a click on the picture chooses the pixel whose values are
 * studied, and this marks it. */
#pragma once

#include "window/view/image-layer.h"

#define KL_TYPE_PIXEL_MARKER (kl_pixel_marker_get_type())
G_DECLARE_FINAL_TYPE(KlPixelMarker, kl_pixel_marker, KL, PIXEL_MARKER, KlImageLayer)

/* For the end of the view's own @drag. One that went nowhere is a click. */
void kl_pixel_marker_note_drag(KlPixelMarker *self, double dx, double dy, GtkGestureDrag *drag);
