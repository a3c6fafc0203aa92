/* Exporters spell some operators as several others. These rules find them again. */
#include "nn/ops/activation.h"
#include "nn/optimise.h"

/* What is known of a value. */
typedef struct {
    const KlNnNode *writer;
    int least_rank;
} Origin;

/* NULL unless @value, which may be NULL, is the result of an @op. */
static const KlNnNode *written_by(const Origin *origins, const KlNnValue *value,
                                  const KlOperator *op)
{
    const KlNnNode *writer = value ? origins[value->index].writer : NULL;

    return writer && writer->op == op ? writer : NULL;
}

/* Whether its result is sure to have as many axes as its first input. */
static gboolean keeps_axes(const KlOperator *op)
{
    static const KlOperator *const ops[] = {
        &kl_op_average_pool,
        &kl_op_cast,
        &kl_op_concat,
        &kl_op_depth_to_space,
        &kl_op_dropout,
        &kl_op_expand,
        &kl_op_global_average_pool,
        &kl_op_identity,
        &kl_op_layer_normalization,
        &kl_op_log_softmax,
        &kl_op_max_pool,
        &kl_op_pad,
        &kl_op_resize,
        &kl_op_slice,
        &kl_op_softmax,
        &kl_op_space_to_depth,
        &kl_op_split,
        &kl_op_transpose,
        &kl_op_unsqueeze,
        &kl_op_upsample,
    };

    for (guint i = 0; i < G_N_ELEMENTS(ops); i++) {
        if (ops[i] == op)
            return TRUE;
    }
    return kl_operator_is_unary(op) || (op->fuses && op != &kl_op_mat_mul);
}

static int find_least_rank(const Origin *origins, const KlNnNode *node)
{
    const KlOperator *op = node->op;

    if (op == &kl_op_reshape)
        return kl_nn_node_constant(node, 1) ? kl_shape_elements(kl_nn_node_constant(node, 1)->shape)
                                            : 0;
    if (!keeps_axes(op))
        return 0;

    int rank = origins[kl_nn_node_input(node, 0)->index].least_rank;

    if (op == &kl_op_add || op == &kl_op_sub || op == &kl_op_mul || op == &kl_op_div ||
        op == &kl_op_conv)
        rank = MAX(rank, origins[kl_nn_node_input(node, 1)->index].least_rank);
    return rank;
}

/* If input @which of the binary @node is one float that leaves the shape as it is, sets @number to
 * that, and returns the other input. */
static KlNnValue *with_number_at(const Origin *origins, const KlNnNode *node, guint which,
                                 float *number)
{
    const KlTensor *constant = node ? kl_nn_node_constant(node, which) : NULL;

    if (!constant || constant->type != KL_TENSOR_FLOAT || kl_shape_elements(constant->shape) != 1)
        return NULL;

    KlNnValue *other = kl_nn_node_input(node, !which);

    *number = *(const float *)constant->data;
    return other->type == KL_TENSOR_FLOAT &&
                   constant->shape.rank <= origins[other->index].least_rank
               ? other
               : NULL;
}

/* The same for either input. @node may be NULL. */
static KlNnValue *with_number(const Origin *origins, const KlNnNode *node, float *number)
{
    KlNnValue *other = with_number_at(origins, node, 1, number);

    return other ? other : with_number_at(origins, node, 0, number);
}

static void become_activation(KlNnNode *node, const KlOperator *op, KlNnValue *x, float alpha,
                              float beta)
{
    kl_nn_node_become(node, op, x, NULL);
    kl_nn_node_set_float(node, op == &kl_op_clip ? "min" : "alpha", alpha);
    kl_nn_node_set_float(node, op == &kl_op_clip ? "max" : "beta", beta);
}

/* ---- The hard activations ---- */

/* If @value x @factor is HardSigmoid(x), sets @found to that, and returns x. Without a HardSigmoid,
 * it is written as Clip(x + 3, 0, 6) / 6. */
