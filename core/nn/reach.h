/* What a model would do with a picture of some size, worked out from its graph with no memory set
 * aside: the shape of the result, the work, and whether the picture may be cut into tiles. */
#pragma once

#include "nn/plan.h"

enum {
    KL_ACROSS,
    KL_DOWN,
    KL_DIRECTIONS,
};

/* In its lowest terms. */
typedef struct {
    int numerator, denominator;
} KlRatio;

KlRatio kl_ratio(int numerator, int denominator);

static inline double kl_ratio_value(KlRatio self)
{
    return (double)self.numerator / self.denominator;
}

static inline gboolean kl_ratio_equal(KlRatio a, KlRatio b)
{
    return a.numerator == b.numerator && a.denominator == b.denominator;
}

/* One direction of the picture, as it arrives in a tensor. A tile must start at a multiple of
 * @alignment pixels, and its length must differ from the picture's by such a multiple. It then
 * gives the same elements as the picture does, but for the first @before and the last @after. */
typedef struct {
    int axis;      /* of the tensor; -1 once it has been averaged away */
    KlRatio scale; /* elements for each pixel */
    int alignment;
    int before, after;
} KlTrack;

typedef struct {
    KlShape shape;    /* of the first output */
    double work;      /* see kl_plan_step_work() */
    gsize step_bytes; /* the most that one step reads and writes, weights aside */

    /* Whether the rest is known: each element of the output depends only on the pixels near it,
     * and on the statistics. */
    gboolean bounded;
    KlTrack tracks[KL_DIRECTIONS]; /* in the output */
    GArray *statistics;            /* of int: the values that are averages over the whole picture */

    struct KlSchedule *schedule; /* private */
} KlReach;

/* The picture is input @picture of @model, and lies along its @axes. Fails as kl_plan_new() does if
 * the shapes do not suit the model. */
KlReach *kl_reach_new(KlModel *model, const KlPlanInput *inputs, int picture,
                      const int axes[KL_DIRECTIONS], GError **error);
void kl_reach_free(KlReach *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlReach, kl_reach_free)

/* Whether two pictures of different sizes are treated alike. One size cannot show that a model
 * computes with the size itself, such as by a grid of coordinates. */
gboolean kl_reach_agree(const KlReach *a, const KlReach *b);
