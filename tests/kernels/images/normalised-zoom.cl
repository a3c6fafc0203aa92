__constant sampler_t bilinear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void zoom(read_only image2d_t tex, write_only image2d_t target, const float factor)
{
    int2 px = (int2)(get_global_id(0), get_global_id(1));
    float2 size = (float2)(get_image_width(target), get_image_height(target));
    float2 uv = (convert_float2(px) + 0.5f) / size;
    write_imagef(target, px, read_imagef(tex, bilinear, (uv - 0.5f) / factor + 0.5f));
}
