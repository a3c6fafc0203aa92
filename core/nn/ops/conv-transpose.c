/* ConvTranspose, over one to three axes. Its weights are [input][output in the group][tap]. */
#include "nn/ops/conv-transpose.h"

enum {
    /* On cpu, one product makes the taps along a row for this many channels. */
    CHANNELS_AT_ONCE = 2 * KL_TILE_ROWS,
    /* On OpenCL, a work-item computes this many channels in this many rows. */
    BLOCK = 8,
    ITEM_ROWS = 4,
};

/* kernels/nn/conv-transpose.cl repeats it. */
typedef struct {
    KlNnWindow window;
    int images, groups, inputs, outputs, taps;
    int bands;    /* the work-items down a slice */
    int tap_step; /* along a row, from one tap that reaches an output to the next */
    KlActivation activation;
} Spread;

typedef struct {
    KlConv conv;
    Spread spread;
    gboolean constant_weights;
} Params;

static int greatest_common_divisor(int a, int b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

static int padded_width(const Spread *p)
{
    return kl_round_up(p->window.axes[KL_X].input, KL_COLUMN_MULTIPLE);
}

/* A copy of a row of the inputs pays only if it is read several times, or needs padding. */
static gboolean reads_in_place(const Spread *p)
{
    const KlNnWindowAxis *x = &p->window.axes[KL_X];

    return (gint64)p->outputs * x->kernel <= KL_TILE_ROWS && x->input >= KL_COLUMN_MULTIPLE;
}

static gboolean keep_spread(KlNnStep *step, const KlConv *conv)
{
    const KlNnWindowAxis *y = &conv->window.axes[KL_Y];
    const KlNnWindowAxis *x = &conv->window.axes[KL_X];
    Spread p = {
        conv->window,
        conv->images,
        conv->groups,
        conv->inputs,
        conv->outputs,
        .taps = conv->depth / conv->inputs,
        .bands = kl_ceil_div(y->output, ITEM_ROWS * y->stride) * MIN(y->stride, y->output),
        .tap_step = x->stride / greatest_common_divisor(x->stride, x->dilation),
        .activation = conv->activation,
    };
    Params params = { *conv, p, step->inputs[1]->data != NULL };

    if (step->backend == KL_BACKEND_CPU)
        step->table_floats = p.inputs + (gint64)p.groups * p.outputs * conv->depth;
    else if (step->backend == KL_BACKEND_OPENCL)
        step->table_floats = (gint64)p.groups * kl_round_up(p.outputs, BLOCK) * conv->depth;
    step->scratch_bytes =
        sizeof(float) * padded_width(&p) * (p.inputs + (gsize)(CHANNELS_AT_ONCE + 1) * x->kernel);
    return kl_nn_step_keep(step, params);
}

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    KlShape weights = step->inputs[1]->shape;
    const KlTensor *bias = kl_nn_step_input(step, KL_CONV_BIAS);
    gint64 groups = kl_nn_node_int(step->node, "group", 1);
    KlConv conv = { .activation = kl_nn_step_activation(step) };

    if (!kl_nn_window_plan(&conv.window, step, &weights, error))
        return FALSE;
    if (groups < 1 || groups > input.dims[1] || weights.dims[0] != input.dims[1] ||
        input.dims[1] % groups != 0)
        return kl_nn_step_fail_shapes(step, error);
    conv.images = input.dims[0];
    conv.groups = (int)groups;
    conv.inputs = input.dims[1] / conv.groups;
    conv.outputs = weights.dims[1];
    conv.depth = conv.inputs * kl_shape_product(weights, 2, weights.rank);
    step->shape.dims[1] = conv.groups * conv.outputs;
    step->batch_inputs = 1;
    if (bias && !kl_shape_equal(bias->shape, KL_SHAPE(step->shape.dims[1])))
        return kl_nn_step_fail_shapes(step, error);
    return keep_spread(step, &conv);
}

static const Spread *spread_of(const KlNnStep *step)
{
    return &((const Params *)step->params)->spread;
}

/* The input whose @tap reaches @output, or -1. */
static int find_input(const KlNnWindowAxis *axis, int output, int tap)
{
    int place = output + axis->pad - tap * axis->dilation;

    if (place < 0 || place % axis->stride != 0 || place / axis->stride >= axis->input)
        return -1;
    return place / axis->stride;
}

/* Adds the bias to @count sums of a channel, and applies the activation. */
static void finish(const KlNnStep *step, float *sums, int count, int channel)
{
    const float *bias = kl_nn_step_floats(step, KL_CONV_BIAS);
    float shift = bias ? bias[channel] : 0;
    KlActivation activation = kl_activation_of_channel(
        spread_of(step)->activation, kl_nn_step_floats(step, KL_CONV_SLOPES), channel);

    if (step->backend == KL_BACKEND_CPU) {
        kl_nn_step_element_ops(step)->activate(sums, sums, count, 1, shift, activation);
        return;
    }
    for (int i = 0; i < count; i++)
        sums[i] = kl_activate(activation, sums[i] + shift);
}

