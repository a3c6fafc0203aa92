#include "builtins/scale.h"

#include "builtins/reference.h"
#include "builtins/srgb.h"

enum {
    LANCZOS_LOBES = 3,
};

static int count_taps(int input, int output, KlWeights weights)
{
    switch (weights) {
    case KL_WEIGHTS_NEAREST:
        return 1;
    case KL_WEIGHTS_TENT:
        return 2;
    case KL_WEIGHTS_CUBIC:
        return 4;
    case KL_WEIGHTS_LANCZOS:
        return 2 * kl_ceil_div(LANCZOS_LOBES * MAX(input, output), output);
    default:
        return input % output == 0 || output % input == 0 ? kl_ceil_div(input, output)
                                                          : input / output + 2;
    }
}

KlAxis kl_axis_new(int input, int output, KlWeights weights)
{
    weights = input == output ? KL_WEIGHTS_NEAREST : weights;
    return (KlAxis){ input, output, weights, count_taps(input, output, weights) };
}

/* The middle of output @i, on a scale where an input is 2 x output long, and an output 2 x input.
 */
static gint64 middle_of(KlAxis self, int i)
{
    return (gint64)(2 * i + 1) * self.input;
}

int kl_axis_first(KlAxis self, int i)
{
    if (self.weights == KL_WEIGHTS_AREA)
        return (int)((gint64)i * self.input / self.output);
    return (int)((middle_of(self, i) + (self.taps > 1) * self.output) / 2 / self.output) -
           self.taps / 2;
}

static double lanczos(double x)
{
    if (fabs(x) >= LANCZOS_LOBES)
        return 0;

    double angle = x * G_PI / LANCZOS_LOBES;
    double window = x == 0 ? 1 : sin(angle) / angle;
    double sine = window * angle;

    /* As sin 3a = 3 sin a - 4 sin³ a, one sine does for both. */
    return window * window * (1 - 4.0 / 3 * sine * sine);
}

/* Of input @j in output @i, on any scale. Distances are in the larger kind of pixel. */
static double weight_of(KlAxis self, int i, int j)
{
    double apart = (double)llabs((gint64)(2 * j + 1) * self.output - middle_of(self, i));
    double distance = apart / 2 / MAX(self.input, self.output);

    switch (self.weights) {
    case KL_WEIGHTS_NEAREST:
        return 1;
    case KL_WEIGHTS_TENT:
        return 1 - distance;
    case KL_WEIGHTS_CUBIC:
        return kl_catmull_rom(distance);
    case KL_WEIGHTS_LANCZOS:
        return lanczos(distance);
    default:
        return CLAMP(self.input + self.output - apart, 0, 2 * MIN(self.input, self.output));
    }
}

void kl_axis_weigh(KlAxis self, int i, double *weights)
{
    int first = kl_axis_first(self, i);
    double total = 0;

    for (int k = 0; k < self.taps; k++) {
        weights[k] = weight_of(self, i, first + k);
        total += weights[k];
    }
    for (int k = 0; k < self.taps; k++)
        weights[k] /= total;
}

KlRect kl_scaling_region(const KlScaling *self, KlRect area)
{
    int x = kl_axis_first(self->across, area.x);
    int y = kl_axis_first(self->down, area.y);

    return (KlRect){ x, y,
                     kl_axis_first(self->across, kl_rect_right(area) - 1) + self->across.taps - x,
                     kl_axis_first(self->down, kl_rect_bottom(area) - 1) + self->down.taps - y };
}

static KlColour to_srgb(const KlBuffer *colours, KlColour colour)
{
    double alpha = colour.channel[3];

    if (!colours || alpha <= 0)
        return colour;

    KlColourTable table = kl_colour_table_in(colours);

    for (int c = 0; c < 3; c++)
        colour.channel[c] /= alpha;
    kl_colour_table_convert(&table, colour.channel);
    for (int c = 0; c < 3; c++)
        colour.channel[c] *= alpha;
    return colour;
}

static void run_reference(const KlScaling *self, const KlJob *job)
{
    g_autofree double *across = g_new0(double, self->across.taps);
    g_autofree double *down = g_new0(double, self->down.taps);
    double (*way_in)(double) = self->linear ? kl_srgb_to_linear : NULL;
    double (*way_out)(double) = self->linear ? kl_srgb_from_linear : NULL;

    for (int y = job->area.y; y < kl_rect_bottom(job->area) && !kl_job_cancelled(job); y++) {
        kl_axis_weigh(self->down, y, down);
        for (int x = job->area.x; x < kl_rect_right(job->area); x++) {
            KlRect from = kl_scaling_region(self, (KlRect){ x, y, 1, 1 });
            KlColour sum = { 0 };

            kl_axis_weigh(self->across, x, across);
            for (int j = 0; j < self->down.taps; j++) {
                for (int i = 0; i < self->across.taps; i++) {
                    KlColour colour = kl_colour_read(job->src, from.x + i, from.y + j);

                    kl_colour_add(&sum, kl_colour_through(way_in, colour), across[i] * down[j]);
                }
            }
            kl_colour_write(job->dst, x, y,
                            to_srgb(kl_scaling_colours(job), kl_colour_through(way_out, sum)));
        }
    }
}

gboolean kl_scaling_run(const KlScaling *self, const KlJob *job, GError **error)
{
    if (kl_device_cl(job->device))
        return kl_scaling_opencl(self, job, error);
    if (kl_device_info(job->device)->backend.kind == KL_BACKEND_CPU)
        kl_scaling_cpu(self, job);
    else
        run_reference(self, job);
    return TRUE;
}

/* ---- The filter for graphs ---- */

static KlAxis axis_for(const KlJob *job, int input, int output)
{
    static const KlWeights enlarging[] = { KL_WEIGHTS_AREA, KL_WEIGHTS_TENT, KL_WEIGHTS_CUBIC };

    return kl_axis_new(input, output,
                       enlarging[output > input ? (int)kl_job_number(job, KL_SCALE_ENLARGING) : 0]);
}

static KlScaling scaling_of(const KlJob *job)
{
    const double *size = job->values[KL_SCALE_SIZE].numbers;

    return (KlScaling){ axis_for(job, job->input.width, (int)size[0]),
                        axis_for(job, job->input.height, (int)size[1]) };
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    KlScaling scaling = scaling_of(job);

    plan->effect = KL_EFFECT_RESAMPLES;
    plan->size = (KlSize){ scaling.across.output, scaling.down.output };
    if (kl_job_number(job, KL_SCALE_FOR_DISPLAY))
        plan->format = KL_FORMAT_DISPLAY;
    if (job->area.width > 0)
        plan->region = kl_scaling_region(&scaling, job->area);
}

static gboolean run(const KlJob *job, GError **error)
{
    KlScaling scaling = scaling_of(job);

    return kl_scaling_run(&scaling, job, error);
}

const KlFilter kl_filter_scale = {
    .id = "scale",
    KL_PARAMS({ .id = "size" }, { .id = "enlarging" }, { .id = "for-display" }),
    .plan = plan,
    .run = run,
};
