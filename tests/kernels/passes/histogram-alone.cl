__kernel void hist_simple(__global const uchar *pixels, __global uint *H)
{
    atomic_inc(&H[pixels[get_global_id(0)]]);
}
