__kernel void mirror(__global const uchar *srcptr, int srcPitch, __global uchar *dstptr, int dstPitch, int2 size)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= size.x || y >= size.y) return;
    __global const uchar4 *in = (__global const uchar4 *)(srcptr + y * srcPitch);
    __global uchar4 *out = (__global uchar4 *)(dstptr + y * dstPitch);
    out[size.x - 1 - x] = in[x];
}
