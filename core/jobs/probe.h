/* What a window needs to know of the pixels that a step gets, in their own colour space. */
#pragma once

#include "render/pipeline.h"

#define KL_HISTOGRAM_BINS 256

typedef struct {
    double colour[3];                      /* from 0 to 1: the mean of a few pixels */
    float histogram[3][KL_HISTOGRAM_BINS]; /* of red, green and blue, weighted by alpha */
} KlProbe;

/* Of the result of @recipe on the pipeline's @source: the colour at @point, from 0 to 1; or with
 * none, the histogram of a small copy. */
gboolean kl_probe_run(KlPipeline *pipeline, const KlImage *source, const KlRecipe *recipe,
                      const KlPoint *point, GCancellable *cancel, KlProbe *probe, GError **error);
