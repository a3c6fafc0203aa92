__kernel void intensity(__global const uchar4 *rgba, __global float *luma, int numRows, int numCols)
{
    int i = get_global_id(0);
    if (i < numRows * numCols)
        luma[i] = (rgba[i].x + rgba[i].y + rgba[i].z) / (3.0f * 255.0f);
}
