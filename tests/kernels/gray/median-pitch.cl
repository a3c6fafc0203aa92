#define SORT(a, b) { uchar t = min(v[a], v[b]); v[b] = max(v[a], v[b]); v[a] = t; }

__kernel void median3(__global const uchar *src, int src_step, int src_offset,
                      __global uchar *dst, int dst_step, int dst_offset, int rows, int cols)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < cols && y < rows)
    {
        uchar v[9];
        for (int k = 0; k < 9; k++)
            v[k] = src[mad24(clamp(y + k / 3 - 1, 0, rows - 1), src_step, src_offset + clamp(x + k % 3 - 1, 0, cols - 1))];
        for (int a = 0; a < 5; a++)
            for (int b = a + 1; b < 9; b++)
                SORT(a, b)
        dst[mad24(y, dst_step, x + dst_offset)] = v[4];
    }
}
