#define TILE 16
#define R 2

__kernel void mean5(__global const uchar *in, __global uchar *out, int width, int height)
{
    __local uchar tile[TILE + 2 * R][TILE + 2 * R];
    int lx = get_local_id(0), ly = get_local_id(1);
    int x0 = get_group_id(0) * TILE, y0 = get_group_id(1) * TILE;

    for (int j = ly; j < TILE + 2 * R; j += TILE)
        for (int i = lx; i < TILE + 2 * R; i += TILE)
            tile[j][i] = in[clamp(y0 + j - R, 0, height - 1) * width + clamp(x0 + i - R, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);

    if (x0 + lx < width && y0 + ly < height) {
        int sum = 0;
        for (int j = 0; j <= 2 * R; j++)
            for (int i = 0; i <= 2 * R; i++)
                sum += tile[ly + j][lx + i];
        out[(y0 + ly) * width + x0 + lx] = sum / 25;
    }
}
