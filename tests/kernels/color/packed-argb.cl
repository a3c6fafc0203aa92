// Pixels come from BufferedImage.TYPE_INT_ARGB
__kernel void warm(__global const int *pixels, __global int *result, int n)
{
    int gid = get_global_id(0);
    if (gid >= n) return;
    int argb = pixels[gid];
    int red = (argb >> 16) & 0xFF;
    int green = (argb >> 8) & 0xFF;
    int blue = argb & 0xFF;
    red = min(red + 40, 255);
    blue = blue / 2;
    result[gid] = 0xFF000000 | (red << 16) | (green << 8) | blue;
}
