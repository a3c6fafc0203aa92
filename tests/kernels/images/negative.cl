__constant sampler_t smp = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void negative(__read_only image2d_t input, __write_only image2d_t output)
{
    const int2 pos = {get_global_id(0), get_global_id(1)};
    write_imagef(output, pos, (float4)(1.0f) - read_imagef(input, smp, pos));
}
