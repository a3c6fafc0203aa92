__kernel void blurRows(__global const float4 *src, __global float4 *tmp, __constant float *weights, int radius, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 s = 0.0f;
    for (int k = -radius; k <= radius; k++)
        s += weights[k + radius] * src[y * width + clamp(x + k, 0, width - 1)];
    tmp[y * width + x] = s;
}

__kernel void blurColumns(__global const float4 *tmp, __global float4 *dst, __constant float *weights, int radius, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 s = 0.0f;
    for (int k = -radius; k <= radius; k++)
        s += weights[k + radius] * tmp[clamp(y + k, 0, height - 1) * width + x];
    dst[y * width + x] = s;
}
