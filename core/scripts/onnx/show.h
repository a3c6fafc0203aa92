/* From a tensor to pixels, on any device. On OpenCL, the work is only queued. */
#pragma once

#include "scripts/onnx/settings.h"

/* Along one axis, the place p pixels into the result lies p x step + shift elements into the output
 * of the whole canvas, of which a tensor has those from @first on. */
typedef struct {
    float step, shift;
    int first;
} KlPlacement;

/* Fills @area of job->dst from an output @tensor, and from job->src for what the model leaves. */
gboolean kl_model_show(const KlJob *job, KlRect area, const KlTensor *tensor,
                       const KlPlacement placements[KL_DIRECTIONS], const KlModelSettings *settings,
                       GError **error);
