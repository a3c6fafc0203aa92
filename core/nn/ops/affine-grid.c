/* AffineGrid makes a grid for GridSample. It is a MatMul of the points of an even grid with each
 * image's matrix:
 *
 *     [height, width, 3] x [images, 1, 3, 2]     and likewise with a depth */
#include "nn/lower.h"
#include "nn/step.h"

/* Input 0 is [images, channels, height, width]. A point is x, y and 1. */
static gboolean plan_points(KlNnStep *step, GError **error)
{
    const gint64 *size = step->inputs[0]->data;
    int axes = kl_shape_elements(step->inputs[0]->shape) - 2;
    gint64 dims[KL_MAX_RANK];

    if (axes != 2 && axes != 3)
        return kl_fail_list("size", error);
    memcpy(dims, size + 2, axes * sizeof *dims);
    dims[axes] = axes + 1;
    return kl_shape_init(&step->shape, dims, axes + 1, error);
}

/* From -1 to 1 lie either the centres of the outer pixels, or their outer edges. */
static float coordinate(int index, int length, gboolean align_corners)
{
    if (align_corners)
        return length > 1 ? (float)(2.0 * index / (length - 1) - 1) : -1;
    return (float)((2.0 * index + 1) / length - 1);
}

static void run_points(const KlNnStep *step)
{
    gboolean align_corners = kl_nn_node_int(step->node, "align_corners", 0) != 0;
    const int *dims = step->shape.dims;
    int axes = step->shape.rank - 1;
    float *to = step->outputs[0]->data;

    for (int i = 0, count = kl_shape_product(step->shape, 0, axes); i < count; i++) {
        for (int axis = axes - 1, rest = i; axis >= 0; rest /= dims[axis--])
            *to++ = coordinate(rest % dims[axis], dims[axis], align_corners);
        *to++ = 1;
    }
}

static const KlOperator points = {
    .name = "AffineGrid",
    .kind = KL_OPERATOR_STATIC,
    .inputs = "s",
    .plan = plan_points,
    .reference = run_points,
};

/* Input 0 is the transposed matrices, and input 1 the size. */
static gboolean plan_matrices(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    int axes = kl_shape_elements(step->inputs[1]->shape) - 2;
    int images = input.dims[0];

    if (!kl_shape_equal(input, KL_SHAPE(images, axes + 1, axes)))
        return kl_nn_step_fail_shapes(step, error);
    step->shape = axes == 2 ? KL_SHAPE(images, 1, 3, 2) : KL_SHAPE(images, 1, 1, 4, 3);
    return TRUE;
}

static const KlOperator view_as_matrices = {
    .name = "AffineGrid",
    .kind = KL_OPERATOR_VIEW,
    .inputs = "fs",
    .plan = plan_matrices,
};

static void lower(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlNnValue *size = kl_nn_node_input(node, 1);
    KlNnNode *grid = kl_lower_prepend(model, &points, size, NULL);
    KlNnNode *turn = kl_lower_prepend(model, &kl_op_transpose, kl_nn_node_input(node, 0), NULL);

    grid->outputs[0] = kl_model_add_value(model, KL_TENSOR_FLOAT, NULL);
    kl_nn_node_copy_attributes(grid, node);
    kl_nn_node_set_tensor(
        turn, "perm",
        kl_tensor_new_from(KL_TENSOR_INT64, KL_SHAPE(3), (gint64[]){ 0, 2, 1 }, NULL));
    kl_nn_node_become(node, &kl_op_mat_mul, grid->outputs[0],
                      kl_lower_compute(model, &view_as_matrices, turn->outputs[0], size));
}

const KlOperator kl_op_affine_grid = {
    .name = "AffineGrid",
    .inputs = "fs",
    .outputs = "f",
    .attributes = "align_corners:i",
    .lower = lower,
};
