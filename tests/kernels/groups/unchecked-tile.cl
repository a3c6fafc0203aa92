// Assumes that the work-group size divides the image size.
#define GROUP 16

__kernel void emboss(__global uchar4 *inputImage, __global uchar4 *outputImage)
{
    __local uchar4 cache[GROUP + 1][GROUP + 1];
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    int lx = get_local_id(0) + 1, ly = get_local_id(1) + 1;

    cache[ly][lx] = inputImage[y * width + x];
    if (lx == 1) cache[ly][0] = inputImage[y * width + max(x - 1, 0)];
    if (ly == 1) cache[0][lx] = inputImage[max(y - 1, 0) * width + x];
    barrier(CLK_LOCAL_MEM_FENCE);

    int4 d = convert_int4(cache[ly][lx - 1]) - convert_int4(cache[ly - 1][lx]) + 128;
    d.w = 255;
    outputImage[y * width + x] = convert_uchar4_sat(d);
}
