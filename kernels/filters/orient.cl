/* Rotating and flipping; see KlOrientation in core/image/orientation.h. */

#define TILE_SIDE 32
#define GROUP_ROWS 8

int mirrored_index(int4 rect, int2 size, int2 mirrored, int x, int y)
{
    return index_of(rect, mirrored.x ? size.x - 1 - x : x, mirrored.y ? size.y - 1 - y : y);
}

__kernel void mirror(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                     int4 area, int2 size, int2 mirrored)
{
    int2 at = own_pixel(area);

    if (within(area, at.x, at.y))
        dst[index_of(dst_rect, at.x, at.y)] =
            src[mirrored_index(src_rect, size, mirrored, at.x, at.y)];
}

/* Memory is fast only along rows. So a group reads a square by rows into local memory, and writes
 * it out by rows too, picking from the square by columns. */
__kernel __attribute__((reqd_work_group_size(TILE_SIDE, GROUP_ROWS, 1))) void
transpose(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect, int4 area,
          int2 size, int2 mirrored)
{
    __local Pixel tile[TILE_SIDE][TILE_SIDE + 1]; /* the extra column avoids bank conflicts */
    int left = area.x + get_group_id(0) * TILE_SIDE;
    int top = area.y + get_group_id(1) * TILE_SIDE;
    int lane = get_local_id(0);

    for (int step = 0; step < TILE_SIDE; step += GROUP_ROWS) {
        int i = step + get_local_id(1);

        if (within(area, left + i, top + lane))
            tile[i][lane] = src[mirrored_index(src_rect, size, mirrored, top + lane, left + i)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < TILE_SIDE; step += GROUP_ROWS) {
        int i = step + get_local_id(1);

        if (within(area, left + lane, top + i))
            dst[index_of(dst_rect, left + lane, top + i)] = tile[lane][i];
    }
}
