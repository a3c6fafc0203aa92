/* Add, Sub, Mul, Div, Mod, Min, Max, Pow and PRelu, with broadcasting. */
#include "nn/lower.h"
#include "nn/step.h"
#include "nn/walk.h"

#define SHORT_ROW 32

static void lower(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlNnValue *b = kl_nn_node_input(node, 1);

    if (node->op == &kl_op_min || node->op == &kl_op_max)
        kl_lower_chain(model, node, node->op);
    else if (kl_nn_node_input(node, 0)->type == KL_TENSOR_FLOAT && b->type == KL_TENSOR_INT64)
        node->inputs->pdata[1] = kl_lower_compute_as(model, KL_DATA_FLOAT32, &kl_op_cast, b, NULL);
}

/* Up to opset 6, b could be lined up with other axes of a than the last: by an attribute, or in a
 * PRelu, with the channels. */
static gboolean line_up(const KlNnNode *node, KlShape a, KlShape *b, GError **error)
{
    gboolean by_channel = node->op == &kl_op_prelu && node->opset < 7 && b->rank == 1 && a.rank > 1;
    int axis = 0;

    if (b->rank == 0 || (!by_channel && !kl_nn_node_attribute(node, "axis")))
        return TRUE;
    if (!kl_resolve_axis(kl_nn_node_int(node, "axis", 1), a.rank, &axis, error))
        return FALSE;
    while (axis + b->rank < a.rank)
        b->dims[b->rank++] = 1;
    return TRUE;
}

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape a = step->inputs[0]->shape;
    KlShape b = step->inputs[1]->shape;
    KlWalk walk;

    if (!line_up(step->node, a, &b, error) || !kl_walk_broadcast(&walk, &step->shape, a, b, error))
        return FALSE;
    if (step->node->op == &kl_op_prelu && !kl_shape_equal(step->shape, a))
        return kl_nn_step_fail_shapes(step, error);
    step->batch_inputs = (a.rank >= b.rank) | (b.rank >= a.rank) << 1;
    step->scratch_bytes = sizeof(float) * 2 * KL_WALK_TILE_ELEMENTS;
    return kl_nn_step_keep(step, walk);
}

static KlBinary binary_of(const KlNnStep *step)
{
    if (step->node->op == &kl_op_mod && kl_nn_node_int(step->node, "fmod", 0) != 0)
        return KL_BINARY_FMOD;
    return step->node->op->variant;
}

/* The one mix of types that lower() leaves. Whole exponents give exact results. */
static gint64 power_of_integer(gint64 base, float exponent)
{
    if (exponent == floorf(exponent))
        return kl_power_int64(base, kl_truncate_to_int64(exponent));
    return kl_truncate_to_int64(pow((double)base, exponent));
}

static void run_reference(const KlNnStep *step)
{
    KlBinary binary = binary_of(step);
    const void *a = step->inputs[0]->data;
    const void *b = step->inputs[1]->data;
    KlTensor *result = step->outputs[0];

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++) {
        int from_a = kl_walk_offset(step->params, 0, i);
        int from_b = kl_walk_offset(step->params, 1, i);

        if (result->type == KL_TENSOR_FLOAT)
            ((float *)result->data)[i] = kl_activate(
                kl_nn_step_activation(step),
                kl_combine(binary, ((const float *)a)[from_a], ((const float *)b)[from_b]));
        else if (step->inputs[1]->type == KL_TENSOR_FLOAT)
            ((gint64 *)result->data)[i] =
                power_of_integer(((const gint64 *)a)[from_a], ((const float *)b)[from_b]);
        else
            ((gint64 *)result->data)[i] =
                kl_combine_int64(binary, ((const gint64 *)a)[from_a], ((const gint64 *)b)[from_b]);
    }
}

/* A tile of source @which as one long row, written out in @scratch unless it is one already. */
static const float *join_rows(const KlNnStep *step, int which, const float *source, KlWalkTile tile,
                              float *scratch)
{
    const int *strides = ((const KlWalk *)step->params)->strides[which];

    if (strides[0] == 1 && strides[1] == tile.width)
        return source;
    scratch += which * KL_WALK_TILE_ELEMENTS;
    kl_nn_step_element_ops(step)->copy_block(scratch, tile.width, source, strides[0], strides[1],
                                             tile.width, tile.rows);
    return scratch;
}

