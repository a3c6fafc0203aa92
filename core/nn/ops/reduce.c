/* The Reduce operators, the global pools, and InstanceStatistics. */
#include "nn/ops/reduce.h"

enum {
    SUM,
    MEAN,
    STATISTICS, /* the mean, and then the variance */
    GREATEST,
    LEAST,
    PRODUCT,
};

enum {
    /* On cpu, floats are added in pieces of this many, and the pieces as doubles. */
    PIECE = 1024,
    FEW_LANES = 32,
    MANY_LANES = 256,
    /* On OpenCL, a work-item adds this many terms, unless that cuts a sum into too many parts. */
    ITEM_TERMS = 32,
    MAX_PARTS = 1024,
};

/* One launch. kernels/nn/reduce.cl repeats it. */
typedef struct {
    KlWalk sums, terms;
    int n_sums, n_terms;
    int lanes;  /* the work-items of a group that share a sum */
    int across; /* neighbouring items have neighbouring sums, rather than neighbouring terms */
    int parts;  /* the groups that share a sum, each with a result of its own */
    int spacing, offset; /* of the results */
    float divisor;
    int binary;  /* that takes in a term */
    float start; /* the result of no terms */
} Pass;

/* ---- Planning ---- */

static gboolean sums_are_neighbours(const KlReduce *reduce)
{
    return reduce->sums.strides[0][0] == 1;
}

/* Whichever lie together in memory, sums or terms, go to neighbouring items. */
static Pass plan_pass(const KlReduce *reduce, int max_parts)
{
    Pass pass = { reduce->sums,    reduce->terms, reduce->n_sums,
                  reduce->n_terms, .lanes = 1,    .across = sums_are_neighbours(reduce),
                  .spacing = 1,    .divisor = 1 };
    int most = pass.across ? KL_NN_GROUP / MAX(reduce->sums.dims[0], 1) : KL_NN_GROUP;

    while (2 * pass.lanes <= MIN(most, reduce->n_terms))
        pass.lanes *= 2;
    pass.parts = CLAMP(reduce->n_terms / (pass.lanes * ITEM_TERMS), 1, max_parts);
    return pass;
}

static KlReduce split_axes(KlShape input, guint axes)
{
    KlReduce reduce = { axes };
    KlShape kept = input;
    KlShape summed = input;
    int strides[KL_MAX_RANK] = { 0 };

    for (int i = 0; i < input.rank; i++) {
        (axes >> i & 1 ? &kept : &summed)->dims[i] = 1;
        strides[i] = kl_shape_product(input, i + 1, input.rank);
    }
    kl_walk_strided(&reduce.sums, kept, strides);
    kl_walk_strided(&reduce.terms, summed, strides);
    reduce.n_sums = kl_shape_elements(kept);
    reduce.n_terms = kl_shape_elements(summed);
    return reduce;
}

gboolean kl_reduce_plan(KlNnStep *step, guint axes, gboolean keep_axes)
{
    KlShape input = step->inputs[0]->shape;
    KlReduce reduce = split_axes(input, axes);
    int parts = plan_pass(&reduce, MAX_PARTS).parts;

    for (int i = 0; i < input.rank; i++) {
        if (keep_axes || !(axes >> i & 1))
            step->shape.dims[step->shape.rank++] = axes >> i & 1 ? 1 : input.dims[i];
    }
    if (step->backend == KL_BACKEND_OPENCL && parts > 1)
        step->table_floats = (gint64)reduce.n_sums * parts;
    step->scratch_bytes = sizeof(double) * KL_WALK_TILE_ELEMENTS;
    step->batch_inputs = !(axes & 1);
    return kl_nn_step_keep(step, reduce);
}

static gboolean plan(KlNnStep *step, GError **error)
{
    const KlTensor *list = kl_nn_step_list(step, 1, "axes");
    KlAxes axes = { 0 };

    if (list && kl_shape_elements(list->shape) == 0)
        list = NULL;
    if ((list || !kl_nn_node_int(step->node, "noop_with_empty_axes", 0)) &&
        !kl_resolve_axes(list, step->inputs[0]->shape.rank, &axes, error))
        return FALSE;
    return kl_reduce_plan(step, axes.bits, kl_nn_node_int(step->node, "keepdims", 1) != 0);
}

