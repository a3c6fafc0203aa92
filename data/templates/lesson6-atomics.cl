// Lesson 6: draws a histogram of the gray levels
// param show: choice racing|atomic|grouped = atomic "Show"

// There are three ways to count. Each has its own
// 256 counters, which start at zero.

// bind racing: scratch 256
// bind atomic: scratch 256
// bind grouped: scratch 256
// bind count_grouped: grid 65536
// bind count_grouped: group 128

#define LEVELS 256

int level_of(uchar4 c)
{
    return (54 * c.x + 183 * c.y + 19 * c.z) / 256;
}

// Wrong on purpose. Two items can read the same
// count, and both write back one more than that.
kernel void count_racing(global const uchar4 *src,
                         global uint *racing,
                         int width,
                         int height)
{
    int i = get_global_id(0);

    if (i < width * height)
        racing[level_of(src[i])] += 1;
}

// Nothing comes between an atomic's read and its
// write. Items that want one counter take turns.
kernel void count_atomic(global const uchar4 *src,
                         global uint *atomic,
                         int width,
                         int height)
{
    int i = get_global_id(0);

    if (i < width * height)
        atomic_inc(&atomic[level_of(src[i])]);
}

// Each group counts many pixels in local memory,
// and then adds its totals to everyone's.
kernel void count_grouped(global const uchar4 *src,
                          global uint *grouped,
                          int width,
                          int height)
{
    local uint ours[LEVELS];
    int me = get_local_id(0);
    int items = get_local_size(0);

    for (int k = me; k < LEVELS; k += items)
        ours[k] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    // There are fewer items than pixels. They step
    // through the picture side by side.
    for (int i = get_global_id(0);
         i < width * height;
         i += get_global_size(0))
        atomic_inc(&ours[level_of(src[i])]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int k = me; k < LEVELS; k += items)
        atomic_add(&grouped[k], ours[k]);
}

// No barrier reaches across groups. Only a later
// kernel can be sure that the counts are complete.
kernel void draw(global const uchar4 *src,
                 global uchar4 *dst,
                 global const uint *racing,
                 global const uint *atomic,
                 global const uint *grouped,
                 int width,
                 int height,
                 int show)
{
    int x = get_global_id(0), y = get_global_id(1);

    if (x >= width || y >= height)
        return;

    int level = x * LEVELS / width;
    uint count = show == 0   ? racing[level]
                 : show == 1 ? atomic[level]
                             : grouped[level];

    // If all levels were equally common, every bar
    // would be a quarter as high as the picture.
    int bar = (long)count * (LEVELS / 4) / width;
    uchar4 pixel = src[y * width + x];

    pixel.xyz /= (uchar)2;
    dst[y * width + x] =
        height - y <= bar ? (uchar4)255 : pixel;
}

// Measure: the three counting times on a photo, and
// again on a picture of one color.
