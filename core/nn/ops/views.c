/* Operators that move no data: their result is their input's memory, in a shape that they plan. */
#include "nn/lower.h"
#include "nn/step.h"

#include <glib/gi18n-lib.h>

static gboolean plan_identity(KlNnStep *step, GError **error)
{
    step->shape = step->inputs[0]->shape;
    return TRUE;
}

static gboolean plan_dropout(KlNnStep *step, GError **error)
{
    const KlTensor *training = kl_nn_step_input(step, 2);

    if (training && (training->type != KL_TENSOR_FLOAT || kl_shape_elements(training->shape) != 1 ||
                     *(float *)training->data != 0))
        return kl_fail(error, KL_ERROR_FILE, _("Training mode is not supported"));
    return plan_identity(step, error);
}

/* Outside training, the mask keeps everything. */
static void lower_dropout(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    if (n_outputs > 1 && outputs[1])
        kl_lower_ones_like(model, kl_nn_node_input(node, 0))->outputs[0] = outputs[1];
}

static gboolean plan_flatten(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    gint64 given = kl_nn_node_int(step->node, "axis", 1);
    int axis = input.rank;

    if (given != input.rank && !kl_resolve_axis(given, input.rank, &axis, error))
        return FALSE;
    step->shape =
        KL_SHAPE(kl_shape_product(input, 0, axis), kl_shape_product(input, axis, input.rank));
    return TRUE;
}

/* In the wanted shape, 0 keeps the input's size, and one -1 takes whatever is left. */
static gboolean plan_reshape(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    const gint64 *wanted = step->inputs[1]->data;
    int rank = kl_shape_elements(step->inputs[1]->shape);
    gboolean zero_keeps = kl_nn_node_int(step->node, "allowzero", 0) == 0;
    gint64 dims[KL_MAX_RANK] = { 0 };
    int open = -1;

    for (int i = 0; i < MIN(rank, KL_MAX_RANK); i++) {
        dims[i] = wanted[i] == 0 && zero_keeps && i < input.rank ? input.dims[i] : wanted[i];
        if (wanted[i] == -1 && open < 0) {
            open = i;
            dims[i] = 1;
        }
    }
    if (!kl_shape_init(&step->shape, dims, rank, error))
        return FALSE;
    if (open >= 0 && kl_shape_elements(step->shape) > 0)
        step->shape.dims[open] = kl_shape_elements(input) / kl_shape_elements(step->shape);
    if (kl_shape_elements(step->shape) != kl_shape_elements(input))
        return kl_fail(error, KL_ERROR_FILE, _("The new shape holds %d elements, not %d"),
                       kl_shape_elements(step->shape), kl_shape_elements(input));
    return TRUE;
}

static gboolean plan_squeeze(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    const KlTensor *list = kl_nn_step_list(step, 1, "axes");
    KlAxes axes = { 0 };

    if (list && !kl_resolve_axes(list, input.rank, &axes, error))
        return FALSE;
    for (int i = 0; i < input.rank; i++) {
        gboolean dropped = axes.count == 0 ? input.dims[i] == 1 : axes.bits >> i & 1;

        if (!dropped)
            step->shape.dims[step->shape.rank++] = input.dims[i];
        else if (input.dims[i] != 1)
            return kl_nn_step_fail_shapes(step, error);
    }
    return TRUE;
}

static gboolean plan_unsqueeze(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    const KlTensor *list = kl_nn_step_list(step, 1, "axes");
    KlAxes added;

    if (!list)
        return kl_fail_attribute("axes", error);
    step->shape.rank = input.rank + kl_shape_elements(list->shape);
    if (!kl_shape_check(step->shape, error) ||
        !kl_resolve_axes(list, step->shape.rank, &added, error))
        return FALSE;
    for (int i = 0, from = 0; i < step->shape.rank; i++)
        step->shape.dims[i] = added.bits >> i & 1 ? 1 : input.dims[from++];
    return TRUE;
}

const KlOperator kl_op_identity = {
    .name = "Identity",
    .kind = KL_OPERATOR_VIEW,
    .inputs = "t",
    .outputs = "t",
    .plan = plan_identity,
};

const KlOperator kl_op_dropout = {
    .name = "Dropout",
    .since = 6,
    .kind = KL_OPERATOR_VIEW,
    .inputs = "f|xp",
    .outputs = "fb",
    .attributes = "is_test:i ratio:f seed:i",
    .plan = plan_dropout,
    .lower = lower_dropout,
};

const KlOperator kl_op_flatten = {
    .name = "Flatten",
    .kind = KL_OPERATOR_VIEW,
    .inputs = "t",
    .outputs = "t",
    .attributes = "axis:i",
    .plan = plan_flatten,
};

const KlOperator kl_op_reshape = {
    .name = "Reshape",
    .since = 5,
    .kind = KL_OPERATOR_VIEW,
    .inputs = "ts",
    .outputs = "t",
    .attributes = "allowzero:i",
    .plan = plan_reshape,
};

const KlOperator kl_op_squeeze = {
    .name = "Squeeze",
    .kind = KL_OPERATOR_VIEW,
    .inputs = "t|s",
    .outputs = "t",
    .attributes = "axes:I",
    .plan = plan_squeeze,
};

const KlOperator kl_op_unsqueeze = {
    .name = "Unsqueeze",
    .kind = KL_OPERATOR_VIEW,
    .inputs = "t|s",
    .outputs = "t",
    .attributes = "axes:I",
    .plan = plan_unsqueeze,
};
