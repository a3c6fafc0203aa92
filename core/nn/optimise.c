/* What can be done to a graph once, before the sizes of its inputs are known. */
#include "nn/step.h"

#include <math.h>

/* Passes leave NULL in place of a node that they remove. */
static void remove_node(KlModel *model, guint index)
{
    kl_node_free(g_steal_pointer(&model->nodes->pdata[index]));
}

static void close_gaps(KlModel *model)
{
    guint kept = 0;

    for (guint i = 0; i < model->nodes->len; i++) {
        KlNode *node = g_steal_pointer(&model->nodes->pdata[i]);

        if (node)
            model->nodes->pdata[kept++] = node;
    }
    g_ptr_array_set_size(model->nodes, (int)kept);
}

/* For each value, how many nodes and outputs read it. Free with g_free(). */
static int *count_readers(const KlModel *model)
{
    int *readers = g_new0(int, model->values->len);

    for (guint i = 0; i < model->outputs->len; i++)
        readers[((KlValue *)model->outputs->pdata[i])->index]++;
    for (guint i = 0; i < model->nodes->len; i++) {
        const KlNode *node = model->nodes->pdata[i];

        for (guint j = 0; j < node->inputs->len; j++) {
            if (kl_node_input(node, j))
                readers[kl_node_input(node, j)->index]++;
        }
    }
    return readers;
}

/* ---- Pruning and folding ---- */

static void prune(KlModel *model)
{
    g_autofree int *readers = count_readers(model);

    for (guint i = model->nodes->len; i-- > 0;) {
        KlNode *node = model->nodes->pdata[i];

        if (node->outputs[1] && readers[node->outputs[1]->index] == 0)
            node->outputs[1] = NULL;
        if (node->outputs[1] || readers[node->outputs[0]->index] > 0)
            continue;
        for (guint j = 0; j < node->inputs->len; j++) {
            if (kl_node_input(node, j))
                readers[kl_node_input(node, j)->index]--;
        }
        remove_node(model, i);
    }
    close_gaps(model);
    for (guint i = 0; i < model->values->len; i++) {
        if (readers[i] == 0)
            g_clear_pointer(&((KlValue *)model->values->pdata[i])->constant, kl_tensor_unref);
    }
}

static KlTensor *constant_input(const KlNode *node, guint index)
{
    return kl_node_input(node, index) ? kl_node_input(node, index)->constant : NULL;
}

static gboolean fold_constants(KlModel *model, GError **error)
{
    gsize used_bytes = 0;

    for (guint i = 0; i < model->nodes->len; i++) {
        const KlNode *node = model->nodes->pdata[i];
        g_autofree KlTensor **inputs = g_new(KlTensor *, node->inputs->len);

        for (guint j = 0; j < node->inputs->len; j++)
            inputs[j] = constant_input(node, j);
        if (!kl_nn_step_is_constant(node, inputs))
            continue;

        g_autoptr(KlNnStep) step = kl_nn_step_new(node, NULL, g_steal_pointer(&inputs), error);

        if (!step || !kl_nn_step_fold(step, &used_bytes, error))
            return FALSE;
        for (int j = 0; j < KL_MAX_NODE_OUTPUTS && node->outputs[j]; j++)
            node->outputs[j]->constant = kl_tensor_ref(step->outputs[j]);
        remove_node(model, i);
    }
    close_gaps(model);
    return TRUE;
}

/* ---- Fusion ---- */

/* Whether @node is a convolution whose weights and bias are constants that agree. */
static gboolean has_constant_weights(const KlNode *node)
{
    const KlTensor *weights = constant_input(node, 1);
    const KlTensor *bias = constant_input(node, 2);

    if (node->op != &kl_op_conv || !weights || weights->shape.rank < 3)
        return FALSE;
    return !kl_node_input(node, 2) ||
           (bias && kl_shape_equal(bias->shape, KL_SHAPE(weights->shape.dims[0])));
}

/* Gives @conv a copy of its bias that no other node shares, and returns it for changing. */
static float *own_bias(KlModel *model, KlNode *conv)
{
    const KlTensor *old = constant_input(conv, 2);
    int channels = constant_input(conv, 1)->shape.dims[0];
    KlTensor *bias = kl_tensor_new(NULL, KL_TENSOR_FLOAT, KL_SHAPE(channels), NULL);

    if (!bias)
        return NULL;
    for (int c = 0; c < channels; c++)
        ((float *)bias->data)[c] = old ? ((const float *)old->data)[c] : 0;
    g_ptr_array_set_size(conv->inputs, 3);
    conv->inputs->pdata[2] = kl_model_add_value(model, KL_TENSOR_FLOAT, bias);
    return bias->data;
}

