/* Visiting the elements of a result in order, while stepping through one or two sources at strides
 * of their own. Broadcasting is a stride of 0, and transposing is strides in another order. */
#pragma once

#include "nn/tensor.h"

/* The last axis comes first, and axes are merged where they can be, so that dims[0] is the longest
 * possible row. Passed to kernels as it is: kernels/nn/common.cl repeats it. */
typedef struct {
    int rank; /* at least 1 */
    int dims[KL_MAX_RANK];
    int strides[2][KL_MAX_RANK];
} KlWalk;

/* By NumPy's rules. Sets @result to the shape that both @a and @b stretch to. */
gboolean kl_walk_broadcast(KlWalk *self, KlShape *result, KlShape a, KlShape b, GError **error);

/* Sets @result to the shape whose axis i is axis @order[i] of @source. */
gboolean kl_walk_transpose(KlWalk *self, KlShape *result, KlShape source, const int *order,
                           GError **error);

/* Through one source, which moves by @strides[i] for each step along axis i of @shape. */
void kl_walk_strided(KlWalk *self, KlShape shape, const int *strides);

/* The same through two. */
void kl_walk_strided_pair(KlWalk *self, KlShape shape, const int *strides_a, const int *strides_b);

/* Where in source @which the result's element @index comes from. */
static inline int kl_walk_offset(const KlWalk *self, int which, int index)
{
    int offset = 0;

    for (int axis = 0; axis < self->rank; axis++) {
        offset += index % self->dims[axis] * self->strides[which][axis];
        index /= self->dims[axis];
    }
    return offset;
}

/* Fills @dst from @src, which is the first source. Both are in host memory. */
void kl_walk_copy(const KlWalk *self, KlTensor *dst, const KlTensor *src);

/* ---- Tiles: the shares of threads, within which no index needs a division ---- */

#define KL_WALK_TILE_ELEMENTS 8192

/* A rectangle of the walk's first two axes, which starts at the result's element @first. */
typedef struct {
    int first, width, rows;
} KlWalkTile;

/* Only for a walk that is not empty. */
int kl_walk_count_tiles(const KlWalk *self);
KlWalkTile kl_walk_tile(const KlWalk *self, int index);
