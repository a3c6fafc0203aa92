__kernel void downsample(__global const uchar *src, __global uchar *dst, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    int halfWidth = width / 2;
    if (x >= halfWidth || y >= height / 2) return;
    int i = 2 * y * width + 2 * x;
    dst[y * halfWidth + x] = (src[i] + src[i + 1] + src[i + width] + src[i + width + 1]) / 4;
}
