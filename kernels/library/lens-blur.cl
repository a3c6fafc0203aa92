/* The lens blur; core/builtins/lens-blur.h explains it. */

#define ITEM_ROWS 16

/* Fills all of @light, which reaches beyond the image, so that gathering need not clamp. */
__kernel void to_light(__global const Pixel *src, int4 src_rect, __global float4 *light,
                       int4 light_rect, int glows)
{
    int2 at = own_pixel(light_rect);

    if (!within(light_rect, at.x, at.y))
        return;

    float4 colour = convert_float4(src[nearest(src_rect, at.x, at.y)]) * (1.0f / WHITE);
    float3 square = colour.xyz * colour.xyz;

    light[index_of(light_rect, at.x, at.y)] =
        (float4)((glows ? square * square : square) * colour.w, colour.w);
}

/* A run of light about the middle of a row. */
typedef struct {
    float4 sum;
    int half_width;
} Run;

float4 grow(Run *run, __global const float4 *middle, int half_width)
{
    while (run->half_width < half_width) {
        run->half_width++;
        run->sum += middle[-run->half_width] + middle[run->half_width];
    }
    return half_width < 0 ? 0.0f : run->sum;
}

/* A work-item makes a short column. Each row of light goes to all of its pixels in one sweep, from
 * the farthest, which takes the shortest run: those at or below the row, and then those above. */
__kernel void gather_light(__global const float4 *light, int4 light_rect, __global Pixel *dst,
                           int4 dst_rect, int4 area, __global const int *half_widths, int radius,
                           int pixels, int glows)
{
    int x = area.x + get_global_id(0);
    int top = area.y + get_global_id(1) * ITEM_ROWS;
    float4 sums[ITEM_ROWS];

    if (!within(area, x, top))
        return;
#pragma unroll
    for (int i = 0; i < ITEM_ROWS; i++)
        sums[i] = 0.0f;
    for (int j = -radius; j < ITEM_ROWS + radius; j++) {
        __global const float4 *middle = light + index_of(light_rect, x, top + j);
        Run below = { *middle, 0 };
        Run above = below;

#pragma unroll
        for (int i = ITEM_ROWS - 1; i >= 0; i--) {
            if (i >= j && i - j <= radius)
                sums[i] += grow(&below, middle, half_widths[i - j]);
        }
#pragma unroll
        for (int i = 0; i < ITEM_ROWS; i++) {
            if (i < j && j - i <= radius)
                sums[i] += grow(&above, middle, half_widths[j - i]);
        }
    }
#pragma unroll
    for (int i = 0; i < ITEM_ROWS; i++) {
        float3 root = sqrt(sums[i].xyz / fmax(sums[i].w, 1e-20f));
        float4 colour = (float4)(glows ? sqrt(root) : root, sums[i].w / pixels);

        if (within(area, x, top + i))
            dst[index_of(dst_rect, x, top + i)] =
                to_pixel(round_small(fmin(colour, 1.0f) * (float)WHITE));
    }
}
