/* What an area of one node takes. Working back from there, each node says what it needs of its
 * inputs, until that is the source or a result in the cache. */
#pragma once

#include "render/cache.h"

typedef struct {
    KlRect area;           /* empty if the node is not needed */
    const KlBuffer *found; /* in the cache, so that it need not run */
    int readers;
    gint64 pixels; /* the more of its area and of what it reads: a measure of its work */
} KlStop;

typedef struct {
    const KlGraph *graph;
    const KlNode *goal;
    KlStop stops[]; /* by the nodes' indexes, up to the goal's */
} KlRoute;

/* With a @cache, the areas before the goal's grow a little, so that they still serve after a small
 * change. Further inputs that are needed whole have routes of their own. */
KlRoute *kl_route_new(const KlGraph *graph, const KlNode *goal, KlRect area, KlCache *cache);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlRoute, g_free)

static inline gboolean kl_route_runs(const KlRoute *self, int index)
{
    return index > 0 && self->stops[index].area.width > 0 && !self->stops[index].found;
}

/* Of the area of node @index. */
static inline gsize kl_route_bytes(const KlRoute *self, int index)
{
    return kl_rect_pixels(self->stops[index].area) *
           kl_format_pixel_bytes(kl_graph_node(self->graph, index)->plan.format);
}

/* The most that the results between the source and the goal take at once, if each goes as soon as
 * it has been read. */
gsize kl_route_passing_bytes(const KlRoute *self);
