/* Gathering and scattering by lists of indices, as in core/nn/ops/scatter.c. */

#define SCATTER_REPLACE (-1)

typedef struct {
    Walk walk;
    int count, depth;
    int sizes[MAX_RANK], strides[MAX_RANK];
    int lanes;
} Places;

/* Of element @index of the list; or -1 if an index is out of range. */
int locate(const Places *places, __global const long *indices, int index)
{
    int2 offsets = walk_offsets(&places->walk, index);
    bool outside = false;

#pragma unroll
    for (int i = 0; i < MAX_RANK; i++) {
        if (i < places->depth) {
            long at = indices[offsets.y + i];

            at += at < 0 ? places->sizes[i] : 0;
            outside |= at < 0 || at >= places->sizes[i];
            offsets.x += outside ? 0 : (int)at * places->strides[i];
        }
    }
    return outside ? -1 : offsets.x;
}

/* An element has this many @words. */
__kernel void gather_places(__global const uint *data, __global const long *indices,
                            __global uint *result, Places places, int words)
{
    int id = get_global_id(0);

    if (id >= places.count)
        return;

    int from = locate(&places, indices, id);

    for (int i = 0; i < words; i++)
        result[(uint)id * words + i] = from < 0 ? 0 : data[(uint)from * words + i];
}

/* A work-item takes in turn all the updates that could meet in one place. */
#define SCATTER(name, Type, combiner)                                                              \
    __kernel void name(__global const Type *updates, __global const long *indices,                 \
                       __global Type *result, Places places, int binary)                           \
    {                                                                                              \
        int id = get_global_id(0);                                                                 \
                                                                                                   \
        for (int i = id; id < places.lanes && i < places.count; i += places.lanes) {               \
            int to = locate(&places, indices, i);                                                  \
                                                                                                   \
            if (to >= 0)                                                                           \
                result[to] = binary == SCATTER_REPLACE ? updates[i]                                \
                                                       : combiner(binary, result[to], updates[i]); \
        }                                                                                          \
    }

SCATTER(scatter, float, combine)
SCATTER(scatter_int64, long, combine_int64)
