#define BINS 256

kernel void count(global const uchar *data, uint numData, global uint *histogram)
{
    local uint mine[BINS];
    for (int i = get_local_id(0); i < BINS; i += get_local_size(0)) mine[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < numData; i += get_global_size(0)) atomic_add(mine + data[i], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_local_id(0); i < BINS; i += get_local_size(0)) atomic_add(histogram + i, mine[i]);
}

// One group of BINS items
kernel void scan(global uint *histogram)
{
    local uint sums[BINS];
    int id = get_local_id(0);
    sums[id] = histogram[id];
    for (int stride = 1; stride < BINS; stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = id >= stride ? sums[id - stride] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] += before;
    }
    histogram[id] = sums[id];
}

kernel void project(global const uchar *data, global const uint *histogram, global uchar *output)
{
    int id = get_global_id(0);
    output[id] = (ulong)histogram[data[id]] * 255 / histogram[BINS - 1];
}
