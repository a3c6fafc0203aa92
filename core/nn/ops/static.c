/* Constant, Shape, Size and Range, whose results are known by the time there is a plan. */
#include "nn/step.h"

#include <glib/gi18n-lib.h>

static gboolean check_constant(const KlNnNode *node, GError **error)
{
    return node->attributes->len == 1 || kl_fail_attribute("value", error);
}

static const KlTensor *constant_of(const KlNnStep *step)
{
    return g_array_index(step->node->attributes, KlAttribute, 0).tensor;
}

static KlDataType type_of_constant(const KlNnNode *node)
{
    return g_array_index(node->attributes, KlAttribute, 0).tensor->data_type;
}

static gboolean plan_constant(KlNnStep *step, GError **error)
{
    step->shape = constant_of(step)->shape;
    return TRUE;
}

static void run_constant(const KlNnStep *step)
{
    memcpy(step->outputs[0]->data, constant_of(step)->data, kl_tensor_size_bytes(step->outputs[0]));
}

/* As in a slice in Python. */
static int bound(const KlNnStep *step, const char *name, int fallback)
{
    int rank = step->inputs[0]->shape.rank;
    gint64 given = kl_nn_node_int(step->node, name, fallback);

    return (int)(given < 0 ? MAX(given + rank, 0) : MIN(given, rank));
}

static gboolean plan_shape(KlNnStep *step, GError **error)
{
    int count = bound(step, "end", KL_MAX_RANK) - bound(step, "start", 0);

    step->shape = (KlShape){ 1, { MAX(count, 0) } };
    return TRUE;
}

static void run_shape(const KlNnStep *step)
{
    const int *dims = step->inputs[0]->shape.dims + bound(step, "start", 0);

    for (int i = 0; i < step->shape.dims[0]; i++)
        ((gint64 *)step->outputs[0]->data)[i] = dims[i];
}

static gboolean plan_size(KlNnStep *step, GError **error)
{
    step->shape = (KlShape){ 0 };
    return TRUE;
}

static void run_size(const KlNnStep *step)
{
    *(gint64 *)step->outputs[0]->data = kl_shape_elements(step->inputs[0]->shape);
}

enum {
    START,
    LIMIT,
    DELTA,
};

/* Unsigned, since the distance between two integers need not fit one. */
static double count_integers(gint64 start, gint64 limit, gint64 delta)
{
    guint64 distance = delta > 0 ? (guint64)limit - start : (guint64)start - limit;
    guint64 stride = delta > 0 ? (guint64)delta : 0 - (guint64)delta;

    if (delta == 0)
        return NAN;
    if (delta > 0 ? limit <= start : limit >= start)
        return 0;

    guint64 count = (distance - 1) / stride + 1;

    return (double)count;
}

static gboolean plan_range(KlNnStep *step, GError **error)
{
    const void *numbers[DELTA + 1];
    double count = 0;

    for (int i = START; i <= DELTA; i++) {
        if (kl_shape_elements(step->inputs[i]->shape) != 1)
            return kl_nn_step_fail_shapes(step, error);
        numbers[i] = step->inputs[i]->data;
    }
    if (step->inputs[START]->type == KL_TENSOR_INT64)
        count = count_integers(*(const gint64 *)numbers[START], *(const gint64 *)numbers[LIMIT],
                               *(const gint64 *)numbers[DELTA]);
    else
        count = ceil(((double)*(const float *)numbers[LIMIT] - *(const float *)numbers[START]) /
                     *(const float *)numbers[DELTA]);
    if (!isfinite(count))
        return kl_fail(error, KL_ERROR_FILE, _("It never reaches its limit"));
    step->shape = KL_SHAPE((int)CLAMP(count, 0, G_MAXINT));
    return TRUE;
}

static void run_range(const KlNnStep *step)
{
    const void *start = step->inputs[START]->data;
    const void *delta = step->inputs[DELTA]->data;
    KlTensor *output = step->outputs[0];

    for (int i = 0; i < step->shape.dims[0]; i++) {
        if (output->type == KL_TENSOR_INT64)
            ((guint64 *)output->data)[i] = *(const guint64 *)start + i * *(const guint64 *)delta;
        else
            ((float *)output->data)[i] =
                (float)(*(const float *)start + (double)i * *(const float *)delta);
    }
}

const KlOperator kl_op_constant = {
    .name = "Constant",
    .kind = KL_OPERATOR_STATIC,
    .inputs = "",
    .outputs = "t",
    .attributes = "value:t value_float:f value_floats:F value_int:i value_ints:I",
    .check = check_constant,
    .result_type = type_of_constant,
    .plan = plan_constant,
    .reference = run_constant,
};

const KlOperator kl_op_shape = {
    .name = "Shape",
    .kind = KL_OPERATOR_STATIC,
    .inputs = "t",
    .outputs = "i",
    .attributes = "start:i end:i",
    .plan = plan_shape,
    .reference = run_shape,
};

const KlOperator kl_op_size = {
    .name = "Size",
    .kind = KL_OPERATOR_STATIC,
    .inputs = "t",
    .outputs = "i",
    .plan = plan_size,
    .reference = run_size,
};

const KlOperator kl_op_range = {
    .name = "Range",
    .kind = KL_OPERATOR_STATIC,
    .inputs = "ppp",
    .outputs = "t",
    .attributes = "stash_type:i",
    .plan = plan_range,
    .reference = run_range,
};
