#include "builtins/backends.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* Between the two corners along one @axis: at least a pixel, as a rectangle's x and width. */
static KlRect span_of(const KlValue *values, int axis, int length)
{
    double from = values[KL_FRAME_FROM].numbers[axis] * length;
    double to = values[KL_FRAME_TO].numbers[axis] * length;
    int start = MIN((int)lround(fmin(from, to)), length - 1);

    return (KlRect){ start, .width = MAX((int)lround(fmax(from, to)) - start, 1) };
}

KlRect kl_frame_rect(const KlValue *values, KlSize input)
{
    const double *ratio = values[KL_FRAME_RATIO].numbers;
    KlRect across = span_of(values, 0, input.width);
    KlRect down = span_of(values, 1, input.height);
    KlSize size = { across.width, down.width };

    if (ratio[0] > 0 && size.width * ratio[1] > size.height * ratio[0])
        size.width = MAX((int)lround(size.height * ratio[0] / ratio[1]), 1);
    else if (ratio[0] > 0)
        size.height = MAX((int)lround(size.width * ratio[1] / ratio[0]), 1);
    return (KlRect){ across.x + (across.width - size.width) / 2,
                     down.x + (down.width - size.height) / 2, size.width, size.height };
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    KlRect kept = kl_frame_rect(job->values, job->input);

    plan->effect = KL_EFFECT_MOVES;
    plan->is_exact = TRUE;
    plan->size = kl_rect_size(kept);
    plan->region.x += kept.x;
    plan->region.y += kept.y;
}

static KlPoint origin(const KlJob *job, KlPoint shown)
{
    KlRect kept = kl_frame_rect(job->values, job->input);

    return (KlPoint){ (kept.x + shown.x * kept.width) / job->input.width,
                      (kept.y + shown.y * kept.height) / job->input.height };
}

static gboolean run(const KlJob *job, GError **error)
{
    KlRect kept = kl_frame_rect(job->values, job->input);

    return kl_job_copy(job, kept.x, kept.y, error);
}

const KlFilter kl_filter_crop = {
    .id = "crop",
    .title = N_("Crop"),
    .summary = N_("Keeps only a rectangle of the image"),
    .words = N_("trim;cut;aspect ratio;frame"),
    .category = KL_CATEGORY_GEOMETRY,
    KL_PARAMS({ .id = "from", .label = N_("Corner"), .type = KL_PARAM_POINT, .valid = { 0, 1 } },
              { .id = "to",
                .label = N_("Opposite Corner"),
                .type = KL_PARAM_POINT,
                .valid = { 0, 1 },
                .initial = { 1, 1 } },
              { .id = "ratio", .label = N_("Ratio"), .type = KL_PARAM_RATIO }),
    .sample = "from=0.2x0.2,to=0.8x0.8,ratio=1x1",
    .tool = KL_TOOL_FRAME,
    .plan = plan,
    .origin = origin,
    .run = run,
};