static void run_tile(const KlNnStep *step, int task, void *scratch)
{
    const KlElementOps *ops = kl_nn_step_element_ops(step);
    const KlWalk *walk = step->params;
    KlWalkTile tile = kl_walk_tile(walk, task);
    KlBinary binary = binary_of(step);
    const float *a = kl_nn_step_floats(step, 0) + kl_walk_offset(walk, 0, tile.first);
    const float *b = kl_nn_step_floats(step, 1) + kl_walk_offset(walk, 1, tile.first);
    float *result = (float *)step->outputs[0]->data + tile.first;
    int count = tile.width * tile.rows; /* a tile of several rows has whole ones */

    if (tile.width < SHORT_ROW) {
        ops->combine(result, join_rows(step, 0, a, tile, scratch), 1,
                     join_rows(step, 1, b, tile, scratch), 1, count, binary);
    } else {
        for (int y = 0; y < tile.rows; y++)
            ops->combine(result + y * tile.width, a + y * walk->strides[0][1], walk->strides[0][0],
                         b + y * walk->strides[1][1], walk->strides[1][0], tile.width, binary);
    }
    if (step->node->activation)
        ops->activate(result, result, count, 1, 0, kl_nn_step_activation(step));
}

static void run_cpu(const KlNnStep *step)
{
    if (step->outputs[0]->type == KL_TENSOR_INT64)
        run_reference(step);
    else
        kl_nn_step_share(step, kl_walk_count_tiles(step->params),
                         (double)kl_shape_elements(step->shape) * KL_COST_OF_ELEMENT, run_tile);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const KlWalk *walk = step->params;
    KlActivation activation = kl_nn_step_activation(step);
    int count = kl_shape_elements(step->shape);
    int binary = binary_of(step);
    const char *kernel = "binary";

    if (step->outputs[0]->type == KL_TENSOR_INT64)
        kernel = step->inputs[1]->type == KL_TENSOR_INT64 ? "binary_int64" : "power_of_integer";
    return kl_nn_step_launch(step, kernel, count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->inputs[1]->memory), KL_ARG(step->outputs[0]->memory),
                             KL_ARG(*walk), KL_ARG(count), KL_ARG(binary), KL_ARG(activation));
}

#define BINARY(operator_name, binary, letters, attribute_list)                                     \
    {                                                                                              \
        .name = (operator_name), .since = 6, .variant = (binary), .fuses = TRUE,                   \
        .inputs = (letters), .outputs = "t", .attributes = (attribute_list), .plan = plan,         \
        .lower = lower, .reference = run_reference, .cpu = run_cpu, .opencl = run_opencl,          \
    }
#define OLD_BROADCASTING "axis:i broadcast:i"

const KlOperator kl_op_add = BINARY("Add", KL_BINARY_ADD, "tt", OLD_BROADCASTING);
const KlOperator kl_op_sub = BINARY("Sub", KL_BINARY_SUB, "tt", OLD_BROADCASTING);
const KlOperator kl_op_mul = BINARY("Mul", KL_BINARY_MUL, "tt", OLD_BROADCASTING);
const KlOperator kl_op_div = BINARY("Div", KL_BINARY_DIV, "tt", OLD_BROADCASTING);
const KlOperator kl_op_mod = BINARY("Mod", KL_BINARY_MOD, "tt", "fmod:i");
const KlOperator kl_op_pow = BINARY("Pow", KL_BINARY_POW, "ta", OLD_BROADCASTING);
const KlOperator kl_op_max = BINARY("Max", KL_BINARY_MAX, "t+", NULL);
const KlOperator kl_op_min = BINARY("Min", KL_BINARY_MIN, "t+", NULL);
const KlOperator kl_op_prelu = BINARY("PRelu", KL_BINARY_PRELU, "ff", NULL);
