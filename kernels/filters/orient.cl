/* Rotating and flipping; see KlOrientation in core/image/orientation.h. */

#define TILE_SIDE 64
/* Half as many rows of the larger pixels fit local memory. */
#define TILE_COLUMNS (TILE_SIDE * 4 / (int)sizeof(Pixel))

int mirrored_index(int4 rect, int2 size, int2 mirrored, int x, int y)
{
    return nearest(rect, mirrored.x ? size.x - 1 - x : x, mirrored.y ? size.y - 1 - y : y);
}

__kernel void mirror(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                     int4 area, int2 size, int2 mirrored)
{
    int2 at = own_column(area);
    Pixel column[COLUMN_ROWS];

#pragma unroll
    for (int i = 0; i < COLUMN_ROWS; i++)
        column[i] = src[mirrored_index(src_rect, size, mirrored, at.x, at.y + i)];
#pragma unroll
    for (int i = 0; i < COLUMN_ROWS; i++) {
        if (within(area, at.x, at.y + i))
            dst[index_of(dst_rect, at.x, at.y + i)] = column[i];
    }
}

/* Memory is fast only along rows. So a group reads a tile by rows into local memory, and writes it
 * out by rows too, picking from the tile by columns. */
__kernel __attribute__((reqd_work_group_size(MAX_GROUP, 1, 1))) void
transpose(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect, int4 area,
          int2 size, int2 mirrored)
{
    __local Pixel tile[TILE_COLUMNS][TILE_SIDE + 1]; /* the extra one avoids bank conflicts */
    int left = area.x + get_group_id(0) * TILE_COLUMNS;
    int top = area.y + get_group_id(1) * TILE_SIDE;
    uint item = get_local_id(0);

#pragma unroll 16
    for (uint step = 0; step < TILE_COLUMNS * TILE_SIDE; step += MAX_GROUP) {
        int column = (step + item) / TILE_SIDE;
        int row = (step + item) % TILE_SIDE;

        tile[column][row] = src[mirrored_index(src_rect, size, mirrored, top + row, left + column)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 16
    for (uint step = 0; step < TILE_COLUMNS * TILE_SIDE; step += MAX_GROUP) {
        int column = (step + item) % TILE_COLUMNS;
        int row = (step + item) / TILE_COLUMNS;

        if (within(area, left + column, top + row))
            dst[index_of(dst_rect, left + column, top + row)] = tile[column][row];
    }
}
