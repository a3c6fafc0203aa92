__kernel void box_blur(__global const unsigned char *src, __global unsigned char *dst,
                       const int width, const int height, const int channels, const int radius)
{
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    if (x >= width || y >= height) return;

    for (int c = 0; c < channels; ++c) {
        int sum = 0, count = 0;
        for (int ny = max(y - radius, 0); ny <= min(y + radius, height - 1); ++ny)
            for (int nx = max(x - radius, 0); nx <= min(x + radius, width - 1); ++nx) {
                sum += src[(ny * width + nx) * channels + c];
                ++count;
            }
        dst[(y * width + x) * channels + c] = sum / count;
    }
}
