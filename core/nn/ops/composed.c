/* Operators that never run, because loading spells them out in simpler ones. */
#include "nn/lower.h"
#include "nn/ops/reduce.h"

#define COMPOSED(operator_name, input_letters, output_letters, attribute_list, function)           \
    {                                                                                              \
        .name = (operator_name), .inputs = (input_letters), .outputs = (output_letters),           \
        .attributes = (attribute_list), .lower = (function),                                       \
    }

/* ---- Of each element ---- */

static void lower_sum(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    kl_lower_chain(model, node, &kl_op_add);
}

static void lower_mean(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlNnValue *sum = kl_nn_node_input(node, 0);

    for (guint i = 1; i < node->inputs->len; i++)
        sum = kl_lower_compute(model, &kl_op_add, sum, kl_nn_node_input(node, i));
    kl_nn_node_become(node, &kl_op_div, sum, kl_lower_number(model, (float)node->inputs->len));
}

static void lower_not(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    kl_nn_node_become(node, &kl_op_equal, kl_nn_node_input(node, 0), kl_lower_number(model, 0));
}

/* Only NaN differs from itself. */
static void lower_is_nan(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    kl_nn_node_become(node, &kl_op_xor, kl_nn_node_input(node, 0), kl_nn_node_input(node, 0));
}

static void lower_is_inf(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    gboolean negative = kl_nn_node_int(node, "detect_negative", 1) != 0;
    gboolean positive = kl_nn_node_int(node, "detect_positive", 1) != 0;
    KlNnValue *x = kl_nn_node_input(node, 0);
    float sought = positive ? INFINITY : negative ? -INFINITY : NAN;

    kl_nn_node_become(node, &kl_op_equal, negative && positive ? kl_lower_magnitude(model, x) : x,
                      kl_lower_number(model, sought));
}

static void lower_sign(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlNnValue *x = kl_nn_node_input(node, 0);
    KlNnValue *zero = kl_lower_whole(model, x->type, 0);
    KlNnValue *above = kl_lower_compute_as(model, KL_DATA_FLOAT32, &kl_op_greater, x, zero);
    KlNnValue *below = kl_lower_compute_as(model, KL_DATA_FLOAT32, &kl_op_less, x, zero);

    if (x->type == KL_TENSOR_FLOAT)
        kl_nn_node_become(node, &kl_op_sub, above, below);
    else
        kl_nn_node_become(node, &kl_op_cast, kl_lower_compute(model, &kl_op_sub, above, below),
                          NULL);
}

static void lower_swish(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlNnValue *x = kl_nn_node_input(node, 0);
    float alpha = kl_nn_node_float(node, "alpha", 1);
    KlNnValue *scaled =
        alpha == 1 ? x : kl_lower_compute(model, &kl_op_mul, x, kl_lower_number(model, alpha));

    kl_nn_node_become(node, &kl_op_mul, x, kl_lower_compute(model, &kl_op_sigmoid, scaled, NULL));
}

const KlOperator kl_op_sum = COMPOSED("Sum", "t+", "t", NULL, lower_sum);
const KlOperator kl_op_mean = COMPOSED("Mean", "f+", "f", NULL, lower_mean);
const KlOperator kl_op_not = COMPOSED("Not", "b", "b", NULL, lower_not);
const KlOperator kl_op_is_nan = COMPOSED("IsNaN", "f", "b", NULL, lower_is_nan);
const KlOperator kl_op_is_inf =
    COMPOSED("IsInf", "f", "b", "detect_negative:i detect_positive:i", lower_is_inf);
const KlOperator kl_op_sign = COMPOSED("Sign", "t", "t", NULL, lower_sign);
const KlOperator kl_op_swish = COMPOSED("Swish", "f", "f", "alpha:f", lower_swish);

/* ---- Around a sum ---- */

/* Of @terms, over the axes that @node names. */
static KlNnNode *reduce(KlModel *model, const KlNnNode *node, const KlOperator *op,
                        KlNnValue *terms)
{
    KlNnNode *reduction = kl_lower_prepend(model, op, terms, kl_nn_node_input(node, 1));

    kl_nn_node_copy_attributes(reduction, node);
    return reduction;
}

static KlNnValue *sum_of(KlModel *model, const KlNnNode *node, KlNnValue *terms)
{
    return reduce(model, node, &kl_op_reduce_sum, terms)->outputs[0];
}

static void lower_l1(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    node->inputs->pdata[0] = kl_lower_magnitude(model, kl_nn_node_input(node, 0));
    node->op = &kl_op_reduce_sum;
}

