#include "render/graph-private.h"

KlJob kl_graph_job(const KlGraph *self, const KlNode *node, KlRect area)
{
    return (KlJob){ node->step.filter,
                    self->device,
                    node->step.values,
                    kl_rect_size(node->input.rect),
                    node->plan.size,
                    node->input.format,
                    area };
}

KlStep kl_step_scaling(KlSize size, KlEnlarging enlarging)
{
    return (KlStep){ &kl_filter_scale, { { { size.width, size.height } }, { { enlarging } } } };
}

KlStep kl_graph_fit_step(const KlGraph *self, const KlStep *step)
{
    KlSize size = self->result->plan.size;

    return kl_step_in_pixels(
        step, (KlSize){ (int)(size.width / self->scale), (int)(size.height / self->scale) },
        self->scale);
}

KlNode *kl_graph_begin_node(KlGraph *self, const KlStep *step, KlNode *input)
{
    KlNode *node = g_new0(KlNode, 1);

    *node = (KlNode){
        .step = kl_step_hold(step), step->filter, .inputs = g_ptr_array_new(), .scale = self->scale
    };
    node->place = self->place;
    if (input)
        node->input = kl_node_shape(input);

    KlJob job = kl_graph_job(self, node, (KlRect){ 0 });

    node->plan = kl_job_plan(&job);
    if (input && !node->plan.needs_no_pixels)
        g_ptr_array_insert(node->inputs, node->n_near++, input);
    node->limit = node->plan.needs_no_pixels ? node->plan.support : kl_rect_of(node->plan.size);
    node->is_constant = !input;
    node->is_grayed = node->plan.effect == KL_EFFECT_GRAYS || (input && input->is_grayed);
    return node;
}

static gboolean has_key(const KlGraph *self, KlKey key)
{
    for (guint i = 0; i < self->nodes->len; i++) {
        if (kl_graph_node(self, (int)i)->key == key)
            return TRUE;
    }
    return FALSE;
}

KlNode *kl_graph_end_node(KlGraph *self, KlNode *node)
{
    const KlStep *step = &node->step;

    node->index = (int)self->nodes->len;
    node->key = kl_values_key(kl_filter_key(step->filter), step->values, step->filter->n_params);
    node->key = kl_key_mix(kl_key_mix(node->key, node->plan.size.width), node->plan.size.height);
    for (guint i = 0; i < node->inputs->len; i++)
        node->key = kl_key_mix(node->key, kl_node_input(node, (int)i)->key);
    /* A node replaces its entry in the cache, which a twin, such as a pasted mask, may be reading.
     * A constant is made whole, and only once. */
    while (!node->is_constant && has_key(self, node->key))
        node->key = kl_key_mix(node->key, 1);
    g_ptr_array_add(self->nodes, node);
    return node;
}

void kl_graph_add_constant(KlGraph *self, KlNode *reader, KlStep step)
{
    KlNode *constant = kl_graph_add_node(self, step, NULL, NULL);

    constant->owner = reader->owner;
    g_ptr_array_add(reader->inputs, constant);
}

static void add_loaded(KlGraph *self, KlNode *reader, const KlFilter *loader, KlValue file)
{
    g_autoptr(KlData) profile = self->profile ? kl_data_new(self->profile, "") : NULL;

    kl_graph_add_constant(self, reader, (KlStep){ loader, { file, { .data = profile } } });
}

static void add_further_inputs(KlGraph *self, KlNode *node)
{
    const KlFilterPlan *plan = &node->plan;

    if (plan->overview.width > 0)
        g_ptr_array_add(node->inputs,
                        kl_graph_add_node(self,
                                          kl_step_scaling(plan->overview, KL_ENLARGE_CUBICALLY),
                                          kl_node_input(node, 0), NULL));
    for (int i = 0; i < plan->n_pictures; i++)
        kl_graph_add_constant(self, node, kl_step_with(&kl_filter_load, plan->pictures[i]));
    for (int p = 0; p < KL_MAX_PARAMS; p++) {
        KlValue file = { { node->input.rect.width, node->input.rect.height },
                         node->step.values[p].data };

        if (plan->layers >> p & 1)
            add_loaded(self, node, &kl_filter_layer, file);
    }
    if (plan->loader)
        add_loaded(self, node, plan->loader, plan->loaded);
}

KlNode *kl_graph_add_node(KlGraph *self, KlStep step, KlNode *input, KlNode *const *near)
{
    KlNode *node = kl_graph_begin_node(self, &step, input);

    for (; near && *near; near++)
        g_ptr_array_insert(node->inputs, node->n_near++, *near);
    add_further_inputs(self, node);
    return kl_graph_end_node(self, node);
}
