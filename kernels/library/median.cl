/* The median; core/builtins/median.h defines it. */

/* ---- Of 9 or 25 opaque pixels, as in core/builtins/simd/median-networks.c ----
 *
 * Here the rows are sorted first, since a work-item goes down a column and can use them again. */

#define NETWORK_ROWS 4
#define MAX_SIDE 5

void order(uint3 *v, int low, int high)
{
    uint3 least = min(v[low], v[high]);

    v[high] = max(v[low], v[high]);
    v[low] = least;
}

void sort(uint3 *v, int count)
{
    if (count == 5) {
        order(v, 0, 3);
        order(v, 1, 4);
        order(v, 0, 2);
        order(v, 1, 3);
        order(v, 0, 1);
        order(v, 2, 4);
        order(v, 1, 2);
        order(v, 3, 4);
        order(v, 2, 3);
    } else {
        order(v, 0, 1);
        order(v, 1, 2);
        order(v, 0, 1);
    }
}

__attribute__((always_inline)) uint3 select_median(uint3 rows[][MAX_SIDE], int side)
{
    uint3 diagonal[MAX_SIDE];
    uint3 finalists[3];

    /* Mesa 22.3 gets these wrong as an initialiser. */
    finalists[0] = 0;
    finalists[2] = WHITE;
#pragma unroll
    for (int i = 0; i < side; i++) {
        uint3 column[MAX_SIDE];

#pragma unroll
        for (int j = 0; j < side; j++)
            column[j] = rows[j][i];
        sort(column, side);
        diagonal[i] = column[side - 1 - i];
        if (i < side - 1)
            finalists[0] = max(finalists[0], column[side - 2 - i]);
        if (i > 0)
            finalists[2] = min(finalists[2], column[side - i]);
    }
    sort(diagonal, side);
    finalists[1] = diagonal[side / 2];
    if (side == 5)
        sort(finalists, 3);
    return finalists[1];
}

__attribute__((always_inline)) void by_networks(__global const Pixel *src, int4 src_rect,
                                                __global Pixel *dst, int4 dst_rect, int4 area,
                                                int side)
{
    int x = area.x + get_global_id(0);
    int top = area.y + get_global_id(1) * NETWORK_ROWS;
    uint3 rows[NETWORK_ROWS + MAX_SIDE - 1][MAX_SIDE];

#pragma unroll
    for (int j = 0; j < NETWORK_ROWS + side - 1; j++) {
#pragma unroll
        for (int i = 0; i < side; i++)
            rows[j][i] =
                convert_uint4(src[nearest(src_rect, x + i - side / 2, top + j - side / 2)]).xyz;
        sort(rows[j], side);
    }
#pragma unroll
    for (int j = 0; j < NETWORK_ROWS; j++) {
        if (within(area, x, top + j))
            dst[index_of(dst_rect, x, top + j)] =
                to_pixel((uint4)(select_median(rows + j, side), WHITE));
    }
}

__kernel void median_of_9(__global const Pixel *src, int4 src_rect, __global Pixel *dst,
                          int4 dst_rect, int4 area)
{
    by_networks(src, src_rect, dst, dst_rect, area, 3);
}

__kernel void median_of_25(__global const Pixel *src, int4 src_rect, __global Pixel *dst,
                           int4 dst_rect, int4 area)
{
    by_networks(src, src_rect, dst, dst_rect, area, 5);
}

/* ---- Of any square, a bit at a time ----
 *
 * From the highest down, a bit is set unless half of the square is below the value so far with that
 * bit. A work-item needs no memory of its own for that, and all take the same steps. */

#define MAX_RADIUS 20
#define TILE_WIDTH (MAX_GROUP < 32 ? MAX_GROUP : 32)
#define TILE_HEIGHT (MAX_GROUP / TILE_WIDTH)
#define PITCH (TILE_WIDTH + 2 * MAX_RADIUS)

#if FORMAT == OPAQUE8

/* Three channels of ten bits, so that one subtraction compares them all: each keeps its ninth bit
 * unless it has to borrow. */
typedef uint Cell;
#define NINTH_BITS (1u << 8 | 1u << 18 | 1u << 28)
#define to_cell(pixel) pack_quarters(convert_uint4(pixel))

uint4 weigh_up_to(__local const Cell *square, int side, uint4 limit)
{
    uint limits = pack_quarters(limit) | NINTH_BITS;
    uint4 count = 0;

    for (int j = 0; j < side; j++, square += PITCH) {
        uint row = ((limits - square[0]) & NINTH_BITS) >> 8;

        /* Two ninth bits add up within their channel, and share a shift. */
        for (int i = 1; i < side; i += 2)
            row +=
                (((limits - square[i]) & NINTH_BITS) + ((limits - square[i + 1]) & NINTH_BITS)) >>
                8;
        count += unpack_quarters(row);
    }
    return (uint4)(count.xyz, side * side);
}

#else

typedef Pixel Cell;
#define to_cell(pixel) (pixel)

/* The alpha of the pixels up to @limit in each colour, and then that of them all. */
uint4 weigh_up_to(__local const Cell *square, int side, uint4 limit)
{
    uint4 sum = 0;

    limit.w = WHITE;
    for (int j = 0; j < side; j++, square += PITCH) {
        for (int i = 0; i < side; i++) {
            uint4 pixel = convert_uint4(square[i]);

            sum += as_uint4(pixel <= limit) & pixel.w;
        }
    }
    return sum;
}

#endif

__kernel __attribute__((reqd_work_group_size(MAX_GROUP, 1, 1))) void
median_by_bits(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
               int4 area, int radius)
{
    __local Cell tile[(TILE_HEIGHT + 2 * MAX_RADIUS) * PITCH];
    int left = area.x + get_group_id(0) * TILE_WIDTH;
    int top = area.y + get_group_id(1) * TILE_HEIGHT;
    int width = TILE_WIDTH + 2 * radius;

    for (int i = get_local_id(0); i < width * (TILE_HEIGHT + 2 * radius); i += MAX_GROUP)
        tile[i / width * PITCH + i % width] =
            to_cell(src[nearest(src_rect, left - radius + i % width, top - radius + i / width)]);
    barrier(CLK_LOCAL_MEM_FENCE);

    int x = get_local_id(0) % TILE_WIDTH;
    int y = get_local_id(0) / TILE_WIDTH;
    uint4 median = 0;

    if (!within(area, left + x, top + y))
        return;
    for (uint bit = WHITE / 2 + 1; bit > 0; bit /= 2) {
        uint4 below = weigh_up_to(tile + y * PITCH + x, 2 * radius + 1, median + bit - 1);

        median |= as_uint4(2 * below < below.w) & bit;
    }
    median.w = src[index_of(src_rect, left + x, top + y)].w;
    dst[index_of(dst_rect, left + x, top + y)] = to_pixel(median);
}
