/* MaxPool and AveragePool. */
#include "nn/ops/window.h"

#define POOL_ATTRIBUTES KL_WINDOW_ATTRIBUTES " ceil_mode:i"
#define COST_PER_INPUT 16
#define SMALL_PLANE 4096 /* floats; a few of them fit the first-level cache */
#define SMALL_STRIDE 4

/* kernels/nn/pool.cl repeats it. */
typedef struct {
    KlNnWindow window;
    int planes;
    int binary;        /* how taps combine: KL_BINARY_MAX, or KL_BINARY_ADD for a mean */
    int count_padding; /* in a mean */
    int column_major;  /* for the indices of the maxima */
} Pool;

static gboolean check(const KlNnNode *node, GError **error)
{
    if (!kl_nn_node_list(node, "kernel_shape"))
        return kl_fail_attribute("kernel_shape", error);
    return kl_nn_window_check(node, error);
}

/* Whether there are several windows, close together, and none of them reaches the padding. */
static gboolean is_dense(const KlNnWindowAxis *axis)
{
    return axis->pad == 0 && axis->output > 1 && axis->stride <= SMALL_STRIDE &&
           kl_nn_window_position(axis, axis->output - 1, axis->kernel - 1) < axis->input;
}

static gboolean suits_whole_planes(const KlNnWindow *window)
{
    const KlNnWindowAxis *z = &window->axes[KL_Z];

    return z->input == 1 && z->pad == 0 && z->output == 1 && z->kernel == 1 &&
           kl_nn_window_inputs(window) <= SMALL_PLANE && is_dense(&window->axes[KL_Y]) &&
           is_dense(&window->axes[KL_X]);
}

static gboolean keep_pool(KlNnStep *step, const KlNnWindow *window)
{
    Pool pool = {
        .window = *window,
        .planes = kl_shape_product(step->shape, 0, 2),
        .binary = step->node->op->variant,
        .count_padding = kl_nn_node_int(step->node, "count_include_pad", 0) != 0,
        .column_major = kl_nn_node_int(step->node, "storage_order", 0) != 0,
    };

    step->batch_inputs = step->node->outputs[1] ? 0 : 1; /* indices count through the batch */
    step->scratch_bytes =
        sizeof(float) * 2 * (suits_whole_planes(window) ? SMALL_PLANE : window->axes[KL_X].input);
    return kl_nn_step_keep(step, pool);
}

static gboolean plan(KlNnStep *step, GError **error)
{
    KlNnWindow window;

    return kl_nn_window_plan(&window, step, NULL, error) && keep_pool(step, &window);
}

/* What a mean divides by, along one axis. */
static float count_taps(const Pool *pool, int which, int output)
{
    const KlNnWindowAxis *axis = &pool->window.axes[which];
    KlSpan taps = pool->count_padding ? kl_nn_window_taps_within(axis, output, -axis->pad,
                                                                 axis->input + axis->pad_end)
                                      : kl_nn_window_taps(axis, output);

    return (float)MAX(taps.end - taps.first, 1);
}

static int stored_index(const Pool *pool, int index)
{
    const KlNnWindowAxis *axes = pool->window.axes;
    int x = index % axes[KL_X].input;
    int y = index / axes[KL_X].input % axes[KL_Y].input;
    int z = index / axes[KL_X].input / axes[KL_Y].input;

    return pool->column_major ? (x * axes[KL_Y].input + y) * axes[KL_Z].input + z : index;
}

/* Output @index of one channel. Sets @winner to the input that is the maximum. */
static float pool_one(const Pool *pool, const float *input, int index, int *winner)
{
    int at[KL_WINDOW_AXES];
    float max = -INFINITY;
    double sum = 0;

    kl_nn_window_locate(&pool->window, index, at);

    KlSpan z = kl_nn_window_taps(&pool->window.axes[KL_Z], at[KL_Z]);
    KlSpan y = kl_nn_window_taps(&pool->window.axes[KL_Y], at[KL_Y]);
    KlSpan x = kl_nn_window_taps(&pool->window.axes[KL_X], at[KL_X]);

    for (int kz = z.first; kz < z.end; kz++) {
        for (int ky = y.first; ky < y.end; ky++) {
            for (int kx = x.first; kx < x.end; kx++) {
                int from = kl_nn_window_index(&pool->window, at, kz, ky, kx);

                sum += input[from];
                if (input[from] > max) {
                    max = input[from];
                    *winner = from;
                }
            }
        }
    }
    for (int i = 0; i < KL_WINDOW_AXES; i++)
        sum /= count_taps(pool, i, at[i]);
    return pool->binary == KL_BINARY_MAX ? max : (float)sum;
}

