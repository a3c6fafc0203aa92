/* Comparisons, the logic of booleans, and Where. All of them broadcast. */
#include "nn/step.h"
#include "nn/walk.h"

/* A test is the set of the outcomes for which it holds. kernels/nn/logic.cl repeats them. */
enum {
    BELOW = 1,
    EQUAL = 2,
    ABOVE = 4,
    UNORDERED = 8, /* where either is NaN */
    /* For And and Or, which compare the sum of two booleans with 1. */
    OF_SUM = 16,
};

enum {
    MAX_INPUTS = 3,
    SPAN = 2048, /* elements that a thread takes at a time */
};

/* A walk for each input, since one walk has only two sources. */
typedef struct {
    KlWalk walks[MAX_INPUTS];
} Sources;

static gboolean plan(KlNnStep *step, GError **error)
{
    Sources sources = { 0 };
    KlShape same;

    for (int i = 0; i < step->n_inputs; i++) {
        if (!kl_walk_broadcast(&sources.walks[i], &step->shape, step->shape, step->inputs[i]->shape,
                               error))
            return FALSE;
    }
    for (int i = 0; i < step->n_inputs; i++) {
        kl_walk_broadcast(&sources.walks[i], &same, step->inputs[i]->shape, step->shape, NULL);
        step->batch_inputs |= (step->inputs[i]->shape.rank == step->shape.rank) << i;
    }
    step->scratch_bytes = sizeof(float) * MAX_INPUTS * SPAN;
    return kl_nn_step_keep(step, sources);
}

static const KlWalk *walk_of(const KlNnStep *step, int input)
{
    return &((const Sources *)step->params)->walks[input];
}

/* ---- reference ---- */

/* The element of @input that element @index of the result reads. */
static const void *operand(const KlNnStep *step, int input, int index)
{
    const KlTensor *tensor = step->inputs[input];

    return (const guint8 *)tensor->data +
           kl_walk_offset(walk_of(step, input), 0, index) * kl_tensor_type_bytes(tensor->type);
}

static inline float test_floats(int test, float a, float b)
{
    float left = test & OF_SUM ? a + b : a;
    float right = test & OF_SUM ? 1 : b;
    int outcome = (left < right) * BELOW + (left == right) * EQUAL + (left > right) * ABOVE;

    return test & (outcome ? outcome : UNORDERED) ? 1 : 0;
}

static float test_integers(int test, gint64 a, gint64 b)
{
    return test & (a < b ? BELOW : a > b ? ABOVE : EQUAL) ? 1 : 0;
}

static void test_reference(const KlNnStep *step)
{
    int test = step->node->op->variant;
    float *result = step->outputs[0]->data;

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++) {
        const void *a = operand(step, 0, i);
        const void *b = operand(step, 1, i);

        result[i] = step->inputs[0]->type == KL_TENSOR_FLOAT
                        ? test_floats(test, *(const float *)a, *(const float *)b)
                        : test_integers(test, *(const gint64 *)a, *(const gint64 *)b);
    }
}

static void where_reference(const KlNnStep *step)
{
    gsize size_bytes = kl_tensor_type_bytes(step->outputs[0]->type);
    guint8 *to = step->outputs[0]->data;

    for (int i = 0, count = kl_shape_elements(step->shape); i < count; i++) {
        int chosen = *(const float *)operand(step, 0, i) != 0 ? 1 : 2;

        to = mempcpy(to, operand(step, chosen, i), size_bytes);
    }
}

/* ---- cpu ---- */

/* What @count elements of the result, from @first on, read of @input. It is written out in
 * @scratch unless it lies so in memory. */
static const float *read_span(const KlNnStep *step, int input, int first, int count, float *scratch)
{
    const KlWalk *walk = walk_of(step, input);
    const float *source = kl_nn_step_floats(step, input);

    scratch += input * SPAN;
    for (int done = 0, width = 0; done < count; done += width) {
        const float *row = source + kl_walk_offset(walk, 0, first + done);

        width = MIN(count - done, walk->dims[0] - (first + done) % walk->dims[0]);
        if (width == count && walk->strides[0][0] == 1)
            return row;
        kl_nn_step_element_ops(step)->copy_block(scratch + done, width, row, walk->strides[0][0], 0,
                                                 width, 1);
    }
    return scratch;
}

