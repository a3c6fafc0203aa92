/* Scales the ink of a picture as kl_ink_draw() in core/digits/ink.c does. */

/* How much of a pixel lies between two positions. */
float overlap(int index, float from, float to)
{
    return min(index + 1.0f, to) - max((float)index, from);
}

__kernel void draw_ink(__global const float *coverage, int2 size, float left, float top,
                       float pixel_step, __global float *target, int image, float scale,
                       float offset)
{
    int column = get_global_id(0);
    int row = get_global_id(1);

    if (column >= SIDE || row >= SIDE)
        return;

    float reach = max(pixel_step, 1.0f) / 2;
    float2 centre = (float2)(left, top) + (float2)(column + 0.5f, row + 0.5f) * pixel_step;
    float2 from = centre - reach;
    float2 to = centre + reach;
    int2 first = max(convert_int2(floor(from)), (int2)0);
    int2 end = min(convert_int2(ceil(to)), size);
    float sum = 0;

    for (int y = first.y; y < end.y; y++)
        for (int x = first.x; x < end.x; x++)
            sum += coverage[y * size.x + x] * overlap(x, from.x, to.x) * overlap(y, from.y, to.y);
    target[target_index(image, column, row)] =
        min(sum / (4 * reach * reach), 1.0f) * scale + offset;
}
