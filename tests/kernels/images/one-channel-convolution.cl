// The images are CL_R, CL_FLOAT.
__kernel
void convolve(__read_only image2d_t inputImage, __write_only image2d_t outputImage,
              int rows, int cols, __constant float* filter, int filterWidth, sampler_t sampler)
{
   int column = get_global_id(0);
   int row = get_global_id(1);
   int reach = filterWidth / 2;
   float4 acc = {0.0f, 0.0f, 0.0f, 0.0f};
   int next = 0;

   for (int v = -reach; v <= reach; v++) {
      for (int u = -reach; u <= reach; u++) {
         float4 texel = read_imagef(inputImage, sampler, (int2)(column + u, row + v));
         acc.x += texel.x * filter[next++];
      }
   }
   if (row < rows && column < cols)
      write_imagef(outputImage, (int2)(column, row), acc);
}
