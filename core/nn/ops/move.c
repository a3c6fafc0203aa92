/* Concat and Gather, which copy elements of either type without looking at them. */
#include "nn/step.h"
#include "nn/walk.h"

#include <glib/gi18n-lib.h>

/* ---- Concat: seen from its axis on, each row of the result is a row of each input in turn ---- */

static gboolean check_concat(const KlNnNode *node, GError **error)
{
    return kl_nn_node_attribute(node, "axis") || kl_fail_attribute("axis", error);
}

static gboolean plan_concat(KlNnStep *step, GError **error)
{
    gint64 length = 0;
    int axis = 0;

    step->shape = step->inputs[0]->shape;
    if (!kl_resolve_axis(kl_nn_node_int(step->node, "axis", 0), step->shape.rank, &axis, error))
        return FALSE;
    for (int i = 0; i < step->n_inputs; i++) {
        KlShape input = step->inputs[i]->shape;

        length += input.dims[axis];
        input.dims[axis] = step->shape.dims[axis];
        if (!kl_shape_equal(input, step->shape))
            return kl_nn_step_fail_shapes(step, error);
    }
    step->shape.dims[axis] = (int)MIN(length, G_MAXINT);
    step->batch_inputs = axis > 0 ? KL_ALL_INPUTS : 0;
    return kl_nn_step_keep(step, axis);
}

static int row_length(const KlNnStep *step, const KlTensor *tensor)
{
    return kl_shape_product(tensor->shape, *(const int *)step->params, tensor->shape.rank);
}

static void concat_reference(const KlNnStep *step)
{
    int rows = kl_shape_product(step->shape, 0, *(const int *)step->params);
    guint8 *to = step->outputs[0]->data;

    for (int row = 0; row < rows; row++) {
        for (int i = 0; i < step->n_inputs; i++) {
            const KlTensor *input = step->inputs[i];
            gsize size_bytes = row_length(step, input) * kl_tensor_type_bytes(input->type);

            to = mempcpy(to, (guint8 *)input->data + row * size_bytes, size_bytes);
        }
    }
}

/* The result's rows, for cutting into tiles. */
static KlWalk rows_of_result(const KlNnStep *step)
{
    int length = row_length(step, step->outputs[0]);

    return (KlWalk){ 2, { length, kl_shape_elements(step->shape) / length } };
}

static void concat_tile(const KlNnStep *step, int task, void *scratch)
{
    KlWalk walk = rows_of_result(step);
    KlWalkTile tile = kl_walk_tile(&walk, task);
    int top = tile.first / walk.dims[0];
    int left = tile.first % walk.dims[0]; /* counted from the start of input i */
    float *to = (float *)step->outputs[0]->data + tile.first;

    for (int i = 0; i < step->n_inputs && tile.width > 0; i++) {
        int length = row_length(step, step->inputs[i]);
        int width = MIN(tile.width, length - left);

        if (width > 0) {
            kl_nn_step_element_ops(step)->copy_block(
                to, walk.dims[0], kl_nn_step_floats(step, i) + top * length + left, 1, length,
                width, tile.rows);
            to += width;
            tile.width -= width;
        }
        left = MAX(left - length, 0);
    }
}

static void concat_cpu(const KlNnStep *step)
{
    KlWalk walk = rows_of_result(step);

    if (step->outputs[0]->type == KL_TENSOR_INT64)
        concat_reference(step);
    else
        kl_nn_step_share(step, kl_walk_count_tiles(&walk),
                         (double)kl_shape_elements(step->shape) * KL_COST_OF_ELEMENT, concat_tile);
}

