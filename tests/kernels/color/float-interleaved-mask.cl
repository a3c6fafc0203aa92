#define MASK_WIDTH 5
#define MASK_RADIUS (MASK_WIDTH / 2)

__kernel void convolution(__global float *I, __constant float *M, __global float *P,
                          int channels, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= width || y >= height) return;
  for (int k = 0; k < channels; k++) {
    float accum = 0;
    for (int dy = -MASK_RADIUS; dy <= MASK_RADIUS; dy++)
      for (int dx = -MASK_RADIUS; dx <= MASK_RADIUS; dx++)
        if (x + dx >= 0 && x + dx < width && y + dy >= 0 && y + dy < height)
          accum += I[((y + dy) * width + x + dx) * channels + k] * M[(dy + MASK_RADIUS) * MASK_WIDTH + dx + MASK_RADIUS];
    P[(y * width + x) * channels + k] = clamp(accum, 0.0f, 1.0f);
  }
}