static KlNnValue *find_hard_sigmoid(const Origin *origins, const KlNnValue *value, float factor,
                                    KlActivation *found)
{
    const KlNnNode *ready = written_by(origins, value, &kl_op_hard_sigmoid);
    const KlNnNode *clip = written_by(origins, value, &kl_op_clip);
    float offset = 0;

    if (ready)
        return factor == 1 && kl_nn_node_get_activation(ready, found) ? kl_nn_node_input(ready, 0)
                                                                      : NULL;
    if (!clip || !kl_nn_node_get_activation(clip, found) || found->alpha != 0 || !(factor > 0) ||
        !(fabsf(found->beta * factor - 1) < 1e-6f))
        return NULL;

    KlNnValue *x =
        with_number(origins, written_by(origins, kl_nn_node_input(clip, 0), &kl_op_add), &offset);

    *found = (KlActivation){ KL_ACTIVATION_HARD_SIGMOID, factor, offset * factor };
    return x;
}

/* Makes @node a HardSwish if it is @product x @factor, and that is x x HardSigmoid(x). */
static void find_hard_swish(const Origin *origins, KlNnNode *node, const KlNnNode *product,
                            float factor)
{
    for (guint i = 0; product && i < 2; i++) {
        KlActivation found;
        KlNnValue *x = find_hard_sigmoid(origins, kl_nn_node_input(product, i), factor, &found);

        if (x && x == kl_nn_node_input(product, !i)) {
            become_activation(node, &kl_op_hard_swish, x, found.alpha, found.beta);
            return;
        }
    }
}

/* ---- Gelu ---- */

/* If @node multiplies or divides by a number, sets @factor, and returns its other input. */
static KlNnValue *with_factor(const Origin *origins, const KlNnNode *node, float *factor)
{
    KlNnValue *x = NULL;
    float number = 0;

    if (node && node->op == &kl_op_mul)
        x = with_number(origins, node, &number);
    else if (node && node->op == &kl_op_div)
        x = with_number_at(origins, node, 1, &number);
    if (!x || number == 0)
        return NULL;
    *factor = node->op == &kl_op_div ? 1 / number : number;
    return x;
}

/* If @gate is (1 + Erf(x / sqrt(2))) x @factor, returns x. The root may be a float16. */
static KlNnValue *find_erf_gate(const Origin *origins, const KlNnValue *gate, float *factor)
{
    const KlNnValue *unscaled = with_factor(origins, origins[gate->index].writer, factor);
    float one = 0, root = 0;
    const KlNnValue *term =
        with_number(origins, written_by(origins, unscaled ? unscaled : gate, &kl_op_add), &one);
    const KlNnNode *erf = written_by(origins, term, &kl_op_erf);
    KlNnValue *x =
        erf ? with_factor(origins, origins[kl_nn_node_input(erf, 0)->index].writer, &root) : NULL;

    return one == 1 && fabs(root * M_SQRT2 - 1) < 2e-4 ? x : NULL;
}

/* Makes @node a Gelu if it is @product x @factor, and that is x times its gate, halved anywhere. */
static gboolean find_gelu(const Origin *origins, KlNnNode *node, const KlNnNode *product,
                          float factor)
{
    for (guint i = 0; product && i < 2; i++) {
        const KlNnValue *other = kl_nn_node_input(product, !i);
        float of_gate = 1, of_other = 1;
        KlNnValue *x = find_erf_gate(origins, kl_nn_node_input(product, i), &of_gate);

        if (x &&
            (x == other || x == with_factor(origins, origins[other->index].writer, &of_other)) &&
            factor * of_gate * of_other == 0.5f) {
            kl_nn_node_become(node, &kl_op_gelu, x, NULL);
            return TRUE;
        }
    }
    return FALSE;
}

/* ---- Layer norm ---- */

/* @node may be NULL. */
static KlNnValue *input_of(const KlNnNode *node, guint index)
{
    return node ? kl_nn_node_input(node, index) : NULL;
}

/* If @value is the mean along the last axis of x, with that axis kept, returns x. */
static KlNnValue *find_last_mean(const Origin *origins, const KlNnValue *value)
{
    const KlNnNode *mean = written_by(origins, value, &kl_op_reduce_mean);

    if (!mean || !kl_nn_node_int(mean, "keepdims", 1))
        return NULL;

    const KlTensor *axes =
        kl_nn_node_input(mean, 1) ? kl_nn_node_constant(mean, 1) : kl_nn_node_list(mean, "axes");

    return axes && kl_shape_elements(axes->shape) == 1 && *(const gint64 *)axes->data == -1
               ? input_of(mean, 0)
               : NULL;
}

