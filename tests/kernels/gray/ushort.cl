__kernel void invert16(__global const ushort *in, __global ushort *out, int width)
{
    int i = get_global_id(1) * width + get_global_id(0);
    out[i] = 65535 - in[i];
}
