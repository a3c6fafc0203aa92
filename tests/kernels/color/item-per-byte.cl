__kernel void brighten(__global uchar *image, int width, int height, int amount)
{
    int i = get_global_id(0);
    if (i < width * height * 3)
        image[i] = clamp(image[i] + amount, 0, 255);
}
