/* Small gray pictures of one size in a grid, with crisp pixels: a network's input or feature maps.
 */
#pragma once

#include "engine/client/recognizer.h"

#include <gtk/gtk.h>

#define KL_TYPE_PIXEL_GRID (kl_pixel_grid_get_type())
G_DECLARE_FINAL_TYPE(KlPixelGrid, kl_pixel_grid, KL, PIXEL_GRID, GtkDrawingArea)

/* Copies @maps. Each is drawn in a square of @side, @columns to a row. */
void kl_pixel_grid_show(KlPixelGrid *self, const KlLayerMaps *maps, int side, int columns);

/* Colours the ink of one picture of KL_DIGIT_PIXELS by as many values of @heat, or for NULL, not.
 */
void kl_pixel_grid_set_heat(KlPixelGrid *self, const float *heat);
