/* As core/render/clipping.c. */

__kernel void mark_clipping(__global const Pixel *src, int4 src_rect, __global Pixel *dst,
                            int4 dst_rect, int4 area)
{
    const int level = WHITE / 255;
    int2 at = own_pixel(area);
    int4 pixel = convert_int4(src[nearest(src_rect, at.x, at.y)]);
    int most = (max(pixel.x, max(pixel.y, pixel.z)) + level / 2) / level;

    if (most == 0)
        pixel.xyz = (int3)(0, 96, 255) * level;
    if (most == 255)
        pixel.xyz = (int3)(255, 0, 0) * level;
    if (within(area, at.x, at.y))
        dst[index_of(dst_rect, at.x, at.y)] = to_pixel(pixel);
}
