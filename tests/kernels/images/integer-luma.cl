const sampler_t SAMPLER = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

kernel void toGray(write_only image2d_t result, read_only image2d_t picture) {
  int2 xy = (int2)(get_global_id(0), get_global_id(1));
  if (any(xy >= get_image_dim(result))) return;
  uint4 p = read_imageui(picture, SAMPLER, xy);
  uint l = (77 * p.x + 150 * p.y + 29 * p.z) >> 8;
  write_imageui(result, xy, (uint4)(l, l, l, 255));
}
