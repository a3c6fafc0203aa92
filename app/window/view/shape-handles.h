/* The tool for a mask that is a shape or a gradient: its outline, and rings to drag or to move with
 * the arrow keys. Dragging inside moves it, and dragging elsewhere draws it anew. */
#pragma once

#include "window/view/image-layer.h"

#define KL_TYPE_SHAPE_HANDLES (kl_shape_handles_get_type())
G_DECLARE_FINAL_TYPE(KlShapeHandles, kl_shape_handles, KL, SHAPE_HANDLES, KlImageLayer)