static void run_reference(const KlNnStep *step)
{
    const Pool *pool = step->params;
    const float *input = step->inputs[0]->data;
    float *output = step->outputs[0]->data;
    gint64 *indices = step->outputs[1] ? step->outputs[1]->data : NULL;

    for (int plane = 0; plane < pool->planes; plane++) {
        int start = plane * kl_nn_window_inputs(&pool->window);

        for (int i = 0; i < kl_nn_window_outputs(&pool->window); i++) {
            int winner = 0;

            *output++ = pool_one(pool, input + start, i, &winner);
            if (indices)
                *indices++ = start + stored_index(pool, winner);
        }
    }
}

/* ---- cpu: whole rows are combined with vectors, and then the taps along the one that is left ----
 */

/* Combines @count places of @input with those at the other taps, which are @step_floats apart. */
static const float *combine_taps(const KlNnStep *step, float *scratch, const float *input,
                                 int count, int taps, gsize step_floats)
{
    const Pool *pool = step->params;

    for (int tap = 1; tap < taps; tap++)
        kl_nn_step_element_ops(step)->combine(scratch, tap > 1 ? scratch : input, 1,
                                              input + tap * step_floats, 1, count, pool->binary);
    return taps > 1 ? scratch : input;
}

static inline void pool_one_by_one(const Pool *pool, float *output, const float *row,
                                   KlSpan outputs, KlBinary binary, float rows)
{
    KlNnWindowAxis axis = pool->window.axes[KL_X];

    for (int x = outputs.first; x < outputs.end; x++) {
        KlSpan taps = kl_nn_window_taps(&axis, x);
        float result = binary == KL_BINARY_MAX ? -INFINITY : 0;

        for (int tap = taps.first; tap < taps.end; tap++)
            result = kl_combine(binary, result, row[kl_nn_window_position(&axis, x, tap)]);
        output[x] = binary == KL_BINARY_MAX ? result : result / (rows * count_taps(pool, KL_X, x));
    }
}

/* The outputs whose windows do not reach the padding, if they are close together. */
static KlSpan dense_outputs(const KlNnWindowAxis *axis)
{
    int room = axis->input + axis->pad - (axis->kernel - 1) * axis->dilation;
    KlSpan dense = { kl_ceil_div(axis->pad, axis->stride),
                     MIN(kl_ceil_div(room, axis->stride), axis->output) };

    return dense.first < dense.end && axis->stride <= SMALL_STRIDE ? dense : (KlSpan){ 0 };
}

/* For those, vectors make a window at every place, of which we pick ours. */
static void pool_along_row(const KlNnStep *step, float *output, const float *row, float rows,
                           float *scratch)
{
    const KlElementOps *ops = kl_nn_step_element_ops(step);
    const Pool *pool = step->params;
    const KlNnWindowAxis *axis = &pool->window.axes[KL_X];
    KlSpan dense = dense_outputs(axis);
    int count = dense.end - dense.first;

    pool_one_by_one(pool, output, row, (KlSpan){ 0, dense.first }, pool->binary, rows);
    pool_one_by_one(pool, output, row, (KlSpan){ dense.end, axis->output }, pool->binary, rows);
    if (count == 0)
        return;
    row = combine_taps(step, scratch, row + kl_nn_window_position(axis, dense.first, 0),
                       (count - 1) * axis->stride + 1, axis->kernel, axis->dilation);
    output += dense.first;
    ops->copy_block(output, count, row, axis->stride, 0, count, 1);
    if (pool->binary == KL_BINARY_ADD)
        ops->activate(output, output, count, 1 / (rows * (float)axis->kernel), 0,
                      (KlActivation){ 0 });
}

