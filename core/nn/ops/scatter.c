/* GatherND, GatherElements, ScatterND and ScatterElements. Each has a list of elements, its result
 * or its updates, whose places in the data the indices decide. */
#include "nn/lower.h"
#include "nn/step.h"
#include "nn/walk.h"

#include <glib/gi18n-lib.h>

enum {
    DATA,
    INDICES,
    UPDATES,
    REPLACE = -1, /* in place of a KlBinary */
};

/* kernels/nn/scatter.cl repeats it. */
typedef struct {
    KlWalk walk; /* through the list: along the data's other axes, and through the indices */
    int count;   /* of the list */
    int depth;   /* the indices of one place; then the size and the stride of each one's axis */
    int sizes[KL_MAX_RANK], strides[KL_MAX_RANK];
    int lanes; /* elements of the list can share a place only if they are a multiple of this apart
                */
} Places;

/* Of element @index of the list; or -1 if an index is out of range. */
static int locate(const Places *places, const gint64 *indices, int index)
{
    int offset = kl_walk_offset(&places->walk, 0, index);

    indices += kl_walk_offset(&places->walk, 1, index);
    for (int i = 0; i < places->depth; i++) {
        gint64 at = indices[i] < 0 ? indices[i] + places->sizes[i] : indices[i];

        if (at < 0 || at >= places->sizes[i])
            return -1;
        offset += (int)at * places->strides[i];
    }
    return offset;
}

/* ---- Planning ---- */

static const char *const reductions[] = { "none", "add", "mul", "max", "min", "mean", NULL };

static gboolean check(const KlNnNode *node, GError **error)
{
    return kl_nn_node_choice(node, "reduction", reductions) >= 0 ||
           kl_fail_attribute("reduction", error);
}

static KlNnValue *scatter_sums(KlModel *model, const KlNnNode *node, KlNnValue *data,
                               KlNnValue *updates)
{
    KlNnNode *sums = kl_lower_prepend(model, node->op, data, kl_nn_node_input(node, INDICES));

    g_ptr_array_add(sums->inputs, updates);
    kl_nn_node_copy_attributes(sums, node);
    kl_nn_node_set_text(sums, "reduction", "add");
    return sums->outputs[0];
}

/* A mean is a sum, over a sum of ones. That of integers is rounded down. */
static void lower(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlNnValue *data = kl_nn_node_input(node, DATA);
    KlNnValue *updates = kl_nn_node_input(node, UPDATES);

    if (!g_str_equal(kl_nn_node_text(node, "reduction", ""), "mean"))
        return;

    KlNnValue *sums = scatter_sums(model, node, data, updates);
    KlNnValue *counts = scatter_sums(model, node, kl_lower_ones_like(model, data)->outputs[0],
                                     kl_lower_ones_like(model, updates)->outputs[0]);

    if (data->type == KL_TENSOR_INT64)
        sums = kl_lower_compute(model, &kl_op_sub, sums,
                                kl_lower_compute(model, &kl_op_mod, sums, counts));
    kl_nn_node_become(node, &kl_op_div, sums, counts);
}

static int binary_of(const KlNnStep *step)
{
    static const int binaries[] = { REPLACE, KL_BINARY_ADD, KL_BINARY_MUL, KL_BINARY_MAX,
                                    KL_BINARY_MIN };

    return binaries[kl_nn_node_choice(step->node, "reduction", reductions)];
}

static gboolean check_known_indices(const Places *places, const KlTensor *indices, GError **error)
{
    const gint64 *known = indices->data;

    for (int i = 0, count = known ? kl_shape_elements(indices->shape) : 0; i < count; i++) {
        int size = places->sizes[i % places->depth];

        if (known[i] < -size || known[i] >= size)
            return kl_fail(error, KL_ERROR_FILE, _("The index %lld is out of range"),
                           (long long)known[i]);
    }
    return TRUE;
}

