// Brightens or darkens the image
// param gain: float 0..3 = 1.5 "Gain"

// One work-item for each pixel, on a 2-D grid.
kernel void brighten(global const uchar4 *src,
                     global uchar4 *dst,
                     int width,
                     int height,
                     float gain)
{
    int x = get_global_id(0);
    int y = get_global_id(1);

    if (x >= width || y >= height)
        return;

    // Red, green, blue and alpha.
    float4 c = convert_float4(src[y * width + x]);

    c.xyz *= gain;
    dst[y * width + x] = convert_uchar4_sat_rte(c);
}
