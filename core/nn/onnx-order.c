#include "nn/onnx-order.h"

/* A node that waits for its inputs. Graphs are too deep for recursion. */
typedef struct {
    Onnx__NodeProto *node;
    gsize next_input;
} Visit;

void kl_onnx_order_nodes(Onnx__GraphProto *graph)
{
    g_autoptr(GHashTable) makers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) ordered = g_ptr_array_new();
    g_autofree Visit *stack = g_new(Visit, graph->n_node);

    for (gsize i = graph->n_node; i-- > 0;) {
        for (gsize k = 0; k < graph->node[i]->n_output; k++)
            g_hash_table_insert(makers, graph->node[i]->output[k], graph->node[i]);
    }
    g_hash_table_remove(makers, ""); /* which stands for an input that is left out */
    for (gsize i = 0, depth = 0; i < graph->n_node; i++) {
        if (g_hash_table_add(seen, graph->node[i]))
            stack[depth++] = (Visit){ graph->node[i] };
        while (depth > 0) {
            Visit *top = &stack[depth - 1];

            if (top->next_input == top->node->n_input) {
                g_ptr_array_add(ordered, stack[--depth].node);
                continue;
            }

            Onnx__NodeProto *maker =
                g_hash_table_lookup(makers, top->node->input[top->next_input++]);

            if (maker && g_hash_table_add(seen, maker))
                stack[depth++] = (Visit){ maker };
        }
    }
    for (guint i = 0; i < ordered->len; i++)
        graph->node[i] = ordered->pdata[i];
}
