/* Filters where each pixel depends only on itself. */

Pixel to_gray(Pixel pixel)
{
    /* Rec. 709's weights in 65536ths. They add up to exactly one. */
    uint gray = (pixel.x * 13933u + pixel.y * 46871u + pixel.z * 4732u + 32768u) >> 16;

    return to_pixel((uint4)(gray, gray, gray, pixel.w));
}

__kernel void grayscale(__global const Pixel *src, int4 src_rect, __global Pixel *dst,
                        int4 dst_rect, int4 area)
{
    int2 at = own_column(area);
    Pixel column[COLUMN_ROWS];

#pragma unroll
    for (int i = 0; i < COLUMN_ROWS; i++)
        column[i] = src[nearest(src_rect, at.x, at.y + i)];
#pragma unroll
    for (int i = 0; i < COLUMN_ROWS; i++) {
        if (within(area, at.x, at.y + i))
            dst[index_of(dst_rect, at.x, at.y + i)] = to_gray(column[i]);
    }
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
