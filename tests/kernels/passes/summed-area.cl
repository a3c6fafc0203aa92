__kernel void scan_rows(__global const uchar *src, __global uint *integral, int width, int height)
{
    int y = get_global_id(0);
    if (y >= height) return;
    uint run = 0;
    for (int x = 0; x < width; x++)
        integral[y * width + x] = run += src[y * width + x];
}

__kernel void scan_cols(__global uint *integral, int width, int height)
{
    int x = get_global_id(0);
    if (x >= width) return;
    for (int y = 1; y < height; y++)
        integral[y * width + x] += integral[(y - 1) * width + x];
}

__kernel void box(__global const uint *integral, __global uchar *dst, int width, int height, int r)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    int x0 = max(x - r - 1, 0), x1 = min(x + r, width - 1), y0 = max(y - r - 1, 0), y1 = min(y + r, height - 1);
    dst[y * width + x] = (integral[y1 * width + x1] + integral[y0 * width + x0]
                          - integral[y0 * width + x1] - integral[y1 * width + x0]) / ((x1 - x0) * (y1 - y0));
}
