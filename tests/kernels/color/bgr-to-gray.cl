// For a cv::Mat of CV_8UC3
__kernel void bgr2gray(__global const uchar* input, __global uchar* output,
                       int width, int height, int colorWidthStep, int grayWidthStep)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if ((x < width) && (y < height)) {
        const int at = y * colorWidthStep + 3 * x;
        const uchar blue  = input[at];
        const uchar green = input[at + 1];
        const uchar red   = input[at + 2];
        output[y * grayWidthStep + x] = (uchar)(red * 0.299f + green * 0.587f + blue * 0.114f);
    }
}
