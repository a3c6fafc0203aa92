float4 unpack(uint c)
{
    return (float4)(c & 0xff, (c >> 8) & 0xff, (c >> 16) & 0xff, (c >> 24) & 0xff);
}

uint pack(float4 c)
{
    uint4 u = convert_uint4_sat_rte(c);
    return u.x | (u.y << 8) | (u.z << 16) | (u.w << 24);
}

__kernel void BoxColumns(__global unsigned int* uiSource, __global unsigned int* uiDest,
                         unsigned int uiWidth, unsigned int uiHeight, int iRadius)
{
    size_t column = get_global_id(0);
    if (column >= uiWidth) return;
    for (int y = 0; y < uiHeight; y++) {
        float4 f4Sum = (float4)0.0f;
        for (int k = -iRadius; k <= iRadius; k++)
            f4Sum += unpack(uiSource[clamp(y + k, 0, (int)uiHeight - 1) * uiWidth + column]);
        uiDest[y * uiWidth + column] = pack(f4Sum / (2 * iRadius + 1));
    }
}
