constant sampler_t S = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

#define MORPHOLOGY(NAME, OP, START)                                          \
kernel void NAME(read_only image2d_t src, write_only image2d_t dst, int r) { \
    int2 p = (int2)(get_global_id(0), get_global_id(1));                     \
    uint4 m = START;                                                         \
    for (int j = -r; j <= r; ++j)                                            \
        for (int i = -r; i <= r; ++i)                                        \
            m = OP(m, read_imageui(src, S, p + (int2)(i, j)));               \
    write_imageui(dst, p, m);                                                \
}

MORPHOLOGY(erode, min, 255)
MORPHOLOGY(dilate, max, 0)
