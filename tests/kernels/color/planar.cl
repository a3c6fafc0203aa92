__kernel void swap_red_blue(__global const float *chw, __global float *out, int height, int width)
{
    int i = get_global_id(0);
    int area = height * width;
    if (i >= area) return;
    out[i] = chw[i + 2 * area];
    out[i + area] = chw[i + area];
    out[i + 2 * area] = chw[i];
}
