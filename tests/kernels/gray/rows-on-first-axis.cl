#define AT(r, c) ((r) * N + (c))

// The picture has M rows of N pixels.
__kernel void laplace(const int M, const int N, __global const float *u, __global float *v)
{
    int i = get_global_id(0);
    int j = get_global_id(1);
    if (i < 1 || i >= M - 1 || j < 1 || j >= N - 1)
        return;
    v[AT(i, j)] = fabs(u[AT(i - 1, j)] + u[AT(i + 1, j)] + u[AT(i, j - 1)] + u[AT(i, j + 1)] - 4.0f * u[AT(i, j)]);
}
