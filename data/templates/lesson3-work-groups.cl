// Lesson 3: sharpens, and shows the work-groups
// param show_groups: switch = on "Show Groups"

// Nothing here depends on the size of a work-group,
// so any size will do. To insist on one, put
// __attribute__((reqd_work_group_size(32, 8, 1)))
// after the word "kernel".
kernel void sharpen(global const uchar4 *src,
                    global uchar4 *dst,
                    int width,
                    int height,
                    int show_groups)
{
    // This is what get_global_id() gives.
    int x = get_group_id(0) * get_local_size(0) +
            get_local_id(0);
    int y = get_group_id(1) * get_local_size(1) +
            get_local_id(1);

    // The grid is made of whole groups, so those at
    // the edges hang over the picture.
    if (x >= width || y >= height)
        return;

    int i = y * width + x;
    int left = x > 0 ? i - 1 : i;
    int right = x < width - 1 ? i + 1 : i;
    int up = y > 0 ? i - width : i;
    int down = y < height - 1 ? i + width : i;
    int4 pixel = 5 * convert_int4(src[i]);

    pixel -= convert_int4(src[left]);
    pixel -= convert_int4(src[right]);
    pixel -= convert_int4(src[up]);
    pixel -= convert_int4(src[down]);

    uchar3 color = convert_uchar3_sat(pixel.xyz);

    // Darkens every other group, like the squares
    // of a chessboard.
    int square = get_group_id(0) + get_group_id(1);

    if (show_groups && square % 2 == 1)
        color /= (uchar)2;
    dst[i] = (uchar4)(color, src[i].w);
}

// Measure: plot the time against the size of the
// group. Where does it stop falling?
