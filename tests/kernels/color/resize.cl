__kernel void resize_nearest(__global const uchar4 *src, int srcWidth, int srcHeight,
                             __global uchar4 *dst, int dstWidth, int dstHeight)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= dstWidth || y >= dstHeight) return;
    dst[y * dstWidth + x] = src[(y * srcHeight / dstHeight) * srcWidth + x * srcWidth / dstWidth];
}