static void lower_sum_square(KlModel *model, KlNnNode *node, KlNnValue *const *outputs,
                             int n_outputs)
{
    KlNnValue *x = kl_nn_node_input(node, 0);

    node->inputs->pdata[0] = kl_lower_compute(model, &kl_op_mul, x, x);
    node->op = &kl_op_reduce_sum;
}

static void lower_l2(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlNnValue *x = kl_nn_node_input(node, 0);
    KlNnValue *sum = sum_of(model, node, kl_lower_compute(model, &kl_op_mul, x, x));

    if (x->type == KL_TENSOR_FLOAT)
        kl_nn_node_become(node, &kl_op_sqrt, sum, NULL);
    else
        kl_nn_node_become(node, &kl_op_pow, sum, kl_lower_number(model, 0.5f));
}

static void lower_log_sum(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    kl_nn_node_become(node, &kl_op_log, sum_of(model, node, kl_nn_node_input(node, 0)), NULL);
}

/* The greatest term is taken out, so that no power overflows. A Clip keeps it finite. */
static void lower_log_sum_exp(KlModel *model, KlNnNode *node, KlNnValue *const *outputs,
                              int n_outputs)
{
    KlNnValue *x = kl_nn_node_input(node, 0);
    KlNnNode *greatest = reduce(model, node, &kl_op_reduce_max, x);
    KlNnValue *shift = kl_lower_compute(model, &kl_op_clip, greatest->outputs[0], NULL);
    KlNnValue *shifted = kl_lower_compute(model, &kl_op_sub, x, shift);
    KlNnValue *sum = sum_of(model, node, kl_lower_compute(model, &kl_op_exp, shifted, NULL));

    kl_nn_node_set_int(greatest, "keepdims", 1);
    /* Each of these sums has one term: it only drops the axes. */
    if (kl_nn_node_int(node, "keepdims", 1) == 0)
        shift = sum_of(model, node, shift);
    kl_nn_node_become(node, &kl_op_add, kl_lower_compute(model, &kl_op_log, sum, NULL), shift);
}

/* The axes of @x from @first on. Only a plan knows how many it has. */
static KlNnValue *axes_from(KlModel *model, KlNnValue *x, gint64 first)
{
    KlNnValue *end = first < 0
                         ? kl_lower_whole(model, KL_TENSOR_INT64, 0)
                         : kl_lower_compute(model, &kl_op_size, kl_lower_shape(model, x), NULL);
    KlNnNode *range =
        kl_lower_prepend(model, &kl_op_range, kl_lower_whole(model, KL_TENSOR_INT64, first), end);

    g_ptr_array_add(range->inputs, kl_lower_whole(model, KL_TENSOR_INT64, 1));
    return range->outputs[0];
}

static void lower_rms_norm(KlModel *model, KlNnNode *node, KlNnValue *const *outputs, int n_outputs)
{
    KlNnValue *x = kl_nn_node_input(node, 0);
    KlNnValue *epsilon =
        kl_lower_number(model, kl_nn_node_float(node, "epsilon", KL_DEFAULT_EPSILON));
    KlNnValue *axes = axes_from(model, x, kl_nn_node_int(node, "axis", -1));
    KlNnValue *mean = kl_lower_compute(model, &kl_op_reduce_mean,
                                       kl_lower_compute(model, &kl_op_mul, x, x), axes);
    KlNnValue *root = kl_lower_compute(model, &kl_op_sqrt,
                                       kl_lower_compute(model, &kl_op_add, mean, epsilon), NULL);

    kl_nn_node_become(node, &kl_op_mul, kl_lower_compute(model, &kl_op_div, x, root),
                      kl_nn_node_input(node, 1));
}

const KlOperator kl_op_rms_normalization =
    COMPOSED("RMSNormalization", "ff", "f", "axis:i epsilon:f stash_type:i", lower_rms_norm);
const KlOperator kl_op_reduce_l1 = COMPOSED("ReduceL1", "t|s", "t", KL_REDUCE_ATTRIBUTES, lower_l1);
const KlOperator kl_op_reduce_l2 = COMPOSED("ReduceL2", "t|s", "t", KL_REDUCE_ATTRIBUTES, lower_l2);
const KlOperator kl_op_reduce_sum_square =
    COMPOSED("ReduceSumSquare", "t|s", "t", KL_REDUCE_ATTRIBUTES, lower_sum_square);
const KlOperator kl_op_reduce_log_sum =
    COMPOSED("ReduceLogSum", "f|s", "f", KL_REDUCE_ATTRIBUTES, lower_log_sum);
const KlOperator kl_op_reduce_log_sum_exp =
    COMPOSED("ReduceLogSumExp", "f|s", "f", KL_REDUCE_ATTRIBUTES, lower_log_sum_exp);
