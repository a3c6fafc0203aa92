/* ArgMax and ArgMin. */
#include "nn/ops/reduce.h"

#define TASK_LINES 1024

/* Along lines of @length elements, which are @stride apart. kernels/nn/reduce.cl repeats it. */
typedef struct {
    int length, stride;
    int greatest;
    int last; /* of equal ones, rather than the first */
} Search;

static gboolean plan(KlNnStep *step, GError **error)
{
    KlShape input = step->inputs[0]->shape;
    int axis = 0;

    if (!kl_resolve_axis(kl_nn_node_int(step->node, "axis", 0), input.rank, &axis, error))
        return FALSE;
    if (input.dims[axis] == 0)
        return kl_nn_step_fail_shapes(step, error);
    return kl_reduce_plan(step, 1U << axis, kl_nn_node_int(step->node, "keepdims", 1) != 0);
}

static Search search_of(const KlNnStep *step)
{
    KlShape input = step->inputs[0]->shape;
    int axis = g_bit_nth_lsf(((const KlReduce *)step->params)->axes, -1);

    return (Search){ input.dims[axis], kl_shape_product(input, axis + 1, input.rank),
                     step->node->op == &kl_op_arg_max,
                     kl_nn_node_int(step->node, "select_last_index", 0) != 0 };
}

#define BEATS(search, x, best)                                                                     \
    (((search).greatest ? (x) > (best) : (x) < (best)) || ((search).last && (x) == (best)))

static int start_of_line(Search search, int line)
{
    return line / search.stride * search.length * search.stride + line % search.stride;
}

static void search_lines(const KlNnStep *step, int first_line, int end_line)
{
    Search search = search_of(step);
    const float *floats = step->inputs[0]->data;
    const gint64 *integers = step->inputs[0]->data;
    gboolean whole = step->inputs[0]->type == KL_TENSOR_INT64;

    for (int line = first_line; line < end_line; line++) {
        int start = start_of_line(search, line);
        int best = start;

        for (int i = 1; i < search.length; i++) {
            int at = start + i * search.stride;

            if (whole ? BEATS(search, integers[at], integers[best])
                      : BEATS(search, floats[at], floats[best]))
                best = at;
        }
        ((gint64 *)step->outputs[0]->data)[line] = (best - start) / search.stride;
    }
}

static void run_reference(const KlNnStep *step)
{
    search_lines(step, 0, kl_shape_elements(step->shape));
}

/* Neighbouring lines, such as the classes of a row of pixels, are searched side by side. */
static void search_across(Search search, const float *input, gint64 *output, int width, float *best)
{
    memcpy(best, input, sizeof *best * width);
    memset(output, 0, sizeof *output * width);
    for (int i = 1; i < search.length; i++) {
        const float *row = input + i * search.stride;

        for (int x = 0; x < width; x++) {
            if (BEATS(search, row[x], best[x])) {
                best[x] = row[x];
                output[x] = i;
            }
        }
    }
}

static void run_task(const KlNnStep *step, int task, void *scratch)
{
    Search search = search_of(step);
    int line = task * TASK_LINES;
    int end = MIN(line + TASK_LINES, kl_shape_elements(step->shape));

    if (search.stride == 1 || step->inputs[0]->type == KL_TENSOR_INT64) {
        search_lines(step, line, end);
        return;
    }
    for (int width = 0; line < end; line += width) {
        width = MIN(end - line, search.stride - line % search.stride);
        search_across(search, kl_nn_step_floats(step, 0) + start_of_line(search, line),
                      (gint64 *)step->outputs[0]->data + line, width, scratch);
    }
}

static void run_cpu(const KlNnStep *step)
{
    kl_nn_step_share(step, kl_ceil_div(kl_shape_elements(step->shape), TASK_LINES),
                     (double)kl_shape_elements(step->inputs[0]->shape) * KL_COST_OF_ELEMENT,
                     run_task);
}

static gboolean run_opencl(const KlNnStep *step, GError **error)
{
    const char *kernel =
        step->inputs[0]->type == KL_TENSOR_FLOAT ? "arg_extreme" : "arg_extreme_int64";
    Search search = search_of(step);
    int count = kl_shape_elements(step->shape);

    return kl_nn_step_launch(step, kernel, count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->outputs[0]->memory), KL_ARG(count), KL_ARG(search));
}

#define ARG(operator_name)                                                                         \
    {                                                                                              \
        .name = (operator_name), .inputs = "t", .outputs = "i",                                    \
        .attributes = "axis:i keepdims:i select_last_index:i", .plan = plan,                       \
        .reference = run_reference, .cpu = run_cpu, .opencl = run_opencl,                          \
    }

const KlOperator kl_op_arg_max = ARG("ArgMax");
const KlOperator kl_op_arg_min = ARG("ArgMin");
