/* Operators that are a few simpler ones in a row are spelt out as they are loaded, so that no
 * backend needs code for them. */
#include "nn/lower.h"

#include "nn/ops/instance-norm.h"

KlNnNode *kl_lower_prepend(KlModel *model, const KlOperator *op, KlNnValue *first,
                           KlNnValue *second)
{
    guint end = model->nodes->len - 1;
    const KlNnNode *last = model->nodes->pdata[end];
    KlNnNode *node = kl_nn_node_new(op, last->name, last->opset);

    kl_nn_node_become(node, op, first, second);
    node->outputs[0] = kl_model_add_value_of(model, first->data_type, NULL);
    g_ptr_array_insert(model->nodes, (int)end, node);
    return node;
}

KlNnValue *kl_lower_compute(KlModel *model, const KlOperator *op, KlNnValue *first,
                            KlNnValue *second)
{
    return kl_lower_prepend(model, op, first, second)->outputs[0];
}

static KlNnValue *constant(KlModel *model, KlTensorType type, KlShape shape, const void *elements)
{
    return kl_model_add_value(model, type, kl_tensor_new_from(type, shape, elements, NULL));
}

KlNnValue *kl_lower_number(KlModel *model, float value)
{
    return constant(model, KL_TENSOR_FLOAT, (KlShape){ 0 }, &value);
}

KlNnValue *kl_lower_whole(KlModel *model, KlTensorType type, gint64 value)
{
    if (type == KL_TENSOR_FLOAT)
        return kl_lower_number(model, (float)value);
    return constant(model, type, (KlShape){ 0 }, &value);
}

KlNnValue *kl_lower_list(KlModel *model, const gint64 *values, int count)
{
    return constant(model, KL_TENSOR_INT64, KL_SHAPE(count), values);
}

KlNnValue *kl_lower_compute_as(KlModel *model, KlDataType type, const KlOperator *op,
                               KlNnValue *first, KlNnValue *second)
{
    KlNnValue *result = kl_lower_compute(model, op, first, second);

    result->data_type = type;
    result->type = kl_data_type_held_as(type);
    return result;
}

KlNnValue *kl_lower_shape(KlModel *model, KlNnValue *value)
{
    return kl_lower_compute_as(model, KL_DATA_INT64, &kl_op_shape, value, NULL);
}

KlNnNode *kl_lower_ones_like(KlModel *model, KlNnValue *value)
{
    KlNnValue *one = kl_lower_whole(model, value->type, 1);

    return kl_lower_prepend(model, &kl_op_expand, one, kl_lower_shape(model, value));
}

void kl_lower_chain(KlModel *model, KlNnNode *node, const KlOperator *op)
{
    guint last = node->inputs->len - 1;
    KlNnValue *so_far = kl_nn_node_input(node, 0);

    for (guint i = 1; i < last; i++)
        so_far = kl_lower_compute(model, op, so_far, kl_nn_node_input(node, i));
    if (last == 0)
        kl_nn_node_become(node, &kl_op_identity, so_far, NULL);
    else
        kl_nn_node_become(node, op, so_far, kl_nn_node_input(node, last));
}

KlNnValue *kl_lower_magnitude(KlModel *model, KlNnValue *x)
{
    if (x->type == KL_TENSOR_FLOAT)
        return kl_lower_compute(model, &kl_op_abs, x, NULL);
    return kl_lower_compute(
        model, &kl_op_max, x,
        kl_lower_compute(model, &kl_op_sub, kl_lower_whole(model, KL_TENSOR_INT64, 0), x));
}

/* Abs, Neg, Relu and Clip of integers. */
static void lower_integer_function(KlModel *model, KlNnNode *node)
{
    KlNnValue *x = kl_nn_node_input(node, 0);
    KlNnValue *low = kl_nn_node_input(node, 1);
    KlNnValue *high = kl_nn_node_input(node, 2);

    if (node->op == &kl_op_relu)
        kl_nn_node_become(node, &kl_op_max, x, kl_lower_whole(model, KL_TENSOR_INT64, 0));
    else if (node->op == &kl_op_neg)
        kl_nn_node_become(node, &kl_op_sub, kl_lower_whole(model, KL_TENSOR_INT64, 0), x);
    else if (node->op == &kl_op_abs)
        kl_nn_node_become(node, &kl_op_identity, kl_lower_magnitude(model, x), NULL);
    else
        kl_nn_node_become(node, high ? &kl_op_min : &kl_op_identity,
                          low ? kl_lower_compute(model, &kl_op_max, x, low) : x, high);
}

