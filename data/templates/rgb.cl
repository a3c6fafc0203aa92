// Inverts whatever is brighter than a level
// param level: int 0..255 = 160 "Level"

// One work-item for each pixel, on a 1-D grid.
// A pixel is three bytes: red, green and blue.
kernel void solarize(global const uchar *src,
                     global uchar *dst,
                     int width,
                     int height,
                     int level)
{
    int pixel = get_global_id(0);

    if (pixel >= width * height)
        return;

    for (int c = 0; c < 3; c++) {
        int i = 3 * pixel + c;
        uchar v = src[i];

        dst[i] = v > level ? 255 - v : v;
    }
}
