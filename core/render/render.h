/* Running one chain within the memory of a pipeline's device. Only pipeline.c uses it. */
#pragma once

#include "render/cache.h"
#include "render/overviews.h"
#include "render/pace.h"
#include "render/pipeline.h"

struct KlPipeline {
    KlDevice *device;
    KlImage *source;
    KlBuffer *resident; /* all of the source, once uploaded */
    KlCache *exact_cache, *draft_cache;
    KlOverviews *overviews;
    KlPace *pace;
    KlRecord downloads; /* of a view's pixel */
    int source_is_grey; /* 1 or -1, once a model has needed to know */
    gboolean baked;     /* the first view makes the table, so an export does not pay for it */
    KlColourTable *colours;
    const KlWatch *watch;
};

/* What the steps of one render share. */
typedef struct {
    KlPipeline *pipeline;
    KlChain *chain;
    const KlPixels *out;
    KlCost cost;
    const KlBuffer *target; /* if the result is to stay on the device, in this */
} KlRender;

/* Whether the device can hold the buffers of a planned chain that needs @input of the source. */
gboolean kl_render_fits(const KlRender *render, KlRect input);

/* Runs a planned chain that fits the device. Without a @cache, each result goes once it is used. */
gboolean kl_render_whole(KlRender *render, KlRect source_rect, KlCache *cache,
                         const KlProgress *progress, GError **error);

/* Plans the chain for @area, and halves that until its pieces fit the device. */
gboolean kl_render_in_tiles(KlRender *render, KlRect area, const KlProgress *progress,
                            GError **error);
