/* Exporters spell some operators as several others. These rules find them again. */
#include "nn/ops/activation.h"
#include "nn/optimise.h"

/* What is known of a value. */
typedef struct {
    const KlNnNode *writer;
    int least_rank;
} Origin;

/* NULL unless @value is the result of an @op. */
static const KlNnNode *written_by(const Origin *origins, const KlNnValue *value,
                                  const KlOperator *op)
{
    const KlNnNode *writer = origins[value->index].writer;

    return writer && writer->op == op ? writer : NULL;
}

static int find_least_rank(const Origin *origins, const KlNnNode *node)
{
    const KlOperator *op = node->op;

    if (op == &kl_op_reshape)
        return kl_nn_node_constant(node, 1) ? kl_shape_elements(kl_nn_node_constant(node, 1)->shape)
                                            : 0;
    /* Only these can have fewer axes than their first input. */
    if (op == &kl_op_flatten || op == &kl_op_gather || op == &kl_op_mat_mul ||
        op == &kl_op_reduce_mean || op == &kl_op_reduce_sum || op == &kl_op_shape ||
        op == &kl_op_squeeze || op == &kl_op_instance_statistics || !kl_nn_node_input(node, 0))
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

/* A Mul or a Div. */
static void simplify_product(const Origin *origins, KlNnNode *node)
{
    gboolean divides = node->op == &kl_op_div;
    float number = 0;
    KlNnValue *scaled =
        divides ? with_number_at(origins, node, 1, &number) : with_number(origins, node, &number);

    if (!scaled || number == 0) {
        find_hard_swish(origins, node, divides ? NULL : node, 1);
        return;
    }

    float factor = divides ? 1 / number : number;
    KlActivation found;
    KlNnValue *x = find_hard_sigmoid(origins, scaled, factor, &found);

    if (x)
        become_activation(node, &kl_op_hard_sigmoid, x, found.alpha, found.beta);
    else
        find_hard_swish(origins, node, written_by(origins, scaled, &kl_op_mul), factor);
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
