#define OUT_TILE 12
#define BLOCK (OUT_TILE + 4)

// Groups are BLOCK x BLOCK, and there is one for each OUT_TILE x OUT_TILE of the result.
__kernel void dilate5(__global const uchar *N, __global uchar *P, int height, int width)
{
    __local uchar Ns[BLOCK][BLOCK];
    int tx = get_local_id(0), ty = get_local_id(1);
    int col = get_group_id(0) * OUT_TILE + tx, row = get_group_id(1) * OUT_TILE + ty;

    if (row >= 2 && row - 2 < height && col >= 2 && col - 2 < width)
        Ns[ty][tx] = N[(row - 2) * width + col - 2];
    else
        Ns[ty][tx] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (tx < OUT_TILE && ty < OUT_TILE && row < height && col < width) {
        uchar m = 0;
        for (int i = 0; i < 5; i++)
            for (int j = 0; j < 5; j++)
                m = max(m, Ns[ty + i][tx + j]);
        P[row * width + col] = m;
    }
}
