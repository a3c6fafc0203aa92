/* The Gaussian blur and the unsharp mask; core/filters/gaussian.h explains the method. */

#define CONVOLVE_ITEMS 128
#define RUN 8
#define SHRINK_ITEMS 256
#define ENLARGE_ROWS 16

/* Detail below this share of a value is only the blur's rounding, and must not be amplified. */
#define LEAST_DETAIL 0x1p-18f

/* The blur itself or, with an amount, the source pushed away from it. */
Pixel finish(float4 blur, float amount, __global const Pixel *src, int index)
{
    if (amount == 0.0f)
        return unpremultiply(blur);

    float4 source = premultiply(src[index]);
    float4 detail = source - blur;

    return unpremultiply(source + (fabs(detail) > source * LEAST_DETAIL ? detail * amount : 0.0f));
}

/* Adds input k of a run to all RUN sums. `weights` starts and ends with zeros, so each sum only
 * takes what is within its reach. Loading a value once for RUN sums is what makes this fast. */
void accumulate(float4 sums[RUN], float4 value, __constant float *weights, int k)
{
#pragma unroll
    for (int i = 0; i < RUN; i++)
        sums[i] += value * weights[k + RUN - 1 - i];
}

/* Both passes of a narrow Gaussian for RUN rows, with only local memory between them. `coarse` is a
 * constant in each caller: whether the buffers hold float4 rather than Pixel. */
__attribute__((always_inline)) void convolve(bool coarse, __global const void *src, int4 src_rect,
                                             __global void *dst, int4 dst_rect, int4 area,
                                             __constant float *weights, int radius, float amount,
                                             __local float4 (*tile)[CONVOLVE_ITEMS + 1])
{
    int item = get_local_id(0);
    int width = (CONVOLVE_ITEMS - 2 * radius) / RUN * RUN;
    int left = area.x + get_group_id(0) * width;
    int top = area.y + get_group_id(1) * RUN;
    float4 down[RUN] = { 0.0f };
    float4 across[RUN] = { 0.0f };

    /* Down: an item has one column, of the group's own or of its margins. */
#pragma unroll 4
    for (int k = 0; k < RUN + 2 * radius; k++) {
        int index = nearest(src_rect, left - radius + item, top - radius + k);

        accumulate(down,
                   coarse ? ((__global const float4 *)src)[index]
                          : premultiply(((__global const Pixel *)src)[index]),
                   weights, k);
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        tile[i][item] = down[i];
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Across: an item has RUN pixels of one row. */
    int row = item % RUN;
    int start = item - row;

    if (start < width) {
#pragma unroll 4
        for (int k = 0; k < RUN + 2 * radius; k++)
            accumulate(across, tile[row][start + k], weights, k);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Hand the results round, so that neighbouring items write neighbouring pixels. */
#pragma unroll
    for (int i = 0; i < RUN; i++)
        tile[row][start + i] = across[i];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        int index = index_of(dst_rect, left + item, top + i);

        if (item >= width || !within(area, left + item, top + i))
            continue;
        if (coarse)
            ((__global float4 *)dst)[index] = tile[i][item];
        else
            ((__global Pixel *)dst)[index] =
                finish(tile[i][item], amount, src, index_of(src_rect, left + item, top + i));
    }
}

__kernel __attribute__((reqd_work_group_size(CONVOLVE_ITEMS, 1, 1))) void
gaussian_direct(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                int4 area, __constant float *weights, int radius, float amount)
{
    __local float4 tile[RUN][CONVOLVE_ITEMS + 1];

    convolve(false, src, src_rect, dst, dst_rect, area, weights, radius, amount, tile);
}

__kernel __attribute__((reqd_work_group_size(CONVOLVE_ITEMS, 1, 1))) void
gaussian_coarse(__global const float4 *src, int4 src_rect, __global float4 *dst, int4 dst_rect,
                int4 area, __constant float *weights, int radius, float amount)
{
    __local float4 tile[RUN][CONVOLVE_ITEMS + 1];

    convolve(true, src, src_rect, dst, dst_rect, area, weights, radius, amount, tile);
}

/* A group makes part of one coarse row. Every item sums down one column of the image, and then the
 * first few sum across those sums. */
__kernel __attribute__((reqd_work_group_size(SHRINK_ITEMS, 1, 1))) void
gaussian_shrink(__global const Pixel *src, int4 src_rect, __global float4 *dst, int4 dst_rect,
                __constant float *spline, int factor)
{
    __local float4 columns[SHRINK_ITEMS];
    int item = get_local_id(0);
    int width = SHRINK_ITEMS / factor - 3;
    int left = dst_rect.x + get_group_id(0) * width;
    int row = dst_rect.y + get_group_id(1);
    int x = (left - 2) * factor + item;
    float4 sum = 0.0f;

#pragma unroll 8
    for (int k = 0; k < 4 * factor; k++)
        sum += premultiply(src[nearest(src_rect, x, (row - 2) * factor + k)]) * spline[k];
    columns[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item >= width || !within(dst_rect, left + item, row))
        return;
    sum = 0.0f;
#pragma unroll 4
    for (int k = 0; k < 4 * factor; k++)
        sum += columns[item * factor + k] * spline[k];
    dst[index_of(dst_rect, left + item, row)] = sum * (1.0f / (factor * factor));
}

/* The weights of the four coarse pixels around a pixel that is `phase` past the second. */
float4 spline_weights(__global const float *spline, int factor, int phase)
{
    return (float4)(spline[phase + 3 * factor], spline[phase + 2 * factor], spline[phase + factor],
                    spline[phase]);
}

float4 weigh_four(float4 weights, float4 a, float4 b, float4 c, float4 d)
{
    return a * weights.x + b * weights.y + c * weights.z + d * weights.w;
}

float4 enlarge_across(__global const float4 *row, float4 weights)
{
    return weigh_four(weights, row[0], row[1], row[2], row[3]);
}

/* An item makes ENLARGE_ROWS pixels of one column. It keeps the four coarse rows around it, already
 * enlarged across, and fetches a new one only when it passes a coarse row. */
__kernel void gaussian_enlarge(__global const Pixel *src, int4 src_rect, __global Pixel *dst,
                               int4 dst_rect, int4 area, __global const float4 *coarse,
                               int4 coarse_rect, __global const float *spline, int factor,
                               float amount)
{
    int x = area.x + get_global_id(0);
    int top = area.y + get_global_id(1) * ENLARGE_ROWS;
    int bottom = min(top + ENLARGE_ROWS, area.y + area.w);

    if (!within(area, x, top))
        return;

    int stride = coarse_rect.z;
    __global const float4 *row = coarse + index_of(coarse_rect, x / factor - 1, top / factor - 1);
    float4 across = spline_weights(spline, factor, x % factor);
    float4 a = enlarge_across(row, across);
    float4 b = enlarge_across(row += stride, across);
    float4 c = enlarge_across(row += stride, across);
    float4 d = enlarge_across(row += stride, across);

    for (int y = top, phase = top % factor; y < bottom; y++, phase++) {
        if (phase == factor) {
            phase = 0;
            a = b;
            b = c;
            c = d;
            d = enlarge_across(row += stride, across);
        }
        dst[index_of(dst_rect, x, y)] =
            finish(weigh_four(spline_weights(spline, factor, phase), a, b, c, d), amount, src,
                   index_of(src_rect, x, y));
    }
}
