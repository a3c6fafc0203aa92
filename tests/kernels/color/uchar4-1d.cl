__kernel void cycle(__global uchar4 *in, __global uchar4 *out, int width, int height)
{
    int gid = get_global_id(0);
    if (gid < width * height)
        out[gid] = (uchar4)(in[gid].yzx, 0);
}
