/* MatMul and Gemm: result = activation(alpha x a x b + beta x c). */
#include "nn/step.h"
#include "nn/walk.h"

enum {
    TASK_ROWS = 8 * KL_TILE_ROWS,
    /* On OpenCL, a work-item computes this many columns of this many rows... */
    BLOCK = 8,
    ITEM_ROWS = 4,
    /* ...unless that leaves a GPU with few items and long sums. Then a group shares each sum. */
    ENOUGH_ITEMS = 256,
};

/* kernels/nn/matmul.cl repeats it. Strides are in elements, and hide any transposition. */
typedef struct {
    KlWalk stack; /* which matrices of a and b make each matrix of the result */
    int matrices, b_matrices;
    int rows, columns, depth;
    int a_row_stride, a_depth_stride;
    int b_depth_stride, b_column_stride;
    int c_row_stride, c_column_stride;
    float alpha, beta;
    KlActivation activation;
} Product;

typedef struct {
    Product product;
    gboolean constant_b;
} Params;

static int count_panels(const Product *p)
{
    return kl_ceil_div(p->columns, KL_TILE_COLUMNS);
}

/* The fast backends read b from a table, in which its rows are padded to whole vectors. */
static gboolean keep_product(KlNnStep *step, const Product *p)
{
    Params params = { *p, step->inputs[1]->data != NULL };
    gint64 b_rows = (gint64)p->b_matrices * p->depth;

    params.product.activation = kl_nn_step_activation(step);
    if (step->backend == KL_BACKEND_CPU)
        step->table_floats = 1 + p->depth + b_rows * count_panels(p) * KL_TILE_COLUMNS;
    else if (step->backend == KL_BACKEND_OPENCL)
        step->table_floats = MAX(b_rows * kl_round_up(p->columns, BLOCK), BLOCK);
    step->scratch_bytes = sizeof(float) * TASK_ROWS * KL_TILE_COLUMNS;
    return kl_nn_step_keep(step, params);
}

static gboolean plan_gemm(KlNnStep *step, GError **error)
{
    KlShape a = step->inputs[0]->shape;
    KlShape b = step->inputs[1]->shape;
    KlShape c = kl_nn_step_input(step, 2) ? step->inputs[2]->shape : (KlShape){ 0 };
    int turn_a = kl_nn_node_int(step->node, "transA", 0) != 0;
    int turn_b = kl_nn_node_int(step->node, "transB", 0) != 0;
    int c_rows = c.rank == 2 ? c.dims[0] : 1;
    int c_columns = c.rank > 0 ? c.dims[c.rank - 1] : 1;
    Product p = {
        .stack = { 1, { 1 } },
        .matrices = 1,
        .b_matrices = 1,
        .rows = a.dims[turn_a],
        .columns = b.dims[!turn_b],
        .depth = a.dims[!turn_a],
        .a_row_stride = turn_a ? 1 : a.dims[1],
        .a_depth_stride = turn_a ? a.dims[1] : 1,
        .b_depth_stride = turn_b ? 1 : b.dims[1],
        .b_column_stride = turn_b ? b.dims[1] : 1,
        .c_row_stride = c_rows == 1 ? 0 : c_columns,
        .c_column_stride = c_columns != 1,
        .alpha = kl_nn_node_float(step->node, "alpha", 1),
        .beta = kl_nn_node_float(step->node, "beta", 1),
    };

    if (a.rank != 2 || b.rank != 2 || c.rank > 2 || b.dims[turn_b] != p.depth ||
        (c_rows != 1 && c_rows != p.rows) || (c_columns != 1 && c_columns != p.columns))
        return kl_nn_step_fail_shapes(step, error);
    step->shape = KL_SHAPE(p.rows, p.columns);
    step->batch_inputs = turn_a ? 0 : 1 | (c.rank == 2) << 2;
    return keep_product(step, &p);
}

/* The axes before the last two. */
static KlShape stack_of(KlShape shape)
{
    shape.rank = MAX(shape.rank - 2, 0);
    return shape;
}

