/* BatchNormalization, where it could not be fused into a convolution, and InstanceNormalization.
 * Both apply a mean and a variance that they are given: for each channel, or for each plane. */
#include "nn/ops/instance-norm.h"
#include "nn/step.h"

enum {
    SCALE = 1,
    SHIFT,
    MEAN,
    VARIANCE,
};

/* kernels/nn/elements.cl repeats it. */
typedef struct {
    int channels, plane_size;
    int by_plane; /* then one input holds the means and the variances, in pairs */
    float epsilon;
} Params;

static gboolean check(const KlNnNode *node, GError **error)
{
    return kl_nn_node_int(node, "spatial", 1) == 1 || kl_fail_attribute("spatial", error);
}

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    Params params = {
        .channels = input.rank > 1 ? input.dims[1] : 1,
        .plane_size = kl_shape_product(input, 2, input.rank),
        .by_plane = step->node->op == &kl_op_instance_normalization,
        .epsilon = kl_nn_node_float(step->node, "epsilon", KL_DEFAULT_EPSILON),
    };

    for (int i = SCALE; i <= (params.by_plane ? SHIFT : VARIANCE); i++) {
        if (!kl_shape_equal(step->inputs[i]->shape, KL_SHAPE(params.channels)))
            return kl_nn_step_fail_shapes(step, error);
    }
    step->shape = input;
    step->batch_inputs = 1 | params.by_plane << KL_INSTANCE_STATISTICS;
    return kl_nn_step_keep(step, params);
}

/* The result is (x - mean) x factor + shift. */
typedef struct {
    double mean, factor, shift;
} Line;

static Line line_of_plane(const KlNnStep *step, int plane)
{
    const Params *params = step->params;
    int c = plane % params->channels;
    const float *mean = kl_nn_step_floats(step, MEAN) + (params->by_plane ? 2 * plane : c);
    double variance = params->by_plane ? mean[1] : kl_nn_step_floats(step, VARIANCE)[c];

    return (Line){ *mean, kl_nn_step_floats(step, SCALE)[c] / sqrt(variance + params->epsilon),
                   kl_nn_step_floats(step, SHIFT)[c] };
}

static void run_reference(const KlNnStep *step)
{
    const Params *params = step->params;
    const float *input = step->inputs[0]->data;
    float *output = step->outputs[0]->data;

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++) {
        Line line = line_of_plane(step, i / params->plane_size);

        output[i] = kl_activate(kl_nn_step_activation(step),
                                (float)((input[i] - line.mean) * line.factor + line.shift));
    }
}

/* The mean goes first, by itself: in a flat plane the factor is huge, and a product with it would
 * drown the shift. The pieces are small enough to stay in the first-level cache in between. */
static void run_plane(const KlNnStep *step, int plane, void *scratch)
{
    const int piece = 1024;
    const KlElementOps *ops = kl_nn_step_element_ops(step);
    const Params *params = step->params;
    Line line = line_of_plane(step, plane);
    int end = (plane + 1) * params->plane_size;

    for (int first = plane * params->plane_size; first < end; first += piece) {
        float *output = (float *)step->outputs[0]->data + first;
        int count = MIN(piece, end - first);

        ops->activate(output, kl_nn_step_floats(step, 0) + first, count, 1, (float)-line.mean,
                      (KlActivation){ 0 });
        ops->activate(output, output, count, (float)line.factor, (float)line.shift,
                      kl_nn_step_activation(step));
    }
}

static void run_cpu(const KlNnStep *step)
{
    const Params *params = step->params;
    int count = kl_shape_elements(step->shape);

    kl_nn_step_share(step, count / params->plane_size, (double)count * KL_COST_OF_ELEMENT,
                     run_plane);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const Params *params = step->params;
    KlTensor *const *inputs = step->inputs;
    cl_mem variance = kl_tensor_memory(kl_nn_step_input(step, VARIANCE));
    int count = kl_shape_elements(step->shape);
    KlActivation activation = kl_nn_step_activation(step);

    return kl_nn_step_launch(
        step, "normalise", count, error, KL_ARG(inputs[0]->memory), KL_ARG(inputs[SCALE]->memory),
        KL_ARG(inputs[SHIFT]->memory), KL_ARG(inputs[MEAN]->memory), KL_ARG(variance),
        KL_ARG(step->outputs[0]->memory), KL_ARG(count), KL_ARG(*params), KL_ARG(activation));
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

const KlOperator kl_op_instance_normalization = {
    .name = "InstanceNormalization",
    .fuses = TRUE,
    .inputs = "fff",
    .outputs = "f",
    .attributes = "consumed_inputs:I epsilon:f",
    .plan = plan,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};
