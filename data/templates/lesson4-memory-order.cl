// Lesson 4: rotates, in three orders of pixels
// param turn: float 0..360 = 30 "Degrees"

// Each kernel starts from the original, and gives
// the same picture. So one run times all three.

// bind original: original

// The pixel that a clockwise turn brings to x, y.
uchar4 turned(global const uchar4 *original,
              int x,
              int y,
              int width,
              int height,
              float turn)
{
    float c = cospi(turn / 180.0f);
    float s = sinpi(turn / 180.0f);
    int dx = x - width / 2, dy = y - height / 2;
    int from_x = width / 2 +
                 convert_int_rte(c * dx + s * dy);
    int from_y = height / 2 +
                 convert_int_rte(c * dy - s * dx);

    if (from_x < 0 || from_x >= width ||
        from_y < 0 || from_y >= height)
        return (uchar4)(0, 0, 0, 255);
    return original[from_y * width + from_x];
}

// A group writes 256 pixels of one row, which lie
// side by side in memory.
// bind rows: group 256 x 1
kernel void rows(global const uchar4 *original,
                 global uchar4 *dst,
                 int width,
                 int height,
                 float turn)
{
    int x = get_global_id(0), y = get_global_id(1);

    if (x < width && y < height)
        dst[y * width + x] = turned(
            original, x, y, width, height, turn);
}

// A group writes 256 pixels of one column, which
// lie a whole row apart.
// bind columns: grid height x width
// bind columns: group 256 x 1
kernel void columns(global const uchar4 *original,
                    global uchar4 *dst,
                    int width,
                    int height,
                    float turn)
{
    int y = get_global_id(0), x = get_global_id(1);

    if (x < width && y < height)
        dst[y * width + x] = turned(
            original, x, y, width, height, turn);
}

// A group writes a square. At any angle, what it
// reads is a square too.
// bind squares: group 16 x 16
kernel void squares(global const uchar4 *original,
                    global uchar4 *dst,
                    int width,
                    int height,
                    float turn)
{
    int x = get_global_id(0), y = get_global_id(1);

    if (x < width && y < height)
        dst[y * width + x] = turned(
            original, x, y, width, height, turn);
}

// Measure: the three times at 0 degrees, and again
// at 90. Which kernel minds the angle least?