static gboolean keep_places(KlNnStep *step, Places *places, KlShape list, GError **error)
{
    const KlTensor *updates = kl_nn_step_input(step, UPDATES);

    if (updates && !kl_shape_equal(updates->shape, list))
        return kl_nn_step_fail_shapes(step, error);
    step->shape = updates ? step->inputs[DATA]->shape : list;
    places->count = kl_shape_elements(list);
    return check_known_indices(places, step->inputs[INDICES], error) &&
           kl_nn_step_keep(step, *places);
}

/* The last axis of the indices names a slice of the data, in each of the batches that they share.
 */
static gboolean plan_nd(KlNnStep *step, GError **error)
{
    KlShape data = step->inputs[DATA]->shape;
    KlShape indices = step->inputs[INDICES]->shape;
    gint64 given = kl_nn_node_int(step->node, "batch_dims", 0);
    gint64 dims[2 * KL_MAX_RANK];
    int rank = 0;
    KlShape list;

    if (given < 0 || given >= indices.rank)
        return given ? kl_fail_attribute("batch_dims", error) : kl_nn_step_fail_shapes(step, error);

    int shared = (int)given;
    Places places = { .depth = indices.dims[indices.rank - 1] };

    if (places.depth > data.rank - shared ||
        memcmp(data.dims, indices.dims, shared * sizeof(int)) != 0)
        return kl_nn_step_fail_shapes(step, error);
    for (int i = 0; i < places.depth; i++) {
        places.sizes[i] = data.dims[shared + i];
        places.strides[i] = kl_shape_product(data, shared + i + 1, data.rank);
    }
    for (int i = 0; i < indices.rank - 1; i++)
        dims[rank++] = indices.dims[i];
    for (int i = shared + places.depth; i < data.rank; i++)
        dims[rank++] = data.dims[i];
    if (!kl_shape_init(&list, dims, rank, error))
        return FALSE;

    int slices = kl_shape_product(indices, shared, indices.rank - 1);

    places.lanes = kl_shape_product(data, shared + places.depth, data.rank);
    kl_walk_strided_pair(&places.walk,
                         KL_SHAPE(kl_shape_product(data, 0, shared), slices, places.lanes),
                         (int[]){ kl_shape_product(data, shared, data.rank), 0, 1 },
                         (int[]){ slices * places.depth, places.depth, 0 });
    step->batch_inputs = shared > 0 ? KL_ALL_INPUTS : 0;
    return keep_places(step, &places, list, error);
}

/* Each index takes the place of its own position along one axis. */
static gboolean plan_elements(KlNnStep *step, GError **error)
{
    KlShape data = step->inputs[DATA]->shape;
    KlShape list = step->inputs[INDICES]->shape;
    int data_strides[KL_MAX_RANK] = { 0 };
    int list_strides[KL_MAX_RANK] = { 0 };
    int axis = 0;

    if (!kl_resolve_axis(kl_nn_node_int(step->node, "axis", 0), data.rank, &axis, error))
        return FALSE;
    if (list.rank != data.rank)
        return kl_nn_step_fail_shapes(step, error);
    for (int i = 0; i < data.rank; i++) {
        if (i != axis && list.dims[i] > data.dims[i])
            return kl_nn_step_fail_shapes(step, error);
        data_strides[i] = kl_shape_product(data, i + 1, data.rank);
        list_strides[i] = kl_shape_product(list, i + 1, list.rank);
    }

    Places places = { .depth = 1,
                      .sizes = { data.dims[axis] },
                      .strides = { data_strides[axis] },
                      .lanes = list_strides[axis] };

    data_strides[axis] = 0;
    kl_walk_strided_pair(&places.walk, list, data_strides, list_strides);
    step->batch_inputs = axis > 0 && list.dims[0] == data.dims[0] ? KL_ALL_INPUTS : 0;
    return keep_places(step, &places, list, error);
}

