/* Functions of one number, where they could not be fused into the operator before them. */
#include "nn/ops/activation.h"

#include <float.h>

enum {
    LOW = 1, /* the inputs of Clip */
    HIGH,
    TASK_ELEMENTS = 1 << 14,
};

static const char *const gelu_forms[] = { "none", "tanh", NULL };

static KlActivation read_attributes(const KlNnNode *node)
{
    int kind = node->op->variant;

    switch (kind) {
    case KL_ACTIVATION_LEAKY_RELU:
        return (KlActivation){ kind, kl_nn_node_float(node, "alpha", 0.01f) };
    case KL_ACTIVATION_ELU:
        return (KlActivation){ kind, kl_nn_node_float(node, "alpha", 1) };
    case KL_ACTIVATION_GELU:
        return (KlActivation){ kind + kl_nn_node_choice(node, "approximate", gelu_forms) };
    case KL_ACTIVATION_CLIP:
        return (KlActivation){ kind, kl_nn_node_float(node, "min", -FLT_MAX),
                               kl_nn_node_float(node, "max", FLT_MAX) };
    case KL_ACTIVATION_HARD_SIGMOID:
        return (KlActivation){ kind, kl_nn_node_float(node, "alpha", 0.2f),
                               kl_nn_node_float(node, "beta", 0.5f) };
    case KL_ACTIVATION_HARD_SWISH: /* only simplify.c gives it attributes */
        return (KlActivation){ kind, kl_nn_node_float(node, "alpha", 1.0f / 6),
                               kl_nn_node_float(node, "beta", 0.5f) };
    default:
        return (KlActivation){ kind };
    }
}

static KlActivation with_bounds(KlActivation activation, const KlTensor *low, const KlTensor *high)
{
    if (low)
        activation.alpha = *(const float *)low->data;
    if (high)
        activation.beta = *(const float *)high->data;
    return activation;
}

gboolean kl_nn_node_get_activation(const KlNnNode *node, KlActivation *activation)
{
    for (guint i = LOW; i <= HIGH; i++) {
        const KlTensor *bound = kl_nn_node_constant(node, i);

        if (kl_nn_node_input(node, i) && (!bound || kl_shape_elements(bound->shape) != 1))
            return FALSE;
    }
    *activation = with_bounds(read_attributes(node), kl_nn_node_constant(node, LOW),
                              kl_nn_node_constant(node, HIGH));
    return TRUE;
}

/* Bounds that are attributes are floats. */
static gboolean check(const KlNnNode *node, GError **error)
{
    const char *bound = kl_nn_node_attribute(node, "min") ? "min" : "max";

    if (kl_nn_node_choice(node, "approximate", gelu_forms) < 0)
        return kl_fail_attribute("approximate", error);
    return kl_nn_node_input(node, 0)->type == KL_TENSOR_FLOAT ||
           !kl_nn_node_attribute(node, bound) || kl_fail_attribute(bound, error);
}

static gboolean plan(KlNnStep *step, GError **error)
{
    KlActivation activation = read_attributes(step->node);

    for (int i = LOW; i <= HIGH; i++) {
        if (kl_nn_step_input(step, i) && kl_shape_elements(step->inputs[i]->shape) != 1)
            return kl_nn_step_fail_shapes(step, error);
    }
    step->shape = step->inputs[0]->shape;
    step->batch_inputs = 1;
    return kl_nn_step_keep(step, activation);
}

static KlActivation activation_on_host(const KlNnStep *step)
{
    return with_bounds(*(const KlActivation *)step->params, kl_nn_step_input(step, LOW),
                       kl_nn_step_input(step, HIGH));
}

static void run_reference(const KlNnStep *step)
{
    KlActivation activation = activation_on_host(step);
    const float *input = step->inputs[0]->data;
    float *output = step->outputs[0]->data;

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++)
        output[i] = kl_activate(activation, input[i]);
}

static void run_task(const KlNnStep *step, int task, void *scratch)
{
    int first = task * TASK_ELEMENTS;
    int count = MIN(TASK_ELEMENTS, kl_shape_elements(step->shape) - first);

    kl_nn_step_element_ops(step)->activate((float *)step->outputs[0]->data + first,
                                           (float *)step->inputs[0]->data + first, count, 1, 0,
                                           activation_on_host(step));
}