/* Over each channel of each image. */
static gboolean plan_planes(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;

    if (input.rank < 3 || kl_shape_product(input, 2, input.rank) == 0)
        return kl_nn_step_fail_shapes(step, error);
    kl_reduce_plan(step, (1U << input.rank) - 4, TRUE);
    if (step->node->op->variant == STATISTICS)
        step->shape = KL_SHAPE(input.dims[0], input.dims[1], 2);
    return TRUE;
}

static int divisor(const KlNnStep *step)
{
    int variant = step->node->op->variant;

    return variant == MEAN || variant == STATISTICS ? ((const KlReduce *)step->params)->n_terms : 1;
}

static KlBinary binary_of(const KlNnStep *step)
{
    switch (step->node->op->variant) {
    case GREATEST:
        return KL_BINARY_MAX;
    case LEAST:
        return KL_BINARY_MIN;
    case PRODUCT:
        return KL_BINARY_MUL;
    default:
        return KL_BINARY_ADD;
    }
}

/* The result of no terms, for integers and booleans. */
static gint64 whole_start(const KlNnStep *step)
{
    const KlDataTypeInfo *type = kl_data_type_info(step->node->outputs[0]->data_type);
    int variant = step->node->op->variant;

    return variant == GREATEST ? type->low : variant == LEAST ? type->high : variant == PRODUCT;
}

static float real_start(const KlNnStep *step)
{
    int variant = step->node->op->variant;

    if (step->node->outputs[0]->data_type != KL_DATA_BOOL &&
        (variant == GREATEST || variant == LEAST))
        return variant == GREATEST ? -INFINITY : INFINITY;
    return (float)whole_start(step);
}

/* ---- reference ---- */

static void reduce_integers(const KlNnStep *step)
{
    const KlReduce *reduce = step->params;
    const gint64 *input = step->inputs[0]->data;

    for (int i = 0; i < reduce->n_sums; i++) {
        int first = kl_walk_offset(&reduce->sums, 0, i);
        gint64 sum = whole_start(step);

        for (int j = 0; j < reduce->n_terms; j++)
            sum = kl_combine_int64(binary_of(step), sum,
                                   input[first + kl_walk_offset(&reduce->terms, 0, j)]);
        ((gint64 *)step->outputs[0]->data)[i] = kl_combine_int64(KL_BINARY_DIV, sum, divisor(step));
    }
}

static void reduce_floats(const KlNnStep *step)
{
    const KlReduce *reduce = step->params;
    float *output = step->outputs[0]->data;

    for (int i = 0; i < reduce->n_sums; i++) {
        const float *terms = kl_nn_step_floats(step, 0) + kl_walk_offset(&reduce->sums, 0, i);
        double sum = 0;
        double squares = 0;

        for (int j = 0; j < reduce->n_terms; j++)
            sum += terms[kl_walk_offset(&reduce->terms, 0, j)];
        sum /= divisor(step);
        *output++ = (float)sum;
        if (step->node->op->variant != STATISTICS)
            continue;
        for (int j = 0; j < reduce->n_terms; j++)
            squares += (terms[j] - sum) * (terms[j] - sum);
        *output++ = (float)(squares / reduce->n_terms);
    }
}

/* For what is not added up. */
static void combine_floats(const KlNnStep *step)
{
    const KlReduce *reduce = step->params;

    for (int i = 0; i < reduce->n_sums; i++) {
        const float *terms = kl_nn_step_floats(step, 0) + kl_walk_offset(&reduce->sums, 0, i);
        float result = real_start(step);

        for (int j = 0; j < reduce->n_terms; j++)
            result =
                kl_combine(binary_of(step), result, terms[kl_walk_offset(&reduce->terms, 0, j)]);
        ((float *)step->outputs[0]->data)[i] = result;
    }
}

static void run_reference(const KlNnStep *step)
{
    if (step->outputs[0]->type == KL_TENSOR_INT64)
        reduce_integers(step);
    else if (binary_of(step) == KL_BINARY_ADD)
        reduce_floats(step);
    else
        combine_floats(step);
}

/* ---- cpu ---- */

/* One sum, whose terms come in runs of neighbours. */
static void sum_along(const KlNnStep *step, int task, void *scratch)
{
    const KlReduce *reduce = step->params;
    const float *input = kl_nn_step_floats(step, 0) + kl_walk_offset(&reduce->sums, 0, task);
    int length = reduce->terms.dims[0];
    double sum = 0;

    for (int i = 0; i < reduce->n_terms; i += length) {
        const float *run = input + kl_walk_offset(&reduce->terms, 0, i);

        for (int first = 0; first < length; first += PIECE)
            sum += kl_nn_step_element_ops(step)->sum(run + first, MIN(PIECE, length - first));
    }
    ((float *)step->outputs[0]->data)[task] = (float)(sum / divisor(step));
}

