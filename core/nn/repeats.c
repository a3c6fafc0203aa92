#include "nn/repeats.h"

#define MAX_ORIGINALS 256

static gboolean same_tensors(const KlTensor *a, const KlTensor *b)
{
    if (!a || !b)
        return a == b;
    return a->type == b->type && kl_shape_equal(a->shape, b->shape) && a->data && b->data &&
           (a->data == b->data || memcmp(a->data, b->data, kl_tensor_size_bytes(a)) == 0);
}

static gboolean same_operation(const KlNnNode *a, const KlNnNode *b)
{
    if (a->op != b->op || a->inputs->len != b->inputs->len ||
        a->attributes->len != b->attributes->len || a->outputs[1] || b->outputs[1] ||
        a->outputs[0]->data_type != b->outputs[0]->data_type || a->activation || b->activation)
        return FALSE;
    for (guint i = 0; i < a->attributes->len; i++) {
        const KlAttribute *own = &g_array_index(a->attributes, KlAttribute, i);
        const KlAttribute *other = kl_nn_node_attribute(b, own->name);

        if (!other || g_strcmp0(own->text, other->text) != 0 ||
            !same_tensors(own->tensor, other->tensor))
            return FALSE;
    }
    return TRUE;
}

/* For each value that such a step computes, @firsts has the first that equals it. */
static KlNnValue *first_of_input(KlNnValue *const *firsts, const KlNnStep *step, int index)
{
    return step->inputs[index] ? firsts[kl_nn_node_input(step->node, index)->index] : NULL;
}

static gboolean is_independent(KlNnValue *const *firsts, const KlNnStep *step)
{
    for (int i = 0; i < step->n_inputs; i++) {
        if (step->inputs[i] && !step->inputs[i]->data && !first_of_input(firsts, step, i))
            return FALSE;
    }
    return TRUE;
}

static gboolean same_steps(KlNnValue *const *firsts, const KlNnStep *a, const KlNnStep *b)
{
    if (!kl_shape_equal(a->shape, b->shape) || !same_operation(a->node, b->node))
        return FALSE;
    for (int i = 0; i < a->n_inputs; i++) {
        const KlNnValue *first = first_of_input(firsts, a, i);

        if (first ? first != first_of_input(firsts, b, i)
                  : !same_tensors(a->inputs[i], b->inputs[i]))
            return FALSE;
    }
    return TRUE;
}

void kl_schedule_drop_repeats(KlSchedule *self)
{
    g_autofree KlNnValue **firsts = g_new0(KlNnValue *, self->model->values->len);
    const KlNnStep *originals[MAX_ORIGINALS];
    int count = 0;

    for (guint i = 0; i < self->steps->len; i++) {
        KlNnStep *step = self->steps->pdata[i];
        KlNnValue **first = &firsts[step->node->outputs[0]->index];
        int found = 0;

        if (!is_independent(firsts, step))
            continue;
        while (found < count && !same_steps(firsts, step, originals[found]))
            found++;
        *first = (found < count ? originals[found] : step)->node->outputs[0];
        if (found < count)
            kl_schedule_replace_step(self, step, &kl_op_identity, first, 1);
        else if (count < MAX_ORIGINALS)
            originals[count++] = step;
    }
}
