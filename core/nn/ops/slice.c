/* Slice and Split. */
#include "nn/ops/slice.h"

#include "nn/lower.h"

enum {
    STARTS = 1,
    ENDS,
    AXES,
    STEPS,
};

/* Begins a plan with the whole of the input. */
static KlSlice take_all(KlNnStep *step)
{
    KlSlice slice = { 0 };

    step->shape = step->inputs[0]->shape;
    for (int i = 0; i < KL_MAX_RANK; i++)
        slice.steps[i] = 1;
    return slice;
}

static gboolean keep_slice(KlNnStep *step, KlSlice *slice)
{
    KlShape input = step->inputs[0]->shape;
    int strides[KL_MAX_RANK] = { 0 };

    for (int i = 0; i < input.rank; i++) {
        int stride = kl_shape_product(input, i + 1, input.rank);

        slice->copy.first += slice->starts[i] * stride;
        strides[i] = slice->steps[i] * stride;
    }
    kl_walk_strided(&slice->copy.walk, step->shape, strides);
    return kl_nn_step_keep(step, *slice);
}

/* As in Python: bounds count from the end if they are negative, and may lie far outside. */
static void cut_axis(KlSlice *slice, KlShape *shape, int axis, gint64 start, gint64 end,
                     gint64 stride)
{
    gint64 size = shape->dims[axis];
    int backwards = stride < 0;

    if (size == 0)
        return;
    stride = CLAMP(stride, -size, size);
    start = CLAMP(start < 0 ? start + size : start, 0, size - backwards);
    end = CLAMP(end < 0 ? end + size : end, -backwards, size - backwards);

    int count = (int)MAX((end - start + stride + (backwards ? 1 : -1)) / stride, 0);

    shape->dims[axis] = count;
    slice->starts[axis] = count > 0 ? (int)start : 0;
    slice->steps[axis] = count > 1 ? (int)stride : 1;
}

static int length_of(const KlTensor *list)
{
    return kl_shape_elements(list->shape);
}

static gint64 entry(const KlTensor *list, int index)
{
    return ((const gint64 *)list->data)[index];
}

static gboolean plan_slice(KlNnStep *step, GError **error)
{
    const KlTensor *starts = kl_nn_step_list(step, STARTS, "starts");
    const KlTensor *ends = kl_nn_step_list(step, ENDS, "ends");
    const KlTensor *named = kl_nn_step_list(step, AXES, "axes");
    const KlTensor *strides = kl_nn_step_input(step, STEPS);
    KlSlice slice = take_all(step);
    KlAxes axes;

    if (!kl_resolve_axes(named, step->shape.rank, &axes, error))
        return FALSE;
    if (!starts || length_of(starts) > axes.count || (named && length_of(starts) < axes.count))
        return kl_fail_list("starts", error);
    if (!ends || length_of(ends) != length_of(starts))
        return kl_fail_list("ends", error);
    if (strides && length_of(strides) != length_of(starts))
        return kl_fail_list("steps", error);
    step->batch_inputs = 1;
    for (int i = 0; i < length_of(starts); i++) {
        gint64 stride = strides ? entry(strides, i) : 1;

        if (stride == 0)
            return kl_fail_list("steps", error);
        if (axes.axes[i] == 0 && (entry(starts, i) != 0 || stride != 1))
            step->batch_inputs = 0;
        cut_axis(&slice, &step->shape, axes.axes[i], entry(starts, i), entry(ends, i), stride);
    }
    return keep_slice(step, &slice);
}

/* Without a list of sizes the parts are equal, but since opset 18 the last may be smaller. */
static gboolean plan_split(KlNnStep *step, GError **error)
{
    const KlNnNode *node = step->node;
    const KlTensor *sizes = kl_nn_step_list(step, 1, "split");
    int part = (int)kl_nn_node_int(node, KL_SPLIT_PART, 0);
    int parts = (int)kl_nn_node_int(node, KL_SPLIT_PARTS, 1);
    KlSlice slice = take_all(step);
    int axis = 0;
    int used = 0;

    if (!kl_resolve_axis(kl_nn_node_int(node, "axis", 0), step->shape.rank, &axis, error))
        return FALSE;

    int length = step->shape.dims[axis];

    if (kl_nn_node_int(node, "num_outputs", parts) != parts)
        return kl_fail_attribute("num_outputs", error);
    if (sizes && length_of(sizes) != parts)
        return kl_fail_list("split", error);
    if (!sizes && node->opset < 18 && length % parts != 0)
        return kl_nn_step_fail_shapes(step, error);
    for (int i = 0; i < parts; i++) {
        gint64 size = sizes ? entry(sizes, i) : MIN(kl_ceil_div(length, parts), length - used);

        if (size < 0 || size > length - used)
            return kl_fail_list("split", error);
        if (i == part)
            cut_axis(&slice, &step->shape, axis, used, used + size, 1);
        used += (int)size;
    }
    step->batch_inputs = axis > 0;
    return used == length ? keep_slice(step, &slice) : kl_fail_list("split", error);
}

/* A node for each part. */
static void lower_split(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    const KlTensor *sizes = kl_nn_node_list(node, "split");

    for (int i = 0; i < n_outputs; i++) {
        if (!outputs[i])
            continue;

        KlNnNode *part = i == 0 ? node
                                : kl_lower_prepend(model, node->op, kl_nn_node_input(node, 0),
                                                   kl_nn_node_input(node, 1));

        part->outputs[0] = outputs[i];
        if (sizes)
            kl_nn_node_set_tensor(part, "split", kl_tensor_ref((KlTensor *)sizes));
        kl_nn_node_set_int(part, "axis", kl_nn_node_int(node, "axis", 0));
        kl_nn_node_set_int(part, KL_SPLIT_PART, i);
        kl_nn_node_set_int(part, KL_SPLIT_PARTS, n_outputs);
    }
}

const KlOperator kl_op_slice = {
    .name = "Slice",
    .inputs = "t|ssss",
    .outputs = "t",
    .attributes = "axes:I ends:I starts:I",
    .plan = plan_slice,
    KL_COPY_BACKENDS,
};

const KlOperator kl_op_split = {
    .name = "Split",
    .since = 2,
    .inputs = "t|s",
    .outputs = "t+",
    .attributes = "axis:i num_outputs:i split:I",
    .plan = plan_split,
    .lower = lower_split,
    KL_COPY_BACKENDS,
};