static gboolean concat_opencl(const KlNnStep *step, GError **error)
{
    int stride = row_length(step, step->outputs[0]);
    int words = kl_nn_step_element_words(step);
    int offset = 0;

    for (int i = 0; i < step->n_inputs; i++) {
        int count = kl_shape_elements(step->inputs[i]->shape);
        int length = row_length(step, step->inputs[i]);

        if (!kl_nn_step_launch(step, "concat", count, error, KL_ARG(step->inputs[i]->memory),
                               KL_ARG(step->outputs[0]->memory), KL_ARG(count), KL_ARG(length),
                               KL_ARG(stride), KL_ARG(offset), KL_ARG(words)))
            return FALSE;
        offset += length;
    }
    return TRUE;
}

const KlOperator kl_op_concat = {
    .name = "Concat",
    .since = 4,
    .inputs = "t+",
    .outputs = "t",
    .attributes = "axis:i",
    .check = check_concat,
    .plan = plan_concat,
    .reference = concat_reference,
    .cpu = concat_cpu,
    .opencl = concat_opencl,
};

/* ---- Gather: from each row of @length slices, picks those that the indices name ---- */

typedef struct {
    int rows, length, slice_size, n_indices;
} Gather;

static gboolean plan_gather(KlNnStep *step, GError **error)
{
    KlShape data = step->inputs[0]->shape;
    KlShape indices = step->inputs[1]->shape;
    const gint64 *known = step->inputs[1]->data;
    gint64 dims[2 * KL_MAX_RANK];
    int rank = 0;
    int axis = 0;

    if (!kl_resolve_axis(kl_nn_node_int(step->node, "axis", 0), data.rank, &axis, error))
        return FALSE;

    Gather gather = { kl_shape_product(data, 0, axis), data.dims[axis],
                      kl_shape_product(data, axis + 1, data.rank), kl_shape_elements(indices) };

    for (int i = 0; known && i < gather.n_indices; i++) {
        if (known[i] < -gather.length || known[i] >= gather.length)
            return kl_fail(error, KL_ERROR_FILE, _("The index %lld is out of range"),
                           (long long)known[i]);
    }
    for (int i = 0; i < data.rank; i++) {
        for (int j = 0; i == axis && j < indices.rank; j++)
            dims[rank++] = indices.dims[j];
        if (i != axis)
            dims[rank++] = data.dims[i];
    }
    step->batch_inputs = axis > 0 ? 1 : 2;
    return kl_shape_init(&step->shape, dims, rank, error) && kl_nn_step_keep(step, gather);
}

/* An index that arrives only with a run, and is out of range, picks zeros. */
static void gather_reference(const KlNnStep *step)
{
    const Gather *gather = step->params;
    const guint8 *data = step->inputs[0]->data;
    const gint64 *indices = step->inputs[1]->data;
    gsize slice_bytes = gather->slice_size * kl_tensor_type_bytes(step->inputs[0]->type);
    guint8 *to = step->outputs[0]->data;

    for (int row = 0; row < gather->rows; row++) {
        for (int i = 0; i < gather->n_indices; i++, to += slice_bytes) {
            gint64 index = indices[i] < 0 ? indices[i] + gather->length : indices[i];

            if (index >= 0 && index < gather->length)
                memcpy(to, data + (row * gather->length + index) * slice_bytes, slice_bytes);
            else
                memset(to, 0, slice_bytes);
        }
    }
}

static gboolean gather_opencl(const KlNnStep *step, GError **error)
{
    const Gather *gather = step->params;
    int count = kl_shape_elements(step->shape);
    int words = kl_nn_step_element_words(step);

    return kl_nn_step_launch(step, "gather", count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->inputs[1]->memory), KL_ARG(step->outputs[0]->memory),
                             KL_ARG(count), KL_ARG(gather->length), KL_ARG(gather->slice_size),
                             KL_ARG(gather->n_indices), KL_ARG(words));
}

const KlOperator kl_op_gather = {
    .name = "Gather",
    .inputs = "ti",
    .outputs = "t",
    .attributes = "axis:i",
    .plan = plan_gather,
    .reference = gather_reference,
    .opencl = gather_opencl,
};
