__kernel void absdiff(__global const uchar* frame, __global const uchar* background, __global uchar* motion, uint size)
{
    uint i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= size) return;
    motion[i] = abs_diff(frame[i], background[i]);
}
