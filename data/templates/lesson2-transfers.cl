// Lesson 2: adds contrast, in many small steps
// param steps: int 1..1000 = 1 "Steps"

// More steps are smaller steps, so the picture
// hardly changes. Neither does the number of bytes
// that go to the device and back. Only the work in
// between grows.
kernel void contrast(global const uchar4 *src,
                     global uchar4 *dst,
                     int width,
                     int height,
                     int steps)
{
    int x = get_global_id(0);
    int y = get_global_id(1);

    if (x >= width || y >= height)
        return;

    int i = y * width + x;
    float4 c = convert_float4(src[i]) / 255.0f;
    float share = 1.0f / steps;

    for (int k = 0; k < steps; k++) {
        float4 curved = c * c * (3.0f - 2.0f * c);

        c.xyz += (curved.xyz - c.xyz) * share;
    }
    dst[i] = convert_uchar4_sat_rte(c * 255.0f);
}

// Measure: at how many steps does computing take as
// long as the upload and the download?
