/* The Gaussian blur and the unsharp mask; core/builtins/gaussian.h explains the method. */

#define CONVOLVE_COLUMNS 192
#define RUN 8
#define SHRINK_COLUMNS 256
#define SHRINK_ROWS 7
#define ENLARGE_ROWS 32

/* A group has an item for each of its columns. Where the device has too few, they take turns. */
#define CONVOLVE_ITEMS                                                                             \
    (MAX_GROUP >= CONVOLVE_COLUMNS ? CONVOLVE_COLUMNS : MAX_GROUP < 64 ? MAX_GROUP : 64)
#define CONVOLVE_TURNS (CONVOLVE_COLUMNS / CONVOLVE_ITEMS)
#define SHRINK_TURNS (SHRINK_COLUMNS / MAX_GROUP)

/* A pixel of the shrunk image. Small ones keep it in the GPU's cache. */
#if FORMAT == OPAQUE8 && !LINEAR
typedef uint Coarse;
#define to_coarse(colour) pack_quarters(round_small((colour)*4.0f))
#define from_coarse(bits) (small_to_float(unpack_quarters(bits)) * 0.25f)
#else
typedef float4 Coarse;
#define to_coarse(colour) needed_part(colour)
#define from_coarse(colour) (colour)
#endif

/* Detail below this share of a value is only the blur's rounding, and must not be amplified. */
#define LEAST_DETAIL 0x1p-18f

/* What goes into local memory is computed whether it is used or not, so drop what is not. */
float4 needed_part(float4 colour)
{
    return (float4)(colour.xyz, IS_OPAQUE ? WHITE : colour.w);
}

/* The blur itself or, with an amount, the source pushed away from it. */
Pixel finish(float4 blur, float amount, __global const Pixel *src, int index)
{
    if (amount == 0.0f)
        return unpremultiply(blur);

    float4 source = premultiply(src[index]);
    float4 detail = source - blur;

    return unpremultiply(source + (fabs(detail) > source * LEAST_DETAIL ? detail * amount : 0.0f));
}

/* Adds input k of a run to those of the RUN sums that it reaches. Loading a value once for all of
 * them is what makes this fast. */
__attribute__((always_inline)) void accumulate(float4 sums[RUN], float4 value,
                                               __constant float *weights, int radius, int k)
{
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        int distance = abs(k - radius - i);

        if (distance <= radius)
            sums[i] += value * weights[distance];
    }
}

typedef __local float4 (*Tile)[CONVOLVE_COLUMNS + 1];

