#include "base/error.h"
#include "base/file.h"
#include "builtins/masks/masks.h"
#include "image/image.h"
#include "render/clipping.h"
#include "render/graph-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>

static void free_node(void *data)
{
    KlNode *node = data;

    kl_step_release(&node->step);
    g_ptr_array_unref(node->inputs);
    g_free(node);
}

static void set_depth(KlGraph *self, int depth_bits)
{
    if (kl_format_depth(self->result->plan.format) != depth_bits)
        self->result = kl_graph_add_node(self, (KlStep){ &kl_filter_depth }, self->result, NULL);
}

static KlStep step_picking(KlSize size)
{
    g_autofree char *settings =
        g_strdup_printf("method=nearest,linear=false,long-side=%d", MAX(size.width, size.height));

    return kl_step_new_with(&kl_filter_resize, settings, size);
}

static void shrink(KlGraph *self, const KlGraphOptions *options)
{
    KlSize size = self->result->plan.size;

    self->scale = options->draft_scale;
    self->place = KL_NO_PLACE;
    size = (KlSize){ (int)ceil(size.width * self->scale), (int)ceil(size.height * self->scale) };

    g_auto(KlStep) step =
        options->picks_pixels ? step_picking(size) : kl_step_scaling(size, KL_ENLARGE_CRISPLY);

    self->result = kl_graph_add_node(self, step, self->result, NULL);
}

static gboolean add_step(KlGraph *self, const KlStep *given, GError **error)
{
    const KlFilterPlan *input = &self->result->plan;
    KlStep step = kl_graph_fit_step(self, given);
    KlSize size = kl_step_job(&step, input->size, input->format).output;
    KlNode *mask = NULL;

    if (!kl_image_check_size(size.width, size.height, error))
        return FALSE;
    if (kl_step_is_mixed(&step) && !kl_size_equal(size, input->size))
        return kl_fail(
            error, KL_ERROR_USAGE, "%s",
            step.masks   ? _("A filter that changes the size of the image cannot have a mask")
            : step.blend ? _("A filter that changes the size of the image cannot have a blend mode")
                         : _("A filter that changes the size of the image cannot have an opacity"));
    if (step.opacity == 0)
        return TRUE;
    if (step.masks && !(mask = kl_graph_add_masks(self, &step, error)))
        return FALSE;
    if (kl_step_is_mixed(&step))
        kl_graph_add_mixed(self, &step, mask);
    else
        self->result = kl_graph_add_node(self, step, self->result, NULL);
    return TRUE;
}

static gboolean rounds(const KlStep *step)
{
    return step->enabled && step->opacity > 0 &&
           (kl_step_is_mixed(step) || !kl_step_outline(step).is_exact);
}

/* The last node of the mask covers all of the image, so it can be a goal. */
static gboolean end_in_mask(KlGraph *self, const KlStep *step, GError **error)
{
    KlNode *mask = kl_graph_add_masks(self, step, error);
    KlStep whole = {
        &kl_filter_mask_combine,
        { [KL_COMBINING_OPACITY] = { { 1 } }, [KL_COMBINING_IS_FIRST] = { { TRUE } } }
    };

    if (mask)
        self->result = kl_graph_add_node(self, whole, mask, NULL);
    return mask != NULL;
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
            shrink(self, &options);
        self->place = (int)i;
        if (widens && rounds(step))
            set_depth(self, 16);
        if (options.ends_in_mask && i + 1 == recipe->len)
            return end_in_mask(self, step, error);
        if (step->enabled && !add_step(self, step, error)) {
            kl_file_prefix_error(error, step->filter->id);
            return FALSE;
        }
        if (rounds(step) && --roundings == 0 && options.depth_bits == 8)
            set_depth(self, 8);
    }
    self->place = KL_NO_PLACE;
    if (options.draft_scale > 0 && self->scale == 1)
        shrink(self, &options);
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

void kl_graph_mark_clipping(KlGraph *self)
{
    self->result = kl_graph_add_node(self, (KlStep){ &kl_filter_clipping }, self->result, NULL);
}

/* The exact picture shows its pixels, and a draft hides that it has too few. */
void kl_graph_add_view(KlGraph *self, KlSize size, KlValue colours)
{
    KlStep step = kl_step_scaling(size, self->scale < 1 ? KL_ENLARGE_SMOOTHLY : KL_ENLARGE_CRISPLY);

    *kl_step_value(&step, KL_SCALE_FOR_DISPLAY) = TRUE;

    KlNode *view = kl_graph_begin_node(self, &step, self->result);

    if (colours.data)
        kl_graph_add_constant(self, view, kl_step_with(&kl_filter_colour_table, colours));
    self->result = kl_graph_end_node(self, view);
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
