/* GridSample: each place of the result shows the input at the point that the grid gives for it. */
#include "nn/step.h"

enum {
    MAX_AXES = 3,
    MAX_TAPS = 4 * 4 * 4,
    MAX_SIZE = 1 << 22, /* so that a float tells neighbouring pixels apart */
    TASK_PLACES = 256,
};

typedef enum {
    ZEROS,
    BORDER,
    REFLECTION,
} Padding;

/* kernels/nn/grid-sample.cl repeats it, and the functions of one axis. */
typedef struct {
    int axes;
    int sizes[MAX_AXES]; /* of the input, in the grid's order: x comes first */
    int taps;            /* along an axis: 1 for nearest, 2 for linear, and 4 for cubic */
    int padding, align_corners;
    int channels, plane, places; /* the last two count one channel's inputs and results */
} Sampling;

/* Opset 20 renamed the last two. */
static const char *const modes[] = { "linear", "nearest", "cubic", "bilinear", "bicubic", NULL };
static const int taps_of_mode[] = { 2, 1, 4, 2, 4 };
static const char *const paddings[] = { "zeros", "border", "reflection", NULL };

static gboolean check(const KlNnNode *node, GError **error)
{
    if (kl_nn_node_choice(node, "mode", modes) < 0)
        return kl_fail_attribute("mode", error);
    return kl_nn_node_choice(node, "padding_mode", paddings) >= 0 ||
           kl_fail_attribute("padding_mode", error);
}

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    KlShape grid = step->inputs[1]->shape;
    Sampling s = {
        .axes = input.rank - 2,
        .sizes = { 1, 1, 1 },
        .taps = taps_of_mode[kl_nn_node_choice(step->node, "mode", modes)],
        .padding = kl_nn_node_choice(step->node, "padding_mode", paddings),
        .align_corners = kl_nn_node_int(step->node, "align_corners", 0) != 0,
        .channels = input.dims[1],
        .plane = kl_shape_product(input, 2, input.rank),
        .places = kl_shape_product(grid, 1, grid.rank - 1),
    };

    if (s.axes < 1 || s.axes > MAX_AXES || grid.rank != input.rank ||
        grid.dims[0] != input.dims[0] || grid.dims[grid.rank - 1] != s.axes)
        return kl_nn_step_fail_shapes(step, error);
    step->shape = input;
    for (int i = 0; i < s.axes; i++) {
        s.sizes[i] = input.dims[input.rank - 1 - i];
        step->shape.dims[2 + i] = grid.dims[1 + i];
        if (s.sizes[i] < 1 || s.sizes[i] > MAX_SIZE)
            return kl_nn_step_fail_shapes(step, error);
    }
    step->batch_inputs = KL_ALL_INPUTS;
    step->scratch_bytes = (sizeof(int) + sizeof(float)) * MAX_TAPS * TASK_PLACES;
    return kl_nn_step_keep(step, s);
}

/* ---- Along one axis ---- */

/* After so many pixels, the reflections repeat. */
static int period_of(const Sampling *s, int size)
{
    return MAX(2 * (size - s->align_corners), 2);
}

/* From the grid's -1 and 1 to pixels. Any @given, even NaN, ends up near the input. */
static float to_pixels(const Sampling *s, int size, float given)
{
    float at = s->align_corners ? (given + 1) / 2 * (float)(size - 1)
                                : ((given + 1) * (float)size - 1) / 2;
    float period = (float)period_of(s, size);

    if (s->padding == REFLECTION)
        return fabsf(at) < period ? at : isfinite(at) ? fmodf(at, period) : 0;
    return at > -3 ? MIN(at, (float)size + 2) : -3;
}

/* The pixel that stands for @index, or -1 for a zero. */
static int pad_index(const Sampling *s, int size, int index)
{
    if (index >= 0 && index < size)
        return index;
    if (s->padding == ZEROS)
        return -1;
    if (s->padding == REFLECTION) {
        int period = period_of(s, size);

        index = (index % period + period) % period;
        index = index < size ? index : period - index - !s->align_corners;
    }
    return CLAMP(index, 0, size - 1);
}

static int first_tap(const Sampling *s, float at)
{
    return (int)(s->taps == 1 ? rintf(at) : floorf(at)) - (s->taps == 4);
}

