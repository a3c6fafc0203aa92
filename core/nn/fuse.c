/* Fusion: an operator takes on the one after it, which saves a pass over its result. */
#include "nn/ops/activation.h"
#include "nn/ops/conv.h"
#include "nn/ops/matmul.h"
#include "nn/optimise.h"

/* What follows a convolution: x x factor + shift, with numbers for each channel. */
typedef struct {
    double factor, shift;
} Line;

static gboolean is_convolution(const KlNnNode *node)
{
    return node->op == &kl_op_conv ||
           (node->op == &kl_op_conv_transpose && kl_nn_node_int(node, "group", 1) == 1);
}

/* The axis of the weights that counts the channels of the result. */
static int channel_axis(const KlNnNode *conv)
{
    return conv->op == &kl_op_conv_transpose;
}

static int count_channels(const KlNnNode *conv)
{
    return kl_nn_node_constant(conv, 1)->shape.dims[channel_axis(conv)];
}

/* Whether @node is a convolution whose weights and bias are constants that agree. */
static gboolean has_constant_weights(const KlNnNode *node)
{
    const KlTensor *weights = kl_nn_node_constant(node, 1);
    const KlTensor *bias = kl_nn_node_constant(node, KL_CONV_BIAS);

    if (!is_convolution(node) || !weights || weights->shape.rank < 3 ||
        kl_shape_elements(weights->shape) == 0)
        return FALSE;
    return !kl_nn_node_input(node, KL_CONV_BIAS) ||
           (bias && kl_shape_equal(bias->shape, KL_SHAPE(count_channels(node))));
}

/* The other input of the binary @next, if it is a constant with one number for all channels or for
 * each, in a shape such as [C, 1, 1]. */
static const KlTensor *find_operand(const KlNnNode *conv, const KlNnNode *next)
{
    const KlTensor *operand =
        kl_nn_node_constant(next, kl_nn_node_input(next, 0) == conv->outputs[0]);
    int axis = operand ? operand->shape.rank - (kl_nn_node_constant(conv, 1)->shape.rank - 1) : 0;

    if (!operand || operand->type != KL_TENSOR_FLOAT || axis > 1 ||
        kl_nn_node_attribute(next, "axis"))
        return NULL;
    if (next->op == &kl_op_prelu && next->opset < 7 && operand->shape.rank == 1)
        axis = 0;

    int count = kl_shape_elements(operand->shape);

    return count == 1 || (axis >= 0 && count == count_channels(conv) &&
                          count == operand->shape.dims[axis])
               ? operand
               : NULL;
}

static float of_channel(const KlTensor *operand, int channel)
{
    return ((const float *)operand->data)[kl_shape_elements(operand->shape) == 1 ? 0 : channel];
}

/* Gives @conv a constant that no other node shares, and takes @tensor. */
static void set_input(KlModel *model, KlNnNode *conv, guint index, KlTensor *tensor)
{
    g_ptr_array_set_size(conv->inputs, (int)MAX(conv->inputs->len, index + 1));
    conv->inputs->pdata[index] = kl_model_add_value(model, KL_TENSOR_FLOAT, tensor);
}

static gboolean fuse_prelu(KlModel *model, KlNnNode *conv, const KlNnNode *prelu)
{
    const KlTensor *operand = kl_nn_node_constant(prelu, 1) ? find_operand(conv, prelu) : NULL;
    KlTensor *slopes =
        operand ? kl_tensor_new(NULL, KL_TENSOR_FLOAT, KL_SHAPE(count_channels(conv)), NULL) : NULL;

    if (!slopes)
        return FALSE;
    for (int c = 0; c < count_channels(conv); c++)
        ((float *)slopes->data)[c] = of_channel(operand, c);
    set_input(model, conv, KL_CONV_SLOPES, slopes);
    conv->activation = prelu->op;
    conv->fused = (KlActivation){ KL_ACTIVATION_LEAKY_RELU };
    return TRUE;
}

