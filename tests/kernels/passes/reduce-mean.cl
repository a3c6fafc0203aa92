__kernel void add_up(__global const uchar *img, __local uint *partial, __global uint *total, const int n)
{
    int gid = get_global_id(0), lid = get_local_id(0);
    partial[lid] = gid < n ? img[gid] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = get_local_size(0) / 2; s > 0; s /= 2) {
        if (lid < s) partial[lid] += partial[lid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0) atomic_add(total, partial[0]);
}

__kernel void above_mean(__global const uchar *img, __global uchar *out, __global const uint *total, const int n)
{
    int gid = get_global_id(0);
    if (gid < n) out[gid] = img[gid] > *total / n ? 255 : 0;
}
