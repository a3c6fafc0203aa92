struct quad { uchar blue; uchar green; uchar red; uchar reserved; };

__kernel void keep_red(__global struct quad *bitmap)
{
    __global struct quad *p = &bitmap[get_global_id(0)];
    p->green /= 2;
    p->blue = 0;
}
