/* Transpose, DepthToSpace, SpaceToDepth and Expand. They differ only in how they plan a walk. */
#include "nn/ops/copy.h"

#define MAX_BLOCK_SIZE (1 << 15)
#define MAX_WOVEN 4 /* planes that copy_block() is quick to weave together, or to take apart */

void kl_copy_reference(const KlNnStep *step)
{
    const KlCopy *copy = step->params;
    KlTensor rest = *step->inputs[0];

    rest.data = (guint8 *)rest.data + copy->first * kl_tensor_type_bytes(rest.type);
    kl_walk_copy(&copy->walk, step->outputs[0], &rest);
}

static void copy_tile(const KlNnStep *step, int task, void *scratch)
{
    const KlCopy *copy = step->params;
    const KlWalk *walk = &copy->walk;
    KlWalkTile tile = kl_walk_tile(walk, task);
    const int *strides = walk->strides[0];
    const float *from =
        kl_nn_step_floats(step, 0) + copy->first + kl_walk_offset(walk, 0, tile.first);
    float *to = (float *)step->outputs[0]->data + tile.first;

    if (strides[1] == 1 && strides[0] > 0 && MIN(tile.width, tile.rows) > MAX_WOVEN)
        kl_nn_step_matrix_ops(step)->transpose(to, walk->dims[0], from, strides[0], tile.width,
                                               tile.rows);
    else
        kl_nn_step_element_ops(step)->copy_block(to, walk->dims[0], from, strides[0], strides[1],
                                                 tile.width, tile.rows);
}

void kl_copy_cpu(const KlNnStep *step)
{
    const KlCopy *copy = step->params;

    if (step->outputs[0]->type == KL_TENSOR_INT64)
        kl_copy_reference(step);
    else
        kl_nn_step_share(step, kl_walk_count_tiles(&copy->walk),
                         (double)kl_shape_elements(step->shape) * KL_COST_OF_ELEMENT, copy_tile);
}

gboolean kl_copy_opencl(const KlNnStep *step, GError **error)
{
    const KlCopy *copy = step->params;
    int count = kl_shape_elements(step->shape);
    int words = kl_nn_step_element_words(step);

    return kl_nn_step_launch(step, "copy_walk", count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->outputs[0]->memory), KL_ARG(copy->walk),
                             KL_ARG(copy->first), KL_ARG(count), KL_ARG(words));
}

/* ---- Transpose ---- */

static gboolean plan_transpose(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    const KlTensor *given = kl_nn_node_list(step->node, "perm");
    int order[KL_MAX_RANK] = { 0 };
    KlCopy copy = { 0 };

    if (given && given->shape.dims[0] != input.rank)
        return kl_fail_attribute("perm", error);
    for (int i = 0; i < input.rank; i++) {
        gint64 axis = given ? ((const gint64 *)given->data)[i] : input.rank - 1 - i;

        if (!kl_resolve_axis(axis, input.rank, &order[i], error))
            return FALSE;
    }
    step->batch_inputs = order[0] == 0;
    return kl_walk_transpose(&copy.walk, &step->shape, input, order, error) &&
           kl_nn_step_keep(step, copy);
}

const KlOperator kl_op_transpose = {
    .name = "Transpose",
    .kind = KL_OPERATOR_REORDER,
    .inputs = "t",
    .outputs = "t",
    .attributes = "perm:I",
    .plan = plan_transpose,
    KL_COPY_BACKENDS,
};

/* ---- DepthToSpace and SpaceToDepth: transpositions, once a block has two axes of its own ---- */

static const char *const block_modes[] = { "DCR", "CRD", NULL };

static gboolean check_blocks(const KlNnNode *node, GError **error)
{
    gint64 size = kl_nn_node_int(node, "blocksize", 0);

    if (size < 1 || size > MAX_BLOCK_SIZE)
        return kl_fail_attribute("blocksize", error);
    return kl_nn_node_choice(node, "mode", block_modes) >= 0 || kl_fail_attribute("mode", error);
}