/* As numpy.matmul: a vector is a matrix of one row on the left, and of one column on the right. */
static gboolean plan_mat_mul(KlNnStep *step, GError **error)
{
    KlShape a = step->inputs[0]->shape;
    KlShape b = step->inputs[1]->shape;
    Product p = { .a_depth_stride = 1, .b_column_stride = 1, .alpha = 1 };

    if (a.rank == 0 || b.rank == 0 || a.dims[a.rank - 1] != b.dims[MAX(b.rank - 2, 0)] ||
        !kl_walk_broadcast(&p.stack, &step->shape, stack_of(a), stack_of(b), NULL))
        return kl_nn_step_fail_shapes(step, error);
    p.matrices = kl_shape_elements(step->shape);
    p.b_matrices = kl_shape_elements(stack_of(b));
    p.rows = a.rank > 1 ? a.dims[a.rank - 2] : 1;
    p.columns = p.b_depth_stride = b.rank > 1 ? b.dims[b.rank - 1] : 1;
    p.depth = p.a_row_stride = a.dims[a.rank - 1];
    if (a.rank > 1)
        step->shape.dims[step->shape.rank++] = p.rows;
    if (b.rank > 1)
        step->shape.dims[step->shape.rank++] = p.columns;
    step->batch_inputs = (a.rank > 1 && a.rank >= b.rank) | (b.rank > 2 && b.rank >= a.rank) << 1;
    /* With one b for all, the stack of a is just one tall matrix. */
    if (p.b_matrices == 1) {
        p.rows *= p.matrices;
        p.matrices = 1;
    }
    return keep_product(step, &p);
}

static const float *matrix_of_a(const KlNnStep *step, int matrix)
{
    const Product *p = step->params;

    return (float *)step->inputs[0]->data +
           kl_walk_offset(&p->stack, 0, matrix) * p->rows * p->depth;
}

/* All but the activation. */
static float add_c(const KlNnStep *step, float sum, int row, int column)
{
    const Product *p = step->params;
    const float *c = kl_nn_step_floats(step, 2);

    return p->alpha * sum +
           (c ? p->beta * c[row * p->c_row_stride + column * p->c_column_stride] : 0);
}

static void run_reference(const KlNnStep *step)
{
    const Product *p = step->params;
    float *result = step->outputs[0]->data;

    for (int matrix = 0; matrix < p->matrices; matrix++) {
        const float *a = matrix_of_a(step, matrix);
        const float *b = (float *)step->inputs[1]->data +
                         kl_walk_offset(&p->stack, 1, matrix) * p->depth * p->columns;

        for (int row = 0; row < p->rows; row++) {
            for (int column = 0; column < p->columns; column++) {
                double sum = 0;

                for (int k = 0; k < p->depth; k++)
                    sum += (double)a[row * p->a_row_stride + k * p->a_depth_stride] *
                           b[k * p->b_depth_stride + column * p->b_column_stride];
                *result++ = kl_activate(p->activation, add_c(step, (float)sum, row, column));
            }
        }
    }
}

/* ---- cpu: the table holds the offsets of a panel's rows, and then b, cut into panels that are as
 * wide as a tile, so that a tile reads memory in order ---- */

static float *panel_at(const KlNnStep *step, int b_matrix, int panel)
{
    const Product *p = step->params;

    return (float *)step->table->data + p->depth +
           (gsize)(b_matrix * count_panels(p) + panel) * p->depth * KL_TILE_COLUMNS;
}

static void pack_panels(const KlNnStep *step)
{
    const Product *p = step->params;

    for (int k = 0; k < p->depth; k++)
        ((int *)step->table->data)[k] = k * KL_TILE_COLUMNS;
    for (int matrix = 0; matrix < p->b_matrices; matrix++) {
        const float *b = (float *)step->inputs[1]->data + matrix * p->depth * p->columns;
        float *to = panel_at(step, matrix, 0);

        for (int first = 0; first < p->columns; first += KL_TILE_COLUMNS) {
            for (int k = 0; k < p->depth; k++) {
                for (int x = first; x < first + KL_TILE_COLUMNS; x++)
                    *to++ = x < p->columns ? b[k * p->b_depth_stride + x * p->b_column_stride] : 0;
            }
        }
    }
}

