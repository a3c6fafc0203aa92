/* Running a graph within the memory of a pipeline's device. Only this folder uses it.
 *
 *   frames.c  chooses between the exact frame of a view and a draft
 *   peeks.c   looks at a result between two frames
 *   render.c  cuts an area into tiles that fit
 *   run.c     runs the nodes of one route */
#pragma once

#include "render/pace.h"
#include "render/pipeline.h"

struct KlPipeline {
    KlDevice *device;
    KlImage *source;
    KlPixels part;      /* of the source, which is at hand */
    KlBuffer *resident; /* all of that, once uploaded */
    KlCache *cache;
    KlPace *pace;
    KlRecord downloads; /* of a view's pixel */
    int source_is_grey; /* 1 or -1, once a filter has needed to know */
    const KlWatch *watch;

    /* For views. The first looks at the profile, so an export does not pay for that. */
    KlRecipe *shown;
    guint dragged;        /* the first step that changed last */
    double drafted_scale; /* of the last frame */
    gboolean knows_colours;
    KlValue colours;
};

/* For the pipeline's source and device. */
KlGraph *kl_pipeline_graph(const KlPipeline *self, const KlRecipe *recipe, KlGraphOptions options,
                           GError **error);

/* The node of @graph that the step which changed last reads; or NULL. */
static inline const KlNode *kl_pipeline_dragged_input(const KlPipeline *self, const KlGraph *graph)
{
    return self->dragged < graph->step_inputs->len ? graph->step_inputs->pdata[self->dragged]
                                                   : NULL;
}

/* What the steps of one render share. */
typedef struct {
    KlPipeline *pipeline;
    const KlGraph *graph;
    const KlNode *goal;
    const KlPixels *out;
    const KlBuffer *target; /* if the result is to stay on the device, in this */
    KlCost cost;
    gboolean is_peek; /* so few pixels say nothing about the pace */

    /* Only for a view. */
    gboolean is_live;
    KlShelf shelf;        /* for its results, if they are to be kept */
    const KlNode *pinned; /* it is kept even if it could be fused with the next; or NULL */
} KlRender;

/* Whether the device has room for @route. */
gboolean kl_render_fits(const KlRender *render, const KlRoute *route);

/* Runs a route that fits. */
gboolean kl_render_route(KlRender *render, const KlRoute *route, const KlProgress *progress,
                         GError **error);

/* Halves @area of the goal until its pieces fit, and keeps none of their results. */
gboolean kl_render_in_tiles(KlRender *render, KlRect area, const KlProgress *progress,
                            GError **error);

/* ---- For the last two files ---- */

/* Whether all of the source is uploaded, and stays. */
gboolean kl_render_keeps_source(const KlRender *render);

/* Whether node @index passes its result on to the next formula, and so is never kept. */
gboolean kl_render_passes_on(const KlRender *render, const KlRoute *route, int index);

/* Has the further inputs of the nodes of @route that are needed whole put in their caches. */
gboolean kl_render_whole_inputs(KlRender *render, const KlRoute *route, GCancellable *cancel,
                                GError **error);

static inline KlCache *kl_render_cache_for(const KlRender *render, const KlNode *node)
{
    return node->is_constant ? kl_cache_of_device(render->pipeline->device)
                             : render->pipeline->cache;
}