/* A tile of sums, which each row of terms adds to side by side. */
static void sum_across(const KlNnStep *step, int task, void *scratch)
{
    const KlReduce *reduce = step->params;
    KlWalkTile tile = kl_walk_tile(&reduce->sums, task);
    double factor = 1.0 / divisor(step);
    double *sums = scratch;

    for (int y = 0; y < tile.rows; y++, tile.first += tile.width) {
        const float *input =
            kl_nn_step_floats(step, 0) + kl_walk_offset(&reduce->sums, 0, tile.first);
        float *output = (float *)step->outputs[0]->data + tile.first;

        memset(sums, 0, sizeof *sums * tile.width);
        for (int i = 0; i < reduce->n_terms; i += reduce->terms.dims[0])
            kl_nn_step_element_ops(step)->sum_rows(
                sums, input + kl_walk_offset(&reduce->terms, 0, i), reduce->terms.strides[0][0],
                tile.width, reduce->terms.dims[0]);
        for (int x = 0; x < tile.width; x++)
            output[x] = (float)(sums[x] * factor);
    }
}

/* As sum_along(), for what is not added up: into a few lanes side by side, and then of those. */
static void combine_along(const KlNnStep *step, int task, void *scratch)
{
    const KlReduce *reduce = step->params;
    const float *input = kl_nn_step_floats(step, 0) + kl_walk_offset(&reduce->sums, 0, task);
    KlBinary binary = binary_of(step);
    int length = reduce->terms.dims[0];
    int width = MIN(length, length < PIECE ? FEW_LANES : MANY_LANES);
    float result = real_start(step);
    float *lanes = scratch;

    for (int x = 0; x < width; x++)
        lanes[x] = result;
    for (int i = 0; i < reduce->n_terms; i += length) {
        const float *run = input + kl_walk_offset(&reduce->terms, 0, i);

        for (int first = 0; first < length; first += width)
            kl_nn_step_element_ops(step)->combine(lanes, lanes, 1, run + first, 1,
                                                  MIN(width, length - first), binary);
    }
    for (int x = 0; x < width; x++)
        result = kl_combine(binary, result, lanes[x]);
    ((float *)step->outputs[0]->data)[task] = result;
}

/* Likewise for sum_across(). */
static void combine_across(const KlNnStep *step, int task, void *scratch)
{
    const KlReduce *reduce = step->params;
    KlWalkTile tile = kl_walk_tile(&reduce->sums, task);
    float start = real_start(step);

    for (int y = 0; y < tile.rows; y++, tile.first += tile.width) {
        const float *input =
            kl_nn_step_floats(step, 0) + kl_walk_offset(&reduce->sums, 0, tile.first);
        float *output = (float *)step->outputs[0]->data + tile.first;

        for (int x = 0; x < tile.width; x++)
            output[x] = start;
        for (int i = 0; i < reduce->n_terms; i++)
            kl_nn_step_element_ops(step)->combine(output, output, 1,
                                                  input + kl_walk_offset(&reduce->terms, 0, i), 1,
                                                  tile.width, binary_of(step));
    }
}

/* Reads memory once: each piece is measured about its own mean while it is in the cache, and then
 * joins those before it. */
static void measure_plane(const KlNnStep *step, int plane, void *scratch)
{
    const KlElementOps *ops = kl_nn_step_element_ops(step);
    int size = ((const KlReduce *)step->params)->n_terms;
    const float *input = kl_nn_step_floats(step, 0) + plane * size;
    float *output = (float *)step->outputs[0]->data + 2 * plane;
    double mean = 0;
    double squares = 0;

    for (int done = 0; done < size; done += PIECE) {
        int count = MIN(PIECE, size - done);
        float own_mean = ops->sum(input + done, count) / (float)count;
        double gap = own_mean - mean;
        double share = (double)count / (done + count);

        squares += ops->sum_squares(input + done, count, own_mean) + gap * gap * done * share;
        mean += gap * share;
    }
    output[0] = (float)mean;
    output[1] = (float)(squares / size);
}

