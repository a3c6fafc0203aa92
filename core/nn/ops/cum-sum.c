/* CumSum. */
#include "nn/step.h"

/* Along lines of @length elements, which are @stride apart. kernels/nn/reduce.cl repeats it. */
typedef struct {
    int lines, length, stride;
    int exclusive; /* an element is not in its own sum */
    int reverse;
} Scan;

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape shape = step->inputs[0]->shape;
    int axis = 0;

    if (kl_shape_elements(step->inputs[1]->shape) != 1)
        return kl_nn_step_fail_shapes(step, error);
    if (!kl_resolve_axis(*(const gint64 *)step->inputs[1]->data, shape.rank, &axis, error))
        return FALSE;

    int stride = kl_shape_product(shape, axis + 1, shape.rank);
    Scan scan = { kl_shape_product(shape, 0, axis) * stride, shape.dims[axis], stride,
                  kl_nn_node_int(step->node, "exclusive", 0) != 0,
                  kl_nn_node_int(step->node, "reverse", 0) != 0 };

    step->shape = shape;
    step->batch_inputs = axis > 0;
    return kl_nn_step_keep(step, scan);
}

/* Neighbouring lines advance side by side, so that memory is read in order. */
static void run_reference(const KlNnStep *step)
{
    const Scan *scan = step->params;
    const void *input = step->inputs[0]->data;
    KlTensor *output = step->outputs[0];
    int back = scan->reverse ? scan->stride : -scan->stride;
    int to_term = scan->exclusive ? back : 0;

    kl_tensor_zero(output, NULL);
    for (int row = 0; row < scan->lines / scan->stride * scan->length; row++) {
        int done = row % scan->length;
        int first = (scan->reverse ? row - done + scan->length - 1 - done : row) * scan->stride;
        int to_sum = done > 0 ? back : 0; /* the first adds to its own zero */

        for (int i = first; i < first + scan->stride && done >= scan->exclusive; i++) {
            if (output->type == KL_TENSOR_INT64)
                ((guint64 *)output->data)[i] =
                    ((guint64 *)output->data)[i + to_sum] + ((const guint64 *)input)[i + to_term];
            else
                ((float *)output->data)[i] =
                    ((float *)output->data)[i + to_sum] + ((const float *)input)[i + to_term];
        }
    }
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const Scan *scan = step->params;

    return kl_nn_step_launch(
        step, step->outputs[0]->type == KL_TENSOR_FLOAT ? "cum_sum" : "cum_sum_int64", scan->lines,
        error, KL_ARG(step->inputs[0]->memory), KL_ARG(step->outputs[0]->memory), KL_ARG(*scan));
}

const KlOperator kl_op_cum_sum = {
    .name = "CumSum",
    .inputs = "ts",
    .outputs = "t",
    .attributes = "exclusive:i reverse:i",
    .plan = plan,
    .reference = run_reference,
    .opencl = run_opencl,
};
