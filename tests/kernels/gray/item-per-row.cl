// Each work-item runs along one row, and keeps the brightest value so far.
__kernel void streak(__global const uchar *in, __global uchar *out, int w, int h)
{
    int line = get_global_id(0);
    if (line >= h) return;

    __global const uchar *from = in + line * w;
    __global uchar *to = out + line * w;
    uchar best = 0;
    for (int i = 0; i < w; i++) {
        best = max(best, from[i]);
        to[i] = best;
    }
}
