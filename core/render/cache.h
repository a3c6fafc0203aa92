/* The results of a chain's stages, kept so that a slider reruns only its stage and those after. */
#pragma once

#include "render/graph.h"

typedef struct KlCache KlCache;

KlCache *kl_cache_new(void);
void kl_cache_free(KlCache *self);

/* How many of the first stages of a planned chain need not run. The last stage always must. */
guint kl_cache_count_done(const KlCache *self, const KlChain *chain);

/* Frees every result that @chain cannot use, so that their memory is there for new ones. */
void kl_cache_trim(KlCache *self, const KlChain *chain);

const KlBuffer *kl_cache_get(const KlCache *self, guint index);

/* Takes the @result of the first stage that is not done yet, after kl_cache_trim(). */
void kl_cache_add(KlCache *self, const KlStage *stage, KlBuffer *result);

/* For KlJob.memo of stage @index, after kl_cache_trim(), which empties it if that has another
 * filter. */
GData **kl_cache_memo(KlCache *self, guint index);

void kl_cache_clear(KlCache *self);
