__kernel void transpose(__global float *odata, __global const float *idata, int width, int height)
{
    unsigned int xi = get_global_id(0);
    unsigned int yi = get_global_id(1);
    if (xi < width && yi < height)
        odata[yi + height * xi] = idata[xi + width * yi];
}
