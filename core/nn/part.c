#include "nn/part.h"

#include "nn/graph.h"

static void add_port(GArray *ports, GPtrArray *values, KlPort port, KlNnValue *value)
{
    port.name = g_strdup(port.name);
    g_array_append_val(ports, port);
    g_ptr_array_add(values, value);
}

static void add_inner_ports(KlModel *self, GArray *ports, GPtrArray *values, const GArray *indices)
{
    for (guint i = 0; i < indices->len; i++) {
        KlNnValue *value = self->values->pdata[g_array_index(indices, int, i)];

        add_port(ports, values, (KlPort){ "", value->type }, value);
    }
}

/* With all the values and inputs of @whole, one of its outputs, and no nodes yet. */
static KlModel *begin_part(const KlModel *whole, int output)
{
    KlModel *self = kl_model_new_empty();

    g_ptr_array_unref(self->values);
    self->values = g_ptr_array_ref(whole->values);
    for (int i = 0; i < kl_model_n_inputs(whole); i++)
        add_port(self->input_ports, self->inputs, *kl_model_input(whole, i),
                 whole->inputs->pdata[i]);
    add_port(self->output_ports, self->outputs, *kl_model_output(whole, output),
             whole->outputs->pdata[output]);
    return self;
}

static KlNnNode *share_node(const KlNnNode *node)
{
    KlNnNode *copy = g_memdup2(node, sizeof *node);

    copy->name = g_strdup(node->name);
    g_ptr_array_ref(copy->inputs);
    g_array_ref(copy->attributes);
    return copy;
}

static gboolean computes_any(const KlNnNode *node, const gboolean *wanted)
{
    for (int i = 0; i < KL_MAX_NODE_OUTPUTS && node->outputs[i]; i++) {
        if (wanted[node->outputs[i]->index])
            return TRUE;
    }
    return FALSE;
}

/* Adds the nodes of @whole that lead from the inputs of @self to its outputs. */
static KlModel *finish_part(KlModel *self, const KlModel *whole)
{
    g_autofree gboolean *given = g_new0(gboolean, whole->values->len);
    g_autofree gboolean *wanted = g_new0(gboolean, whole->values->len);

    for (guint i = 0; i < self->inputs->len; i++)
        given[((KlNnValue *)self->inputs->pdata[i])->index] = TRUE;
    for (guint i = 0; i < self->outputs->len; i++)
        wanted[((KlNnValue *)self->outputs->pdata[i])->index] = TRUE;
    for (guint i = whole->nodes->len; i-- > 0;) {
        const KlNnNode *node = whole->nodes->pdata[i];

        if (!computes_any(node, wanted) || computes_any(node, given))
            continue;
        g_ptr_array_insert(self->nodes, 0, share_node(node));
        for (guint j = 0; j < node->inputs->len; j++) {
            if (kl_nn_node_input(node, j))
                wanted[kl_nn_node_input(node, j)->index] = TRUE;
        }
    }
    return self;
}

KlModel *kl_model_part_for_output(const KlModel *whole, int output)
{
    return finish_part(begin_part(whole, output), whole);
}

KlModel *kl_model_part_giving(const KlModel *whole, const GArray *values)
{
    KlModel *self = begin_part(whole, 0);

    add_inner_ports(self, self->output_ports, self->outputs, values);
    return finish_part(self, whole);
}

KlModel *kl_model_part_taking(const KlModel *whole, const GArray *values)
{
    KlModel *self = begin_part(whole, 0);

    add_inner_ports(self, self->input_ports, self->inputs, values);
    return finish_part(self, whole);
}