static void run_cpu(const KlNnStep *step)
{
    const KlReduce *reduce = step->params;
    double cost = (double)reduce->n_sums * reduce->n_terms * KL_COST_OF_ELEMENT / 2;
    gboolean adds = binary_of(step) == KL_BINARY_ADD;

    if (step->outputs[0]->type == KL_TENSOR_INT64)
        reduce_integers(step);
    else if (step->node->op->variant == STATISTICS)
        kl_nn_step_share(step, reduce->n_sums, 2 * cost, measure_plane);
    else if (sums_are_neighbours(reduce))
        kl_nn_step_share(step, kl_walk_count_tiles(&reduce->sums), cost,
                         adds ? sum_across : combine_across);
    else
        kl_nn_step_share(step, reduce->n_sums, cost, adds ? sum_along : combine_along);
}

/* ---- OpenCL ---- */

static gboolean launch_pass(const KlNnStep *step, const Pass *pass, cl_mem input, cl_mem centres,
                            cl_mem output, GError **error)
{
    int group = kl_nn_step_group(step, error);
    Pass fitted = *pass;

    if (!group)
        return FALSE;
    fitted.lanes = MIN(pass->lanes, group);
    fitted.binary = binary_of(step);
    fitted.start = real_start(step);

    int groups = kl_ceil_div(fitted.n_sums, group / fitted.lanes) * fitted.parts;

    return kl_nn_step_launch(step, "reduce", groups * group, error, KL_ARG(input), KL_ARG(centres),
                             KL_ARG(output), KL_ARG(fitted));
}

/* Long sums take two passes: into parts, and of the parts. The variances follow the means. */
static gboolean launch_sums(const KlNnStep *step, gboolean variances, GError **error)
{
    Pass pass = plan_pass(step->params, MAX_PARTS);
    cl_mem input = step->inputs[0]->memory;
    cl_mem output = step->outputs[0]->memory;
    cl_mem centres = variances ? output : NULL;

    if (pass.parts > 1) {
        KlReduce parts = split_axes(KL_SHAPE(pass.n_sums, pass.parts), 1U << 1);

        if (!launch_pass(step, &pass, input, centres, step->table->memory, error))
            return FALSE;
        pass = plan_pass(&parts, 1);
        input = step->table->memory;
        centres = NULL;
    }
    pass.spacing = step->node->op->variant == STATISTICS ? 2 : 1;
    pass.offset = variances;
    pass.divisor = (float)divisor(step);
    return launch_pass(step, &pass, input, centres, output, error);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    if (step->outputs[0]->type == KL_TENSOR_FLOAT)
        return launch_sums(step, FALSE, error) &&
               (step->node->op->variant != STATISTICS || launch_sums(step, TRUE, error));

    Pass pass = plan_pass(step->params, 1);
    int count = divisor(step);
    gint64 start = whole_start(step);

    pass.binary = binary_of(step);
    return kl_nn_step_launch(step, "reduce_int64", pass.n_sums, error,
                             KL_ARG(step->inputs[0]->memory), KL_ARG(step->outputs[0]->memory),
                             KL_ARG(pass), KL_ARG(start), KL_ARG(count));
}

#define REDUCE(operator_name, result, letters, attribute_list, planner)                            \
    {                                                                                              \
        .name = (operator_name), .variant = (result), .inputs = (letters), .outputs = "t",         \
        .attributes = (attribute_list), .plan = (planner), .reference = run_reference,             \
        .cpu = run_cpu, .opencl = run_opencl,                                                      \
    }

const KlOperator kl_op_reduce_sum = REDUCE("ReduceSum", SUM, "t|s", KL_REDUCE_ATTRIBUTES, plan);
const KlOperator kl_op_reduce_mean = REDUCE("ReduceMean", MEAN, "t|s", KL_REDUCE_ATTRIBUTES, plan);
const KlOperator kl_op_reduce_max =
    REDUCE("ReduceMax", GREATEST, "t|s", KL_REDUCE_ATTRIBUTES, plan);
const KlOperator kl_op_reduce_min = REDUCE("ReduceMin", LEAST, "t|s", KL_REDUCE_ATTRIBUTES, plan);
const KlOperator kl_op_reduce_prod =
    REDUCE("ReduceProd", PRODUCT, "t|s", KL_REDUCE_ATTRIBUTES, plan);
const KlOperator kl_op_global_max_pool = REDUCE("GlobalMaxPool", GREATEST, "f", NULL, plan_planes);
const KlOperator kl_op_global_average_pool =
    REDUCE("GlobalAveragePool", MEAN, "f", NULL, plan_planes);
const KlOperator kl_op_instance_statistics =
    REDUCE("InstanceStatistics", STATISTICS, "f", NULL, plan_planes);
