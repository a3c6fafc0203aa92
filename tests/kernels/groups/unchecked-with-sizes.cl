__kernel __attribute__((reqd_work_group_size(8, 8, 1)))
void staged_negative(__global const uchar *src, __global uchar *dst, int width, int height)
{
    __local uchar stage[8][8];
    int i = get_global_id(1) * width + get_global_id(0);

    stage[get_local_id(1)][get_local_id(0)] = src[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    dst[i] = 255 - stage[get_local_id(1)][get_local_id(0)];
}
