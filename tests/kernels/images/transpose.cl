__kernel void transpose(__read_only image2d_t src, __write_only image2d_t dst)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < get_image_width(src) && y < get_image_height(src))
        write_imagef(dst, (int2)(y, x), read_imagef(src, (int2)(x, y)));
}