/* RUN sums down from (x, y), into a column of the tile. */
__attribute__((always_inline)) void convolve_down(bool coarse, __global const void *src,
                                                  int4 src_rect, int x, int y,
                                                  __constant float *weights, int radius, Tile tile,
                                                  int column)
{
    float4 sums[RUN] = { 0.0f };

#pragma unroll
    for (int k = 0; k < RUN + 2 * radius; k++) {
        int index = nearest(src_rect, x, y + k);

        accumulate(sums,
                   coarse ? from_coarse(((__global const Coarse *)src)[index])
                          : premultiply(((__global const Pixel *)src)[index]),
                   weights, radius, k);
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        tile[i][column] = needed_part(sums[i]);
}

/* Both passes of a narrow Gaussian for RUN rows, with only local memory between them. `coarse` is a
 * constant in each caller: whether the buffers hold Coarse rather than Pixel. Where `radius` is a
 * constant too, the loops unroll into nothing but loads and multiplications. */
__attribute__((always_inline)) void convolve(bool coarse, __global const void *src, int4 src_rect,
                                             __global void *dst, int4 dst_rect, int4 area,
                                             __constant float *weights, int radius, float amount,
                                             Tile tile)
{
    int width = (CONVOLVE_COLUMNS - 2 * radius) / RUN * RUN;
    int left = area.x + get_group_id(0) * width;
    int top = area.y + get_group_id(1) * RUN;
    float4 across[CONVOLVE_TURNS * RUN] = { 0.0f };

#define FOR_EACH_TURN                                                                              \
    for (int turn = 0, item = get_local_id(0); turn < CONVOLVE_TURNS;                              \
         turn++, item += CONVOLVE_ITEMS)

    /* Down: an item has one column, of the group's own or of its margins. */
    FOR_EACH_TURN
        convolve_down(coarse, src, src_rect, left - radius + item, top - radius, weights, radius,
                      tile, item);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Across: an item has RUN pixels of one row. */
    FOR_EACH_TURN {
        int row = item % RUN;

        if (item - row < width) {
#pragma unroll
            for (int k = 0; k < RUN + 2 * radius; k++)
                accumulate(across + turn * RUN, tile[row][item - row + k], weights, radius, k);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Hand the results round, so that neighbouring items write neighbouring pixels. */
    FOR_EACH_TURN {
        int row = item % RUN;

#pragma unroll
        for (int i = 0; i < RUN; i++)
            tile[row][item - row + i] = needed_part(across[turn * RUN + i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH_TURN {
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            int index = index_of(dst_rect, left + item, top + i);

            if (item >= width || !within(area, left + item, top + i))
                continue;
            if (coarse)
                ((__global Coarse *)dst)[index] = to_coarse(tile[i][item]);
            else
                ((__global Pixel *)dst)[index] =
                    finish(tile[i][item], amount, src, index_of(src_rect, left + item, top + i));
        }
    }
}

/* The host fills the weights up with zeros to the reach of the kernel that it picks. */
#define CONVOLVE_KERNEL(name, coarse, reach)                                                       \
    __kernel __attribute__((reqd_work_group_size(CONVOLVE_ITEMS, 1, 1))) void name(                \
        __global const void *src, int4 src_rect, __global void *dst, int4 dst_rect, int4 area,     \
        __constant float *weights, int radius, float amount)                                       \
    {                                                                                              \
        __local float4 tile[RUN][CONVOLVE_COLUMNS + 1];                                            \
        convolve(coarse, src, src_rect, dst, dst_rect, area, weights, reach, amount, tile);        \
    }

CONVOLVE_KERNEL(gaussian_direct_4, false, 4)
CONVOLVE_KERNEL(gaussian_direct_10, false, 10)
CONVOLVE_KERNEL(gaussian_direct_any, false, radius)
CONVOLVE_KERNEL(gaussian_coarse_8, true, 8)
CONVOLVE_KERNEL(gaussian_coarse_any, true, radius)

float4 weigh_four(float4 weights, float4 a, float4 b, float4 c, float4 d)
{
    return a * weights.x + b * weights.y + c * weights.z + d * weights.w;
}

/* A pixel lies between the second and the third of four coarse ones, `phase` past the second.
 * `spline[phase]` has the weights that link it with those four, for shrinking and for enlarging.
 *
 * This goes down one column of the image, and adds each pixel to the four sums that it belongs to.
 */
__attribute__((always_inline)) void shrink_down(__global const Pixel *src, int4 src_rect, int x,
                                                int top, __constant float4 *spline, int factor,
                                                __local float4 (*columns)[SHRINK_COLUMNS + 1],
                                                int column)
{
    float4 a = 0.0f, b = 0.0f, c = 0.0f, d = 0.0f;

    for (int y = (top - 2) * factor, phase = 0, row = -3; row < SHRINK_ROWS; y += COLUMN_ROWS) {
        Pixel pixels[COLUMN_ROWS];

#pragma unroll
        for (int i = 0; i < COLUMN_ROWS; i++)
            pixels[i] = src[nearest(src_rect, x, y + i)];
#pragma unroll
        for (int i = 0; i < COLUMN_ROWS; i++) {
            float4 colour = premultiply(pixels[i]);
            float4 weights = spline[phase];

            a += colour * weights.x;
            b += colour * weights.y;
            c += colour * weights.z;
            d += colour * weights.w;
            if (++phase < factor)
                continue;
            if (row >= 0 && row < SHRINK_ROWS)
                columns[row][column] = needed_part(a);
            a = b, b = c, c = d, d = 0.0f;
            phase = 0;
            row++;
        }
    }
}

/* A group makes part of SHRINK_ROWS coarse rows: down its columns, and then across their sums. */
__kernel __attribute__((reqd_work_group_size(MAX_GROUP, 1, 1))) void
gaussian_shrink(__global const Pixel *src, int4 src_rect, __global Coarse *dst, int4 dst_rect,
                __constant float4 *spline, int factor)
{
    __local float4 columns[SHRINK_ROWS][SHRINK_COLUMNS + 1];
    int item = get_local_id(0);
    int width = SHRINK_COLUMNS / factor - 3;
    int left = dst_rect.x + get_group_id(0) * width;
    int top = dst_rect.y + get_group_id(1) * SHRINK_ROWS;

    for (int turn = 0, column = item; turn < SHRINK_TURNS; turn++, column += MAX_GROUP)
        shrink_down(src, src_rect, (left - 2) * factor + column, top, spline, factor, columns,
                    column);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int task = item; task < width * SHRINK_ROWS; task += MAX_GROUP) {
        int row = task % SHRINK_ROWS;
        int column = task / SHRINK_ROWS;
        __local const float4 *sums = &columns[row][column * factor];
        float4 sum = 0.0f;

        for (int phase = 0; phase < factor; phase++)
            sum += weigh_four(spline[phase], sums[phase + 3 * factor], sums[phase + 2 * factor],
                              sums[phase + factor], sums[phase]);
        if (within(dst_rect, left + column, top + row))
            dst[index_of(dst_rect, left + column, top + row)] =
                to_coarse(sum * (1.0f / (factor * factor)));
    }
}

float4 enlarge_across(__global const Coarse *row, float4 weights)
{
    return weigh_four(weights, from_coarse(row[0]), from_coarse(row[1]), from_coarse(row[2]),
                      from_coarse(row[3]));
}

/* An item makes ENLARGE_ROWS pixels of one column. It keeps the four coarse rows around it, already
 * enlarged across, and fetches a new one only when it passes a coarse row. */
__kernel void gaussian_enlarge(__global const Pixel *restrict src, int4 src_rect,
                               __global Pixel *restrict dst, int4 dst_rect, int4 area,
                               __global const Coarse *restrict coarse, int4 coarse_rect,
                               __global const float4 *restrict spline, int factor, float amount)
{
    int x = area.x + get_global_id(0);
    int top = area.y + get_global_id(1) * ENLARGE_ROWS;
    int bottom = min(top + ENLARGE_ROWS, area.y + area.w);

    if (!within(area, x, top))
        return;

    int stride = coarse_rect.z;
    __global const Coarse *row = coarse + index_of(coarse_rect, x / factor - 1, top / factor - 1);
    float4 across = spline[x % factor];
    float4 a = enlarge_across(row, across);
    float4 b = enlarge_across(row += stride, across);
    float4 c = enlarge_across(row += stride, across);

    for (int y = top, phase = top % factor; y < bottom; phase = 0) {
        float4 d = enlarge_across(row += stride, across);

        for (int end = min(y + factor - phase, bottom); y < end; y++)
            dst[index_of(dst_rect, x, y)] = finish(weigh_four(spline[phase++], a, b, c, d), amount,
                                                   src, index_of(src_rect, x, y));
        a = b, b = c, c = d;
    }
}
