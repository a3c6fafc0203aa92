__kernel void soften(__global const uchar *original, __global uchar *blurred, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    for (int j = -1; j < 2; j++)
        for (int i = -1; i < 2; i++)
            sum += original[clamp(y + j, 0, height - 1) * width + clamp(x + i, 0, width - 1)];
    blurred[y * width + x] = sum / 9;
}

__kernel void sharpen(__global const uchar *original, __global const uchar *blurred, __global uchar *output,
                      int width, int height, float amount)
{
    int i = get_global_id(1) * width + get_global_id(0);
    output[i] = convert_uchar_sat_rte(original[i] + amount * (original[i] - blurred[i]));
}
