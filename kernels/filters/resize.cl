/* Scaling. The host sends, for each column and each row of the area, its first source pixel and
 * its weights (KlTaps). One work-item makes one pixel. */

float4 weighted_sum(__global const Pixel *src, int4 src_rect, __global const int *first_x,
                    __global const float *weights_x, int taps_x, __global const int *first_y,
                    __global const float *weights_y, int taps_y)
{
    int column = get_global_id(0);
    int row = get_global_id(1);
    int left = first_x[column];
    int top = first_y[row];
    float4 sum = 0.0f;

    for (int j = 0; j < taps_y; j++) {
        float4 across = 0.0f;

        for (int i = 0; i < taps_x; i++)
            across += premultiply(src[nearest(src_rect, left + i, top + j)]) *
                      weights_x[column * taps_x + i];
        sum += across * weights_y[row * taps_y + j];
    }
    return sum;
}

__kernel void resize(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                     int4 area, __global const int *first_x, __global const float *weights_x,
                     int taps_x, __global const int *first_y, __global const float *weights_y,
                     int taps_y)
{
    int2 at = own_pixel(area);

    if (within(area, at.x, at.y))
        dst[index_of(dst_rect, at.x, at.y)] = unpremultiply(
            weighted_sum(src, src_rect, first_x, weights_x, taps_x, first_y, weights_y, taps_y));
}

/* 8 bits, premultiplied, blue first. */
uchar4 to_display(float4 colour)
{
    return convert_uchar4(round_small(clamp(colour.zyxw * (255.0f / WHITE), 0.0f, 255.0f)));
}

/* The same for the screen. */
__kernel void resize_for_display(__global const Pixel *src, int4 src_rect, __global uchar4 *dst,
                                 int4 dst_rect, int4 area, __global const int *first_x,
                                 __global const float *weights_x, int taps_x,
                                 __global const int *first_y, __global const float *weights_y,
                                 int taps_y)
{
    int2 at = own_pixel(area);

    if (!within(area, at.x, at.y))
        return;

    float4 sum =
        weighted_sum(src, src_rect, first_x, weights_x, taps_x, first_y, weights_y, taps_y);

    dst[index_of(dst_rect, at.x, at.y)] = to_display(sum);
}

/* And for a picture that is not sRGB. */
__kernel void resize_to_srgb(__global const Pixel *src, int4 src_rect, __global uchar4 *dst,
                             int4 dst_rect, int4 area, __global const int *first_x,
                             __global const float *weights_x, int taps_x,
                             __global const int *first_y, __global const float *weights_y,
                             int taps_y, __global const float4 *table, int is_grid)
{
    int2 at = own_pixel(area);

    if (!within(area, at.x, at.y))
        return;

    float4 sum =
        weighted_sum(src, src_rect, first_x, weights_x, taps_x, first_y, weights_y, taps_y);

    dst[index_of(dst_rect, at.x, at.y)] = to_display(to_srgb(sum, table, is_grid));
}
