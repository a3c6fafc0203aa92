/* The tool for a colour: a click takes it from the step's input. */
#pragma once

#include "window/view/image-layer.h"

#define KL_TYPE_EYEDROPPER (kl_eyedropper_get_type())
G_DECLARE_FINAL_TYPE(KlEyedropper, kl_eyedropper, KL, EYEDROPPER, KlImageLayer)
