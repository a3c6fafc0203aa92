/* Attention, as image models use it, is spelt out: Softmax(q x k' x scale + mask) x v. What only
 * language models need, such as caches and causal masks, is refused. */
#include "nn/lower.h"
#include "nn/ops/copy.h"

#include <glib/gi18n-lib.h>

/* The inputs, and then the result. */
enum {
    QUERIES,
    KEYS,
    VALUES,
    MASK,
    RESULT,
};

/* A tensor as [batch, heads, places, channels]. With three axes, its heads share the last one. */
typedef struct {
    int batch, heads, places, channels;
    int head_stride, place_stride;
} Heads;

static gboolean find_heads(KlShape shape, gint64 count, Heads *heads)
{
    const int *dims = shape.dims;

    if (shape.rank == 4)
        *heads = (Heads){ dims[0], dims[1], dims[2], dims[3], dims[2] * dims[3], dims[3] };
    else if (shape.rank == 3 && count > 0 && count <= dims[2] && dims[2] % count == 0)
        *heads = (Heads){ dims[0], (int)count, dims[1], dims[2] / (int)count, dims[2] / (int)count,
                          dims[2] };
    else
        return FALSE;
    return heads->heads > 0;
}

/* Copies an input to four axes, with as many heads as the queries have; the keys transposed. */
static gboolean plan_input(KlNnStep *step, KlShape queries, GError **error)
{
    int part = step->node->op->variant;
    gint64 query_heads = kl_nn_node_int(step->node, "q_num_heads", 0);
    gint64 count = part == QUERIES ? query_heads : kl_nn_node_int(step->node, "kv_num_heads", 0);
    KlCopy copy = { 0 };
    Heads own, all;

    if (!find_heads(step->inputs[0]->shape, count, &own) ||
        !find_heads(queries, query_heads, &all) || all.heads % own.heads != 0)
        return kl_nn_step_fail_shapes(step, error);

    int rows = part == KEYS ? own.channels : own.places;
    int columns = part == KEYS ? own.places : own.channels;
    int strides[] = { own.heads * own.places * own.channels, own.head_stride, 0,
                      part == KEYS ? 1 : own.place_stride, part == KEYS ? own.place_stride : 1 };

    step->shape = KL_SHAPE(own.batch, all.heads, rows, columns);
    step->batch_inputs = 1;
    if (!kl_shape_check(step->shape, error))
        return FALSE;
    kl_walk_strided(&copy.walk,
                    KL_SHAPE(own.batch, own.heads, all.heads / own.heads, rows, columns), strides);
    return kl_nn_step_keep(step, copy);
}

/* The result gets as many axes as the queries came with. */
static gboolean plan_result(KlNnStep *step, KlShape queries, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    int turn = queries.rank == 3;
    KlCopy copy = { 0 };

    if (input.rank != 4)
        return kl_nn_step_fail_shapes(step, error);
    kl_walk_transpose(&copy.walk, &step->shape, input, (int[]){ 0, 1 + turn, 2 - turn, 3 }, NULL);
    if (turn)
        step->shape = KL_SHAPE(input.dims[0], input.dims[2], input.dims[1] * input.dims[3]);
    step->batch_inputs = 1;
    return kl_nn_step_keep(step, copy);
}

/* Input 1 is the shape of the queries. */
static gboolean plan(KlNnStep *step, GError **error)
{
    const KlTensor *list = step->inputs[1];
    KlShape queries;

    if (!kl_shape_init(&queries, list->data, kl_shape_elements(list->shape), error))
        return FALSE;
    return step->node->op->variant == RESULT ? plan_result(step, queries, error)
                                             : plan_input(step, queries, error);
}

