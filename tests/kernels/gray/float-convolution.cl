__kernel void conv2d(__global float *input, __global float *output, __global float *mask,
                     int rows, int cols, int maskWidth)
{
    int col = get_global_id(0), row = get_global_id(1);
    if (row >= rows || col >= cols) return;

    float acc = 0.0;
    for (int m = 0; m < maskWidth; m++) {
        for (int n = 0; n < maskWidth; n++) {
            int r = row + m - maskWidth / 2;
            int c = col + n - maskWidth / 2;
            if (r >= 0 && r < rows && c >= 0 && c < cols)
                acc += input[r * cols + c] * mask[m * maskWidth + n];
        }
    }
    output[row * cols + col] = acc;
}
