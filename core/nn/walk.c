#include "nn/walk.h"

#include "base/error.h"

#include <glib/gi18n-lib.h>

/* Adds the next outer axis, or lengthens the previous one if both sources just carry on. */
static void add_axis(KlWalk *self, int size, int stride_a, int stride_b)
{
    int last = self->rank - 1;

    if (size == 1)
        return;
    if (last >= 0 && stride_a == self->strides[0][last] * self->dims[last] &&
        stride_b == self->strides[1][last] * self->dims[last]) {
        self->dims[last] *= size;
        return;
    }
    self->dims[self->rank] = size;
    self->strides[0][self->rank] = stride_a;
    self->strides[1][self->rank++] = stride_b;
}

static KlShape with_rank(KlShape shape, int rank)
{
    KlShape result = { rank };
    int added = rank - shape.rank;

    for (int i = 0; i < rank; i++)
        result.dims[i] = i < added ? 1 : shape.dims[i - added];
    return result;
}

static int stride_of(KlShape shape, int axis)
{
    return shape.dims[axis] == 1 ? 0 : kl_shape_product(shape, axis + 1, shape.rank);
}

gboolean kl_walk_broadcast(KlWalk *self, KlShape *result, KlShape a, KlShape b, GError **error)
{
    int rank = MAX(a.rank, b.rank);

    a = with_rank(a, rank);
    b = with_rank(b, rank);
    *result = a;
    for (int i = 0; i < rank; i++) {
        if (a.dims[i] == 1)
            result->dims[i] = b.dims[i];
        else if (b.dims[i] != 1 && b.dims[i] != a.dims[i])
            return kl_fail(error, KL_ERROR_FILE, _("The sizes %d and %d do not broadcast"),
                           a.dims[i], b.dims[i]);
    }
    if (!kl_shape_check(*result, error))
        return FALSE;
    *self = (KlWalk){ .dims = { 1, 1 } };
    for (int i = rank - 1; i >= 0; i--)
        add_axis(self, result->dims[i], stride_of(a, i), stride_of(b, i));
    self->rank = MAX(self->rank, 1);
    return TRUE;
}

gboolean kl_walk_transpose(KlWalk *self, KlShape *result, KlShape source, const int *order,
                           GError **error)
{
    guint seen = 0;

    *result = source;
    *self = (KlWalk){ .dims = { 1, 1 } };
    for (int i = source.rank - 1; i >= 0; i--) {
        if (order[i] < 0 || order[i] >= source.rank || seen & 1U << order[i])
            return kl_fail(error, KL_ERROR_FILE, _("The new order must name each axis once"));
        seen |= 1U << order[i];
        result->dims[i] = source.dims[order[i]];
        add_axis(self, result->dims[i], stride_of(source, order[i]), 0);
    }
    self->rank = MAX(self->rank, 1);
    return TRUE;
}

void kl_walk_strided_pair(KlWalk *self, KlShape shape, const int *strides_a, const int *strides_b)
{
    *self = (KlWalk){ .dims = { 1, 1 } };
    for (int i = shape.rank - 1; i >= 0; i--)
        add_axis(self, shape.dims[i], strides_a[i], strides_b[i]);
    self->rank = MAX(self->rank, 1);
}

void kl_walk_strided(KlWalk *self, KlShape shape, const int *strides)
{
    kl_walk_strided_pair(self, shape, strides, (int[KL_MAX_RANK]){ 0 });
}

void kl_walk_copy(const KlWalk *self, KlTensor *dst, const KlTensor *src)
{
    int count = kl_shape_elements(dst->shape);

    for (int row = 0; row < count; row += self->dims[0]) {
        int start = kl_walk_offset(self, 0, row);

        for (int i = 0; i < self->dims[0]; i++) {
            int from = start + i * self->strides[0][0];

            if (dst->type == KL_TENSOR_INT64)
                ((gint64 *)dst->data)[row + i] = ((const gint64 *)src->data)[from];
            else
                ((float *)dst->data)[row + i] = ((const float *)src->data)[from];
        }
    }
}

/* Where a row leaps through its source, the next rows read what it leapt over. Narrow tiles get to
 * them while that is still in the cache. */
static KlSize tile_size(const KlWalk *self)
{
    int widest = ABS(self->strides[0][0]) > 1 ? 256 : KL_WALK_TILE_ELEMENTS;
    int width = MIN(self->dims[0], widest);

    return (KlSize){ width, KL_WALK_TILE_ELEMENTS / width };
}

int kl_walk_count_tiles(const KlWalk *self)
{
    KlSize size = tile_size(self);
    int count = kl_ceil_div(self->dims[0], size.width) * kl_ceil_div(self->dims[1], size.height);

    for (int axis = 2; axis < self->rank; axis++)
        count *= self->dims[axis];
    return count;
}

KlWalkTile kl_walk_tile(const KlWalk *self, int index)
{
    KlSize size = tile_size(self);
    int across = kl_ceil_div(self->dims[0], size.width);
    int down = kl_ceil_div(self->dims[1], size.height);
    int left = index % across * size.width;
    int top = index / across % down * size.height;

    return (KlWalkTile){
        .first = (index / across / down * self->dims[1] + top) * self->dims[0] + left,
        .width = MIN(size.width, self->dims[0] - left),
        .rows = MIN(size.height, self->dims[1] - top),
    };
}
