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

__kernel void copy(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                   int4 area, int2 offset)
{
    int2 at = own_column(area);

    for (int y = at.y; y < at.y + COLUMN_ROWS && within(area, at.x, y); y++)
        dst[index_of(dst_rect, at.x, y)] = src[nearest(src_rect, at.x + offset.x, y + offset.y)];
}

/* As in core/builtins/depth.c. */
#if WHITE == 255
typedef ushort4 OtherPixel;
#define to_other_depth(pixel) convert_ushort4(convert_uint4(pixel) * 257u)
#else
typedef uchar4 OtherPixel;
#define to_other_depth(pixel) convert_uchar4((convert_uint4(pixel) * 255u + 32895u) >> 16)
#endif

__kernel void change_depth(__global const Pixel *src, int4 src_rect, __global OtherPixel *dst,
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
            dst[index_of(dst_rect, at.x, at.y + i)] = to_other_depth(column[i]);
    }
}