/* Combines the input rows under one row of outputs, in @scratch if there are several. */
static const float *pool_rows(const KlNnStep *step, const float *input, int z, int y,
                              float *scratch)
{
    const Pool *pool = step->params;
    const KlNnWindowAxis *axes = pool->window.axes;
    KlSpan slices = kl_nn_window_taps(&axes[KL_Z], z);
    KlSpan rows = kl_nn_window_taps(&axes[KL_Y], y);
    int width = axes[KL_X].input;
    const float *result = scratch;
    int n_rows = 0;

    for (int kz = slices.first; kz < slices.end; kz++) {
        for (int ky = rows.first; ky < rows.end; ky++) {
            int row = kl_nn_window_position(&axes[KL_Z], z, kz) * axes[KL_Y].input +
                      kl_nn_window_position(&axes[KL_Y], y, ky);

            if (n_rows > 0)
                kl_nn_step_element_ops(step)->combine(scratch, result, 1, input + row * width, 1,
                                                      width, pool->binary);
            result = n_rows++ > 0 ? scratch : input + row * width;
        }
    }
    for (int x = 0; n_rows == 0 && x < width; x++)
        scratch[x] = pool->binary == KL_BINARY_MAX ? -INFINITY : 0;
    return result;
}

static void run_plane(const KlNnStep *step, int plane, void *scratch)
{
    const Pool *pool = step->params;
    const KlNnWindowAxis *axes = pool->window.axes;
    const float *input =
        (float *)step->inputs[0]->data + plane * kl_nn_window_inputs(&pool->window);
    float *output = (float *)step->outputs[0]->data + plane * kl_nn_window_outputs(&pool->window);

    for (int z = 0; z < axes[KL_Z].output; z++) {
        for (int y = 0; y < axes[KL_Y].output; y++, output += axes[KL_X].output) {
            pool_along_row(step, output, pool_rows(step, input, z, y, scratch),
                           count_taps(pool, KL_Z, z) * count_taps(pool, KL_Y, y),
                           (float *)scratch + axes[KL_X].input);
        }
    }
}

/* ---- cpu, where rows are too short for that: the plane is read as one long row and combined with
 * itself, shifted by each tap. That gives a window at every place, of which we pick ours. ---- */

static void run_whole_plane(const KlNnStep *step, int plane, void *scratch)
{
    const Pool *pool = step->params;
    KlNnWindowAxis y = pool->window.axes[KL_Y];
    KlNnWindowAxis x = pool->window.axes[KL_X];
    const float *input = (float *)step->inputs[0]->data + plane * y.input * x.input;
    float *output = (float *)step->outputs[0]->data + plane * y.output * x.output;
    int count = ((y.output - 1) * y.stride + 1) * x.input;
    const float *columns =
        combine_taps(step, scratch, input, count, y.kernel, (gsize)y.dilation * x.input);
    const float *windows = combine_taps(step, (float *)scratch + SMALL_PLANE, columns,
                                        count - (x.kernel - 1) * x.dilation, x.kernel, x.dilation);

    for (int row = 0; row < y.output; row++) {
        for (int column = 0; column < x.output; column++)
            output[row * x.output + column] = windows[row * y.stride * x.input + column * x.stride];
    }
    if (pool->binary == KL_BINARY_ADD)
        kl_nn_step_element_ops(step)->activate(output, output, y.output * x.output,
                                               1.0f / (float)(y.kernel * x.kernel), 0,
                                               (KlActivation){ 0 });
}

static void run_cpu(const KlNnStep *step)
{
    const Pool *pool = step->params;
    double inputs = kl_shape_elements(step->inputs[0]->shape);

    if (step->outputs[1])
        run_reference(step);
    else
        kl_nn_step_share(step, pool->planes, inputs * COST_PER_INPUT,
                         suits_whole_planes(&pool->window) ? run_whole_plane : run_plane);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const Pool *pool = step->params;
    cl_mem indices = kl_tensor_memory(step->outputs[1]);

    return kl_nn_step_launch(step, "pool", kl_shape_elements(step->shape), error,
                             KL_ARG(step->inputs[0]->memory), KL_ARG(step->outputs[0]->memory),
                             KL_ARG(indices), KL_ARG(*pool));
}

const KlOperator kl_op_max_pool = {
    .name = "MaxPool",
    .variant = KL_BINARY_MAX,
    .inputs = "f",
    .outputs = "fi",
    .attributes = POOL_ATTRIBUTES " storage_order:i",
    .check = check,
    .plan = plan,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};

const KlOperator kl_op_average_pool = {
    .name = "AveragePool",
    .variant = KL_BINARY_ADD,
    .inputs = "f",
    .outputs = "f",
    .attributes = POOL_ATTRIBUTES " count_include_pad:i",
    .check = check,
    .plan = plan,
    .reference = run_reference,
    .cpu = run_cpu,
    .opencl = run_opencl,
};
