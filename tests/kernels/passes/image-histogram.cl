const sampler_t smp = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void histogram_rgb(read_only image2d_t img, global uint *bins)
{
    uint4 c = read_imageui(img, smp, (int2)(get_global_id(0), get_global_id(1)));
    atomic_inc(bins + c.x);
    atomic_inc(bins + 256 + c.y);
    atomic_inc(bins + 512 + c.z);
}

kernel void show_counts(read_only image2d_t img, global const uint *bins, write_only image2d_t out)
{
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    uint4 c = read_imageui(img, smp, p);
    write_imageui(out, p, min((uint4)(bins[c.x], bins[256 + c.y], bins[512 + c.z], 255) * 8, 255u));
}
