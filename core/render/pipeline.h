/* Runs recipes on one image and one device. The image is uploaded once if it fits; work too large
 * for the device is cut into tiles. One thread at a time. */
#pragma once

#include "compute/chooser.h"
#include "compute/cost.h"
#include "image/image.h"
#include "render/graph.h"
#include "render/view.h"

typedef struct KlPipeline KlPipeline;

/* Follows the work, to time its kernels and to know what to blame. */
typedef struct {
    KlKernelWatch kernels;
    /* Optional. Gets the filter that starts to run, and NULL once that has succeeded. */
    void (*stage)(const KlFilter *filter, KlPacing pacing, void *data);
    /* Optional. Gets how much of a view is done, from 0 to 1. */
    void (*progress)(double fraction, void *data);
    /* Optional. Gets each piece of the time of the recipe's step at @place. All get kernels.data.
     */
    void (*spent)(guint place, double elapsed_ms, void *data);
} KlWatch;

/* Borrows @device, which must outlive it. */
KlPipeline *kl_pipeline_new(KlDevice *device, KlImage *source);
void kl_pipeline_free(KlPipeline *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlPipeline, kl_pipeline_free)

/* For a source that has no pixels of its own: @part has all that the renders will read. */
void kl_pipeline_set_part(KlPipeline *self, const KlPixels *part);

/* Borrows @watch, which may be NULL. */
void kl_pipeline_set_watch(KlPipeline *self, const KlWatch *watch);

/* Fails with KL_ERROR_DEVICE, naming both, if a filter needs OpenCL and @backend rules that out. */
gboolean kl_recipe_check_backend(const KlRecipe *recipe, KlBackend backend, GError **error);

/* Fills @out, which is any part of the full-size result, in either depth. It uses no earlier
 * result. @progress and @cost may be NULL. On OpenCL, an @out with no data leaves the result on the
 * device, unread. */
gboolean kl_pipeline_render(KlPipeline *self, const KlRecipe *recipe, const KlPixels *out,
                            const KlProgress *progress, KlCost *cost, GError **error);

/* The same for a look at a few pixels between two frames. It starts from what those have cached,
 * and leaves that as it is. */
gboolean kl_pipeline_peek(KlPipeline *self, const KlRecipe *recipe, const KlPixels *out,
                          GCancellable *cancel, GError **error);

typedef struct {
    int long_side;    /* of the sample, at most */
    double budget_ms; /* what it should take, by the frames so far */
    gboolean insists; /* on a sample, if only of the source's pixels, whatever that takes */
    gboolean of_mask; /* of the last step, in KL_FORMAT_MASK */
} KlSampling;

/* Like a peek, but at single pixels from all over the result, in either depth. They are picked as
 * late in the recipe as the budget allows, and the remaining steps run on them as on a draft. Fails
 * with G_IO_ERROR_TIMED_OUT, at once, if even that would take too long. */
KlImage *kl_pipeline_sample(KlPipeline *self, const KlRecipe *recipe, KlSampling sampling,
                            GCancellable *cancel, GError **error);

typedef enum {
    KL_RENDER_EXACT,  /* the export, scaled */
    KL_RENDER_QUICK,  /* the same if it should make the display's next refresh, or else a draft
                       * that does; see kl_pace_draft_scale() */
    KL_RENDER_DRAFT,  /* from a smaller source, at half the view's resolution or more, if every
                       * filter allows it */
    KL_RENDER_FINER,  /* after a draft: the exact frame; or a finer draft, if that is far off */
    KL_RENDER_UNKEPT, /* exact, and leaves the cache as it is */
} KlRenderMode;

typedef struct {
    KlSize result; /* at full size */
    KlLayout layout;
    gboolean draft;
    gboolean see_through; /* some of what shows is not opaque */
    KlCost cost;
} KlFrameInfo;

/* How long the exact frame would take, with nothing cached, by the frames so far. */
KlEstimate kl_pipeline_estimate_view(KlPipeline *self, const KlRecipe *recipe, const KlView *view);

/* Writes layout.visible in KL_FORMAT_DISPLAY to @memory, which has room for the whole viewport. */
gboolean kl_pipeline_render_view(KlPipeline *self, const KlRecipe *recipe, const KlView *view,
                                 KlRenderMode mode, void *memory, GCancellable *cancel,
                                 KlFrameInfo *frame, GError **error);
