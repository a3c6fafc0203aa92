#include "render/graph.h"

#include "base/error.h"
#include "base/file.h"
#include "builtins/builtins.h"
#include "image/image.h"

#include <glib/gi18n-lib.h>
#include <math.h>

static void free_node(void *data)
{
    KlNode *node = data;

    kl_step_release(&node->step);
    g_ptr_array_unref(node->inputs);
    g_free(node);
}

KlJob kl_graph_job(const KlGraph *self, const KlNode *node, KlRect area)
{
    KlFilterPlan input = node->n_near > 0 ? kl_node_input(node, 0)->plan : (KlFilterPlan){ 0 };

    return (KlJob){ node->step.filter, self->device, node->step.values, input.size, node->plan.size,
                    input.format,      area };
}

/* Plans @step for @input, which may be NULL. The node is not yet in the graph. */
static KlNode *begin_node(KlGraph *self, const KlStep *step, KlNode *input)
{
    KlNode *node = g_new0(KlNode, 1);

    *node =
        (KlNode){ .step = *step, step->filter, .inputs = g_ptr_array_new(), .scale = self->scale };
    kl_step_hold(step);
    if (input)
        g_ptr_array_insert(node->inputs, node->n_near++, input);

    KlJob job = kl_graph_job(self, node, (KlRect){ 0 });

    node->plan = kl_job_plan(&job);
    node->is_constant = !input;
    node->is_grayed = node->plan.effect == KL_EFFECT_GRAYS || (input && input->is_grayed);
    return node;
}

/* Once it has all its inputs. */
static KlNode *end_node(KlGraph *self, KlNode *node)
{
    const KlStep *step = &node->step;

    node->index = (int)self->nodes->len;
    node->key = kl_values_key(kl_filter_key(step->filter), step->values, step->filter->n_params);
    for (guint i = 0; i < node->inputs->len; i++)
        node->key = kl_key_mix(node->key, kl_node_input(node, (int)i)->key);
    g_ptr_array_add(self->nodes, node);
    return node;
}

static KlStep step_with(const KlFilter *filter, KlValue value)
{
    return (KlStep){ filter, { value } };
}

static KlStep scaling(KlSize size, KlEnlarging enlarging)
{
    KlStep step = step_with(&kl_filter_scale, (KlValue){ { size.width, size.height } });

    *kl_step_value(&step, KL_SCALE_ENLARGING) = enlarging;
    return step;
}

static KlNode *add_node(KlGraph *self, KlStep step, KlNode *input)
{
    return end_node(self, begin_node(self, &step, input));
}

static void set_depth(KlGraph *self, int depth_bits)
{
    if (kl_format_depth(self->result->plan.format) != depth_bits)
        self->result = add_node(self, (KlStep){ &kl_filter_depth }, self->result);
}

static void shrink(KlGraph *self, double scale)
{
    KlSize size = self->result->plan.size;

    size = (KlSize){ (int)ceil(size.width * scale), (int)ceil(size.height * scale) };
    self->scale = scale;
    self->result = add_node(self, scaling(size, KL_ENLARGE_CRISPLY), self->result);
}

static void add_constant(KlGraph *self, KlNode *reader, KlStep step)
{
    KlNode *constant = add_node(self, step, NULL);

    constant->owner = reader->owner;
    g_ptr_array_add(reader->inputs, constant);
}

static void add_further_inputs(KlGraph *self, KlNode *node)
{
    const KlFilterPlan *plan = &node->plan;

    if (plan->overview.width > 0)
        g_ptr_array_add(node->inputs, add_node(self, scaling(plan->overview, KL_ENLARGE_CUBICALLY),
                                               kl_node_input(node, 0)));
    for (int i = 0; i < plan->n_pictures; i++)
        add_constant(self, node, step_with(&kl_filter_load, plan->pictures[i]));
    if (plan->loader) {
        g_autoptr(KlData) profile = self->profile ? kl_data_new(self->profile, "") : NULL;

        add_constant(self, node, (KlStep){ plan->loader, { plan->loaded, { .data = profile } } });
    }
}

static void blend_over(KlGraph *self, KlNode *base, double opacity)
{
    KlStep step = step_with(&kl_filter_blend, (KlValue){ { opacity } });
    KlNode *node = begin_node(self, &step, self->result);

    g_ptr_array_insert(node->inputs, node->n_near++, base);
    self->result = end_node(self, node);
}