/* The addend must have one number for each channel, in a shape such as [C, 1, 1]. */
static gboolean fuse_add(KlModel *model, KlNode *conv, const KlNode *add)
{
    const KlTensor *addend = constant_input(add, kl_node_input(add, 0) == conv->outputs[0]);
    KlShape weights = constant_input(conv, 1)->shape;
    int channels = weights.dims[0];
    int axis = addend ? addend->shape.rank - (weights.rank - 1) : -1;

    if (axis < 0 || axis > 1 || kl_node_attribute(add, "axis") ||
        addend->shape.dims[axis] != channels || kl_shape_elements(addend->shape) != channels)
        return FALSE;

    float *bias = own_bias(model, conv);

    for (int c = 0; bias && c < channels; c++)
        bias[c] += ((const float *)addend->data)[c];
    return bias != NULL;
}

/* (conv(x) - mean) x factor + shift is a convolution with scaled weights and another bias. */
static gboolean fuse_batch_norm(KlModel *model, KlNode *conv, const KlNode *norm)
{
    const KlTensor *old = constant_input(conv, 1);
    int channels = old->shape.dims[0];
    int per_channel = kl_shape_product(old->shape, 1, old->shape.rank);

    for (int i = 1; i <= 4; i++) {
        if (!constant_input(norm, i) ||
            !kl_shape_equal(constant_input(norm, i)->shape, KL_SHAPE(channels)))
            return FALSE;
    }

    const float *scale = constant_input(norm, 1)->data;
    const float *shift = constant_input(norm, 2)->data;
    const float *mean = constant_input(norm, 3)->data;
    const float *variance = constant_input(norm, 4)->data;
    double epsilon = kl_node_float(norm, "epsilon", KL_DEFAULT_EPSILON);
    g_autoptr(KlTensor) weights = kl_tensor_download(old, NULL);
    float *bias = weights ? own_bias(model, conv) : NULL;

    if (!bias)
        return FALSE;
    for (int c = 0; c < channels; c++) {
        double factor = scale[c] / sqrt(variance[c] + epsilon);

        for (int i = 0; i < per_channel; i++)
            ((float *)weights->data)[c * per_channel + i] *= factor;
        bias[c] = (bias[c] - mean[c]) * factor + shift[c];
    }
    conv->inputs->pdata[1] = kl_model_add_value(model, KL_TENSOR_FLOAT, g_steal_pointer(&weights));
    return TRUE;
}

/* Makes @first do the work of @next, which is the only reader of its result, if it can. */
static gboolean absorb(KlModel *model, KlNode *first, const KlNode *next, gsize *copied_bytes)
{
    if (first->activation || !first->op->fuses)
        return FALSE;
    if (next->op->activates) {
        first->activation = next->op;
        first->fused = (KlActivation){ next->op->variant };
        return TRUE;
    }
    if (!has_constant_weights(first))
        return FALSE;
    /* Many nodes can share one set of weights, and each would make a copy. */
    *copied_bytes += kl_tensor_size_bytes(constant_input(first, 1));
    if (*copied_bytes > KL_MAX_FOLDED_BYTES)
        return FALSE;
    if (next->op == &kl_op_add)
        return fuse_add(model, first, next);
    return next->op == &kl_op_batch_normalization && fuse_batch_norm(model, first, next);
}

static void fuse(KlModel *model)
{
    g_autofree int *readers = count_readers(model);
    g_autofree KlNode **writers = g_new0(KlNode *, model->values->len);
    gsize copied_bytes = 0;

    for (guint i = 0; i < model->nodes->len; i++) {
        KlNode *node = model->nodes->pdata[i];
        KlValue *result = node->outputs[0];

        writers[result->index] = node;
        for (guint j = 0; j < node->inputs->len; j++) {
            const KlValue *input = kl_node_input(node, j);
            KlNode *first = input && readers[input->index] == 1 ? writers[input->index] : NULL;

            if (first && absorb(model, first, node, &copied_bytes)) {
                first->outputs[0] = result;
                writers[result->index] = first;
                remove_node(model, i);
                break;
            }
        }
    }
    close_gaps(model);
}

/* ---- Inputs that carry shapes ---- */

static void mark_shape_inputs(KlModel *model)
{
    g_autofree gboolean *needed = g_new0(gboolean, model->values->len);

    for (guint i = model->nodes->len; i-- > 0;) {
        const KlNode *node = model->nodes->pdata[i];
        gboolean feeds_shape = needed[node->outputs[0]->index] ||
                               (node->outputs[1] && needed[node->outputs[1]->index]);

        for (guint j = 0; node->op->kind != KL_OPERATOR_STATIC && j < node->inputs->len; j++) {
            const KlValue *input = kl_node_input(node, j);

            if (input && (feeds_shape || kl_operator_plans_with(node->op, j)))
                needed[input->index] = TRUE;
        }
    }
    for (guint i = 0; i < model->inputs->len; i++) {
        const KlValue *input = model->inputs->pdata[i];

        g_array_index(model->input_ports, KlPort, i).carries_shape = needed[input->index];
    }
}

gboolean kl_model_optimise(KlModel *self, GError **error)
{
    prune(self);
    if (!fold_constants(self, error))
        return FALSE;
    fuse(self);
    prune(self); /* frees the weights that folding and fusion replaced */
    mark_shape_inputs(self);
    return TRUE;
}
