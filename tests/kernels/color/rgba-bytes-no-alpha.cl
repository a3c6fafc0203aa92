__kernel void sepia(__global const uchar *in, __global uchar *out, const int width, const int height)
{
    int p = 4 * (get_global_id(1) * width + get_global_id(0));
    float r = in[p], g = in[p + 1], b = in[p + 2];
    out[p]     = (uchar)fmin(255.0f, 0.39f * r + 0.77f * g + 0.19f * b);
    out[p + 1] = (uchar)fmin(255.0f, 0.35f * r + 0.69f * g + 0.17f * b);
    out[p + 2] = (uchar)fmin(255.0f, 0.27f * r + 0.53f * g + 0.13f * b);
}
