/* Operators that are a few simpler ones in a row are spelt out as they are loaded, so that no
 * backend needs code for them. */
#include "nn/ops/instance-norm.h"
#include "nn/ops/slice.h"

/* Adds a node of @op, which may have no @second input, before the last one. */
static KlNnNode *prepend(KlModel *model, const KlOperator *op, KlNnValue *first, KlNnValue *second)
{
    guint end = model->nodes->len - 1;
    const KlNnNode *last = model->nodes->pdata[end];
    KlNnNode *node = kl_nn_node_new(op, last->name, last->opset);

    kl_nn_node_become(node, op, first, second);
    node->outputs[0] = kl_model_add_value(model, first->type, NULL);
    g_ptr_array_insert(model->nodes, (int)end, node);
    return node;
}

static KlNnValue *compute(KlModel *model, const KlOperator *op, KlNnValue *first, KlNnValue *second)
{
    return prepend(model, op, first, second)->outputs[0];
}

static KlNnValue *constant(KlModel *model, KlTensorType type, KlShape shape, const void *elements)
{
    return kl_model_add_value(model, type, kl_tensor_new_from(type, shape, elements, NULL));
}

static KlNnValue *number(KlModel *model, float value)
{
    return constant(model, KL_TENSOR_FLOAT, (KlShape){ 0 }, &value);
}

/* Min and Max take any number of inputs, and run with two. */
static void lower_extreme(KlModel *model, KlNnNode *node)
{
    guint last = node->inputs->len - 1;
    KlNnValue *best = kl_nn_node_input(node, 0);

    for (guint i = 1; i < last; i++)
        best = compute(model, node->op, best, kl_nn_node_input(node, i));
    if (last == 0)
        kl_nn_node_become(node, &kl_op_identity, best, NULL);
    else
        kl_nn_node_become(node, node->op, best, kl_nn_node_input(node, last));
}

/* Abs, Neg and Clip of integers. */
static void lower_integer_function(KlModel *model, KlNnNode *node)
{
    KlNnValue *x = kl_nn_node_input(node, 0);
    KlNnValue *low = kl_nn_node_input(node, 1);
    KlNnValue *high = kl_nn_node_input(node, 2);
    KlNnValue *zero = constant(model, KL_TENSOR_INT64, (KlShape){ 0 }, &(gint64){ 0 });

    if (node->op == &kl_op_neg)
        kl_nn_node_become(node, &kl_op_sub, zero, x);
    else if (node->op == &kl_op_abs)
        kl_nn_node_become(node, &kl_op_max, x, compute(model, &kl_op_sub, zero, x));
    else
        kl_nn_node_become(node, high ? &kl_op_min : &kl_op_identity,
                          low ? compute(model, &kl_op_max, x, low) : x, high);
}

static void lower_pow(KlModel *model, KlNnNode *node)
{
    KlNnValue *exponent = kl_nn_node_input(node, 1);

    if (kl_nn_node_input(node, 0)->type == KL_TENSOR_FLOAT && exponent->type == KL_TENSOR_INT64) {
        exponent = compute(model, &kl_op_cast, exponent, NULL);
        exponent->type = KL_TENSOR_FLOAT;
        node->inputs->pdata[1] = exponent;
    }
}

static void lower_constant_of_shape(KlModel *model, KlNnNode *node)
{
    const KlTensor *given = kl_nn_node_list(node, "value");
    KlNnValue *fill =
        given ? constant(model, given->type, (KlShape){ 0 }, given->data) : number(model, 0);

    kl_nn_node_become(node, &kl_op_expand, fill, kl_nn_node_input(node, 0));
}

static void lower_split(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    const KlTensor *sizes = kl_nn_node_list(node, "split");

    for (int i = 0; i < n_outputs; i++) {
        if (!outputs[i])
            continue;

        KlNnNode *part =
            i == 0 ? node
                   : prepend(model, node->op, kl_nn_node_input(node, 0), kl_nn_node_input(node, 1));

        part->outputs[0] = outputs[i];
        if (sizes)
            kl_nn_node_set_tensor(part, "split", kl_tensor_ref((KlTensor *)sizes));
        kl_nn_node_set_int(part, "axis", kl_nn_node_int(node, "axis", 0));
        kl_nn_node_set_int(part, KL_SPLIT_PART, i);
        kl_nn_node_set_int(part, KL_SPLIT_PARTS, n_outputs);
    }
}

/* Of [N, C, rest]. */
static KlNnValue *mean_of_channels(KlModel *model, KlNnValue *x, gboolean keep_axes)
{
    KlNnValue *axes = constant(model, KL_TENSOR_INT64, KL_SHAPE(2), (gint64[]){ 0, 2 });
    KlNnNode *mean = prepend(model, &kl_op_reduce_mean, x, axes);

    kl_nn_node_set_int(mean, "keepdims", keep_axes);
    return mean->outputs[0];
}

/* In training, a batch norm uses the batch's own mean and variance. Its further outputs are the
 * stored ones, moved a little towards those. */
static void lower_training(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    const int first_stored = 3;
    float momentum = kl_nn_node_float(node, "momentum", 0.9f);
    KlNnValue *shape = constant(model, KL_TENSOR_INT64, KL_SHAPE(3), (gint64[]){ 0, 0, -1 });
    KlNnValue *x = compute(model, &kl_op_reshape, kl_nn_node_input(node, 0), shape);
    KlNnValue *deviation = compute(model, &kl_op_sub, x, mean_of_channels(model, x, TRUE));
    KlNnValue *squares = compute(model, &kl_op_mul, deviation, deviation);

    for (int i = 0; i < 2; i++) {
        KlNnValue *own = mean_of_channels(model, i == 0 ? x : squares, FALSE);
        KlNnValue *stored = kl_nn_node_input(node, first_stored + i);

        node->inputs->pdata[first_stored + i] = own;
        if (1 + i >= n_outputs || !outputs[1 + i])
            continue;
        stored = compute(model, &kl_op_mul, stored, number(model, momentum));
        own = compute(model, &kl_op_mul, own, number(model, 1 - momentum));
        prepend(model, &kl_op_add, stored, own)->outputs[0] = outputs[1 + i];
    }
}

void kl_model_lower_last(KlModel *self, KlNnValue *const *outputs, int n_outputs)
{
    KlNnNode *node = self->nodes->pdata[self->nodes->len - 1];
    const KlOperator *op = node->op;
    KlNnValue *first = kl_nn_node_input(node, 0);

    node->outputs[0] = outputs[0];
    if (op == &kl_op_min || op == &kl_op_max)
        lower_extreme(self, node);
    else if ((op == &kl_op_abs || op == &kl_op_neg || op == &kl_op_clip) &&
             first->type == KL_TENSOR_INT64)
        lower_integer_function(self, node);
    else if (op == &kl_op_pow)
        lower_pow(self, node);
    else if (op == &kl_op_cast && first->type == outputs[0]->type)
        kl_nn_node_become(node, &kl_op_identity, first, NULL);
    else if (op == &kl_op_constant_of_shape)
        lower_constant_of_shape(self, node);
    else if (op == &kl_op_instance_normalization)
        g_ptr_array_insert(node->inputs, KL_INSTANCE_STATISTICS,
                           compute(self, &kl_op_instance_statistics, first, NULL));
    else if (op == &kl_op_split)
        lower_split(self, node, outputs, n_outputs);
    else if (kl_nn_node_int(node, "training_mode", 0) != 0)
        lower_training(self, node, outputs, n_outputs);
    else if (n_outputs > 1)
        node->outputs[1] = outputs[1];
}
