#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable

__kernel void histogram(__global const uchar *image, __global int *hist, int size)
{
    int i = get_global_id(0);
    if (i < size) atomic_inc(&hist[image[i]]);
}

__kernel void cumulate(__global const int *hist, __global int *cdf)
{
    int bin = get_global_id(0), sum = 0;
    for (int i = 0; i <= bin; i++) sum += hist[i];
    cdf[bin] = sum;
}

__kernel void equalize(__global const uchar *image, __global const int *cdf, __global uchar *result, int size)
{
    int i = get_global_id(0);
    if (i < size) result[i] = 255.0f * cdf[image[i]] / size;
}