/* The cubic is Keys's, with a = -3/4. */
static float weigh(const Sampling *s, float distance)
{
    float d = fabsf(distance);

    if (s->taps < 4)
        return s->taps == 1 ? 1 : 1 - d;
    return d <= 1 ? (1.25f * d - 2.25f) * d * d + 1 : -0.75f * (d - 1) * (d - 2) * (d - 2);
}

/* ---- reference and cpu ---- */

/* Lists, @spacing apart, what the grid's @point reads of a channel. Returns how many there are. A
 * zero of the padding has no weight. */
static int list_taps(const Sampling *s, const float *point, int *offsets, float *weights,
                     int spacing)
{
    int count = 1;

    offsets[0] = 0;
    weights[0] = 1;
    for (int axis = 0, stride = 1; axis < s->axes; stride *= s->sizes[axis++], count *= s->taps) {
        float at = to_pixels(s, s->sizes[axis], point[axis]);
        int first = first_tap(s, at);

        /* Each tap so far becomes several. Backwards, so that it is replaced last. */
        for (int tap = s->taps - 1; tap >= 0; tap--) {
            int index = pad_index(s, s->sizes[axis], first + tap);
            float weight = index < 0 ? 0 : weigh(s, at - (float)(first + tap));

            for (int i = 0; i < count; i++) {
                offsets[(tap * count + i) * spacing] =
                    offsets[i * spacing] + MAX(index, 0) * stride;
                weights[(tap * count + i) * spacing] = weights[i * spacing] * weight;
            }
        }
    }
    return count;
}

static void run_reference(const KlNnStep *step)
{
    const Sampling *s = step->params;
    int offsets[MAX_TAPS] = { 0 };
    float weights[MAX_TAPS] = { 0 };

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++) {
        int channel = i / s->places; /* counted through the images */
        int point = channel / s->channels * s->places + i % s->places;
        int taps = list_taps(s, kl_nn_step_floats(step, 1) + point * s->axes, offsets, weights, 1);
        double sum = 0;

        for (int tap = 0; tap < taps; tap++)
            sum += (double)kl_nn_step_floats(step, 0)[channel * s->plane + offsets[tap]] *
                   weights[tap];
        ((float *)step->outputs[0]->data)[i] = (float)sum;
    }
}

/* The taps of a few places serve every channel. */
static void run_task(const KlNnStep *step, int task, void *scratch)
{
    const Sampling *s = step->params;
    int image = task / kl_ceil_div(s->places, TASK_PLACES);
    int first = task % kl_ceil_div(s->places, TASK_PLACES) * TASK_PLACES;
    int count = MIN(TASK_PLACES, s->places - first);
    const float *points = kl_nn_step_floats(step, 1) + (image * s->places + first) * s->axes;
    int *offsets = scratch;
    float *weights = (float *)scratch + MAX_TAPS * TASK_PLACES;
    int taps = 0;

    for (int i = 0; i < count; i++)
        taps = list_taps(s, points + i * s->axes, offsets + i, weights + i, count);
    for (int channel = image * s->channels; channel < (image + 1) * s->channels; channel++)
        kl_nn_step_element_ops(step)->resample(
            (float *)step->outputs[0]->data + channel * s->places + first,
            kl_nn_step_floats(step, 0) + channel * s->plane, offsets, weights, count, taps);
}

static void run_cpu(const KlNnStep *step)
{
    const Sampling *s = step->params;

    kl_nn_step_share(step, step->shape.dims[0] * kl_ceil_div(s->places, TASK_PLACES),
                     kl_shape_elements(step->shape) * pow(s->taps, s->axes) * KL_COST_OF_ELEMENT,
                     run_task);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const Sampling *s = step->params;
    int count = kl_shape_elements(step->shape);

    return kl_nn_step_launch(step, "grid_sample", count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->inputs[1]->memory), KL_ARG(step->outputs[0]->memory),
                             KL_ARG(count), KL_ARG(*s));
}

const KlOperator kl_op_grid_sample = {
    .name = "GridSample",
    .inputs = "ff",
    .outputs = "f",
    .attributes = "align_corners:i mode:s padding_mode:s",
    .check = check,
    .plan = plan,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};
