/* Add, Sub, Mul and Div, with broadcasting. */
#include "nn/step.h"
#include "nn/walk.h"

enum {
    TASK_ELEMENTS = 1 << 14,
    COST_PER_ELEMENT = 8,
};

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape a = step->inputs[0]->shape;
    KlShape b = step->inputs[1]->shape;
    KlWalk walk;

    /* Up to opset 6, an attribute could line b up with other axes of a than the last. */
    if (kl_node_attribute(step->node, "axis") && b.rank > 0) {
        int axis = 0;

        if (!kl_resolve_axis(kl_node_int(step->node, "axis", 0), a.rank, &axis, error))
            return FALSE;
        while (axis + b.rank < a.rank)
            b.dims[b.rank++] = 1;
    }
    if (!kl_walk_broadcast(&walk, &step->shape, a, b, error))
        return FALSE;
    step->batch_inputs = (a.rank >= b.rank) | (b.rank >= a.rank) << 1;
    return kl_nn_step_keep(step, walk);
}

static void run_reference(const KlNnStep *step)
{
    KlBinary binary = step->node->op->variant;
    const void *a = step->inputs[0]->data;
    const void *b = step->inputs[1]->data;
    KlTensor *result = step->outputs[0];

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++) {
        int from_a = kl_walk_offset(step->params, 0, i);
        int from_b = kl_walk_offset(step->params, 1, i);

        if (result->type == KL_TENSOR_INT64)
            ((gint64 *)result->data)[i] =
                kl_combine_int64(binary, ((const gint64 *)a)[from_a], ((const gint64 *)b)[from_b]);
        else
            ((float *)result->data)[i] =
                kl_combine(binary, ((const float *)a)[from_a], ((const float *)b)[from_b]);
    }
}

static void run_task(const KlNnStep *step, int task, void *scratch)
{
    const KlWalk *walk = step->params;
    const float *a = step->inputs[0]->data;
    const float *b = step->inputs[1]->data;
    int end = MIN((task + 1) * TASK_ELEMENTS, kl_shape_elements(step->shape));

    for (int i = task * TASK_ELEMENTS, count; i < end; i += count) {
        count = MIN(walk->dims[0] - i % walk->dims[0], end - i);
        kl_nn_step_element_ops(step)->combine((float *)step->outputs[0]->data + i,
                                              a + kl_walk_offset(walk, 0, i), walk->strides[0][0],
                                              b + kl_walk_offset(walk, 1, i), walk->strides[1][0],
                                              count, step->node->op->variant);
    }
}

static void run_cpu(const KlNnStep *step)
{
    int count = kl_shape_elements(step->shape);

    if (step->outputs[0]->type == KL_TENSOR_INT64)
        run_reference(step);
    else
        kl_nn_step_share(step, kl_ceil_div(count, TASK_ELEMENTS), (double)count * COST_PER_ELEMENT,
                         run_task);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const KlWalk *walk = step->params;
    int count = kl_shape_elements(step->shape);

    return kl_nn_step_launch(step,
                             step->outputs[0]->type == KL_TENSOR_INT64 ? "binary_int64" : "binary",
                             count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->inputs[1]->memory), KL_ARG(step->outputs[0]->memory),
                             KL_ARG(*walk), KL_ARG(count), KL_ARG(step->node->op->variant));
}

#define BINARY(operator_name, binary)                                                              \
    {                                                                                              \
        .name = (operator_name), .since = 6, .variant = (binary), .inputs = "tt", .outputs = "t",  \
        .attributes = "axis:i broadcast:i", .plan = plan, .reference = run_reference,              \
        .cpu = run_cpu, .opencl = run_opencl,                                                      \
    }

const KlOperator kl_op_add = BINARY("Add", KL_BINARY_ADD);
const KlOperator kl_op_sub = BINARY("Sub", KL_BINARY_SUB);
const KlOperator kl_op_mul = BINARY("Mul", KL_BINARY_MUL);
const KlOperator kl_op_div = BINARY("Div", KL_BINARY_DIV);