/* If @value is d / Sqrt(mean(d x d) + @epsilon), where d is x - mean(x), returns x. */
static KlNnValue *find_standardised(const Origin *origins, const KlNnValue *value, float *epsilon)
{
    const KlNnNode *quotient = written_by(origins, value, &kl_op_div);
    const KlNnValue *d = input_of(quotient, 0);
    const KlNnNode *difference = written_by(origins, d, &kl_op_sub);
    const KlNnNode *root = written_by(origins, input_of(quotient, 1), &kl_op_sqrt);
    const KlNnValue *variance =
        with_number(origins, written_by(origins, input_of(root, 0), &kl_op_add), epsilon);
    const KlNnNode *square = written_by(origins, find_last_mean(origins, variance), &kl_op_mul);
    KlNnValue *x = input_of(difference, 0);

    return x && input_of(square, 0) == d && input_of(square, 1) == d &&
                   find_last_mean(origins, input_of(difference, 1)) == x
               ? x
               : NULL;
}

/* A Mul by a constant list becomes a layer norm with that scale, and an Add gives one its shift. */
static gboolean find_layer_norm(const Origin *origins, KlNnNode *node)
{
    guint which = kl_nn_node_constant(node, 1) != NULL;
    KlNnValue *list = kl_nn_node_input(node, which);
    const KlNnValue *other = input_of(node, !which);
    const KlNnNode *norm = written_by(origins, other, &kl_op_layer_normalization);
    KlNnValue *x = NULL;
    float epsilon = 0;

    if (!list->constant || list->constant->shape.rank != 1 || node->attributes->len > 0)
        return FALSE;
    if (node->op == &kl_op_mul && (x = find_standardised(origins, other, &epsilon))) {
        kl_nn_node_become(node, &kl_op_layer_normalization, x, list);
    } else if (node->op == &kl_op_add && norm && !kl_nn_node_input(norm, 2) &&
               kl_nn_node_int(norm, "axis", -1) == -1 && kl_nn_node_constant(norm, 1) &&
               kl_shape_equal(kl_nn_node_constant(norm, 1)->shape, list->constant->shape)) {
        epsilon = kl_nn_node_float(norm, "epsilon", KL_DEFAULT_EPSILON);
        kl_nn_node_become(node, norm->op, kl_nn_node_input(norm, 0), kl_nn_node_input(norm, 1));
        g_ptr_array_add(node->inputs, list);
    } else {
        return FALSE;
    }
    kl_nn_node_set_float(node, "epsilon", epsilon);
    return TRUE;
}

/* ---- Products ---- */

/* A Mul or a Div. */
static void simplify_product(const Origin *origins, KlNnNode *node)
{
    float factor = 1;
    KlNnValue *scaled = with_factor(origins, node, &factor);
    const KlNnNode *product = scaled                   ? written_by(origins, scaled, &kl_op_mul)
                              : node->op == &kl_op_mul ? node
                                                       : NULL;
    KlActivation found;
    KlNnValue *x = scaled ? find_hard_sigmoid(origins, scaled, factor, &found) : NULL;

    if (x)
        become_activation(node, &kl_op_hard_sigmoid, x, found.alpha, found.beta);
    else if (!find_gelu(origins, node, product, factor) && !find_layer_norm(origins, node))
        find_hard_swish(origins, node, product, factor);
}

/* ---- Others with a number ---- */

static void simplify_pow(const Origin *origins, KlNnNode *node)
{
    float exponent = 0;
    KlNnValue *x = with_number_at(origins, node, 1, &exponent);

    if (x && exponent == 2)
        kl_nn_node_become(node, &kl_op_mul, x, x);
    else if (x && exponent == 0.5f)
        kl_nn_node_become(node, &kl_op_sqrt, x, NULL);
}

/* A Min or a Max with a number is a Clip, and one after a Clip narrows that. */
static void simplify_extreme(const Origin *origins, KlNnNode *node)
{
    float bound = 0;
    KlNnValue *x = with_number(origins, node, &bound);
    const KlNnNode *clip = x ? written_by(origins, x, &kl_op_clip) : NULL;
    KlActivation range = { KL_ACTIVATION_CLIP, -INFINITY, INFINITY };

    if (!x || isnan(bound))
        return;
    if (clip && kl_nn_node_get_activation(clip, &range))
        x = kl_nn_node_input(clip, 0);
    become_activation(node, &kl_op_clip, x, kl_combine(node->op->variant, range.alpha, bound),
                      kl_combine(node->op->variant, range.beta, bound));
}

