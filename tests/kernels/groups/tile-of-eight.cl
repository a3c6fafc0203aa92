#define BLOCK_SIZE 8

__kernel void block_max(__global const float *in, __global float *out, int w, int h)
{
    __local float cell[BLOCK_SIZE * BLOCK_SIZE];
    int x = get_global_id(0), y = get_global_id(1);
    int me = get_local_id(1) * BLOCK_SIZE + get_local_id(0);
    bool inside = x < w && y < h;

    cell[me] = inside ? in[y * w + x] : 0.0f;
    for (int s = BLOCK_SIZE * BLOCK_SIZE / 2; s > 0; s >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < s) cell[me] = fmax(cell[me], cell[me + s]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (inside) out[y * w + x] = cell[0];
}
