#define CHANNELS 3

__kernel void colorToGrey(__global unsigned char *greyImage, __global unsigned char *rgbImage, int width, int height) {
  int Col = get_global_id(0);
  int Row = get_global_id(1);
  if (Col < width && Row < height) {
    int pixel = Row * width + Col;
    int first = pixel * CHANNELS;
    unsigned char r = rgbImage[first];
    unsigned char g = rgbImage[first + 1];
    unsigned char b = rgbImage[first + 2];
    greyImage[pixel] = 0.3f * r + 0.6f * g + 0.1f * b;
  }
}
