/* MatMul and Gemm: result = activation(alpha x a x b + beta x c). */
#include "nn/ops/matmul.h"

#include "nn/lower.h"

enum {
    /* On cpu, a task's rows of a and its results stay in the second-level cache. */
    TASK_A_FLOATS = 32 << 10,
    MIN_TASK_ROWS = 4 * KL_PANEL_ROWS,
    MAX_TASK_ROWS = 16 * KL_PANEL_ROWS,
    TASK_COLUMNS = 12 * KL_PANEL_COLUMNS,
    /* On OpenCL, a work-item computes this many columns of this many rows... */
    BLOCK = 8,
    ITEM_ROWS = 4,
    /* ...unless that leaves a GPU with few items and long sums. Then a group shares each sum. */
    ENOUGH_ITEMS = 256,
};

typedef struct {
    KlMatMul product;
    gboolean constant_b;
} Params;

/* The fast backends read b from a table, in which its rows are padded to whole vectors. */
static gboolean keep_product(KlNnStep *step, const KlMatMul *p)
{
    Params params = { *p, step->inputs[1]->data != NULL };
    gint64 b_rows = (gint64)p->b_matrices * p->depth;

    params.product.activation = kl_nn_step_activation(step);
    if (step->backend == KL_BACKEND_CPU)
        step->table_floats = MAX(p->b_matrices * kl_packed_floats(p->depth, p->columns), 1);
    else if (step->backend == KL_BACKEND_OPENCL)
        step->table_floats = MAX(b_rows * kl_round_up(p->columns, BLOCK), BLOCK);
    return kl_nn_step_keep(step, params);
}

/* The axes before the last two. */
static KlShape stack_of(KlShape shape)
{
    shape.rank = MAX(shape.rank - 2, 0);
    return shape;
}

/* Since opset 29, a may be a vector or a stack. A c that may be a stack too is added apart. */
static void lower_gemm(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlNnValue *c = kl_nn_node_input(node, 2);
    float beta = kl_nn_node_float(node, "beta", 1);

    if (beta == 0)
        g_ptr_array_set_size(node->inputs, 2);
    if (node->opset < 29 || beta == 0 || !c || (c->constant && c->constant->shape.rank <= 2))
        return;

    KlNnNode *product =
        kl_lower_prepend(model, node->op, kl_nn_node_input(node, 0), kl_nn_node_input(node, 1));

    kl_nn_node_copy_attributes(product, node);
    kl_nn_node_become(node, &kl_op_add, product->outputs[0],
                      kl_lower_compute(model, &kl_op_mul, c, kl_lower_number(model, beta)));
}

