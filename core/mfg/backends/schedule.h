/* The order of work on the host. A tensor that is only read near its readers' own position is never
 * stored whole: it lives in a ring of rows, which is filled just ahead of them, within one tile. So
 * a chain of kernels passes through the caches, and only its last tensor, the root, reaches memory.
 */
#pragma once

#include "mfg/ir/regions.h"

/* For each task, the task that is the root of its ring; or itself, if it has none. @whole is
 * optional, and names tasks that must have none. Free with g_free(). */
int *kl_schedule_find_roots(const KlMfgProgram *program, const KlRegions *regions,
                            const gboolean *whole);

/* One root, with its rings. */
typedef struct {
    const KlMfgProgram *program;
    const KlRegions *regions;
    const int *roots;
    int root;
    const KlWord *slots;
    const double *costs; /* of an element of each task */
} KlGroup;

/* Cuts the root's region into KlRect, so that rings fit the caches and @threads have equal shares.
 */
GArray *kl_group_cut_tiles(const KlGroup *self, int threads);

typedef struct {
    int task;
    KlRect area;
} KlTileStep;

/* Appends the KlTileStep that fill @tile to @steps, and sets @parts[task] for the rings. */
void kl_group_plan_tile(const KlGroup *self, KlRect tile, GArray *steps, KlTensorPart *parts);

/* A part that holds all of @rect. */
KlTensorPart kl_schedule_whole_part(const KlMfgTensor *tensor, KlRect rect);

static inline gsize kl_part_bytes(const KlMfgTensor *tensor, KlTensorPart part)
{
    return (gsize)part.plane * tensor->n_words * tensor->word_bytes;
}

/* Where @task may use its code for the interior, given the parts in @slots. */
KlRect kl_schedule_find_interior(const KlMfgProgram *program, const KlTaskNeeds *needs,
                                 const KlWord *slots, KlRect area);
