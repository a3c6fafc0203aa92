/* programs/gaussian.mfg by hand, with the same loops. */

kernel void rows(global const uchar4 *src, global float4 *dst, global const float *weights,
                 int width, int height, int w)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 0.0f;

    if (x >= width || y >= height)
        return;
    for (int i = 0; i < 2 * w + 1; i++)
        sum += weights[i] * convert_float4(src[y * width + clamp(x + i - w, 0, width - 1)]);
    dst[y * width + x] = sum;
}

kernel void columns(global const float4 *src, global uchar4 *dst, global const float *weights,
                    int width, int height, int w)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 0.0f;

    if (x >= width || y >= height)
        return;
    for (int j = 0; j < 2 * w + 1; j++)
        sum += weights[j] * src[clamp(y + j - w, 0, height - 1) * width + x];
    dst[y * width + x] = convert_uchar4_sat(sum + 0.5f);
}
