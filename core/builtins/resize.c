#include "builtins/blur-width.h"
#include "builtins/scale.h"
#include "image/image.h"

#include <math.h>

enum {
    PERCENT,
    LONG_SIDE,
    WIDTH,
    HEIGHT,
    ENLARGE,
    METHOD,
    LINEAR,
};

static gboolean has_box(const KlValue *values)
{
    return *values[LONG_SIDE].numbers > 0 || *values[WIDTH].numbers > 0 ||
           *values[HEIGHT].numbers > 0;
}

static gboolean ignores(const KlValue *values, int param)
{
    return param == (has_box(values) ? PERCENT : ENLARGE);
}

static KlSize size_of(const KlJob *job)
{
    KlSize input = job->input;
    int sides[] = { [LONG_SIDE] = MAX(input.width, input.height), input.width, input.height };
    double percent = kl_job_number(job, ENLARGE) ? INFINITY : 100;

    for (int i = LONG_SIDE; i <= HEIGHT; i++) {
        if (kl_job_number(job, i) > 0)
            percent = fmin(percent, 100 * kl_job_number(job, i) / sides[i]);
    }
    if (!has_box(job->values))
        percent = kl_job_number(job, PERCENT);
    return (KlSize){ (int)CLAMP(round(input.width * percent / 100), 1, G_MAXINT),
                     (int)CLAMP(round(input.height * percent / 100), 1, G_MAXINT) };
}

static KlAxis axis_for(const KlJob *job, int input, int output)
{
    KlWeights methods[] = { KL_WEIGHTS_LANCZOS, output > input ? KL_WEIGHTS_CUBIC : KL_WEIGHTS_AREA,
                            KL_WEIGHTS_NEAREST };

    return kl_axis_new(input, output, methods[(int)kl_job_number(job, METHOD)]);
}

static KlScaling scaling_of(const KlJob *job)
{
    return (KlScaling){ axis_for(job, job->input.width, job->output.width),
                        axis_for(job, job->input.height, job->output.height),
                        kl_job_number(job, LINEAR) != 0 };
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    plan->effect = KL_EFFECT_RESAMPLES;
    plan->size = size_of(job);
    if (job->area.width > 0) {
        KlScaling scaling = scaling_of(job);

        plan->region = kl_scaling_region(&scaling, job->area);
    }
}

static gboolean run(const KlJob *job, GError **error)
{
    KlScaling scaling = scaling_of(job);

    return kl_scaling_run(&scaling, job, error);
}

#define SIDE_OF_BOX(name, text)                                                                    \
    {                                                                                              \
        .id = (name), .label = (text), .type = KL_PARAM_INTEGER, .unit = KL_UNIT_PIXELS,           \
        .valid = { 0, KL_IMAGE_MAX_SIDE }, .is_optional = TRUE                                     \
    }

const KlFilter kl_filter_resize = {
    .id = "resize",
    .title = N_("Resize"),
    .summary = N_("Makes the image smaller or larger"),
    .words = N_("scale;shrink;enlarge;resolution"),
    .category = KL_CATEGORY_GEOMETRY,
    KL_PARAMS({ .id = "percent",
                .label = N_("Size"),
                .type = KL_PARAM_NUMBER,
                .unit = KL_UNIT_PERCENT,
                .valid = { 1, 800 },
                .slider = { 1, 200 },
                .initial = { 50 } },
              SIDE_OF_BOX("long-side", N_("Long Side")), SIDE_OF_BOX("width", N_("Width")),
              SIDE_OF_BOX("height", N_("Height")),
              { .id = "enlarge", .label = N_("Enlarge to Fit"), .type = KL_PARAM_SWITCH },
              { .id = "method",
                .label = N_("Method"),
                .type = KL_PARAM_CHOICE,
                .choices = (const KlChoice[]){ { "lanczos", N_("Lanczos") },
                                               { "area", N_("Area Average") },
                                               { "nearest", N_("Nearest Pixel") },
                                               { NULL } } },
              KL_PARAM_BLUR_LINEAR),
    .ignores = ignores,
    .plan = plan,
    .run = run,
};
