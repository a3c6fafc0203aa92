/* What a window needs to know of the pixels that a step gets, in their own colour space. */
#pragma once

#include "render/pipeline.h"

#define KL_HISTOGRAM_BINS 256

#define KL_PROBED_MASK_SIDE 96

typedef enum {
    KL_PROBE_HISTOGRAM,
    KL_PROBE_COLOUR,
    KL_PROBE_MASK, /* of the last step */
} KlProbeKind;

typedef struct {
    KlProbeKind kind;
    KlPoint point; /* for a colour; from 0 to 1 */
} KlProbeQuestion;

typedef struct {
    double colour[3];                      /* from 0 to 1: the mean of a few pixels */
    float histogram[3][KL_HISTOGRAM_BINS]; /* of red, green and blue, weighted by alpha */
    KlSize mask_size;
    guint8 mask[KL_PROBED_MASK_SIDE * KL_PROBED_MASK_SIDE];
} KlProbe;

/* Of the result of @recipe on the pipeline's @source. A histogram or a mask is that of a small
 * copy. */
gboolean kl_probe_run(KlPipeline *pipeline, const KlImage *source, const KlRecipe *recipe,
                      KlProbeQuestion question, GCancellable *cancel, KlProbe *probe,
                      GError **error);
