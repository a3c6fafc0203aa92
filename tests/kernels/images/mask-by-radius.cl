__constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float weightAt(__constant float *w, int r, int dx, int dy)
{
    return w[(dy + r) * (2 * r + 1) + dx + r];
}

__kernel void blur(__read_only image2d_t image, __constant float *mask,
                   __write_only image2d_t blurred, __private int maskSize)
{
    const int2 p = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int b = -maskSize; b < maskSize + 1; b++)
        for (int a = -maskSize; a < maskSize + 1; a++)
            sum += weightAt(mask, maskSize, a, b) * read_imagef(image, edge, p + (int2)(a, b));
    write_imagef(blurred, p, sum);
}
