const sampler_t smp = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

inline float luma(read_only image2d_t im, int x, int y)
{
    return dot(read_imagef(im, smp, (int2)(x, y)).xyz, (float3)(0.299f, 0.587f, 0.114f));
}

__kernel void edges(read_only image2d_t src, write_only image2d_t dst)
{
    int x = (int)get_global_id(0), y = (int)get_global_id(1);
    if (x >= get_image_width(src) || y >= get_image_height(src))
        return;
    float gx = 0, gy = 0;
    for (int k = -1; k <= 1; k++) {
        float w = k ? 1.0f : 2.0f;
        gx += w * (luma(src, x + 1, y + k) - luma(src, x - 1, y + k));
        gy += w * (luma(src, x + k, y + 1) - luma(src, x + k, y - 1));
    }
    float g = hypot(gx, gy);
    write_imagef(dst, (int2)(x, y), (float4)(g, g, g, 1.0f));
}
