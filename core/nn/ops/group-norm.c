/* GroupNormalization is an instance norm of the input, seen with a channel for each group. In opset
 * 18 its scale and shift are for each group; from opset 21 they are for each channel. */
#include "nn/lower.h"
#include "nn/ops/instance-norm.h"
#include "nn/step.h"

static gboolean check(const KlNnNode *node, GError **error)
{
    gint64 groups = kl_nn_node_int(node, "num_groups", 0);

    if (groups < 1 || groups > KL_MAX_ELEMENTS)
        return kl_fail_attribute("num_groups", error);
    return kl_nn_node_int(node, "stash_type", 1) == 1 || kl_fail_attribute("stash_type", error);
}

/* Of [N, C, ...], as [N, groups, the rest]. */
static gboolean plan_groups(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    int groups = (int)kl_nn_node_int(step->node, "num_groups", 1);

    if (input.rank < 2 || input.dims[1] % groups != 0)
        return kl_nn_step_fail_shapes(step, error);
    step->shape = KL_SHAPE(input.dims[0], groups, kl_shape_product(input, 1, input.rank) / groups);
    return TRUE;
}

static const KlOperator view_as_groups = {
    .name = "GroupNormalization",
    .kind = KL_OPERATOR_VIEW,
    .inputs = "f",
    .plan = plan_groups,
};

static KlNnValue *filled(KlModel *model, float number, KlNnValue *shape)
{
    return kl_lower_compute(model, &kl_op_expand, kl_lower_number(model, number), shape);
}

/* x x @scale + @shift for each channel is a batch norm of what has mean 0 and variance 1. */
static void become_line(KlModel *model, KlNnNode *node, KlNnValue *x, KlNnValue *scale,
                        KlNnValue *shift)
{
    KlNnValue *channels = kl_lower_shape(model, scale);

    kl_nn_node_become(node, &kl_op_batch_normalization, x, scale);
    g_ptr_array_add(node->inputs, shift);
    g_ptr_array_add(node->inputs, filled(model, 0, channels));
    g_ptr_array_add(node->inputs, filled(model, 1, channels));
    kl_nn_node_set_float(node, "epsilon", 0);
}

static void lower(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    gboolean by_channel = node->opset >= 21;
    gint64 groups = kl_nn_node_int(node, "num_groups", 1);
    KlNnValue *count = kl_lower_list(model, &groups, 1);
    KlNnValue *x = kl_nn_node_input(node, 0);
    KlNnValue *scale = kl_nn_node_input(node, KL_INSTANCE_SCALE);
    KlNnValue *shift = kl_nn_node_input(node, KL_INSTANCE_SHIFT);
    KlNnValue *shape = kl_lower_shape(model, x);
    KlNnNode *view = kl_lower_prepend(model, &view_as_groups, x, NULL);
    KlNnValue *grouped = view->outputs[0];
    KlNnValue *statistics = kl_lower_compute(model, &kl_op_instance_statistics, grouped, NULL);
    KlNnValue *group_scale = by_channel ? filled(model, 1, count) : scale;
    KlNnValue *group_shift = by_channel ? filled(model, 0, count) : shift;
    KlNnNode *norm = kl_lower_prepend(model, &kl_op_instance_normalization, grouped, group_scale);

    kl_nn_node_set_int(view, "num_groups", groups);
    g_ptr_array_add(norm->inputs, group_shift);
    g_ptr_array_add(norm->inputs, statistics);
    kl_nn_node_set_float(norm, "epsilon", kl_nn_node_float(node, "epsilon", KL_DEFAULT_EPSILON));
    if (by_channel)
        become_line(model, node, kl_lower_compute(model, &kl_op_reshape, norm->outputs[0], shape),
                    scale, shift);
    else
        kl_nn_node_become(node, &kl_op_reshape, norm->outputs[0], shape);
}

const KlOperator kl_op_group_normalization = {
    .name = "GroupNormalization",
    .inputs = "fff",
    .outputs = "f",
    .attributes = "epsilon:f num_groups:i stash_type:i",
    .check = check,
    .lower = lower,
};
