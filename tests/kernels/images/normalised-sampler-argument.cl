// The host's sampler has normalised coordinates.
kernel void mirror(read_only image2d_t in, write_only image2d_t out, sampler_t s)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    float u = (x + 0.5f) / get_global_size(0);
    float v = (y + 0.5f) / get_global_size(1);
    write_imagef(out, (int2)(x, y), read_imagef(in, s, (float2)(1.0f - u, v)));
}
