/* Which part of each tensor an area of the goal needs. It works back from the goal: a survey of
 * each task, over just its own part, bounds the coordinates of its reads. */
#pragma once

#include "mfg/ir/survey.h"

/* How one task reads one tensor. */
typedef struct {
    int tensor;
    KlRange offset[2];    /* from the task's own position */
    KlRange unclamped[2]; /* the same for the reads that the interior does not clamp; or empty */
    KlRange index;        /* of those that are the same for all elements; or empty */
    gboolean runs_on;     /* it may leave a row at one end, and so needs whole rows */
} KlUse;

typedef struct {
    gboolean needed;
    KlUse *uses;
    int n_uses;
} KlTaskNeeds;

typedef struct {
    KlRect *rects; /* of each tensor; empty if none of it is needed */
    KlTaskNeeds *tasks;
    KlRect certain; /* the input is sure to be read right up to its edges; or empty */
    gboolean relies_on_halo;
    KlSurvey *survey;
    KlArena *arena;
} KlRegions;

typedef struct {
    KlRect area;         /* of the result. Any other goal is needed whole */
    const KlWord *slots; /* from kl_program_fill_slots() */
    /* Optional, for each task: a setup whose exports are in the slots, and how much of its tensor
     * is at hand. What is there need not be computed, nor what only that needs. */
    const gboolean *setups_done;
    const KlRect *at_hand;
    int halo;          /* if not negative, a promise: it bounds the reads that nothing else does */
    guint32 unsettled; /* a bit for each parameter that may have any value instead */
    gboolean everything;  /* every task is needed, and every tensor whole */
    const KlPoint *point; /* optional, from 0 to 1: of such a goal in 2-D, just the element there */
} KlRegionRequest;

KlRegions *kl_regions_find(const KlMfgProgram *program, const KlRegionRequest *request);
void kl_regions_free(KlRegions *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlRegions, kl_regions_free)

static inline KlRange kl_rect_span(KlRect rect, int axis)
{
    return axis ? (KlRange){ rect.y, kl_rect_bottom(rect) - 1 }
                : (KlRange){ rect.x, kl_rect_right(rect) - 1 };
}

static inline KlRect kl_rect_of_spans(KlRange x, KlRange y)
{
    if (kl_range_is_empty(x) || kl_range_is_empty(y))
        return (KlRect){ 0 };
    return (KlRect){ (int)x.min, (int)y.min, (int)(x.max - x.min + 1), (int)(y.max - y.min + 1) };
}

/* The union of two rectangles, of which the first may be empty. */
static inline KlRect kl_rect_include(KlRect so_far, KlRect more)
{
    return so_far.width > 0 ? kl_rect_union(so_far, more) : more;
}
