__kernel void vignette(__global const float4 *in, __global float4 *out, float4 tint, float strength, int w, int h)
{
    int x = get_global_id(0), y = get_global_id(1);
    float d = length((float2)((float)x / w - 0.5f, (float)y / h - 0.5f));
    float4 c = in[x + w * y];
    out[x + w * y] = (float4)(mix(c.xyz, tint.xyz, clamp(d * strength, 0.0f, 1.0f)), c.w);
}
