/* A recipe worked out for one image: the size of each stage, and the part of it that is needed. */
#pragma once

#include "base/progress.h"
#include "recipe/recipe.h"

/* Follows the work of a chain, to time its kernels and to know what to blame. */
typedef struct {
    KlKernelWatch kernels;
    /* Optional. Gets the filter of a stage that starts, and NULL once that has succeeded; and
     * kernels.data.
     */
    void (*stage)(const KlFilter *filter, void *data);
    /* Optional. Gets how much of a view is done, from 0 to 1, and kernels.data. */
    void (*progress)(double fraction, void *data);
} KlWatch;

typedef struct {
    KlStep step;
    KlSize input, output;
    KlFormat format;              /* of the output */
    KlRect area;                  /* the part of the output to compute */
    const KlWatch *watch;         /* or NULL */
    const KlColourTable *colours; /* as in KlJob */
    const KlOverview *overview;   /* likewise; of kl_stage_overview_size() */
    gboolean began_gray;          /* likewise */
    GData **memo;                 /* likewise */
    gboolean *interpreted;        /* likewise */
} KlStage;

typedef struct {
    KlSize source, output;
    KlFormat format; /* of the result: the source's, or with alpha if a filter may add that */
    double scale;
    GArray *stages; /* of KlStage, which borrow the recipe's filters */
} KlChain;

/* Steps that are off or fully faded get no stage. With @scale below 1, this is a draft: a first
 * stage shrinks the source, and lengths shrink with it. Fails if a result would be too large, or a
 * step that changes the size has an opacity. */
KlChain *kl_chain_new(const KlRecipe *recipe, const KlPixels *source, double scale, GError **error);

/* The chain whose result is the overview for stage @index of @whole. It has no stages if that is
 * the source itself. */
KlChain *kl_chain_new_overview(const KlChain *whole, guint index, KlFormat source_format);
void kl_chain_free(KlChain *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlChain, kl_chain_free)

static inline KlStage *kl_chain_stage(const KlChain *self, guint index)
{
    return &g_array_index(self->stages, KlStage, index);
}

/* Adds a stage that scales by area, to @size and @format. */
void kl_chain_append_scale(KlChain *self, KlSize size, KlFormat format);

/* Works back from @area of the output to every stage's area, and returns the source's. All but the
 * last stage's grow to multiples of @grid, so that a cached one still serves after a small change.
 */
KlRect kl_chain_plan(KlChain *self, KlRect area, int grid);

/* About how much of the chain's time has passed when stage @index starts, from 0 to 1. */
double kl_chain_progress_at(const KlChain *self, guint index);

/* The first filter that needs all of its input, or NULL. */
const KlFilter *kl_chain_whole_image_filter(const KlChain *self);

/* Whether the two give the same pixels for the same input. */
gboolean kl_stage_equal(const KlStage *a, const KlStage *b);

/* The part of its input that the stage needs for its area. */
KlRect kl_stage_input_rect(const KlStage *self);

/* Zeros if the stage needs no overview. */
KlSize kl_stage_overview_size(const KlStage *self);

/* Of a model's stage; see KlFilter.work. */
double kl_stage_work(const KlStage *self, KlDevice *device);

/* A measure of the work in the stage. */
gint64 kl_stage_pixels(const KlStage *self);

/* kl_stage_run() cuts the area into bands, so that no launch is long. This is the next one's
 * height. */
int kl_stage_band_rows(const KlStage *self, KlDevice *device);

/* Fills the area of @dst, and waits until that is done. */
gboolean kl_stage_run(const KlStage *self, const KlBuffer *src, const KlBuffer *dst,
                      const KlProgress *progress, GError **error);
