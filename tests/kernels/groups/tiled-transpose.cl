#define DIM 16

__kernel void transpose(__global uchar4 *out, __global const uchar4 *in, int width, int height, __local uchar4 *block)
{
    int lx = get_local_id(0), ly = get_local_id(1);
    int x = get_global_id(0), y = get_global_id(1);

    if (x < width && y < height)
        block[ly * (DIM + 1) + lx] = in[y * width + x];
    barrier(CLK_LOCAL_MEM_FENCE);

    x = get_group_id(1) * DIM + lx;
    y = get_group_id(0) * DIM + ly;
    if (x < height && y < width)
        out[y * height + x] = block[lx * (DIM + 1) + ly];
}