/* ---- reference ---- */

/* Output @index of a channel, from the inputs of its group and its own weights. */
static double collect(const Spread *p, int index, const float *input, const float *weights)
{
    const KlNnWindowAxis *axes = p->window.axes;
    int at[KL_WINDOW_AXES];
    double sum = 0;

    kl_nn_window_locate(&p->window, index, at);
    for (int tap = 0; tap < p->taps; tap++) {
        int row = tap / axes[KL_X].kernel;
        int z = find_input(&axes[KL_Z], at[KL_Z], row / axes[KL_Y].kernel);
        int y = find_input(&axes[KL_Y], at[KL_Y], row % axes[KL_Y].kernel);
        int x = find_input(&axes[KL_X], at[KL_X], tap % axes[KL_X].kernel);
        int from = (z * axes[KL_Y].input + y) * axes[KL_X].input + x;

        for (int c = 0; z >= 0 && y >= 0 && x >= 0 && c < p->inputs; c++)
            sum += (double)input[c * kl_nn_window_inputs(&p->window) + from] *
                   weights[c * p->outputs * p->taps + tap];
    }
    return sum;
}

/* The weights that the first input of its group has for @channel. */
static const float *weights_of(const KlNnStep *step, int channel)
{
    const Spread *p = spread_of(step);

    return kl_nn_step_floats(step, 1) +
           (channel / p->outputs * p->inputs * p->outputs + channel % p->outputs) * p->taps;
}

static void run_reference(const KlNnStep *step)
{
    const Spread *p = spread_of(step);
    int channels = p->groups * p->outputs;
    int size = kl_nn_window_outputs(&p->window);

    for (int plane = 0; plane < p->images * channels; plane++) {
        const float *input = kl_nn_step_floats(step, 0) +
                             plane / p->outputs * p->inputs * kl_nn_window_inputs(&p->window);
        float *output = (float *)step->outputs[0]->data + plane * size;

        for (int i = 0; i < size; i++)
            output[i] = (float)collect(p, i, input, weights_of(step, plane % channels));
        finish(step, output, size, plane % channels);
    }
}

/* ---- cpu: a task makes one row of every channel of a group. For each input row that reaches it, a
 * matrix product gives what each tap along the row adds, and those are then put in their places.
 *
 * The table holds the offsets of the product's rows, and then the weights as
 * [row of taps][channel][tap along the row][input]. ---- */

static void pack_weights(const KlNnStep *step)
{
    const Spread *p = spread_of(step);
    int kernel = p->window.axes[KL_X].kernel;
    float *to = (float *)step->table->data + p->inputs;

    for (int c = 0; c < p->inputs; c++)
        ((int *)step->table->data)[c] =
            c * (reads_in_place(p) ? kl_nn_window_inputs(&p->window) : padded_width(p));
    for (int first = 0; first < p->taps; first += kernel) {
        for (int channel = 0; channel < p->groups * p->outputs; channel++) {
            const float *weights = weights_of(step, channel);

            for (int tap = first; tap < first + kernel; tap++) {
                for (int c = 0; c < p->inputs; c++)
                    *to++ = weights[c * p->outputs * p->taps + tap];
            }
        }
    }
}

/* Whether each output of a row has exactly one tap, as in the usual enlargement. */
static gboolean taps_interlock(const KlNnWindowAxis *x)
{
    return x->kernel == x->stride && x->dilation == 1 && x->pad == 0 &&
           x->output == x->input * x->stride;
}

/* Puts @sums, a padded row for each tap, into @row, which is undefined if it is @fresh. */
static void place_taps(const KlNnStep *step, float *row, const float *sums, gboolean fresh,
                       float *woven)
{
    const KlElementOps *ops = kl_nn_step_element_ops(step);
    const KlNnWindowAxis *x = &spread_of(step)->window.axes[KL_X];
    int width = padded_width(spread_of(step));
    int stride = x->stride;
    int tap = 0;

    if (fresh && taps_interlock(x)) {
        ops->copy_block(row, stride, sums, width, 1, stride, x->input);
        return;
    }
    if (fresh)
        memset(row, 0, sizeof *row * x->output);
    /* As many neighbouring taps as the stride make a row without gaps, which vectors can add. */
    for (; x->dilation == 1 && tap + stride <= x->kernel; tap += stride) {
        int start = tap - x->pad;
        int first = MAX(start, 0);
        int end = MIN(start + x->input * stride, x->output);

        ops->copy_block(woven, stride, sums + tap * width, width, 1, stride, x->input);
        if (first < end)
            ops->add_scaled(row + first, woven + (first - start), end - first, 1);
    }
    for (; tap < x->kernel; tap++) {
        int start = tap * x->dilation - x->pad;
        int end = MIN(kl_ceil_div(x->output - start, stride), x->input);

        for (int i = start < 0 ? kl_ceil_div(-start, stride) : 0; i < end; i++)
            row[start + i * stride] += sums[tap * width + i];
    }
}

