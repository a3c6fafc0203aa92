/* Softmax and LogSoftmax. */
#include "nn/ops/lines.h"

enum {
    COST_PER_ELEMENT = 400,
    /* On cpu, this many neighbouring lines are normalised side by side, if they are vectors apart.
     */
    TASK_LINES = 512,
    MIN_STRIDE = 8,
    MIN_SHARED_LENGTH = 32, /* on OpenCL, a shorter line is one work-item's */
};

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape shape = step->inputs[0]->shape;
    /* Before opset 13, a line spans the axis and all those after it. */
    gboolean flattens = step->node->opset < 13;
    int axis = 0;

    if (!kl_resolve_axis(kl_nn_node_int(step->node, "axis", flattens ? 1 : -1), shape.rank, &axis,
                         error))
        return FALSE;

    int end = flattens ? shape.rank : axis + 1;
    int stride = kl_shape_product(shape, end, shape.rank);
    KlLines params = { kl_shape_product(shape, 0, axis) * stride,
                       kl_shape_product(shape, axis, end), stride };

    step->shape = shape;
    step->batch_inputs = axis > 0;
    step->scratch_bytes = sizeof(float) * 2 * TASK_LINES;
    return kl_nn_step_keep(step, params);
}

static void run_line(const KlNnStep *step, int line, void *scratch)
{
    const KlLines *params = step->params;
    gboolean logarithm = step->node->op->variant;
    int stride = params->stride;
    int first = line / stride * params->length * stride + line % stride;
    const float *input = (float *)step->inputs[0]->data + first;
    float *output = (float *)step->outputs[0]->data + first;
    double max = -INFINITY;
    double sum = 0;

    /* Taking the maximum away changes no result, but keeps exp() from overflowing. */
    for (int i = 0; i < params->length; i++)
        max = MAX(max, input[i * stride]);
    for (int i = 0; i < params->length; i++)
        sum += exp(input[i * stride] - max);
    for (int i = 0; i < params->length; i++) {
        double shifted = input[i * stride] - max;

        output[i * stride] = (float)(logarithm ? shifted - log(sum) : exp(shifted) / sum);
    }
}

static void run_reference(const KlNnStep *step)
{
    const KlLines *params = step->params;

    for (int line = 0; line < params->lines; line++)
        run_line(step, line, NULL);
}

/* As for the classes of each pixel. */
static void run_side_by_side(const KlNnStep *step, int task, void *scratch)
{
    const KlElementOps *ops = kl_nn_step_element_ops(step);
    const KlLines *params = step->params;
    int across = kl_ceil_div(params->stride, TASK_LINES);
    int left = task % across * TASK_LINES;
    int count = MIN(TASK_LINES, params->stride - left);
    int first = task / across * params->length * params->stride + left;
    int end = first + params->length * params->stride;
    const float *input = step->inputs[0]->data;
    float *output = step->outputs[0]->data;
    float *max = memcpy(scratch, input + first, sizeof(float) * count);
    float *sums = memset(max + TASK_LINES, 0, sizeof(float) * count);

    for (int i = first; i < end; i += params->stride)
        ops->combine(max, max, 1, input + i, 1, count, KL_BINARY_MAX);
    for (int i = first; i < end; i += params->stride) {
        ops->combine(output + i, input + i, 1, max, 1, count, KL_BINARY_SUB);
        ops->activate(output + i, output + i, count, 1, 0, (KlActivation){ KL_ACTIVATION_EXP });
        ops->add_scaled(sums, output + i, count, 1);
    }
    for (int i = first; i < end; i += params->stride)
        ops->combine(output + i, output + i, 1, sums, 1, count, KL_BINARY_DIV);
}

static void run_rows(const KlNnStep *step, int task, void *scratch)
{
    const KlLines *params = step->params;
    int count = kl_lines_of_task(params->length);
    int first = task * count * params->length;

    kl_nn_step_matrix_ops(step)->softmax((float *)step->outputs[0]->data + first,
                                         kl_nn_step_floats(step, 0) + first, params->length,
                                         MIN(count, params->lines - task * count), NULL);
}

static void run_cpu(const KlNnStep *step)
{
    const KlLines *params = step->params;
    gboolean logarithm = step->node->op->variant;
    double count = kl_shape_elements(step->shape);

    if (!logarithm && params->stride == 1)
        kl_nn_step_share(step, kl_ceil_div(params->lines, kl_lines_of_task(params->length)),
                         count * 3 * KL_COST_OF_ELEMENT, run_rows);
    else if (logarithm || params->stride < MIN_STRIDE)
        kl_nn_step_share(step, params->lines, count * COST_PER_ELEMENT, run_line);
    else
        kl_nn_step_share(step,
                         params->lines / params->stride * kl_ceil_div(params->stride, TASK_LINES),
                         count * 4 * KL_COST_OF_ELEMENT, run_side_by_side);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const KlLines *params = step->params;

    if (params->stride == 1 && params->length >= MIN_SHARED_LENGTH) {
        int lanes = kl_lanes_of_line(step, params->length, error);

        return lanes &&
               kl_nn_step_launch(step, "softmax_lines", params->lines * lanes, error,
                                 KL_ARG(step->inputs[0]->memory), KL_ARG(step->outputs[0]->memory),
                                 KL_ARG(params->lines), KL_ARG(params->length), KL_ARG(lanes),
                                 KL_ARG(step->node->op->variant));
    }
    return kl_nn_step_launch(step, "softmax", params->lines, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->outputs[0]->memory), KL_ARG(params->lines),
                             KL_ARG(params->length), KL_ARG(params->stride),
                             KL_ARG(step->node->op->variant));
}

#define SOFTMAX(operator_name, logarithm)                                                          \
    {                                                                                              \
        .name = (operator_name), .variant = (logarithm), .inputs = "f", .outputs = "f",            \
        .attributes = "axis:i", .plan = plan, .reference = run_reference, .cpu = run_cpu,          \
        .opencl = run_opencl,                                                                      \
    }

const KlOperator kl_op_softmax = SOFTMAX("Softmax", FALSE);
const KlOperator kl_op_log_softmax = SOFTMAX("LogSoftmax", TRUE);
