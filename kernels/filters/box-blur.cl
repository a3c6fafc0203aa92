/* The box blur, as two passes of one idea. A work-item slides down a column with a running sum: one
 * pixel enters the box and one leaves it, whatever the width. Neighbouring items read neighbouring
 * pixels, which is what memory likes. Sliding along rows would not, so each pass writes its result
 * transposed, through local memory, and the second pass slides down what were the rows.
 *
 * Sums are whole numbers, so they never drift. Between the passes is a Mean, with more bits than a
 * Pixel where that is free or where colour x alpha needs them. */

#define BOX_ITEMS 64
#define BOX_ROWS 16

#if FORMAT == OPAQUE8
/* Three channels of ten bits, in quarters of a level. */
typedef uint Mean;
typedef uint4 Sum;
#define MEAN_SCALE 4.0f
#define pack_mean(v) ((v).x | (v).y << 10 | (v).z << 20)
#define unpack_mean(m) ((uint4)((m)&1023, (m) >> 10 & 1023, (m) >> 20, 0))
#define round_mean round_small
#elif FORMAT == ALPHA16
typedef uint4 Mean;
typedef ulong4 Sum;
#define MEAN_SCALE 1.0f
#define pack_mean(v) (v)
#define unpack_mean convert_ulong4
#define round_mean convert_uint4_sat_rte
#else
typedef ushort4 Mean;
typedef uint4 Sum;
#define MEAN_SCALE 1.0f
#define pack_mean convert_ushort4
#define unpack_mean convert_uint4
#define round_mean round_small
#endif

/* Colour x alpha and WHITE x alpha; or just the colour, if all is opaque. */
Sum box_term(Pixel pixel)
{
    Sum term = (Sum)(pixel.x, pixel.y, pixel.z, WHITE);

    return IS_OPAQUE ? term : term * pixel.w;
}

/* Tells the two passes apart. It is a constant in each, so the other's code is compiled away. */
Sum box_read(bool first, __global const void *src, int index)
{
    if (first)
        return box_term(((__global const Pixel *)src)[index]);

    Mean mean = ((__global const Mean *)src)[index];

    return unpack_mean(mean);
}

void box_keep(bool first, __local void *tile, int index, Sum sum, float scale)
{
    float4 mean = convert_float4(sum);

    if (first) {
        uint4 rounded = round_mean(mean * (scale * MEAN_SCALE));

        ((__local Mean *)tile)[index] = pack_mean(rounded);
    } else {
        ((__local Pixel *)tile)[index] =
            unpremultiply(mean * (scale * (1.0f / MEAN_SCALE / (IS_OPAQUE ? 1 : WHITE))));
    }
}

__attribute__((always_inline)) void box_pass(bool first, __global const void *src, int4 src_rect,
                                             __global void *dst, int4 dst_rect, int4 area,
                                             int radius, int run_rows, __local void *tile)
{
    int item = get_local_id(0);
    int left = area.x + get_group_id(0) * BOX_ITEMS;
    int top = area.y + get_group_id(1) * run_rows;
    int bottom = min(top + run_rows, area.y + area.w);
    int x = left + item;
    float scale = 1.0f / (2 * radius + 1);
    Sum sum = 0;

#pragma unroll 8
    for (int y = top - radius; y < top + radius; y++)
        sum += box_read(first, src, nearest(src_rect, x, y));

    for (int y = top; y < bottom; y += BOX_ROWS) {
#pragma unroll
        for (int i = 0; i < BOX_ROWS; i++) {
            sum += box_read(first, src, nearest(src_rect, x, y + i + radius));
            box_keep(first, tile, item * (BOX_ROWS + 1) + i, sum, scale);
            sum -= box_read(first, src, nearest(src_rect, x, y + i - radius));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < BOX_ROWS; i++) {
            int column = i * (BOX_ITEMS / BOX_ROWS) + item / BOX_ROWS;
            int row = item % BOX_ROWS;
            int from = column * (BOX_ROWS + 1) + row;
            int to = index_of(dst_rect, y + row, left + column);

            if (!within(area, left + column, y + row))
                continue;
            if (first)
                ((__global Mean *)dst)[to] = ((__local Mean *)tile)[from];
            else
                ((__global Pixel *)dst)[to] = ((__local Pixel *)tile)[from];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

__kernel __attribute__((reqd_work_group_size(BOX_ITEMS, 1, 1))) void
box_first_pass(__global const Pixel *src, int4 src_rect, __global Mean *dst, int4 dst_rect,
               int4 area, int radius, int run_rows)
{
    __local Mean tile[BOX_ITEMS * (BOX_ROWS + 1)];

    box_pass(true, src, src_rect, dst, dst_rect, area, radius, run_rows, tile);
}

__kernel __attribute__((reqd_work_group_size(BOX_ITEMS, 1, 1))) void
box_second_pass(__global const Mean *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                int4 area, int radius, int run_rows)
{
    __local Pixel tile[BOX_ITEMS * (BOX_ROWS + 1)];

    box_pass(false, src, src_rect, dst, dst_rect, area, radius, run_rows, tile);
}