/* ---- Running: an index that arrives only now, and is out of range, picks 0 or changes nothing
 * ---- */

static void gather_reference(const KlNnStep *step)
{
    const Places *places = step->params;
    const void *data = step->inputs[DATA]->data;
    KlTensor *result = step->outputs[0];

    for (int i = 0; i < places->count; i++) {
        int from = locate(places, step->inputs[INDICES]->data, i);

        if (result->type == KL_TENSOR_INT64)
            ((gint64 *)result->data)[i] = from < 0 ? 0 : ((const gint64 *)data)[from];
        else
            ((float *)result->data)[i] = from < 0 ? 0 : ((const float *)data)[from];
    }
}

static void scatter_reference(const KlNnStep *step)
{
    const Places *places = step->params;
    const void *updates = step->inputs[UPDATES]->data;
    KlTensor *result = step->outputs[0];
    int binary = binary_of(step);

    kl_tensor_copy(result, step->inputs[DATA], NULL);
    for (int i = 0; i < places->count; i++) {
        int to = locate(places, step->inputs[INDICES]->data, i);

        if (to >= 0 && result->type == KL_TENSOR_INT64) {
            gint64 *old = (gint64 *)result->data + to;
            gint64 update = ((const gint64 *)updates)[i];

            *old = binary == REPLACE ? update : kl_combine_int64(binary, *old, update);
        } else if (to >= 0) {
            float *old = (float *)result->data + to;
            float update = ((const float *)updates)[i];

            *old = binary == REPLACE ? update : kl_combine(binary, *old, update);
        }
    }
}

static gboolean gather_opencl(const KlNnStep *step, GError **error)
{
    const Places *places = step->params;
    int words = kl_nn_step_element_words(step);

    return kl_nn_step_launch(step, "gather_places", places->count, error,
                             KL_ARG(step->inputs[DATA]->memory),
                             KL_ARG(step->inputs[INDICES]->memory),
                             KL_ARG(step->outputs[0]->memory), KL_ARG(*places), KL_ARG(words));
}

/* Without a reduction, ONNX forbids updates to share a place, so each gets a work-item. */
static gboolean scatter_opencl(const KlNnStep *step, GError **error)
{
    Places places = *(const Places *)step->params;
    KlTensor *result = step->outputs[0];
    int binary = binary_of(step);

    if (binary == REPLACE || places.count == 0)
        places.lanes = places.count;
    return kl_tensor_copy(result, step->inputs[DATA], error) &&
           kl_nn_step_launch(step, result->type == KL_TENSOR_FLOAT ? "scatter" : "scatter_int64",
                             places.lanes, error, KL_ARG(step->inputs[UPDATES]->memory),
                             KL_ARG(step->inputs[INDICES]->memory), KL_ARG(result->memory),
                             KL_ARG(places), KL_ARG(binary));
}

#define GATHER(operator_name, attribute_list, planner)                                             \
    {                                                                                              \
        .name = (operator_name), .inputs = "ti", .outputs = "t", .attributes = (attribute_list),   \
        .plan = (planner), .reference = gather_reference, .opencl = gather_opencl,                 \
    }
#define SCATTER(operator_name, attribute_list, planner)                                            \
    {                                                                                              \
        .name = (operator_name), .inputs = "tit", .outputs = "t", .attributes = (attribute_list),  \
        .check = check, .lower = lower, .plan = (planner), .reference = scatter_reference,         \
        .opencl = scatter_opencl,                                                                  \
    }

const KlOperator kl_op_gather_nd = GATHER("GatherND", "batch_dims:i", plan_nd);
const KlOperator kl_op_gather_elements = GATHER("GatherElements", "axis:i", plan_elements);
const KlOperator kl_op_scatter_nd = SCATTER("ScatterND", "reduction:s", plan_nd);
const KlOperator kl_op_scatter_elements =
    SCATTER("ScatterElements", "axis:i reduction:s", plan_elements);
