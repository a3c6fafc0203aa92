__kernel void saturate(__global const uchar *src, __global uchar *dst, float saturation)
{
    size_t i = get_global_id(0);
    float3 c = convert_float3(vload3(i, src));
    float y = dot(c, (float3)(0.299f, 0.587f, 0.114f));
    vstore3(convert_uchar3_sat_rte(y + (c - y) * saturation), i, dst);
}
