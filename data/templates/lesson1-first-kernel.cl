// Lesson 1: drains the color from a picture
// param amount: float 0..1 = 1 "Amount"

// There is no loop over the picture. The device
// starts one work-item for each pixel, and every
// item runs this function. They differ only in what
// get_global_id() tells them.
kernel void drain(global const uchar4 *src,
                  global uchar4 *dst,
                  int width,
                  int height,
                  float amount)
{
    int x = get_global_id(0);
    int y = get_global_id(1);

    // A grid may be rounded up, so some items may
    // have no pixel.
    if (x >= width || y >= height)
        return;

    // The rows lie end to end in memory. A pixel is
    // red, green, blue and alpha, from 0 to 255.
    int i = y * width + x;
    float4 pixel = convert_float4(src[i]);
    float gray = 0.2126f * pixel.x +
                 0.7152f * pixel.y +
                 0.0722f * pixel.z;

    pixel.xyz =
        mix(pixel.xyz, (float3)gray, amount);

    // "sat" keeps the result within 0 to 255, and
    // "rte" rounds it to the nearest.
    dst[i] = convert_uchar4_sat_rte(pixel);
}

// Measure: how does the time grow with the number
// of pixels?
