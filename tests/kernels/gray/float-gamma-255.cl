__kernel void gamma_correct(__global const float* src, __global float* dst, const float gamma, const unsigned int n)
{
    unsigned int gid = get_global_id(0);
    if (gid < n)
        dst[gid] = 255.0f * pow(src[gid] / 255.0f, gamma);
}
