// Lab 3: edge detection
__kernel void sobel(__global uchar* A, __global uchar* B) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    int w = get_global_size(0);
    int h = get_global_size(1);
    int c = x + y*w;

    if (x > 0 && y > 0 && x < w-1 && y < h-1) {
        int gx = A[c-w+1] + 2*A[c+1] + A[c+w+1] - A[c-w-1] - 2*A[c-1] - A[c+w-1];
        int gy = A[c+w-1] + 2*A[c+w] + A[c+w+1] - A[c-w-1] - 2*A[c-w] - A[c-w+1];
        B[c] = min(255u, (abs(gx) + abs(gy)) / 2);
    }
}
