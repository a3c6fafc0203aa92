__kernel void spin(__global float* dest_data, __global float* src_data, int W, int H, float sinTheta, float cosTheta)
{
   const int ix = get_global_id(0);
   const int iy = get_global_id(1);
   float dx = ix - W / 2, dy = iy - H / 2;
   int sx = (int)floor(dx * cosTheta + dy * sinTheta + 0.5f) + W / 2;
   int sy = (int)floor(dy * cosTheta - dx * sinTheta + 0.5f) + H / 2;

   if (sx >= 0 && sx < W && sy >= 0 && sy < H)
      dest_data[iy * W + ix] = src_data[sy * W + sx];
   else
      dest_data[iy * W + ix] = 0;
}
