/* Operators that copy elements of either type: @words is 1 for float32, and 2 for int64. */

void copy_element(__global uint *dst, uint to, __global const uint *src, uint from, int words)
{
    for (int i = 0; i < words; i++)
        dst[to * words + i] = src[from * words + i];
}

__kernel void copy_walk(__global const uint *input, __global uint *output, Walk walk, int first,
                        int count, int words)
{
    int id = get_global_id(0);

    if (id < count)
        copy_element(output, id, input, first + walk_offsets(&walk, id).x, words);
}

/* Puts one input's rows of @length at @offset in the output's rows of @stride. */
__kernel void concat(__global const uint *input, __global uint *output, int count, int length,
                     int stride, int offset, int words)
{
    int id = get_global_id(0);

    if (id < count)
        copy_element(output, id / length * stride + offset + id % length, input, id, words);
}

__kernel void gather(__global const uint *data, __global const long *indices, __global uint *output,
                     int count, int length, int slice_size, int n_indices, int words)
{
    int id = get_global_id(0);
    int slice = id / slice_size;

    if (id >= count)
        return;

    long index = indices[slice % n_indices];

    index += index < 0 ? length : 0;
    if (index >= 0 && index < length) {
        int from = (slice / n_indices * length + (int)index) * slice_size + id % slice_size;

        copy_element(output, id, data, from, words);
        return;
    }
    for (int i = 0; i < words; i++)
        output[(uint)id * words + i] = 0;
}

/* ---- Pad: as in core/nn/ops/pad.c ---- */

#define PAD_CONSTANT 0
#define PAD_REFLECT 1
#define PAD_WRAP 3

typedef struct {
    int output, before, first, kept, stride;
} PadAxis;

typedef struct {
    int mode, rank, block;
    PadAxis axes[MAX_RANK];
} PadLayout;

int pad_source(PadAxis axis, int mode, int at)
{
    int last = axis.kept - 1;

    at -= axis.before;
    if (at >= 0 && at <= last)
        return axis.first + at;
    if (mode == PAD_CONSTANT)
        return -1;
    if (mode == PAD_WRAP)
        return axis.first + (at % axis.kept + axis.kept) % axis.kept;
    if (mode == PAD_REFLECT && last > 0)
        return axis.first + last - (int)abs((int)abs(at) % (2 * last) - last);
    return axis.first + clamp(at, 0, last);
}

/* The constant is *@value, or else each of its words is @fill. */
__kernel void pad(__global const uint *input, __global const uint *value, __global uint *output,
                  PadLayout layout, uint fill, int count, int words)
{
    int id = get_global_id(0);
    int index = id / layout.block;
    int offset = id % layout.block;
    bool outside = false;

    if (id >= count)
        return;
#pragma unroll
    for (int i = 0; i < MAX_RANK; i++) {
        if (i < layout.rank) {
            int from = pad_source(layout.axes[i], layout.mode, index % layout.axes[i].output);

            outside |= from < 0;
            offset += from * layout.axes[i].stride;
            index /= layout.axes[i].output;
        }
    }
    for (int i = 0; i < words; i++)
        output[(uint)id * words + i] =
            outside ? (value ? value[i] : fill) : input[(uint)offset * words + i];
}