static void simplify_prelu(const Origin *origins, KlNnNode *node)
{
    float slope = 0;
    KlNnValue *x = with_number_at(origins, node, 1, &slope);

    if (x)
        become_activation(node, &kl_op_leaky_relu, x, slope, 0);
}

/* ---- Padding ---- */

/* The amounts of a Pad that adds zeros, and names no axes. Otherwise NULL. */
static const KlTensor *find_zero_padding(const KlNnNode *pad)
{
    const KlTensor *value = kl_nn_node_constant(pad, 2);

    if (!g_str_equal(kl_nn_node_text(pad, "mode", "constant"), "constant") ||
        kl_nn_node_float(pad, "value", 0) != 0 || kl_nn_node_input(pad, 3))
        return NULL;
    if (kl_nn_node_input(pad, 2) &&
        (!value || kl_shape_elements(value->shape) != 1 || *(const float *)value->data != 0))
        return NULL;
    return kl_nn_node_input(pad, 1) ? kl_nn_node_constant(pad, 1) : kl_nn_node_list(pad, "pads");
}

/* A Conv adds zeros by itself. */
static void take_over_padding(const Origin *origins, KlNnNode *conv)
{
    const int most = 1 << 16;
    const KlNnNode *pad = written_by(origins, kl_nn_node_input(conv, 0), &kl_op_pad);
    const KlTensor *amounts = pad ? find_zero_padding(pad) : NULL;
    const KlTensor *own = kl_nn_node_list(conv, "pads");
    int count = amounts ? kl_shape_elements(amounts->shape) : 0;
    gint64 sums[2 * KL_MAX_RANK];
    int n_sums = 0;

    if (count < 6 || count > 2 * KL_MAX_RANK || count % 2 != 0 ||
        (own && own->shape.dims[0] != count - 4) ||
        !g_str_equal(kl_nn_node_text(conv, "auto_pad", "NOTSET"), "NOTSET"))
        return;
    for (int i = 0; i < count; i++) {
        gint64 amount = ((const gint64 *)amounts->data)[i];
        gboolean spatial = i % (count / 2) >= 2;

        if (amount < 0 || amount > (spatial ? most : 0))
            return;
        if (spatial) {
            sums[n_sums] = amount + (own ? ((const gint64 *)own->data)[n_sums] : 0);
            n_sums++;
        }
    }
    kl_nn_node_set_tensor(conv, "pads",
                          kl_tensor_new_from(KL_TENSOR_INT64, KL_SHAPE(n_sums), sums, NULL));
    conv->inputs->pdata[0] = kl_nn_node_input(pad, 0);
}

void kl_model_simplify(KlModel *self)
{
    g_autofree Origin *origins = g_new0(Origin, self->values->len);

    for (guint i = 0; i < self->values->len; i++) {
        const KlNnValue *value = self->values->pdata[i];

        origins[i].least_rank = value->constant ? value->constant->shape.rank : 0;
    }
    for (guint i = 0; i < self->inputs->len; i++)
        origins[((KlNnValue *)self->inputs->pdata[i])->index].least_rank =
            kl_model_input(self, (int)i)->shape.rank;
    for (guint i = 0; i < self->nodes->len; i++) {
        KlNnNode *node = self->nodes->pdata[i];

        if (node->op == &kl_op_mul || node->op == &kl_op_div)
            simplify_product(origins, node);
        else if (node->op == &kl_op_add)
            find_layer_norm(origins, node);
        else if (node->op == &kl_op_pow)
            simplify_pow(origins, node);
        else if (node->op == &kl_op_min || node->op == &kl_op_max)
            simplify_extreme(origins, node);
        else if (node->op == &kl_op_prelu)
            simplify_prelu(origins, node);
        else if (node->op == &kl_op_conv)
            take_over_padding(origins, node);
        origins[node->outputs[0]->index] = (Origin){ node, find_least_rank(origins, node) };
    }
}