static void run_cpu(const KlNnStep *step)
{
    int count = kl_shape_elements(step->shape);

    kl_nn_step_share(step, kl_ceil_div(count, TASK_ELEMENTS), (double)count * KL_COST_OF_ELEMENT,
                     run_task);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const KlActivation *activation = step->params;
    cl_mem low = kl_tensor_memory(kl_nn_step_input(step, LOW));
    cl_mem high = kl_tensor_memory(kl_nn_step_input(step, HIGH));
    int count = kl_shape_elements(step->shape);

    return kl_nn_step_launch(step, "unary", count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(low), KL_ARG(high), KL_ARG(step->outputs[0]->memory),
                             KL_ARG(count), KL_ARG(*activation));
}

gboolean kl_operator_is_unary(const KlOperator *op)
{
    return op->plan == plan;
}

/* lower.c takes care of int64. */
#define UNARY(operator_name, kind, letters, more_attributes)                                       \
    {                                                                                              \
        .name = (operator_name), .variant = (kind), .activates = (kind) < KL_ACTIVATION_ABS,       \
        .inputs = (letters), .outputs = "t", .attributes = "consumed_inputs:I " more_attributes,   \
        .check = check, .plan = plan, .reference = run_reference, .cpu = run_cpu,                  \
        .opencl = run_opencl,                                                                      \
    }

const KlOperator kl_op_abs = UNARY("Abs", KL_ACTIVATION_ABS, "t", "");
const KlOperator kl_op_ceil = UNARY("Ceil", KL_ACTIVATION_CEIL, "f", "");
const KlOperator kl_op_clip = UNARY("Clip", KL_ACTIVATION_CLIP, "t|tt", "min:f max:f");
const KlOperator kl_op_cos = UNARY("Cos", KL_ACTIVATION_COS, "f", "");
const KlOperator kl_op_elu = UNARY("Elu", KL_ACTIVATION_ELU, "f", "alpha:f");
const KlOperator kl_op_erf = UNARY("Erf", KL_ACTIVATION_ERF, "f", "");
const KlOperator kl_op_exp = UNARY("Exp", KL_ACTIVATION_EXP, "f", "");
const KlOperator kl_op_floor = UNARY("Floor", KL_ACTIVATION_FLOOR, "f", "");
const KlOperator kl_op_gelu = UNARY("Gelu", KL_ACTIVATION_GELU, "f", "approximate:s");
const KlOperator kl_op_hard_sigmoid =
    UNARY("HardSigmoid", KL_ACTIVATION_HARD_SIGMOID, "f", "alpha:f beta:f");
const KlOperator kl_op_hard_swish = UNARY("HardSwish", KL_ACTIVATION_HARD_SWISH, "f", "");
const KlOperator kl_op_leaky_relu = UNARY("LeakyRelu", KL_ACTIVATION_LEAKY_RELU, "f", "alpha:f");
const KlOperator kl_op_log = UNARY("Log", KL_ACTIVATION_LOG, "f", "");
const KlOperator kl_op_mish = UNARY("Mish", KL_ACTIVATION_MISH, "f", "");
const KlOperator kl_op_neg = UNARY("Neg", KL_ACTIVATION_NEG, "t", "");
const KlOperator kl_op_reciprocal = UNARY("Reciprocal", KL_ACTIVATION_RECIPROCAL, "f", "");
const KlOperator kl_op_relu = UNARY("Relu", KL_ACTIVATION_RELU, "t", "");
const KlOperator kl_op_round = UNARY("Round", KL_ACTIVATION_ROUND, "f", "");
const KlOperator kl_op_sigmoid = UNARY("Sigmoid", KL_ACTIVATION_SIGMOID, "f", "");
const KlOperator kl_op_sin = UNARY("Sin", KL_ACTIVATION_SIN, "f", "");
const KlOperator kl_op_softplus = UNARY("Softplus", KL_ACTIVATION_SOFTPLUS, "f", "");
const KlOperator kl_op_sqrt = UNARY("Sqrt", KL_ACTIVATION_SQRT, "f", "");
const KlOperator kl_op_tanh = UNARY("Tanh", KL_ACTIVATION_TANH, "f", "");