static KlNnValue *arrange(KlModel *model, const KlNnNode *node, int part, KlNnValue *x)
{
#define ARRANGE(part)                                                                              \
    [part] = {                                                                                     \
        .name = "Attention",                                                                       \
        .variant = (part),                                                                         \
        .inputs = "fs",                                                                            \
        .plan = plan,                                                                              \
        KL_COPY_BACKENDS                                                                           \
    }
    static const KlOperator ops[] = { ARRANGE(QUERIES), ARRANGE(KEYS), ARRANGE(VALUES),
                                      ARRANGE(RESULT) };
#undef ARRANGE

    if ((part == QUERIES || part == RESULT) && !kl_nn_node_attribute(node, "q_num_heads"))
        return x;

    KlNnValue *shape = kl_lower_shape(model, kl_nn_node_input(node, QUERIES));
    KlNnNode *copy = kl_lower_prepend(model, &ops[part], x, shape);

    kl_nn_node_set_int(copy, "q_num_heads", kl_nn_node_int(node, "q_num_heads", 0));
    kl_nn_node_set_int(copy, "kv_num_heads", kl_nn_node_int(node, "kv_num_heads", 0));
    return copy->outputs[0];
}

/* By default, one over the root of the number of channels. */
static KlNnValue *find_scale(KlModel *model, const KlNnNode *node, KlNnValue *queries)
{
    if (kl_nn_node_attribute(node, "scale"))
        return kl_lower_number(model, kl_nn_node_float(node, "scale", 1));

    KlNnValue *channels = kl_lower_compute(model, &kl_op_gather, kl_lower_shape(model, queries),
                                           kl_lower_list(model, &(gint64){ -1 }, 1));

    channels = kl_lower_compute_as(model, KL_DATA_FLOAT32, &kl_op_cast, channels, NULL);
    return kl_lower_compute(model, &kl_op_pow, channels, kl_lower_number(model, -0.5f));
}

static KlNnValue *choose(KlModel *model, KlNnValue *condition, float number, KlNnValue *otherwise)
{
    KlNnNode *where =
        kl_lower_prepend(model, &kl_op_where, otherwise, kl_lower_number(model, number));

    where->inputs->pdata[0] = condition;
    g_ptr_array_add(where->inputs, otherwise);
    return where->outputs[0];
}

static void lower(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlNnValue *queries = arrange(model, node, QUERIES, kl_nn_node_input(node, QUERIES));
    KlNnValue *keys = arrange(model, node, KEYS, kl_nn_node_input(node, KEYS));
    KlNnValue *values = arrange(model, node, VALUES, kl_nn_node_input(node, VALUES));
    KlNnValue *mask = kl_nn_node_input(node, MASK);
    KlNnValue *scale = find_scale(model, node, queries);
    KlNnValue *x = kl_lower_compute(model, &kl_op_mat_mul, queries, keys);

    x = kl_lower_compute(model, &kl_op_mul, x, scale);
    if (mask && mask->data_type == KL_DATA_BOOL)
        mask = choose(model, mask, 0, kl_lower_number(model, -INFINITY));
    if (mask)
        x = kl_lower_compute(model, &kl_op_add, x, mask);
    x = kl_lower_compute(model, &kl_op_softmax, x, NULL);
    /* A query that may see no key gives zeros. */
    if (mask)
        x = choose(model, kl_lower_compute_as(model, KL_DATA_BOOL, &kl_op_xor, x, x), 0, x);
    x = kl_lower_compute(model, &kl_op_mat_mul, x, values);
    kl_nn_node_become(node, &kl_op_identity, arrange(model, node, RESULT, x), NULL);
}

static gboolean check(const KlNnNode *node, GError **error)
{
    const KlNnValue *mask = kl_nn_node_input(node, MASK);

    if (kl_nn_node_int(node, "is_causal", 0) != 0)
        return kl_fail_attribute("is_causal", error);
    if (kl_nn_node_float(node, "softcap", 0) != 0)
        return kl_fail_attribute("softcap", error);
    if (mask && mask->type != KL_TENSOR_FLOAT)
        return kl_fail(error, KL_ERROR_FILE, _("Input %u must be %s"), MASK + 1,
                       kl_tensor_type_name(KL_TENSOR_FLOAT));
    return TRUE;
}

const KlOperator kl_op_attention = {
    .name = "Attention",
    .since = 23,
    .inputs = "fff|a",
    .outputs = "f",
    .attributes = "is_causal:i kv_num_heads:i q_num_heads:i qk_matmul_output_mode:i scale:f "
                  "softcap:f softmax_precision:i",
    .check = check,
    .lower = lower,
};
