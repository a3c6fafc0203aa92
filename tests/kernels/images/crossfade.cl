__kernel void crossfade(__read_only image2d_t imageA, __read_only image2d_t imageB,
                        __write_only image2d_t imageOut, float t)
{
    int2 c = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(imageOut, c, mix(read_imagef(imageA, c), read_imagef(imageB, c), t));
}
