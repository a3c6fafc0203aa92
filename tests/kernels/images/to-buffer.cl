#define NEAREST (CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST)
__constant sampler_t nearest = NEAREST;

__kernel void brightest(__read_only image2d_t frame, __global uchar *value)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 c = read_imagef(frame, nearest, (int2)(x, y));
    value[y * get_image_width(frame) + x] = convert_uchar_sat_rte(255.0f * fmax(c.x, fmax(c.y, c.z)));
}
