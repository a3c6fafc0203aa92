/* A recipe worked out for one image. People see a stack; here each step is a node, and so is all
 * else that makes pixels: a step's masks and blending, a change of depth, a model's overview, a
 * loaded picture, the shrinking for a draft, and the view with its colour table. */
#pragma once

#include "recipe/recipe.h"

typedef struct KlNode KlNode;

#define KL_NO_PLACE (-1)

struct KlNode {
    int index;
    KlStep step;           /* held; with no filter, the node is the source */
    const KlFilter *owner; /* of the recipe's step that it works for; or its own */
    KlFilterPlan plan;     /* with no region */
    int place;             /* of that step in the recipe, or KL_NO_PLACE */

    /* Of the first @n_near, it reads what lies near its area. The rest it needs whole. */
    GPtrArray *inputs;
    int n_near;
    KlPixels input; /* the shape that it is planned for, even if it reads nothing */

    /* Nobody needs it outside this: a mask is zero there, or hides it. */
    KlRect limit;

    KlKey key;            /* equal only for nodes with the same pixels, given the same source */
    gboolean is_constant; /* it does not depend on the source */
    gboolean is_grayed;   /* it, or a step before it, takes the colour away */
    gboolean is_inner;    /* it only reaches the result through a mask, or as one */
    gboolean is_passing;  /* it is not worth keeping for the next frame */
    double scale;         /* below 1, it belongs to a draft */
};

static inline KlNode *kl_node_input(const KlNode *self, int index)
{
    return self->inputs->pdata[index];
}

/* With no data. */
static inline KlPixels kl_node_shape(const KlNode *self)
{
    return (KlPixels){ NULL, kl_rect_of(self->plan.size), self->plan.format };
}

typedef struct {
    KlDevice *device;       /* or NULL */
    GPtrArray *nodes;       /* the source first, and each after its inputs */
    GPtrArray *step_inputs; /* for each step of the recipe, what the steps before it give */
    KlNode *result;
    double scale;    /* of that */
    GBytes *profile; /* borrowed from the options */
    int place;       /* for the next node */
} KlGraph;

static inline KlNode *kl_graph_node(const KlGraph *self, int index)
{
    return self->nodes->pdata[index];
}

/* For a view, which rounds only as it draws. */
#define KL_ANY_DEPTH (-1)

typedef struct {
    KlDevice *device; /* that it will run on. With none, it only tells what would come out */
    int depth_bits;   /* of the result; 0 for that of the source */
    /* A draft: before step @first_drafted the image shrinks by @draft_scale, and from there on the
     * lengths shrink with it. */
    double draft_scale;
    guint first_drafted;
    GBytes *profile;       /* of the source, or NULL */
    gboolean ends_in_mask; /* the result is the mask of the last step, which must have one */
    gboolean picks_pixels; /* a draft takes single pixels, since means would hide the extremes */
} KlGraphOptions;

/* @source needs no data, and @options may be NULL. Steps that are off or fully faded get no node.
 * Fails if a result would be too large, or a step that changes the size is mixed with its input.
 */
KlGraph *kl_graph_new(const KlRecipe *recipe, const KlPixels *source, const KlGraphOptions *options,
                      GError **error);
void kl_graph_free(KlGraph *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlGraph, kl_graph_free)

/* Whether the result is the source itself. */
static inline gboolean kl_graph_is_empty(const KlGraph *self)
{
    return self->result->index == 0;
}

/* Paints the result's pixels red where a channel is at its top, and blue where all are zero. */
void kl_graph_mark_clipping(KlGraph *self);

/* Makes a view of @size the result. @colours is from kl_colour_table_value(). */
void kl_graph_add_view(KlGraph *self, KlSize size, KlValue colours);

/* The job for @area of @node, as yet with no buffers. */
KlJob kl_graph_job(const KlGraph *self, const KlNode *node, KlRect area);

/* A node that needs all of its input for any area, or NULL. */
const KlNode *kl_graph_find_reader_of_all(const KlGraph *self);