static gboolean add_step(KlGraph *self, const KlStep *given, GError **error)
{
    KlNode *input = self->result;
    KlSize undrafted = { (int)(input->plan.size.width / self->scale),
                         (int)(input->plan.size.height / self->scale) };
    KlStep step = kl_step_in_pixels(given, undrafted, self->scale);
    KlSize size = kl_step_job(&step, input->plan.size, input->plan.format).output;

    if (!kl_image_check_size(size.width, size.height, error))
        return FALSE;
    if (step.opacity < 1 && !kl_size_equal(size, input->plan.size))
        return kl_fail(error, KL_ERROR_USAGE,
                       _("A filter that changes the size of the image cannot have an opacity"));
    if (step.opacity == 0)
        return TRUE;

    KlNode *node = begin_node(self, &step, input);

    add_further_inputs(self, node);
    self->result = end_node(self, node);
    if (step.opacity < 1)
        blend_over(self, input, step.opacity);
    return TRUE;
}

static gboolean rounds(const KlStep *step)
{
    return step->enabled && step->opacity > 0 &&
           (step->opacity < 1 || !kl_step_outline(step).is_exact);
}

/* A picture is rounded to 8 bits only once: from the first step that rounds to the last, it has 16,
 * unless they are the same. Exact steps get as few bits as will do. */
static gboolean add_steps(KlGraph *self, const KlRecipe *recipe, KlGraphOptions options,
                          GError **error)
{
    int roundings = 0;

    for (guint i = 0; i < recipe->len; i++)
        roundings += rounds(kl_recipe_step(recipe, i));

    gboolean widens = roundings > 1 || options.depth_bits == 16;

    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);

        g_ptr_array_add(self->step_inputs, self->result);
        if (options.draft_scale > 0 && i == options.first_drafted)
            shrink(self, options.draft_scale);
        if (widens && rounds(step))
            set_depth(self, 16);
        if (step->enabled && !add_step(self, step, error)) {
            kl_file_prefix_error(error, step->filter->id);
            return FALSE;
        }
        if (rounds(step) && --roundings == 0 && options.depth_bits == 8)
            set_depth(self, 8);
    }
    if (options.draft_scale > 0 && self->scale == 1)
        shrink(self, options.draft_scale);
    if (options.depth_bits != KL_ANY_DEPTH)
        set_depth(self, options.depth_bits);
    return TRUE;
}

KlGraph *kl_graph_new(const KlRecipe *recipe, const KlPixels *source, const KlGraphOptions *options,
                      GError **error)
{
    KlGraphOptions given = options ? *options : (KlGraphOptions){ 0 };
    g_autoptr(KlGraph) self = g_new(KlGraph, 1);
    KlNode *first = g_new(KlNode, 1);

    *first = (KlNode){ .plan = { kl_rect_size(source->rect), source->format },
                       .inputs = g_ptr_array_new(),
                       .scale = 1 };
    *self = (KlGraph){
        given.device, g_ptr_array_new_with_free_func(free_node), g_ptr_array_new(), first, 1,
        given.profile
    };
    g_ptr_array_add(self->nodes, first);
    if (given.depth_bits == 0)
        given.depth_bits = kl_format_depth(source->format);
    return add_steps(self, recipe, given, error) ? g_steal_pointer(&self) : NULL;
}

void kl_graph_free(KlGraph *self)
{
    g_ptr_array_unref(self->nodes);
    g_ptr_array_unref(self->step_inputs);
    g_free(self);
}

/* The exact picture shows its pixels, and a draft hides that it has too few. */
void kl_graph_add_view(KlGraph *self, KlSize size, KlValue colours)
{
    KlStep step = scaling(size, self->scale < 1 ? KL_ENLARGE_SMOOTHLY : KL_ENLARGE_CRISPLY);

    *kl_step_value(&step, KL_SCALE_FOR_DISPLAY) = TRUE;

    KlNode *view = begin_node(self, &step, self->result);

    if (colours.data)
        add_constant(self, view, step_with(&kl_filter_colour_table, colours));
    self->result = end_node(self, view);
}

const KlNode *kl_graph_find_reader_of_all(const KlGraph *self)
{
    for (guint i = 0; i < self->nodes->len; i++) {
        const KlNode *node = self->nodes->pdata[i];

        if (node->plan.reads_all && !node->is_constant)
            return node;
    }
    return NULL;
}
