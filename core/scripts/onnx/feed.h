/* From pixels to a tensor, on any device. On OpenCL, the work is only queued. */
#pragma once

#include "scripts/onnx/settings.h"

/* Fills @tensor with the pixels of @src from (@x, @y) on. Beyond @src, its edges repeat. */
gboolean kl_model_feed(const KlBuffer *src, int x, int y, KlTensor *tensor,
                       const KlModelSettings *settings, GError **error);