static gboolean line_of_batch_norm(const KlNnNode *conv, const KlNnNode *norm, int channel,
                                   Line *line)
{
    double numbers[4]; /* scale, shift, mean and variance */

    for (guint i = 0; i < G_N_ELEMENTS(numbers); i++) {
        const KlTensor *input = kl_nn_node_constant(norm, 1 + i);

        if (!input || !kl_shape_equal(input->shape, KL_SHAPE(count_channels(conv))))
            return FALSE;
        numbers[i] = of_channel(input, channel);
    }
    line->factor =
        numbers[0] / sqrt(numbers[3] + kl_nn_node_float(norm, "epsilon", KL_DEFAULT_EPSILON));
    line->shift = numbers[1] - numbers[2] * line->factor;
    return TRUE;
}

/* FALSE if what @next does to @channel is no line. */
static gboolean find_line(const KlNnNode *conv, const KlNnNode *next, int channel, Line *line)
{
    if (next->op == &kl_op_batch_normalization)
        return line_of_batch_norm(conv, next, channel, line);

    const KlTensor *operand = find_operand(conv, next);
    gboolean conv_first = kl_nn_node_input(next, 0) == conv->outputs[0];
    double number = operand ? of_channel(operand, channel) : 0;

    if (next->op == &kl_op_add)
        *line = (Line){ 1, number };
    else if (next->op == &kl_op_sub)
        *line = conv_first ? (Line){ 1, -number } : (Line){ -1, number };
    else if (next->op == &kl_op_mul)
        *line = (Line){ number, 0 };
    else if (next->op == &kl_op_div && conv_first && number != 0)
        *line = (Line){ 1 / number, 0 };
    else
        return FALSE;
    return operand && isfinite(line->factor);
}

/* A line after a convolution is a convolution with scaled weights and another bias. */
static gboolean fuse_line(KlModel *model, KlNnNode *conv, const KlNnNode *next, gsize *copied_bytes)
{
    const KlTensor *old_weights = kl_nn_node_constant(conv, 1);
    const KlTensor *old_bias = kl_nn_node_constant(conv, KL_CONV_BIAS);
    KlShape shape = old_weights->shape;
    int channels = count_channels(conv);
    int run = kl_shape_product(shape, channel_axis(conv) + 1, shape.rank);
    Line line;

    if (!find_line(conv, next, 0, &line))
        return FALSE;
    *copied_bytes += kl_tensor_size_bytes(old_weights);

    g_autoptr(KlTensor) weights = kl_tensor_download(old_weights, NULL);
    g_autoptr(KlTensor) bias = kl_tensor_new(NULL, KL_TENSOR_FLOAT, KL_SHAPE(channels), NULL);

    if (!weights || !bias)
        return FALSE;
    for (int c = 0; c < channels; c++) {
        if (!find_line(conv, next, c, &line))
            return FALSE;
        ((float *)bias->data)[c] =
            (float)((old_bias ? of_channel(old_bias, c) : 0) * line.factor + line.shift);
        for (int first = c * run; first < kl_shape_elements(shape); first += channels * run) {
            for (int i = first; i < first + run; i++)
                ((float *)weights->data)[i] *= line.factor;
        }
    }
    set_input(model, conv, 1, g_steal_pointer(&weights));
    set_input(model, conv, KL_CONV_BIAS, g_steal_pointer(&bias));
    return TRUE;
}

gboolean kl_nn_node_absorb(KlNnNode *self, const KlNnNode *next, KlModel *model,
                           gsize *copied_bytes)
{
    if (self->activation || !self->op->fuses)
        return FALSE;
    if (next->op->activates) {
        if (kl_nn_node_get_activation(next, &self->fused))
            self->activation = next->op;
        return self->activation != NULL;
    }
    if (self->op == &kl_op_mat_mul)
        return kl_mat_mul_absorb_bias(self, next);
    /* Many nodes can share one set of weights, and each would make a copy. */
    if (!has_constant_weights(self) ||
        *copied_bytes + kl_tensor_size_bytes(kl_nn_node_constant(self, 1)) > KL_MAX_FOLDED_BYTES)
        return FALSE;
    if (next->op != &kl_op_prelu)
        return fuse_line(model, self, next, copied_bytes);
    *copied_bytes += sizeof(float) * count_channels(self);
    return fuse_prelu(model, self, next);
}
