/* Moves pixels between the layouts of images and those that users' kernels ask for. The numbers are
 * those of core/scripts/opencl/cl-script.h. Each buffer comes with its rectangle in the whole
 * image. */

#define RGB8 0
#define RGBA8 1
#define RGBA16 2
#define FLOAT 3

size_t index_in(int4 rect, int2 at)
{
    return (size_t)(at.y - rect.y) * (size_t)rect.z + (size_t)(at.x - rect.x);
}

/* From 0 to 1. */
float4 load_pixel(global const void *pixels, size_t index, int layout)
{
    if (layout == RGB8)
        return (float4)(convert_float3(vload3(index, (global const uchar *)pixels)) / 255.0f, 1.0f);
    if (layout == RGBA8)
        return convert_float4(((global const uchar4 *)pixels)[index]) / 255.0f;
    if (layout == RGBA16)
        return convert_float4(((global const ushort4 *)pixels)[index]) / 65535.0f;
    return ((global const float4 *)pixels)[index];
}

/* Rounds to the nearest level. A NaN becomes 0. */
int4 to_levels(float4 colour, float white)
{
    return convert_int4(fmin(fmax(colour, 0.0f), 1.0f) * white + 0.5f);
}

void store_pixel(global void *pixels, size_t index, int layout, float4 colour)
{
    if (layout == RGB8)
        vstore3(convert_uchar3(to_levels(colour, 255.0f).xyz), index, (global uchar *)pixels);
    else if (layout == RGBA8)
        ((global uchar4 *)pixels)[index] = convert_uchar4(to_levels(colour, 255.0f));
    else if (layout == RGBA16)
        ((global ushort4 *)pixels)[index] = convert_ushort4(to_levels(colour, 65535.0f));
    else
        ((global float4 *)pixels)[index] = colour;
}

/* Where `src` is packed RGB, `alpha` supplies the fourth channel; otherwise it is `src` again. */
kernel void convert_layout(global const void *src, int4 src_rect, int src_layout,
                           global const void *alpha, int4 alpha_rect, int alpha_layout,
                           global void *dst, int4 dst_rect, int dst_layout, int4 area, int opaque)
{
    int2 at = area.xy + (int2)((int)get_global_id(0), (int)get_global_id(1));

    if (at.x >= area.x + area.z || at.y >= area.y + area.w)
        return;

    size_t from = index_in(src_rect, at), to = index_in(dst_rect, at);

    /* Bytes to bytes is the common case, and needs no arithmetic. */
    if (src_layout <= RGBA8 && dst_layout <= RGBA8 && alpha_layout == RGBA8) {
        uchar4 pixel = ((global const uchar4 *)alpha)[index_in(alpha_rect, at)];

        if (src_layout == RGB8)
            pixel.xyz = vload3(from, (global const uchar *)src);
        if (opaque)
            pixel.w = 255;
        if (dst_layout == RGB8)
            vstore3(pixel.xyz, to, (global uchar *)dst);
        else
            ((global uchar4 *)dst)[to] = pixel;
        return;
    }

    float4 colour = load_pixel(src, from, src_layout);

    if (opaque)
        colour.w = 1.0f;
    else if (src_layout == RGB8)
        colour.w = load_pixel(alpha, index_in(alpha_rect, at), alpha_layout).w;
    store_pixel(dst, to, dst_layout, colour);
}
