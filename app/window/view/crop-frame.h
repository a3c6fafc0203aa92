/* The tool for a crop: a frame with handles and a grid, over the picture without the crop. */
#pragma once

#include "window/view/image-layer.h"

#define KL_TYPE_CROP_FRAME (kl_crop_frame_get_type())
G_DECLARE_FINAL_TYPE(KlCropFrame, kl_crop_frame, KL, CROP_FRAME, KlImageLayer)
