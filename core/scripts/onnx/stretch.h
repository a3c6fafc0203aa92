/* A depth has no unit, so its least value becomes black and its greatest white. */
#pragma once

#include "scripts/onnx/canvas.h"
#include "scripts/onnx/settings.h"

/* Sets the output levels of @settings from the channels that they show of @output, which is that of
 * all of @canvas. The padding does not count. */
gboolean kl_model_stretch(KlModelSettings *settings, const KlCanvas *canvas, const KlTensor *output,
                          GError **error);
