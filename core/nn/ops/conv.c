/* Conv, over one to three axes. */
#include "nn/ops/conv.h"

enum {
    /* On OpenCL, a work-item computes one or two blocks of this many channels. */
    BLOCK = 8,
    /* Below this many work-items, a GPU has idle cores, and smaller shares finish sooner. */
    ENOUGH_ITEMS = 1 << 14,
};

typedef struct {
    KlConv conv;
    gboolean constant_weights;
} Params;

static int blocks_in_group(const KlConv *conv)
{
    return kl_ceil_div(conv->outputs, BLOCK);
}

static gboolean plan_cpu(KlNnStep *step, const KlConv *conv)
{
    if (kl_conv_suits_winograd(conv))
        return kl_conv_plan_winograd(step, conv);
    if (kl_conv_is_pointwise(conv))
        return kl_conv_plan_pointwise(step, conv);
    return kl_conv_plan_cpu(step, conv);
}

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    KlShape weights = step->inputs[1]->shape;
    const KlTensor *bias = kl_nn_step_input(step, 2);
    gint64 groups = kl_nn_node_int(step->node, "group", 1);
    KlConv conv;

    if (!kl_nn_window_plan(&conv.window, step, &weights, error))
        return FALSE;
    if (groups < 1 || groups > input.dims[1] || weights.dims[1] * groups != input.dims[1] ||
        weights.dims[0] % groups != 0 ||
        (bias && !kl_shape_equal(bias->shape, KL_SHAPE(weights.dims[0]))))
        return kl_nn_step_fail_shapes(step, error);
    conv.images = input.dims[0];
    conv.groups = (int)groups;
    conv.inputs = weights.dims[1];
    conv.outputs = weights.dims[0] / conv.groups;
    conv.depth = kl_shape_product(weights, 1, weights.rank);
    conv.activation = kl_nn_step_activation(step);
    step->shape.dims[1] = weights.dims[0];
    step->batch_inputs = 1;
    if (step->backend == KL_BACKEND_CPU)
        return plan_cpu(step, &conv);

    Params params = { conv, step->inputs[1]->data != NULL };

    if (step->backend == KL_BACKEND_OPENCL)
        step->table_floats = groups * blocks_in_group(&conv) * BLOCK * conv.depth;
    return kl_nn_step_keep(step, params);
}

/* One input channel's share of output @index. */
static double correlate(const KlNnWindow *window, int index, const float *input,
                        const float *weights)
{
    const KlNnWindowAxis *axes = window->axes;
    int at[KL_WINDOW_AXES];
    double sum = 0;

    kl_nn_window_locate(window, index, at);

    KlSpan z = kl_nn_window_taps(&axes[KL_Z], at[KL_Z]);
    KlSpan y = kl_nn_window_taps(&axes[KL_Y], at[KL_Y]);
    KlSpan x = kl_nn_window_taps(&axes[KL_X], at[KL_X]);

    for (int kz = z.first; kz < z.end; kz++) {
        for (int ky = y.first; ky < y.end; ky++) {
            for (int kx = x.first; kx < x.end; kx++)
                sum += (double)input[kl_nn_window_index(window, at, kz, ky, kx)] *
                       weights[(kz * axes[KL_Y].kernel + ky) * axes[KL_X].kernel + kx];
        }
    }
    return sum;
}

static void run_reference(const KlNnStep *step)
{
    const KlConv *conv = step->params;
    const float *input = step->inputs[0]->data;
    const float *weights = step->inputs[1]->data;
    const float *bias = kl_nn_step_floats(step, KL_CONV_BIAS);
    const float *slopes = kl_nn_step_floats(step, KL_CONV_SLOPES);
    float *output = step->outputs[0]->data;
    int channels = conv->groups * conv->outputs;
    int taps = conv->depth / conv->inputs;

    for (int plane = 0; plane < conv->images * channels; plane++) {
        int channel = plane % channels;
        int first_input = plane / conv->outputs * conv->inputs;

        for (int i = 0; i < kl_nn_window_outputs(&conv->window); i++) {
            double sum = bias ? bias[channel] : 0;

            for (int c = 0; c < conv->inputs; c++)
                sum += correlate(&conv->window, i,
                                 input + (first_input + c) * kl_nn_window_inputs(&conv->window),
                                 weights + channel * conv->depth + c * taps);
            *output++ = kl_activate(kl_activation_of_channel(conv->activation, slopes, channel),
                                    (float)sum);
        }
    }
}

static void run_cpu(const KlNnStep *step)
{
    if (kl_conv_suits_winograd(step->params))
        kl_conv_run_winograd(step);
    else if (kl_conv_is_pointwise(step->params))
        kl_conv_run_pointwise(step);
    else
        kl_conv_run_cpu(step);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const Params *params = step->params;
    const KlConv *conv = &params->conv;
    cl_mem bias = kl_tensor_memory(kl_nn_step_input(step, KL_CONV_BIAS));
    cl_mem slopes = kl_tensor_memory(kl_nn_step_input(step, KL_CONV_SLOPES));
    int blocks = conv->groups * blocks_in_group(conv);
    int places = conv->images * kl_nn_window_outputs(&conv->window);
    int items = blocks * kl_ceil_div(places, 4);
    const char *kernel = "conv_8x4";

    if (items < ENOUGH_ITEMS) {
        kernel = "conv_8x1";
        items = blocks * places;
    } else if (blocks_in_group(conv) % 2 == 0) {
        kernel = "conv_16x4";
        items /= 2;
    }
    if (!(step->has_run && params->constant_weights) &&
        !kl_nn_step_launch(step, "conv_pack", (int)step->table_floats, error,
                           KL_ARG(step->inputs[1]->memory), KL_ARG(step->table->memory),
                           KL_ARG(*conv)))
        return FALSE;
    return kl_nn_step_launch(step, kernel, items, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->table->memory), KL_ARG(bias), KL_ARG(slopes),
                             KL_ARG(step->outputs[0]->memory), KL_ARG(*conv));
}

const KlOperator kl_op_conv = {
    .name = "Conv",
    .fuses = TRUE,
    .inputs = "ff|f",
    .outputs = "f",
    .attributes = KL_WINDOW_ATTRIBUTES " group:i",
    .check = kl_nn_window_check,
    .plan = plan,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};
