/* The tool for painting a mask. A drag is one stroke, which a stylus presses wider. Ctrl, or the
 * other end of the stylus, swaps painting and erasing; [ and ] change the size. */
#pragma once

#include "window/view/image-layer.h"

#define KL_TYPE_BRUSH_LAYER (kl_brush_layer_get_type())
G_DECLARE_FINAL_TYPE(KlBrushLayer, kl_brush_layer, KL, BRUSH_LAYER, KlImageLayer)
