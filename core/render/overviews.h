/* The overviews that filters have asked for lately, so that every band, tile and view of a stage
 * sees the same one. */
#pragma once

#include "render/graph.h"

typedef struct KlOverviews KlOverviews;

KlOverviews *kl_overviews_new(void);
void kl_overviews_free(KlOverviews *self);
void kl_overviews_clear(KlOverviews *self);

/* An overview is known by the @chain that makes it; see kl_chain_new_overview(). It lasts until the
 * next one is added. NULL if there is none. */
const KlOverview *kl_overviews_find(KlOverviews *self, const KlChain *chain);

/* Takes @chain and its @result. */
const KlOverview *kl_overviews_add(KlOverviews *self, KlChain *chain, KlBuffer *result);
