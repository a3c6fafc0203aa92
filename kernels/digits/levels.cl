/* As kl_levels_draw() in core/digits/digit-image.h. Images cross the bus as bytes and are widened
 * here, four pixels to a work-item. */

__kernel void draw_levels(__global const uchar4 *levels, int quads, __global float4 *target,
                          int image, float scale, float offset)
{
    int id = get_global_id(0);

    if (id < quads)
        target[target_index(image, 0, 0) / 4 + id] =
            convert_float4(levels[id]) / 255.0f * scale + offset;
}
