__kernel void blend(__global uchar4 *out, __global const uchar4 *img1, __global const uchar4 *img2,
                    const float alpha, const int width, const int height)
{
    const int i = get_global_id(1) * width + get_global_id(0);
    out[i] = convert_uchar4_sat_rte(alpha * convert_float4(img1[i]) + (1.0f - alpha) * convert_float4(img2[i]));
}
