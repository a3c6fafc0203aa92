typedef struct {
    unsigned char r, g, b;
} Pixel;

__kernel void flip_and_tint(__global const Pixel *in, __global Pixel *out, int cols, int rows)
{
    int row = get_global_id(0), col = get_global_id(1);
    if (row < rows && col < cols) {
        Pixel p = in[(rows - 1 - row) * cols + col];
        p.b = 255 - p.b;
        out[row * cols + col] = p;
    }
}
