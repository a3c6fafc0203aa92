__kernel void binarize(__global const uchar *in, __global uchar *out, const uchar threshold)
{
    size_t i = get_global_id(0);
    out[i] = in[i] > threshold ? 255 : 0;
}
