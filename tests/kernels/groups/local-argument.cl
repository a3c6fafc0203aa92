__kernel void tiled_filter(__global const float *imageIn, __global float *imageOut, __constant float *filter,
                           int rows, int cols, int filterWidth, __local float *localImage)
{
    int pad = filterWidth / 2;
    int tileW = get_local_size(0) + 2 * pad, tileH = get_local_size(1) + 2 * pad;
    int left = get_group_id(0) * get_local_size(0) - pad, top = get_group_id(1) * get_local_size(1) - pad;

    for (int r = get_local_id(1); r < tileH; r += get_local_size(1))
        for (int c = get_local_id(0); c < tileW; c += get_local_size(0))
            localImage[r * tileW + c] = imageIn[clamp(top + r, 0, rows - 1) * cols + clamp(left + c, 0, cols - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int r = 0; r < filterWidth; r++)
        for (int c = 0; c < filterWidth; c++)
            sum += localImage[(get_local_id(1) + r) * tileW + get_local_id(0) + c] * filter[r * filterWidth + c];
    if (get_global_id(0) < cols && get_global_id(1) < rows)
        imageOut[get_global_id(1) * cols + get_global_id(0)] = sum;
}
