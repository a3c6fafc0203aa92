/* A mask goes through these nodes, and skips those that it has no use for:
 *
 *   its filter ─▶ read ─▶ weigh ─▶ snap ─▶ Gaussian ─▶ read ─▶ combine, with the masks before it
 *
 * Snapping and feathering are filters for pictures, so the mask passes through them as alpha. */
#include "base/error.h"
#include "builtins/masks/masks.h"
#include "render/graph-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* The width of the Gaussian that fades as a shape's feather does, and the greatest that there is.
 */
#define WIDTH_PER_FEATHER 1.34
#define WIDEST_BLUR 1000.0

/* The second learns from the first's better edge, and takes away the glow that one alone leaves. */
#define SNAP_ROUNDS 2

/* Less than this changes no pixel. */
#define LEAST_PIXELS 0.1

/* A blur that varies is made of so many shares of its length. Each pixel is between two of them. */
static const double strengths[] = { 0.06, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8, 1 };

static KlNode *add_passing(KlGraph *self, KlStep step, KlNode *input, KlNode *further)
{
    KlNode *node = kl_graph_add_node(self, step, input, (KlNode *[]){ further, NULL });

    node->is_passing = TRUE;
    return node;
}

static KlNode *weigh(KlGraph *self, KlNode *picture, KlNode *mask, gboolean alone)
{
    return add_passing(self, kl_step_with(&kl_filter_mask_weigh, (KlValue){ { alone } }), picture,
                       mask);
}

static KlNode *read_mask(KlGraph *self, KlNode *picture, KlMaskReading reading)
{
    return kl_graph_add_node(
        self, kl_step_with(&kl_filter_mask_read, (KlValue){ { reading } }), picture,
        (KlNode *[]){ reading == KL_READ_GRAY_OVER ? self->result : NULL, NULL });
}

static void mark_inner(KlGraph *self, guint first)
{
    for (guint i = first; i < self->nodes->len; i++)
        kl_graph_node(self, (int)i)->is_inner = TRUE;
}

/* ---- One mask ---- */

static KlNode *blur(KlGraph *self, KlNode *picture, double width)
{
    KlSize size = picture->plan.size;
    int factor = (int)ceil(width / WIDEST_BLUR);
    KlSize small = { kl_ceil_div(size.width, factor), kl_ceil_div(size.height, factor) };

    if (factor == 1)
        return add_passing(self, kl_step_with(&kl_filter_gaussian_blur, (KlValue){ { width } }),
                           picture, NULL);
    picture = add_passing(self, kl_step_scaling(small, KL_ENLARGE_SMOOTHLY), picture, NULL);
    return add_passing(self, kl_step_scaling(size, KL_ENLARGE_SMOOTHLY),
                       blur(self, picture, width / factor), NULL);
}

/* Neither takes the mask farther than these multiples of its length, and a few pixels. */
static KlNode *snap_and_feather(KlGraph *self, KlNode *rough, double snap, double feather)
{
    if (snap < LEAST_PIXELS && feather < LEAST_PIXELS)
        return rough;

    KlNode *node = weigh(self, self->result, rough, TRUE);

    for (int i = 0; snap >= LEAST_PIXELS && i < SNAP_ROUNDS; i++)
        node = add_passing(self, kl_step_with(kl_filter_bundled("snap"), (KlValue){ { snap } }),
                           node, NULL);
    if (feather >= LEAST_PIXELS)
        node = blur(self, node, feather * WIDTH_PER_FEATHER);
    node = read_mask(self, node, KL_READ_ALPHA);
    node->limit =
        kl_rect_is_empty(rough->limit)
            ? rough->limit
            : kl_rect_intersect(
                  kl_rect_grow(rough->limit, (int)(SNAP_ROUNDS * (2 * snap + 4) + 2.5 * feather)),
                  node->limit);
    return node;
}

static KlNode *add_mask(KlGraph *self, const KlStep *mask, GError **error)
{
    const KlFilterPlan *input = &self->result->plan;
    KlNode *node = kl_graph_add_node(self, *mask, self->result, NULL);

    if (!kl_size_equal(node->plan.size, input->size)) {
        g_autofree char *name = g_filename_display_name(mask->filter->id);

        g_set_error(error, KL_ERROR, KL_ERROR_USAGE,
                    _("%s changes the size of the image, so it cannot be a mask"), name);
        return NULL;
    }
    if (node->plan.format != KL_FORMAT_MASK) {
        node->is_passing = TRUE;
        node = read_mask(self, node,
                         kl_format_is_opaque(input->format) ? KL_READ_GRAY : KL_READ_GRAY_OVER);
    }
    return snap_and_feather(self, node, *mask->settings[KL_MASK_SNAP].numbers,
                            *mask->settings[KL_MASK_FEATHER].numbers);
}

/* ---- Several ---- */

static KlRect combine_limits(KlCombining how, KlRect before, KlRect own)
{
    if (how == KL_COMBINE_INTERSECT)
        return kl_rect_intersect(before, own);
    if (how == KL_COMBINE_SUBTRACT || kl_rect_is_empty(own))
        return before;
    return kl_rect_is_empty(before) ? own : kl_rect_union(before, own);
}