/* Plans a result of the four @dims, which is the input in the shape @parts, put in @order. */
static gboolean plan_blocks(KlNnStep *step, const gint64 *dims, KlShape parts, const int *order,
                            GError **error)
{
    KlCopy copy = { 0 };
    KlShape turned;

    step->batch_inputs = 1;
    return kl_shape_init(&step->shape, dims, 4, error) && kl_shape_check(parts, error) &&
           kl_walk_transpose(&copy.walk, &turned, parts, order, error) &&
           kl_nn_step_keep(step, copy);
}

static gboolean plan_depth_to_space(KlNnStep *step, GError **error)
{
    const int *in = step->inputs[0]->shape.dims;
    int size = (int)kl_nn_node_int(step->node, "blocksize", 1);
    int channels = in[1] / (size * size);
    gint64 dims[] = { in[0], channels, (gint64)in[2] * size, (gint64)in[3] * size };

    if (step->inputs[0]->shape.rank != 4 || in[1] % (size * size) != 0)
        return kl_nn_step_fail_shapes(step, error);
    if (kl_nn_node_choice(step->node, "mode", block_modes) == 0)
        return plan_blocks(step, dims, KL_SHAPE(in[0], size, size, channels, in[2], in[3]),
                           (int[]){ 0, 3, 4, 1, 5, 2 }, error);
    return plan_blocks(step, dims, KL_SHAPE(in[0], channels, size, size, in[2], in[3]),
                       (int[]){ 0, 1, 4, 2, 5, 3 }, error);
}

static gboolean plan_space_to_depth(KlNnStep *step, GError **error)
{
    const int *in = step->inputs[0]->shape.dims;
    int size = (int)kl_nn_node_int(step->node, "blocksize", 1);
    gint64 dims[] = { in[0], (gint64)in[1] * size * size, in[2] / size, in[3] / size };

    if (step->inputs[0]->shape.rank != 4 || in[2] % size != 0 || in[3] % size != 0)
        return kl_nn_step_fail_shapes(step, error);
    return plan_blocks(step, dims, KL_SHAPE(in[0], in[1], in[2] / size, size, in[3] / size, size),
                       kl_nn_node_choice(step->node, "mode", block_modes) == 0
                           ? (int[]){ 0, 3, 5, 1, 2, 4 }
                           : (int[]){ 0, 1, 3, 5, 2, 4 },
                       error);
}

const KlOperator kl_op_depth_to_space = {
    .name = "DepthToSpace",
    .kind = KL_OPERATOR_REORDER,
    .inputs = "t",
    .outputs = "t",
    .attributes = "blocksize:i mode:s",
    .check = check_blocks,
    .plan = plan_depth_to_space,
    KL_COPY_BACKENDS,
};

const KlOperator kl_op_space_to_depth = {
    .name = "SpaceToDepth",
    .kind = KL_OPERATOR_REORDER,
    .inputs = "t",
    .outputs = "t",
    .attributes = "blocksize:i mode:s",
    .check = check_blocks,
    .plan = plan_space_to_depth,
    KL_COPY_BACKENDS,
};

/* ---- Expand, and ConstantOfShape, which lower.c makes an Expand of one number ---- */

static gboolean plan_expand(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    const KlTensor *list = step->inputs[1];
    KlCopy copy = { 0 };
    KlShape wanted;

    if (!kl_shape_init(&wanted, list->data, kl_shape_elements(list->shape), error))
        return FALSE;
    step->batch_inputs = input.rank >= wanted.rank;
    return kl_walk_broadcast(&copy.walk, &step->shape, input, wanted, error) &&
           kl_nn_step_keep(step, copy);
}

static gboolean check_fill(const KlNnNode *node, GError **error)
{
    const KlTensor *value = kl_nn_node_list(node, "value");

    return !value || kl_shape_elements(value->shape) == 1 || kl_fail_attribute("value", error);
}

static KlDataType type_of_fill(const KlNnNode *node)
{
    const KlTensor *value = kl_nn_node_list(node, "value");

    return value ? value->data_type : KL_DATA_FLOAT32;
}

const KlOperator kl_op_expand = {
    .name = "Expand",
    .inputs = "ts",
    .outputs = "t",
    .plan = plan_expand,
    KL_COPY_BACKENDS,
};

const KlOperator kl_op_constant_of_shape = {
    .name = "ConstantOfShape",
    .inputs = "s",
    .outputs = "t",
    .attributes = "value:t",
    .check = check_fill,
    .result_type = type_of_fill,
};
