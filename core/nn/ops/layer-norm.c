/* LayerNormalization: each line, which is the axis and all those after it, loses its mean and is
 * divided by its deviation. Its further outputs become nodes of their own. */
#include "nn/lower.h"
#include "nn/ops/lines.h"
#include "nn/walk.h"

enum {
    SCALE = 1,
    SHIFT,
};

enum {
    NORMALISED,
    MEAN,
    INVERSE_DEVIATION,
};

/* kernels/nn/lines.cl repeats it. */
typedef struct {
    KlWalk scale, shift; /* through their second sources */
    int lines, length;
    int plain; /* the scale and any shift are one line long, as they nearly always are */
    float epsilon;
} Params;

static gboolean check(const KlNnNode *node, GError **error)
{
    return kl_nn_node_int(node, "stash_type", 1) == 1 || kl_fail_attribute("stash_type", error);
}

static gboolean plan_operand(const KlNnStep *step, int index, KlWalk *walk, Params *params)
{
    const KlTensor *operand = kl_nn_step_input(step, index);
    KlShape input = step->inputs[0]->shape;
    KlShape both;

    if (!operand)
        return TRUE;
    if (!kl_walk_broadcast(walk, &both, input, operand->shape, NULL))
        return FALSE;
    params->plain &= kl_shape_elements(operand->shape) == params->length &&
                     walk->dims[0] == params->length && walk->strides[1][0] == 1;
    return kl_shape_equal(both, input);
}

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape shape = step->inputs[0]->shape;
    int axis = 0;

    if (!kl_resolve_axis(kl_nn_node_int(step->node, "axis", -1), shape.rank, &axis, error))
        return FALSE;

    Params params = {
        .lines = kl_shape_product(shape, 0, axis),
        .length = kl_shape_product(shape, axis, shape.rank),
        .plain = TRUE,
        .epsilon = kl_nn_node_float(step->node, "epsilon", KL_DEFAULT_EPSILON),
    };

    if (!plan_operand(step, SCALE, &params.scale, &params) ||
        !plan_operand(step, SHIFT, &params.shift, &params))
        return kl_nn_step_fail_shapes(step, error);
    for (int i = axis; step->node->op->variant != NORMALISED && i < shape.rank; i++)
        shape.dims[i] = 1;
    step->shape = shape;
    step->batch_inputs = axis > 0;
    if (!kl_nn_step_input(step, SHIFT))
        step->scratch_bytes = sizeof(float) * params.length;
    return kl_nn_step_keep(step, params);
}

static void run_line(const KlNnStep *step, int line, void *scratch)
{
    const Params *params = step->params;
    const float *input = step->inputs[0]->data;
    const float *scale = kl_nn_step_floats(step, SCALE);
    const float *shift = kl_nn_step_floats(step, SHIFT);
    float *output = step->outputs[0]->data;
    int first = line * params->length;
    int end = first + params->length;
    double mean = 0;
    double squares = 0;

    for (int i = first; i < end; i++)
        mean += input[i];
    mean /= params->length;
    for (int i = first; i < end; i++)
        squares += (input[i] - mean) * (input[i] - mean);

    double factor = 1 / sqrt(squares / params->length + params->epsilon);

    if (step->node->op->variant != NORMALISED) {
        output[line] = (float)(step->node->op->variant == MEAN ? mean : factor);
        return;
    }
    for (int i = first; i < end; i++)
        output[i] =
            (float)((input[i] - mean) * factor * scale[kl_walk_offset(&params->scale, 1, i)] +
                    (shift ? shift[kl_walk_offset(&params->shift, 1, i)] : 0));
}

static void run_reference(const KlNnStep *step)
{
    for (int line = 0; line < ((const Params *)step->params)->lines; line++)
        run_line(step, line, NULL);
}

static void run_lines(const KlNnStep *step, int task, void *scratch)
{
    const Params *params = step->params;
    const float *shift = kl_nn_step_floats(step, SHIFT);
    int count = kl_lines_of_task(params->length);
    int first = task * count * params->length;

    kl_nn_step_matrix_ops(step)->standardise(
        (float *)step->outputs[0]->data + first, kl_nn_step_floats(step, 0) + first, params->length,
        MIN(count, params->lines - task * count), kl_nn_step_floats(step, SCALE),
        shift ? shift : memset(scratch, 0, sizeof(float) * params->length), params->epsilon);
}

static void run_cpu(const KlNnStep *step)
{
    const Params *params = step->params;
    double cost = 2.0 * params->lines * params->length * KL_COST_OF_ELEMENT;

    if (step->node->op->variant == NORMALISED && params->plain)
        kl_nn_step_share(step, kl_ceil_div(params->lines, kl_lines_of_task(params->length)), cost,
                         run_lines);
    else
        kl_nn_step_share(step, params->lines, cost, run_line);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const Params *params = step->params;
    cl_mem scale = kl_tensor_memory(kl_nn_step_input(step, SCALE));
    cl_mem shift = kl_tensor_memory(kl_nn_step_input(step, SHIFT));
    int lanes = kl_lanes_of_line(step, params->length, error);

    return lanes && kl_nn_step_launch(step, "layer_norm", params->lines * lanes, error,
                                      KL_ARG(step->inputs[0]->memory), KL_ARG(scale), KL_ARG(shift),
                                      KL_ARG(step->outputs[0]->memory), KL_ARG(*params),
                                      KL_ARG(lanes), KL_ARG(step->node->op->variant));
}

#define LAYER_NORM(result)                                                                         \
    .name = "LayerNormalization", .variant = (result), .inputs = "ff|f", .outputs = "fff",         \
    .plan = plan, .reference = run_reference, .cpu = run_cpu, .opencl = run_opencl

static void lower(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    static const KlOperator statistics[] = { { LAYER_NORM(MEAN) },
                                             { LAYER_NORM(INVERSE_DEVIATION) } };

    for (int i = 1; i < n_outputs; i++) {
        if (!outputs[i])
            continue;

        KlNnNode *own =
            kl_lower_prepend(model, &statistics[i - 1], kl_nn_node_input(node, 0), NULL);

        own->outputs[0] = outputs[i];
        kl_nn_node_set_int(own, "axis", kl_nn_node_int(node, "axis", -1));
        kl_nn_node_set_float(own, "epsilon", kl_nn_node_float(node, "epsilon", KL_DEFAULT_EPSILON));
    }
}

const KlOperator kl_op_layer_normalization = {
    LAYER_NORM(NORMALISED),
    .attributes = "axis:i epsilon:f stash_type:i",
    .check = check,
    .lower = lower,
};
