/* Constant and Shape, whose results are known by the time there is a plan. */
#include "nn/step.h"

static gboolean check_constant(const KlNnNode *node, GError **error)
{
    return node->attributes->len == 1 || kl_fail_attribute("value", error);
}

static const KlTensor *constant_of(const KlNnStep *step)
{
    return g_array_index(step->node->attributes, KlAttribute, 0).tensor;
}

static KlTensorType type_of_constant(const KlNnNode *node)
{
    return g_array_index(node->attributes, KlAttribute, 0).tensor->type;
}

static gboolean plan_constant(KlNnStep *step, GError **error)
{
    step->shape = constant_of(step)->shape;
    return TRUE;
}

static void run_constant(const KlNnStep *step)
{
    memcpy(step->outputs[0]->data, constant_of(step)->data, kl_tensor_size_bytes(step->outputs[0]));
}

/* As in a slice in Python. */
static int bound(const KlNnStep *step, const char *name, int fallback)
{
    int rank = step->inputs[0]->shape.rank;
    gint64 given = kl_nn_node_int(step->node, name, fallback);

    return (int)(given < 0 ? MAX(given + rank, 0) : MIN(given, rank));
}

static gboolean plan_shape(KlNnStep *step, GError **error)
{
    int count = bound(step, "end", KL_MAX_RANK) - bound(step, "start", 0);

    step->shape = (KlShape){ 1, { MAX(count, 0) } };
    return TRUE;
}

static void run_shape(const KlNnStep *step)
{
    const int *dims = step->inputs[0]->shape.dims + bound(step, "start", 0);

    for (int i = 0; i < step->shape.dims[0]; i++)
        ((gint64 *)step->outputs[0]->data)[i] = dims[i];
}

const KlOperator kl_op_constant = {
    .name = "Constant",
    .kind = KL_OPERATOR_STATIC,
    .inputs = "",
    .outputs = "t",
    .attributes = "value:t value_float:f value_floats:F value_int:i value_ints:I",
    .check = check_constant,
    .result_type = type_of_constant,
    .plan = plan_constant,
    .reference = run_constant,
};

const KlOperator kl_op_shape = {
    .name = "Shape",
    .kind = KL_OPERATOR_STATIC,
    .inputs = "t",
    .outputs = "i",
    .attributes = "start:i end:i",
    .plan = plan_shape,
    .reference = run_shape,
};