static gboolean plan_gemm(KlNnStep *step, GError **error)
{
    KlShape whole = step->inputs[0]->shape;
    KlShape a = KL_SHAPE(whole.rank > 1 ? whole.dims[whole.rank - 2] : 1,
                         whole.dims[MAX(whole.rank - 1, 0)]);
    KlShape b = step->inputs[1]->shape;
    KlShape c = kl_nn_step_input(step, 2) ? step->inputs[2]->shape : (KlShape){ 0 };
    int turn_a = kl_nn_node_int(step->node, "transA", 0) != 0 && whole.rank > 1;
    int turn_b = kl_nn_node_int(step->node, "transB", 0) != 0;
    int c_rows = c.rank == 2 ? c.dims[0] : 1;
    int c_columns = c.rank > 0 ? c.dims[c.rank - 1] : 1;
    KlMatMul p = {
        .matrices = kl_shape_elements(stack_of(whole)),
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

    if (whole.rank == 0 || (whole.rank != 2 && step->node->opset < 29) || b.rank != 2 ||
        c.rank > 2 || b.dims[turn_b] != p.depth || (c_rows != 1 && c_rows != p.rows) ||
        (c_columns != 1 && c_columns != p.columns))
        return kl_nn_step_fail_shapes(step, error);
    kl_walk_broadcast(&p.stack, &step->shape, stack_of(whole), (KlShape){ 0 }, NULL);
    if (whole.rank > 1)
        step->shape.dims[step->shape.rank++] = p.rows;
    step->shape.dims[step->shape.rank++] = p.columns;
    step->batch_inputs = whole.rank > 1 + turn_a ? 1 | (c.rank == whole.rank) << 2 : 0;
    return keep_product(step, &p);
}

/* As numpy.matmul: a vector is a matrix of one row on the left, and of one column on the right. */
static gboolean plan_mat_mul(KlNnStep *step, GError **error)
{
    KlShape a = step->inputs[0]->shape;
    KlShape b = step->inputs[1]->shape;
    KlMatMul p = {
        .a_depth_stride = 1, .b_column_stride = 1, .c_column_stride = 1, .alpha = 1, .beta = 1
    };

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

gboolean kl_mat_mul_absorb_bias(KlNnNode *self, const KlNnNode *next)
{
    const KlTensor *weights = kl_nn_node_constant(self, 1);
    KlNnValue *bias = kl_nn_node_input(next, kl_nn_node_input(next, 0) == self->outputs[0]);

    if (next->op != &kl_op_add || next->attributes->len > 0 || self->inputs->len > 2 || !weights ||
        weights->shape.rank != 2 || !bias->constant ||
        !kl_shape_equal(bias->constant->shape, KL_SHAPE(weights->shape.dims[1])))
        return FALSE;
    g_ptr_array_add(self->inputs, bias);
    return TRUE;
}

static const float *matrix_of_a(const KlNnStep *step, int matrix)
{
    const KlMatMul *p = step->params;

    return (float *)step->inputs[0]->data +
           kl_walk_offset(&p->stack, 0, matrix) * p->rows * p->depth;
}

/* All but the activation. */
static float add_c(const KlNnStep *step, float sum, int row, int column)
{
    const KlMatMul *p = step->params;
    const float *c = kl_nn_step_floats(step, 2);

    return p->alpha * sum +
           (c ? p->beta * c[row * p->c_row_stride + column * p->c_column_stride] : 0);
}

static void run_reference(const KlNnStep *step)
{
    const KlMatMul *p = step->params;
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

/* ---- cpu: the table holds each matrix of b, packed ---- */

static float *packed_at(const KlNnStep *step, int b_matrix, int column)
{
    const KlMatMul *p = step->params;

    return (float *)step->table->data + b_matrix * kl_packed_floats(p->depth, p->columns) +
           (gsize)column * p->depth;
}

static void pack_task(const KlNnStep *step, int task, void *scratch)
{
    const KlMatMul *p = step->params;
    int across = kl_ceil_div(p->columns, TASK_COLUMNS);
    int left = task % across * TASK_COLUMNS;
    KlMatrix b = { kl_nn_step_floats(step, 1) + task / across * p->depth * p->columns +
                       left * p->b_column_stride,
                   p->b_depth_stride, p->b_column_stride };

    kl_nn_step_matrix_ops(step)->pack(packed_at(step, task / across, left), b, p->depth,
                                      MIN(TASK_COLUMNS, p->columns - left));
}

static int count_task_rows(const KlMatMul *p)
{
    int rows = TASK_A_FLOATS / MAX(p->depth, 1) / KL_PANEL_ROWS * KL_PANEL_ROWS;

    return CLAMP(rows, MIN_TASK_ROWS, MAX_TASK_ROWS);
}

/* Whether the kernel can add c by itself. */
static gboolean adds_only_bias(const KlNnStep *step)
{
    const KlMatMul *p = step->params;

    return p->alpha == 1 && (!kl_nn_step_input(step, 2) ||
                             (p->beta == 1 && p->c_row_stride == 0 && p->c_column_stride == 1));
}

/* A rectangle of one matrix of the result. */
static void run_task(const KlNnStep *step, int task, void *scratch)
{
    const KlMatMul *p = step->params;
    const float *c = kl_nn_step_floats(step, 2);
    int task_rows = count_task_rows(p);
    int across = kl_ceil_div(p->columns, TASK_COLUMNS);
    int down = kl_ceil_div(p->rows, task_rows);
    int left = task % across * TASK_COLUMNS;
    int top = task / across % down * task_rows;
    int matrix = task / across / down;
    gboolean simple = adds_only_bias(step);
    KlPackedProduct product = {
        .rows = MIN(task_rows, p->rows - top),
        .depth = p->depth,
        .columns = MIN(TASK_COLUMNS, p->columns - left),
        .a = { matrix_of_a(step, matrix) + top * p->a_row_stride, p->a_row_stride,
               p->a_depth_stride },
        .b = packed_at(step, kl_walk_offset(&p->stack, 1, matrix), left),
        .bias = simple && c ? c + left : NULL,
        .c = (float *)step->outputs[0]->data + (matrix * p->rows + top) * p->columns + left,
        .c_row_stride = p->columns,
    };
    int together = across == 1 ? product.rows : 1;

    kl_nn_step_matrix_ops(step)->multiply(&product);
    for (int y = 0; !simple && y < product.rows; y++) {
        float *row = product.c + y * p->columns;

        for (int x = 0; x < product.columns; x++)
            row[x] = add_c(step, row[x], top + y, left + x);
    }
    for (int y = 0; step->node->activation && y < product.rows; y += together) {
        float *row = product.c + y * p->columns;

        kl_nn_step_element_ops(step)->activate(row, row, together * product.columns, 1, 0,
                                               p->activation);
    }
}

static void run_cpu(const KlNnStep *step)
{
    const Params *params = step->params;
    const KlMatMul *p = &params->product;
    int across = kl_ceil_div(p->columns, TASK_COLUMNS);
    double b_cost = (double)kl_shape_elements(step->inputs[1]->shape) * KL_COST_OF_ELEMENT;

    if (!(step->has_run && params->constant_b))
        kl_nn_step_share(step, p->b_matrices * across, b_cost, pack_task);
    kl_nn_step_share(step, p->matrices * kl_ceil_div(p->rows, count_task_rows(p)) * across,
                     (double)kl_shape_elements(step->shape) * (p->depth + KL_COST_OF_ELEMENT),
                     run_task);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const Params *params = step->params;
    const KlMatMul *p = &params->product;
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
    .lower = lower_gemm,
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
