// Assignment 2. The host picks a kernel by its name.
#define IDX(x, y) (((y) * width + (x)) * 3)

__kernel void flip_h(__global uchar *in, __global uchar *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    for (int c = 0; c < 3; c++) out[IDX(x, y) + c] = in[IDX(width - 1 - x, y) + c];
}

__kernel void darkest(__global uchar *in, __global uchar *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = min(in[IDX(x, y)], min(in[IDX(x, y) + 1], in[IDX(x, y) + 2]));
}

__kernel void pixelate(__global uchar *in, __global uchar *out, int width, int height, int block) {
    int x = get_global_id(0), y = get_global_id(1);
    for (int c = 0; c < 3; c++) out[IDX(x, y) + c] = in[IDX(x - x % block, y - y % block) + c];
}
