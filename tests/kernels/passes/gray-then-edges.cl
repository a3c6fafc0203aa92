__kernel void grayscale(__global const uchar4 *input, __global uchar *output, const uint width, const uint height)
{
    uint i = get_global_id(1) * width + get_global_id(0);
    output[i] = (input[i].s0 + 2 * input[i].s1 + input[i].s2) / 4;
}

__kernel void roberts(__global const uchar *input, __global uchar *output, const uint width, const uint height)
{
    uint x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x + 1 < width && y + 1 < height)
        output[i] = add_sat(abs_diff(input[i], input[i + width + 1]), abs_diff(input[i + 1], input[i + width]));
    else
        output[i] = 0;
}
