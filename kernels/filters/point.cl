/* Filters where each pixel depends only on itself. */

__kernel void grayscale(__global const Pixel *src, int4 src_rect, __global Pixel *dst,
                        int4 dst_rect, int4 area)
{
    int2 at = own_pixel(area);

    if (!within(area, at.x, at.y))
        return;

    uint4 pixel = convert_uint4(src[index_of(src_rect, at.x, at.y)]);
    /* Rec. 709's weights in 65536ths. They add up to exactly one. */
    uint gray = (pixel.x * 13933 + pixel.y * 46871 + pixel.z * 4732 + 32768) >> 16;

    dst[index_of(dst_rect, at.x, at.y)] = to_pixel((uint4)(gray, gray, gray, pixel.w));
}

/* Mixes a filter's result, in dst, with its input. */
__kernel void fade(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                   int4 area, float opacity)
{
    int2 at = own_pixel(area);

    if (!within(area, at.x, at.y))
        return;

    __global Pixel *result = dst + index_of(dst_rect, at.x, at.y);
    float4 input = premultiply(src[index_of(src_rect, at.x, at.y)]);

    *result = unpremultiply(premultiply(*result) * opacity + input * (1.0f - opacity));
}
