/* Relu, Sigmoid and Tanh, where they could not be fused into the operator before them. */
#include "nn/step.h"

enum {
    TASK_ELEMENTS = 1 << 14,
    COST_PER_ELEMENT = 8,
};

static gboolean plan(KlNnStep *step, GError **error)
{
    step->shape = step->inputs[0]->shape;
    step->batch_inputs = 1;
    return TRUE;
}

static void run_reference(const KlNnStep *step)
{
    const float *input = step->inputs[0]->data;
    float *output = step->outputs[0]->data;

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++)
        output[i] = kl_activate((KlActivation){ step->node->op->variant }, input[i]);
}

static void run_task(const KlNnStep *step, int task, void *scratch)
{
    int first = task * TASK_ELEMENTS;
    int count = MIN(TASK_ELEMENTS, kl_shape_elements(step->shape) - first);

    kl_nn_step_element_ops(step)->activate((float *)step->outputs[0]->data + first,
                                           (float *)step->inputs[0]->data + first, count, 1, 0,
                                           (KlActivation){ step->node->op->variant });
}

static void run_cpu(const KlNnStep *step)
{
    int count = kl_shape_elements(step->shape);

    kl_nn_step_share(step, kl_ceil_div(count, TASK_ELEMENTS), (double)count * COST_PER_ELEMENT,
                     run_task);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    int count = kl_shape_elements(step->shape);
    KlActivation activation = { step->node->op->variant };

    return kl_nn_step_launch(step, "unary", count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->outputs[0]->memory), KL_ARG(count), KL_ARG(activation));
}

#define ACTIVATION(operator_name, activation)                                                      \
    {                                                                                              \
        .name = (operator_name), .variant = (activation), .activates = TRUE, .inputs = "f",        \
        .outputs = "f", .attributes = "consumed_inputs:I", .plan = plan,                           \
        .reference = run_reference, .cpu = run_cpu, .opencl = run_opencl,                          \
    }

const KlOperator kl_op_relu = ACTIVATION("Relu", KL_ACTIVATION_RELU);
const KlOperator kl_op_sigmoid = ACTIVATION("Sigmoid", KL_ACTIVATION_SIGMOID);
const KlOperator kl_op_tanh = ACTIVATION("Tanh", KL_ACTIVATION_TANH);
