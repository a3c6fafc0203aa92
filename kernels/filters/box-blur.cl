/* The box blur, as two passes of one idea. Down a column, the sum of the box changes by one pixel
 * that enters and one that leaves, whatever the width. Neighbouring items read neighbouring
 * columns, which is what memory likes. Going along rows would not, so each pass writes its result
 * transposed, through local memory, and the second pass goes down what were the rows.
 *
 * Several items share a column. Each adds up the changes over a few rows of its own, and then
 * learns from the others what the sum was above those. So all reads are under way at once, and the
 * first whole box is summed only once for a long run.
 *
 * Sums are whole numbers, so they never drift. Between the passes is a Mean, with more bits than a
 * Pixel where that is free or where colour x alpha needs them. */

/* Writing a tile transposed needs no fewer columns than parts. */
#define BOX_PARTS (MAX_GROUP >= 64 ? 8 : MAX_GROUP >= 16 ? 4 : MAX_GROUP >= 4 ? 2 : 1)
#define BOX_COLUMNS (MAX_GROUP / BOX_PARTS)
/* Of one item, and of one group: as many as local memory holds. */
#define BOX_ROWS (64 / (int)sizeof(Mean))
#define BOX_TILE_ROWS (BOX_PARTS * BOX_ROWS)

/* Linear light times alpha has shadows far below a level. So its terms count small fractions of
 * one, and its Mean is a float: at 8 bits a short one, with 5 bits of exponent and 11 of fraction.
 */
#if LINEAR && WHITE == 255
typedef ushort4 Mean;
typedef uint4 Sum;
#define TERM_SCALE 0x1p13f
#define MEAN_SCALE 1.0f
#define round_term round_small
#define pack_mean(v) convert_ushort4(((v)-as_uint(1.0f) + 0x800u) >> 12)
#define unpack_mean(v) round_small(as_float4((convert_uint4(v) << 12) + as_uint(1.0f)) - 1.0f)
#define round_mean(v) as_uint4((v) + 1.0f)
#elif LINEAR
typedef uint4 Mean;
typedef ulong4 Sum;
#define TERM_SCALE 0x1p24f
#define MEAN_SCALE 1.0f
#define round_term convert_ulong4
#define pack_mean(v) (v)
#define unpack_mean(v) convert_ulong4(as_float4(v))
#define round_mean as_uint4
#elif FORMAT == OPAQUE8
typedef uint Mean;
typedef uint4 Sum;
#define MEAN_SCALE 4.0f
#define pack_mean pack_quarters
#define unpack_mean unpack_quarters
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

#if LINEAR
Sum box_term(Pixel pixel)
{
    return round_term(premultiply(pixel) * TERM_SCALE);
}
#else
#define TERM_SCALE (IS_OPAQUE ? 1 : WHITE)

/* Colour x alpha and WHITE x alpha; or just the colour, if all is opaque. */
Sum box_term(Pixel pixel)
{
    Sum term = (Sum)(pixel.x, pixel.y, pixel.z, WHITE);

    return IS_OPAQUE ? term : term * pixel.w;
}
#endif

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
            unpremultiply(mean * (scale * (1.0f / MEAN_SCALE / TERM_SCALE)));
    }
}

/* The sum of the first @count of a column's parts. */
Sum box_gather(__local Sum (*parts)[BOX_COLUMNS], int column, int count)
{
    Sum sum = 0;

    for (int part = 0; part < count; part++)
        sum += parts[part][column];
    return sum;
}

__attribute__((always_inline)) void box_pass(bool first, __global const void *src, int4 src_rect,
                                             __global void *dst, int4 dst_rect, int4 area,
                                             int radius, int run_rows, __local void *tile,
                                             __local Sum (*parts)[BOX_COLUMNS])
{
    int column = get_local_id(0);
    int part = get_local_id(1);
    int left = area.x + get_group_id(0) * BOX_COLUMNS;
    int top = area.y + get_group_id(1) * run_rows;
    int bottom = min(top + run_rows, area.y + area.w);
    int x = left + column;
    float scale = 1.0f / (2 * radius + 1);
    Sum box = 0; /* around the row above the tile */

#pragma unroll 4
    for (int y = top - 1 - radius + part; y < top + radius; y += BOX_PARTS)
        box += box_read(first, src, nearest(src_rect, x, y));
    parts[part][column] = box;
    barrier(CLK_LOCAL_MEM_FENCE);
    box = box_gather(parts, column, BOX_PARTS);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int tile_top = top; tile_top < bottom; tile_top += BOX_TILE_ROWS) {
        int y = tile_top + part * BOX_ROWS;
        Sum changes[BOX_ROWS];
        Sum change = 0;

#pragma unroll
        for (int i = 0; i < BOX_ROWS; i++) {
            change += box_read(first, src, nearest(src_rect, x, y + i + radius));
            change -= box_read(first, src, nearest(src_rect, x, y + i - radius - 1));
            changes[i] = change;
        }
        parts[part][column] = change;
        barrier(CLK_LOCAL_MEM_FENCE);

        Sum above = box + box_gather(parts, column, part);

        if (part == BOX_PARTS - 1)
            parts[BOX_PARTS][column] = above + change;
#pragma unroll
        for (int i = 0; i < BOX_ROWS; i++)
            box_keep(first, tile, column * (BOX_TILE_ROWS + 1) + part * BOX_ROWS + i,
                     above + changes[i], scale);
        barrier(CLK_LOCAL_MEM_FENCE);
        box = parts[BOX_PARTS][column];

        /* Now neighbouring items take neighbouring rows. */
#pragma unroll
        for (int i = 0; i < BOX_ROWS; i++) {
            int tile_column = part + i / (BOX_TILE_ROWS / BOX_COLUMNS) * BOX_PARTS;
            int row = column + i % (BOX_TILE_ROWS / BOX_COLUMNS) * BOX_COLUMNS;
            int from = tile_column * (BOX_TILE_ROWS + 1) + row;
            int to = index_of(dst_rect, tile_top + row, left + tile_column);

            if (!within(area, left + tile_column, tile_top + row))
                continue;
            if (first)
                ((__global Mean *)dst)[to] = ((__local Mean *)tile)[from];
            else
                ((__global Pixel *)dst)[to] = ((__local Pixel *)tile)[from];
        }
    }
}

__kernel __attribute__((reqd_work_group_size(BOX_COLUMNS, BOX_PARTS, 1))) void
box_first_pass(__global const Pixel *src, int4 src_rect, __global Mean *dst, int4 dst_rect,
               int4 area, int radius, int run_rows)
{
    __local Mean tile[BOX_COLUMNS * (BOX_TILE_ROWS + 1)];
    __local Sum parts[BOX_PARTS + 1][BOX_COLUMNS];

    box_pass(true, src, src_rect, dst, dst_rect, area, radius, run_rows, tile, parts);
}

__kernel __attribute__((reqd_work_group_size(BOX_COLUMNS, BOX_PARTS, 1))) void
box_second_pass(__global const Mean *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                int4 area, int radius, int run_rows)
{
    __local Pixel tile[BOX_COLUMNS * (BOX_TILE_ROWS + 1)];
    __local Sum parts[BOX_PARTS + 1][BOX_COLUMNS];

    box_pass(false, src, src_rect, dst, dst_rect, area, radius, run_rows, tile, parts);
}
