// Lesson 5: one box blur, computed in three ways
// param radius: int 1..16 = 4 "Radius"

// "direct", "tiled" and "rows" each start from the
// original, and "columns" finishes what "rows"
// began. So one run times them all.

// bind original: original

#define SIDE 16
#define MAX_RADIUS 16

// Beyond its edges, the picture repeats its edge
// pixels.
uchar4 pixel_at(global const uchar4 *picture,
                int x,
                int y,
                int width,
                int height)
{
    return picture[clamp(y, 0, height - 1) * width +
                   clamp(x, 0, width - 1)];
}

uchar4 mean(int4 sum, int count)
{
    return convert_uchar4_sat_rte(
        convert_float4(sum) / (float)count);
}

// Every item reads its whole square from global
// memory, though its neighbor needs most of it too.
kernel void direct(global const uchar4 *original,
                   global uchar4 *dst,
                   int width,
                   int height,
                   int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    int across = 2 * radius + 1;
    int4 sum = 0;

    if (x >= width || y >= height)
        return;
    for (int j = -radius; j <= radius; j++)
        for (int i = -radius; i <= radius; i++)
            sum += convert_int4(
                pixel_at(original, x + i, y + j,
                         width, height));
    dst[y * width + x] = mean(sum, across * across);
}

// The group fetches each pixel that it needs once,
// into local memory, which its items share.
kernel __attribute__((
    reqd_work_group_size(SIDE, SIDE, 1))) void
tiled(global const uchar4 *original,
      global uchar4 *dst,
      int width,
      int height,
      int radius)
{
    local uchar4 tile[SIDE + 2 * MAX_RADIUS]
                     [SIDE + 2 * MAX_RADIUS];
    int x = get_global_id(0), y = get_global_id(1);
    int own_x = get_local_id(0);
    int own_y = get_local_id(1);
    int left = x - own_x - radius;
    int top = y - own_y - radius;
    int across = 2 * radius + 1;
    int4 sum = 0;

    // The tile has more pixels than the group has
    // items, so each item fetches several.
    for (int j = own_y; j < SIDE + 2 * radius;
         j += SIDE)
        for (int i = own_x; i < SIDE + 2 * radius;
             i += SIDE)
            tile[j][i] =
                pixel_at(original, left + i,
                         top + j, width, height);

    // Every item must get here, even one that has
    // no pixel. Only afterwards may it leave.
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x >= width || y >= height)
        return;

    for (int j = 0; j < across; j++)
        for (int i = 0; i < across; i++)
            sum += convert_int4(
                tile[own_y + j][own_x + i]);
    dst[y * width + x] = mean(sum, across * across);
}

// The mean of a square is the mean of its rows'
// means: two short loops replace the double one.
kernel void rows(global const uchar4 *original,
                 global uchar4 *dst,
                 int width,
                 int height,
                 int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    int4 sum = 0;

    if (x >= width || y >= height)
        return;
    for (int i = -radius; i <= radius; i++)
        sum += convert_int4(pixel_at(
            original, x + i, y, width, height));
    dst[y * width + x] = mean(sum, 2 * radius + 1);
}

kernel void columns(global const uchar4 *src,
                    global uchar4 *dst,
                    int width,
                    int height,
                    int radius)
{
    int x = get_global_id(0), y = get_global_id(1);
    int4 sum = 0;

    if (x >= width || y >= height)
        return;
    for (int j = -radius; j <= radius; j++)
        sum += convert_int4(
            pixel_at(src, x, y + j, width, height));
    dst[y * width + x] = mean(sum, 2 * radius + 1);
}

// Measure: double the radius. What happens to
// "direct", to "tiled", and to "rows" plus
// "columns"?