/* The first mask adds to nothing, or takes from everything. */
static KlNode *combine(KlGraph *self, KlNode *before, KlNode *own, const KlStep *mask)
{
    KlCombining how = (KlCombining)*mask->settings[KL_MASK_COMBINE].numbers;
    gboolean inverts = *mask->settings[KL_MASK_INVERT].numbers != 0;
    KlRect all = kl_rect_of(own->plan.size);
    KlStep step = { &kl_filter_mask_combine,
                    { { { how } }, { { inverts } }, { { mask->opacity } }, { { !before } } } };

    if (!before && how != KL_COMBINE_SUBTRACT && !inverts && mask->opacity == 1)
        return own;

    KlNode *node = kl_graph_add_node(self, step, own, (KlNode *[]){ before, NULL });
    KlRect start = how == KL_COMBINE_ADD ? (KlRect){ 0 } : all;

    node->limit = combine_limits(how, before ? before->limit : start, inverts ? all : own->limit);
    return node;
}

KlNode *kl_graph_add_masks(KlGraph *self, const KlStep *step, GError **error)
{
    guint first = self->nodes->len;
    KlNode *all = NULL;

    for (guint i = 0; i < step->masks->len; i++) {
        KlStep mask = kl_graph_fit_step(self, kl_recipe_step(step->masks, i));
        KlNode *own = add_mask(self, &mask, error);

        if (!own)
            return NULL;
        all = combine(self, all, own, &mask);
    }
    mark_inner(self, first);
    return all;
}

/* ---- The step under them ---- */

/* What a blend lays over its base. */
typedef struct {
    KlNode *node, *cover;
    KlTopKind kind;
} Top;

static Top plain_top(const KlNode *base, KlNode *node)
{
    return (Top){ node, NULL,
                  node->plan.format == base->plan.format ? KL_TOP_LIKE_BASE : KL_TOP_ADDS_ALPHA };
}

static KlNode *blend(KlGraph *self, KlNode *base, Top top, const KlStep *how, KlNode *mask,
                     KlRange ramp)
{
    KlStep step = {
        &kl_filter_blend,
        { { { how->opacity } }, { { how->blend } }, { { ramp.min, ramp.max } }, { { top.kind } } }
    };

    if (mask)
        top.node->limit = mask->limit;
    if (top.cover)
        top.cover->limit = top.node->limit;
    return kl_graph_add_node(self, step, base, (KlNode *[]){ top.node, mask, top.cover, NULL });
}

/* A mean takes nothing from a transparent pixel. So with the mask in its input's alpha, it takes
 * nothing from outside the mask. That thins the result's alpha, by as much as the same mean of the
 * mask alone tells. */
static Top weigh_input(KlGraph *self, KlNode *mask)
{
    KlNode *weighed = weigh(self, self->result, mask, FALSE);

    if (kl_format_is_opaque(self->result->plan.format))
        return (Top){ weighed, NULL, KL_TOP_OPAQUE_MEAN };
    return (Top){ weighed, weigh(self, self->result, mask, TRUE), KL_TOP_COVERED_MEAN };
}

static Top average(KlGraph *self, const KlStep *step, Top weighed, gboolean is_passing)
{
    Top top = { kl_graph_add_node(self, *step, weighed.node, NULL),
                weighed.cover ? kl_graph_add_node(self, *step, weighed.cover, NULL) : NULL,
                weighed.kind };

    top.node->is_passing = is_passing;
    if (top.cover)
        top.cover->is_passing = is_passing;
    return top;
}

/* Each stronger blur goes over the last, where the mask is beyond that. */
static KlNode *add_varied(KlGraph *self, const KlStep *step, KlNode *mask)
{
    Top weighed = weigh_input(self, mask);
    KlNode *result = self->result;
    KlRange ramp = { 0, 0 };

    for (guint i = 0; i < G_N_ELEMENTS(strengths); i++) {
        KlStep weaker = *step;

        *kl_step_value(&weaker, 0) *= strengths[i];
        if (*kl_step_value(&weaker, 0) < 1 && strengths[i] < 1)
            continue;
        ramp = (KlRange){ ramp.max, strengths[i] };
        result = blend(self, result, average(self, &weaker, weighed, TRUE),
                       &(KlStep){ .opacity = 1 }, mask, ramp);
        result->is_passing = TRUE;
    }
    return result;
}

void kl_graph_add_mixed(KlGraph *self, const KlStep *step, KlNode *mask)
{
    KlNode *base = self->result;
    KlFilterPlan outline = kl_step_outline(step);
    guint first = self->nodes->len;
    KlRange ramp = { 0, mask ? 1 : 0 };
    Top top;

    if (mask && outline.varies) {
        top = plain_top(base, add_varied(self, step, mask));
        /* The blur has faded with the mask already, but a blend mode has yet to. */
        ramp.max = step->blend == KL_BLEND_NORMAL ? strengths[0] : 1;
    } else if (mask && outline.averages) {
        top = average(self, step, weigh_input(self, mask), FALSE);
    } else {
        top = plain_top(base, kl_graph_add_node(self, *step, base, NULL));
    }
    if (mask)
        mark_inner(self, first);
    if (mask && outline.varies && step->opacity == 1 && step->blend == KL_BLEND_NORMAL) {
        self->result = top.node;
        top.node->is_inner = top.node->is_passing = FALSE;
    } else {
        self->result = blend(self, base, top, step, mask, ramp);
    }
}
