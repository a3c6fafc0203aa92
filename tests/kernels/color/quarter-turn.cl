__kernel void rotate90(__global const uchar *in, __global uchar *out, int width, int height)
{
    int i = get_global_id(0);
    if (i >= width * height) return;
    int x = i % width, y = i / width;
    int j = x * height + (height - 1 - y);
    for (int c = 0; c < 3; c++)
        out[3 * j + c] = in[3 * i + c];
}
