/* Results on one device, by the keys of their nodes, so that a slider reruns only its own step and
 * those after. It also holds what filters leave for their next frame. */
#pragma once

#include "render/graph.h"

typedef struct KlCache KlCache;

/* What an entry is kept for. A draft does not drive out what the exact frame needs. */
typedef enum {
    KL_SHELF_NONE = 0,
    KL_SHELF_EXACT = 1 << 0,
    KL_SHELF_DRAFT = 1 << 1,
    KL_SHELF_WHOLE = 1 << 2, /* a further input; the last few stay, whatever the graph */
} KlShelf;

KlCache *kl_cache_new(void);
void kl_cache_free(KlCache *self);

/* The device's own, for constant nodes, which outlast an image. */
KlCache *kl_cache_of_device(KlDevice *device);

/* The result of @node, if there is one that holds @area. */
const KlBuffer *kl_cache_find(KlCache *self, const KlNode *node, KlRect area);

/* Takes @result, in the place of any other of @node. */
void kl_cache_add(KlCache *self, const KlNode *node, KlBuffer *result, KlShelf shelf);

/* Frees the result of @node, so that its memory is there for the next. */
void kl_cache_drop(KlCache *self, const KlNode *node);

/* For the KlJob.memo of @node. It lasts while the node keeps its filter and its input. */
GData **kl_cache_memo(KlCache *self, const KlNode *node, KlShelf shelf);

/* Leaves on @shelf only what belongs to @graph, which may be NULL; and frees what is then on none.
 * With KL_SHELF_NONE, it only frees the oldest further inputs. */
void kl_cache_trim(KlCache *self, const KlGraph *graph, KlShelf shelf);
