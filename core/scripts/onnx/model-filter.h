/* An ONNX model as a filter. docs/models.md says what it does, and these are the parts:
 *
 *   outline.c    what the graph reveals, found once when the file is read
 *   params.c     the parameters that are left to the user
 *   settings.c   what their values mean
 *   finder/      trying the model, to find those that the user has not given
 *   canvas.c     padding and tiles
 *   feed.c       pixels to tensors
 *   show.c       tensors to pixels
 *   rows.c       both with vectors, for the usual cases
 *   stretch.c    from the least value to the greatest
 *   model-run.c  the passes of one job
 *   workshop.c   what a device keeps from one job to the next
 *
 * A filter is made of the outline alone. The model is loaded when something is to run. */
#pragma once

#include "scripts/onnx/canvas.h"
#include "scripts/onnx/settings.h"
#include "scripts/script.h"

/* The part of a model that leads to one output. */
typedef struct {
    KlModel *plain;
    KlModel *surveyor; /* also gives its statistics */
    KlModel *tiler;    /* takes them instead */
} KlModelBranch;

/* How a job is done. A picture that is small enough, or is to be fitted, is seen all at once. Any
 * other runs in tiles, after one pass over its overview if the model has statistics. */
typedef struct {
    const KlOutline *outline;
    KlModelSettings settings;
    const KlModelBranch *branch;
    gboolean in_tiles;
    KlSize overview; /* zeros if there is none */
    KlCanvas overview_canvas, canvas;
} KlModelCourse;

/* For a job of a model's filter. The result borrows from the filter. */
gboolean kl_model_course_init(KlModelCourse *self, const KlJob *job, GError **error);

/* What can be planned of any model before it is loaded. */
static inline void kl_model_plan_usually(KlFilterPlan *plan)
{
    plan->minds_gray = TRUE;
    plan->cost = 2 * KL_DEAR_COST;
    plan->pacing = KL_PACING_OWN;
    plan->coarsest_draft = KL_SCRIPT_DRAFT;
}

/* The job's watch is told that the work is that of @owner. */
gboolean kl_model_run(const KlJob *job, const KlFilter *owner, GError **error);

/* The output for the overview, which is the job's further input, of a @course that is not in tiles.
 * It lasts until the device's next job. */
const KlTensor *kl_model_survey(const KlJob *job, const KlModelCourse *course, GError **error);

/* The work of one run for @job, in the units of kl_plan_step_work(). */
double kl_model_work(const KlJob *job);

/* The pixels of the input that lie under @area of the result. */
KlRect kl_model_under(const KlModelCourse *course, KlRect area);
