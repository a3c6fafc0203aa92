/* What a window needs to know of the pixels that a step gets or a recipe gives, in their own colour
 * space. */
#pragma once

#include "render/clipping.h"
#include "render/pipeline.h"

#define KL_HISTOGRAM_BINS 256

#define KL_PROBED_MASK_SIDE 96

typedef enum {
    KL_PROBE_HISTOGRAM,
    KL_PROBE_GLIMPSE, /* a rougher one, between the frames of a drag; it fails rather than be slow
                       */
    KL_PROBE_COLOUR,
    KL_PROBE_PIXEL,
    KL_PROBE_MASK,          /* of the last step */
    KL_PROBE_SETTINGS,      /* those of the last step's values that are unsettled */
    KL_PROBE_MASK_SETTINGS, /* the same, where it is to be a mask */
} KlProbeKind;

typedef struct {
    KlProbeKind kind;
    KlPoint point;     /* for a colour or a pixel; from 0 to 1 */
    guint32 unsettled; /* for settings; see KlStep */
} KlProbeQuestion;

/* One pixel of a result, and the source's that it came from. The values are those of their files:
 * red, green, blue and alpha, in the source's depth. */
typedef struct {
    int x, y; /* in the result */
    int before[4], after[4];
} KlReading;

typedef struct {
    double colour[3];                      /* from 0 to 1: the mean of a few pixels */
    float histogram[3][KL_HISTOGRAM_BINS]; /* of red, green and blue, weighted by alpha */
    double clipped[KL_NOT_CLIPPED];        /* the share of the picture, for each KlClipping */
    KlReading reading;
    KlValue settings[KL_MAX_PARAMS]; /* without their data */
    KlSize mask_size;
    guint8 mask[KL_PROBED_MASK_SIDE * KL_PROBED_MASK_SIDE];
} KlProbe;

/* Of the result of @recipe on the pipeline's @source. A histogram or a mask is that of a sample. */
gboolean kl_probe_run(KlPipeline *pipeline, KlImage *source, const KlRecipe *recipe,
                      KlProbeQuestion question, GCancellable *cancel, KlProbe *probe,
                      GError **error);
