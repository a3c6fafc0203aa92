/* The tree in which builder.c collects operations, and which listing.c turns into a list. */
#pragma once

#include "mfg/ir/builder.h"

typedef struct KlEntry KlEntry;

struct KlBlock {
    KlBlock *parent;
    KlEntry *owner; /* its loop or if; a branch has none until its choice is built */
    KlEntry *first, *last;
    int depth;
    gboolean is_loop, closed;
};

struct KlEntry {
    KlOp op;
    int id;
    KlBlock *block; /* where its value is valid; NULL for everywhere */
    KlEntry *next;
    KlBlock *body, *otherwise;
    KlEntry *next_write; /* from a variable or array, through all that set it */
    int live_in_task;
    int place; /* in that task's list */
};

struct KlBuilder {
    KlContext *context;
    KlArena *arena; /* of blocks and entries */
    GPtrArray *entries;
    KlEntry *spare;    /* entries are allocated many at a time */
    GHashTable *known; /* the set of entries that may serve again */
    KlBlock *current;
    KlSpan span;
    int task, first_id;
};

static inline KlEntry *kl_builder_entry(const KlBuilder *self, int id)
{
    return self->entries->pdata[id];
}