/* Adds what a row of the inputs gives through @weights to a row of the outputs. */
static void spread_row(const KlNnStep *step, float *output, const float *input,
                       const float *weights, gboolean fresh, float *scratch)
{
    const Spread *p = spread_of(step);
    const KlNnWindowAxis *x = &p->window.axes[KL_X];
    KlProduct product = {
        .depth = p->inputs,
        .lines = 1,
        .columns = reads_in_place(p) ? x->input : padded_width(p),
        .b = reads_in_place(p) ? input : scratch,
        .b_rows = step->table->data,
        .c = scratch + p->inputs * padded_width(p),
        .c_row_stride = padded_width(p),
        .bounds = KL_NO_BOUNDS,
    };

    for (int c = 0; !reads_in_place(p) && c < p->inputs; c++) {
        void *end = mempcpy(scratch + c * product.columns,
                            input + c * kl_nn_window_inputs(&p->window), sizeof(float) * x->input);

        memset(end, 0, sizeof(float) * (product.columns - x->input));
    }
    for (int first = 0; first < p->outputs; first += CHANNELS_AT_ONCE) {
        int channels = MIN(CHANNELS_AT_ONCE, p->outputs - first);

        product.rows = channels * x->kernel;
        product.a = weights + first * x->kernel * p->inputs;
        kl_nn_step_tensor_ops(step)->multiply(&product);
        for (int i = 0; i < channels; i++)
            place_taps(step, output + (first + i) * kl_nn_window_outputs(&p->window),
                       product.c + i * x->kernel * product.c_row_stride, fresh,
                       product.c + product.rows * product.c_row_stride);
    }
}

static void run_row(const KlNnStep *step, int task, void *scratch)
{
    const Spread *p = spread_of(step);
    const KlNnWindowAxis *axes = p->window.axes;
    int rows = axes[KL_Z].output * axes[KL_Y].output;
    int row = task % rows;
    int group = task / rows; /* counted through all images */
    int first_channel = group % p->groups * p->outputs;
    const float *input =
        kl_nn_step_floats(step, 0) + group * p->inputs * kl_nn_window_inputs(&p->window);
    float *output =
        (float *)step->outputs[0]->data + (group * p->outputs * rows + row) * axes[KL_X].output;
    gboolean fresh = TRUE;

    for (int taps = 0; taps < axes[KL_Z].kernel * axes[KL_Y].kernel; taps++) {
        int z = find_input(&axes[KL_Z], row / axes[KL_Y].output, taps / axes[KL_Y].kernel);
        int y = find_input(&axes[KL_Y], row % axes[KL_Y].output, taps % axes[KL_Y].kernel);
        int first_tap = (taps * p->groups * p->outputs + first_channel) * axes[KL_X].kernel;

        if (z < 0 || y < 0)
            continue;
        spread_row(step, output, input + (z * axes[KL_Y].input + y) * axes[KL_X].input,
                   (float *)step->table->data + (1 + first_tap) * p->inputs, fresh, scratch);
        fresh = FALSE;
    }
    for (int i = 0; i < p->outputs; i++) {
        float *sums = output + i * kl_nn_window_outputs(&p->window);

        if (fresh)
            memset(sums, 0, sizeof *sums * axes[KL_X].output);
        finish(step, sums, axes[KL_X].output, first_channel + i);
    }
}

static gboolean is_packed(const KlNnStep *step)
{
    return step->has_run && ((const Params *)step->params)->constant_weights;
}

static void run_cpu(const KlNnStep *step)
{
    const Spread *p = spread_of(step);
    int rows = p->window.axes[KL_Z].output * p->window.axes[KL_Y].output;
    double products = (double)kl_shape_elements(step->inputs[0]->shape) * p->outputs * p->taps;

    if (!is_packed(step))
        pack_weights(step);
    kl_nn_step_share(step, p->images * p->groups * rows, products, run_row);
}

/* ---- OpenCL ---- */

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const Spread *p = spread_of(step);
    cl_mem bias = kl_tensor_memory(kl_nn_step_input(step, KL_CONV_BIAS));
    cl_mem slopes = kl_tensor_memory(kl_nn_step_input(step, KL_CONV_SLOPES));
    int items = p->images * p->groups * kl_ceil_div(p->outputs, BLOCK) *
                p->window.axes[KL_Z].output * p->bands * p->window.axes[KL_X].output;

    if (!is_packed(step) && !kl_nn_step_launch(step, "conv_transpose_pack", (int)step->table_floats,
                                               error, KL_ARG(step->inputs[1]->memory),
                                               KL_ARG(step->table->memory), KL_ARG(*p)))
        return FALSE;
    return kl_nn_step_launch(step, "conv_transpose", items, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->table->memory), KL_ARG(bias), KL_ARG(slopes),
                             KL_ARG(step->outputs[0]->memory), KL_ARG(*p));
}

const KlOperator kl_op_conv_transpose = {
    .name = "ConvTranspose",
    .fuses = TRUE,
    .inputs = "ff|f",
    .outputs = "f",
    .attributes = KL_WINDOW_ATTRIBUTES " group:i output_padding:I output_shape:I",
    .check = kl_nn_window_check,
    .plan = plan,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};
