/* BatchNormalization with stored statistics, where it could not be fused into a convolution. */
#include "nn/step.h"

#include <glib/gi18n-lib.h>

enum {
    SCALE = 1,
    SHIFT,
    MEAN,
    VARIANCE,
    COST_PER_ELEMENT = 8,
};

typedef struct {
    int channels, plane_size;
    float epsilon;
} Params;

static gboolean check(const KlNode *node, GError **error)
{
    if (kl_node_int(node, "training_mode", 0) != 0)
        return kl_fail(error, KL_ERROR_FILE, _("Training mode is not supported"));
    return kl_node_int(node, "spatial", 1) == 1 || kl_fail_attribute("spatial", error);
}

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    Params params = {
        .channels = input.rank > 1 ? input.dims[1] : 1,
        .plane_size = kl_shape_product(input, 2, input.rank),
        .epsilon = kl_node_float(step->node, "epsilon", KL_DEFAULT_EPSILON),
    };

    for (int i = SCALE; i <= VARIANCE; i++) {
        if (!kl_shape_equal(step->inputs[i]->shape, KL_SHAPE(params.channels)))
            return kl_nn_step_fail_shapes(step, error);
    }
    step->shape = input;
    step->batch_inputs = 1;
    return kl_nn_step_keep(step, params);
}

static double statistic(const KlNnStep *step, int input, int channel)
{
    return ((const float *)step->inputs[input]->data)[channel];
}

static double factor(const KlNnStep *step, int channel)
{
    const Params *params = step->params;

    return statistic(step, SCALE, channel) /
           sqrt(statistic(step, VARIANCE, channel) + params->epsilon);
}

static void run_reference(const KlNnStep *step)
{
    const Params *params = step->params;
    const float *input = step->inputs[0]->data;
    float *output = step->outputs[0]->data;

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++) {
        int c = i / params->plane_size % params->channels;
        double value =
            (input[i] - statistic(step, MEAN, c)) * factor(step, c) + statistic(step, SHIFT, c);

        output[i] = kl_activate(kl_nn_step_activation(step), (float)value);
    }
}

static void run_plane(const KlNnStep *step, int plane, void *scratch)
{
    const Params *params = step->params;
    int first = plane * params->plane_size;
    int c = plane % params->channels;
    double scale = factor(step, c);
    double shift = statistic(step, SHIFT, c) - statistic(step, MEAN, c) * scale;

    kl_nn_step_element_ops(step)->activate(
        (float *)step->outputs[0]->data + first, (float *)step->inputs[0]->data + first,
        params->plane_size, (float)scale, (float)shift, kl_nn_step_activation(step));
}

static void run_cpu(const KlNnStep *step)
{
    const Params *params = step->params;
    int count = kl_shape_elements(step->shape);

    kl_nn_step_share(step, count / params->plane_size, (double)count * COST_PER_ELEMENT, run_plane);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const Params *params = step->params;
    KlTensor *const *inputs = step->inputs;
    int count = kl_shape_elements(step->shape);
    KlActivation activation = kl_nn_step_activation(step);

    return kl_nn_step_launch(step, "batch_norm", count, error, KL_ARG(inputs[0]->memory),
                             KL_ARG(inputs[SCALE]->memory), KL_ARG(inputs[SHIFT]->memory),
                             KL_ARG(inputs[MEAN]->memory), KL_ARG(inputs[VARIANCE]->memory),
                             KL_ARG(step->outputs[0]->memory), KL_ARG(count),
                             KL_ARG(params->channels), KL_ARG(params->plane_size),
                             KL_ARG(params->epsilon), KL_ARG(activation));
}

const KlOperator kl_op_batch_normalization = {
    .name = "BatchNormalization",
    .since = 6,
    .fuses = TRUE,
    .inputs = "fffff",
    .outputs = "fxxxx",
    .attributes = "epsilon:f is_test:i momentum:f spatial:i training_mode:i",
    .check = check,
    .plan = plan,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};