/* A few rows of one panel of one matrix. */
static void run_task(const KlNnStep *step, int task, void *scratch)
{
    const Product *p = step->params;
    const KlTensorOps *ops = kl_nn_step_tensor_ops(step);
    int bands = kl_ceil_div(p->rows, TASK_ROWS);
    int panel = task % count_panels(p);
    int top = task / count_panels(p) % bands * TASK_ROWS;
    int matrix = task / count_panels(p) / bands;
    int left = panel * KL_TILE_COLUMNS;
    int width = MIN(KL_TILE_COLUMNS, p->columns - left);
    KlProduct product = {
        .rows = MIN(TASK_ROWS, p->rows - top),
        .depth = p->depth,
        .columns = kl_round_up(width, KL_COLUMN_MULTIPLE),
        .a = matrix_of_a(step, matrix) + top * p->a_row_stride,
        .a_row_stride = p->a_row_stride,
        .a_depth_stride = p->a_depth_stride,
        .b = panel_at(step, kl_walk_offset(&p->stack, 1, matrix), panel),
        .b_rows = step->table->data,
        .c = scratch,
    };

    ops->multiply(&product);
    for (int y = 0; y < product.rows; y++) {
        float *to =
            (float *)step->outputs[0]->data + (matrix * p->rows + top + y) * p->columns + left;

        for (int x = 0; x < width; x++)
            to[x] = add_c(step, product.c[y * product.columns + x], top + y, left + x);
        kl_nn_step_element_ops(step)->activate(to, to, width, 1, 0, p->activation);
    }
}

static void run_cpu(const KlNnStep *step)
{
    const Params *params = step->params;
    const Product *p = &params->product;

    if (!(step->has_run && params->constant_b))
        pack_panels(step);
    kl_nn_step_share(step, p->matrices * kl_ceil_div(p->rows, TASK_ROWS) * count_panels(p),
                     (double)kl_shape_elements(step->shape) * p->depth, run_task);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const Params *params = step->params;
    const Product *p = &params->product;
    cl_mem c = kl_tensor_memory(kl_nn_step_input(step, 2));
    int blocks = p->matrices * kl_ceil_div(p->columns, BLOCK);
    int items = blocks * kl_ceil_div(p->rows, ITEM_ROWS);
    gboolean shared = items < ENOUGH_ITEMS && p->depth >= KL_NN_GROUP;
    int group = kl_nn_step_group(step, error);

    if (!group)
        return FALSE;
    if (!(step->has_run && params->constant_b) &&
        !kl_nn_step_launch(step, "matmul_pack", (int)step->table_floats, error,
                           KL_ARG(step->inputs[1]->memory), KL_ARG(step->table->memory),
                           KL_ARG(*p)))
        return FALSE;
    return kl_nn_step_launch(step, shared ? "matmul_shared" : "matmul",
                             shared ? blocks * p->rows * group : items, error,
                             KL_ARG(step->inputs[0]->memory), KL_ARG(step->table->memory),
                             KL_ARG(c), KL_ARG(step->outputs[0]->memory), KL_ARG(*p));
}

const KlOperator kl_op_gemm = {
    .name = "Gemm",
    .fuses = TRUE,
    .inputs = "ff|f",
    .outputs = "f",
    .attributes = "alpha:f beta:f broadcast:i transA:i transB:i",
    .plan = plan_gemm,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};

const KlOperator kl_op_mat_mul = {
    .name = "MatMul",
    .fuses = TRUE,
    .inputs = "ff",
    .outputs = "f",
    .plan = plan_mat_mul,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};