static void lower_constant_of_shape(KlModel *model, KlNnNode *node)
{
    const KlTensor *given = kl_nn_node_list(node, "value");
    KlNnValue *fill = given ? constant(model, given->type, (KlShape){ 0 }, given->data)
                            : kl_lower_number(model, 0);

    kl_nn_node_become(node, &kl_op_expand, fill, kl_nn_node_input(node, 0));
}

/* Of [N, C, rest]. */
static KlNnValue *mean_of_channels(KlModel *model, KlNnValue *x, gboolean keep_axes)
{
    KlNnValue *axes = constant(model, KL_TENSOR_INT64, KL_SHAPE(2), (gint64[]){ 0, 2 });
    KlNnNode *mean = kl_lower_prepend(model, &kl_op_reduce_mean, x, axes);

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
    KlNnValue *x = kl_lower_compute(model, &kl_op_reshape, kl_nn_node_input(node, 0), shape);
    KlNnValue *deviation = kl_lower_compute(model, &kl_op_sub, x, mean_of_channels(model, x, TRUE));
    KlNnValue *squares = kl_lower_compute(model, &kl_op_mul, deviation, deviation);

    for (int i = 0; i < 2; i++) {
        KlNnValue *own = mean_of_channels(model, i == 0 ? x : squares, FALSE);
        KlNnValue *stored = kl_nn_node_input(node, first_stored + i);

        node->inputs->pdata[first_stored + i] = own;
        if (1 + i >= n_outputs || !outputs[1 + i])
            continue;
        stored = kl_lower_compute(model, &kl_op_mul, stored, kl_lower_number(model, momentum));
        own = kl_lower_compute(model, &kl_op_mul, own, kl_lower_number(model, 1 - momentum));
        kl_lower_prepend(model, &kl_op_add, stored, own)->outputs[0] = outputs[1 + i];
    }
}

/* Integers are computed as int64, so a narrower type overflows in a Cast after @node. */
static void wrap_result(KlModel *model, KlNnNode *node)
{
    static const KlOperator *const overflowing[] = {
        &kl_op_add,
        &kl_op_div,
        &kl_op_mul,
        &kl_op_pow,
        &kl_op_reduce_prod,
        &kl_op_reduce_sum,
        &kl_op_scatter_elements,
        &kl_op_scatter_nd,
        &kl_op_sub,
    };
    KlNnValue *result = node->outputs[0];

    if (result->type != KL_TENSOR_INT64 || result->data_type == KL_DATA_INT64)
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(overflowing); i++) {
        if (node->op != overflowing[i])
            continue;

        KlNnNode *cast = kl_nn_node_new(&kl_op_cast, node->name, node->opset);

        node->outputs[0] = kl_model_add_value(model, KL_TENSOR_INT64, NULL);
        g_ptr_array_add(cast->inputs, node->outputs[0]);
        cast->outputs[0] = result;
        g_ptr_array_add(model->nodes, cast);
    }
}

void kl_model_lower_last(KlModel *self, KlNnValue *const *outputs, int n_outputs)
{
    KlNnNode *node = self->nodes->pdata[self->nodes->len - 1];
    const KlOperator *op = node->op;
    KlNnValue *first = kl_nn_node_input(node, 0);

    node->outputs[0] = outputs[0];
    if (op->lower)
        op->lower(self, node, outputs, n_outputs);
    else if ((op == &kl_op_abs || op == &kl_op_neg || op == &kl_op_clip || op == &kl_op_relu) &&
             first->type == KL_TENSOR_INT64)
        lower_integer_function(self, node);
    else if (op == &kl_op_constant_of_shape)
        lower_constant_of_shape(self, node);
    else if (op == &kl_op_instance_normalization)
        g_ptr_array_insert(node->inputs, KL_INSTANCE_STATISTICS,
                           kl_lower_compute(self, &kl_op_instance_statistics, first, NULL));
    else if (kl_nn_node_int(node, "training_mode", 0) != 0)
        lower_training(self, node, outputs, n_outputs);
    else if (n_outputs > 1)
        node->outputs[1] = outputs[1];
    wrap_result(self, node);
}
