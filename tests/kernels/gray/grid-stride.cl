__kernel void posterize(__global const uchar *src, __global uchar *dst, int numPixels, int step)
{
    for (int i = get_global_id(0); i < numPixels; i += get_global_size(0))
        dst[i] = src[i] / step * step;
}
