/* What can be done to a graph once, before the sizes of its inputs are known. */
#include "nn/optimise.h"

#include "nn/step.h"

/* Passes leave NULL in place of a node that they remove. */
static void remove_node(KlModel *model, guint index)
{
    kl_nn_node_free(g_steal_pointer(&model->nodes->pdata[index]));
}

static void close_gaps(KlModel *model)
{
    guint kept = 0;

    for (guint i = 0; i < model->nodes->len; i++) {
        KlNnNode *node = g_steal_pointer(&model->nodes->pdata[i]);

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
        readers[((KlNnValue *)model->outputs->pdata[i])->index]++;
    for (guint i = 0; i < model->nodes->len; i++) {
        const KlNnNode *node = model->nodes->pdata[i];

        for (guint j = 0; j < node->inputs->len; j++) {
            if (kl_nn_node_input(node, j))
                readers[kl_nn_node_input(node, j)->index]++;
        }
    }
    return readers;
}

/* ---- Pruning and folding ---- */

static void prune(KlModel *model)
{
    g_autofree int *readers = count_readers(model);

    for (guint i = model->nodes->len; i-- > 0;) {
        KlNnNode *node = model->nodes->pdata[i];

        if (node->outputs[1] && readers[node->outputs[1]->index] == 0)
            node->outputs[1] = NULL;
        if (node->outputs[1] || readers[node->outputs[0]->index] > 0)
            continue;
        for (guint j = 0; j < node->inputs->len; j++) {
            if (kl_nn_node_input(node, j))
                readers[kl_nn_node_input(node, j)->index]--;
        }
        remove_node(model, i);
    }
    close_gaps(model);
    for (guint i = 0; i < model->values->len; i++) {
        if (readers[i] == 0)
            g_clear_pointer(&((KlNnValue *)model->values->pdata[i])->constant, kl_tensor_unref);
    }
}

static gboolean fold_constants(KlModel *model, GError **error)
{
    gsize used_bytes = 0;

    for (guint i = 0; i < model->nodes->len; i++) {
        const KlNnNode *node = model->nodes->pdata[i];
        g_autofree KlTensor **inputs = g_new(KlTensor *, node->inputs->len);

        for (guint j = 0; j < node->inputs->len; j++)
            inputs[j] = kl_nn_node_constant(node, j);
        if (!kl_nn_step_is_constant(node, inputs))
            continue;

        g_autoptr(KlNnStep) step = kl_nn_step_new(node, NULL, g_steal_pointer(&inputs), error);

        if (step && kl_nn_step_grows_large(step) && kl_nn_step_check_growth(step, NULL))
            continue;
        if (!step || !kl_nn_step_fold(step, &used_bytes, error))
            return FALSE;
        for (int j = 0; j < KL_MAX_NODE_OUTPUTS && node->outputs[j]; j++)
            node->outputs[j]->constant = kl_tensor_ref(step->outputs[j]);
        remove_node(model, i);
    }
    close_gaps(model);
    return TRUE;
}

/* Such as the Casts of a float16 model, which would keep apart what can be fused. Those that give
 * an output are left, and the others to prune(). */
static void bypass_identities(KlModel *model)
{
    g_autofree KlNnValue **sources = g_new0(KlNnValue *, model->values->len);

    for (guint i = 0; i < model->nodes->len; i++) {
        const KlNnNode *node = model->nodes->pdata[i];

        for (guint j = 0; j < node->inputs->len; j++) {
            const KlNnValue *input = kl_nn_node_input(node, j);

            if (input && sources[input->index])
                node->inputs->pdata[j] = sources[input->index];
        }
        if (node->op == &kl_op_identity)
            sources[node->outputs[0]->index] = kl_nn_node_input(node, 0);
    }
}

/* ---- Fusion ---- */

static void fuse(KlModel *model)
{
    g_autofree int *readers = count_readers(model);
    g_autofree KlNnNode **writers = g_new0(KlNnNode *, model->values->len);
    gsize copied_bytes = 0;

    for (guint i = 0; i < model->nodes->len; i++) {
        KlNnNode *node = model->nodes->pdata[i];
        KlNnValue *result = node->outputs[0];

        writers[result->index] = node;
        for (guint j = 0; j < node->inputs->len; j++) {
            const KlNnValue *input = kl_nn_node_input(node, j);
            KlNnNode *first = input && readers[input->index] == 1 ? writers[input->index] : NULL;

            if (first && kl_nn_node_absorb(first, node, model, &copied_bytes)) {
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
        const KlNnNode *node = model->nodes->pdata[i];
        gboolean feeds_shape = needed[node->outputs[0]->index] ||
                               (node->outputs[1] && needed[node->outputs[1]->index]);

        feeds_shape &= node->op->kind != KL_OPERATOR_STATIC;
        for (guint j = 0; j < node->inputs->len; j++) {
            const KlNnValue *input = kl_nn_node_input(node, j);

            if (input && (feeds_shape || kl_operator_plans_with(node->op, j)))
                needed[input->index] = TRUE;
        }
    }
    for (guint i = 0; i < model->inputs->len; i++) {
        const KlNnValue *input = model->inputs->pdata[i];

        g_array_index(model->input_ports, KlPort, i).carries_shape = needed[input->index];
    }
}

gboolean kl_model_optimise(KlModel *self, GError **error)
{
    bypass_identities(self);
    prune(self);
    if (!fold_constants(self, error))
        return FALSE;
    kl_model_simplify(self);
    prune(self);
    fuse(self);
    prune(self); /* frees the weights that folding and fusion replaced */
    mark_shape_inputs(self);
    return TRUE;
}
