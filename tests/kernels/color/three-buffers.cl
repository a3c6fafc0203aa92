__kernel void luminance(__global const uchar *r, __global const uchar *g, __global const uchar *b,
                        __global uchar *gray, const unsigned int count)
{
    int id = get_global_id(0);
    if (id < count)
        gray[id] = (30 * r[id] + 59 * g[id] + 11 * b[id]) / 100;
}
