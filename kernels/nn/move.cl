/* Operators that copy elements of either type: @words is 1 for float32, and 2 for int64. */

void copy_element(__global uint *dst, uint to, __global const uint *src, uint from, int words)
{
    for (int i = 0; i < words; i++)
        dst[to * words + i] = src[from * words + i];
}

__kernel void transpose(__global const uint *input, __global uint *output, Walk walk, int count,
                        int words)
{
    int id = get_global_id(0);

    if (id < count)
        copy_element(output, id, input, walk_offsets(&walk, id).x, words);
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