static void run_span(const KlNnStep *step, int task, void *scratch)
{
    int first = task * SPAN;
    int count = MIN(SPAN, kl_shape_elements(step->shape) - first);
    int test = step->node->op->variant;
    const float *a = read_span(step, 0, first, count, scratch);
    const float *b = read_span(step, 1, first, count, scratch);
    float *result = (float *)step->outputs[0]->data + first;

    if (step->node->op != &kl_op_where) {
        for (int i = 0; i < count; i++)
            result[i] = test_floats(test, a[i], b[i]);
        return;
    }

    const float *c = read_span(step, 2, first, count, scratch);

    for (int i = 0; i < count; i++) {
        float yes = b[i]; /* read before the choice, which then needs no branch */
        float no = c[i];

        result[i] = a[i] != 0 ? yes : no;
    }
}

static void run_cpu(const KlNnStep *step)
{
    int count = kl_shape_elements(step->shape);

    if (step->inputs[1]->type == KL_TENSOR_INT64)
        step->node->op->reference(step);
    else
        kl_nn_step_share(step, kl_ceil_div(count, SPAN), (double)count * KL_COST_OF_ELEMENT,
                         run_span);
}

/* ---- OpenCL ---- */

static gboolean test_opencl(const KlNnStep *step, GError **error)
{
    const char *kernel = step->inputs[0]->type == KL_TENSOR_FLOAT ? "test_floats" : "test_integers";
    int count = kl_shape_elements(step->shape);

    return kl_nn_step_launch(step, kernel, count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->inputs[1]->memory), KL_ARG(step->outputs[0]->memory),
                             KL_ARG(*walk_of(step, 0)), KL_ARG(*walk_of(step, 1)), KL_ARG(count),
                             KL_ARG(step->node->op->variant));
}

static gboolean where_opencl(const KlNnStep *step, GError **error)
{
    int count = kl_shape_elements(step->shape);
    int words = (int)(kl_tensor_type_bytes(step->outputs[0]->type) / sizeof(guint32));

    return kl_nn_step_launch(step, "where", count, error, KL_ARG(step->inputs[0]->memory),
                             KL_ARG(step->inputs[1]->memory), KL_ARG(step->inputs[2]->memory),
                             KL_ARG(step->outputs[0]->memory), KL_ARG(*walk_of(step, 0)),
                             KL_ARG(*walk_of(step, 1)), KL_ARG(*walk_of(step, 2)), KL_ARG(count),
                             KL_ARG(words));
}

#define TEST(operator_name, outcomes, letters)                                                     \
    {                                                                                              \
        .name = (operator_name), .variant = (outcomes), .inputs = (letters), .outputs = "b",       \
        .plan = plan, .reference = test_reference, .cpu = run_cpu, .opencl = test_opencl,          \
    }

const KlOperator kl_op_equal = TEST("Equal", EQUAL, "tt");
const KlOperator kl_op_less = TEST("Less", BELOW, "tt");
const KlOperator kl_op_less_or_equal = TEST("LessOrEqual", BELOW | EQUAL, "tt");
const KlOperator kl_op_greater = TEST("Greater", ABOVE, "tt");
const KlOperator kl_op_greater_or_equal = TEST("GreaterOrEqual", ABOVE | EQUAL, "tt");
const KlOperator kl_op_and = TEST("And", OF_SUM | ABOVE, "bb");
const KlOperator kl_op_or = TEST("Or", OF_SUM | ABOVE | EQUAL, "bb");
/* It is "not equal", for which lowering gives it numbers too. */
const KlOperator kl_op_xor = TEST("Xor", BELOW | ABOVE | UNORDERED, "bb");

const KlOperator kl_op_where = {
    .name = "Where",
    .inputs = "btt",
    .outputs = "t",
    .plan = plan,
    .reference = where_reference,
    .cpu = run_cpu,
    .opencl = where_opencl,
};
