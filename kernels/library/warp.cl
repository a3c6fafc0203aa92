/* Turning and scaling; core/builtins/warp.h explains it. */

#define FIXED_ONE 4294967296L

typedef struct {
    long across[3], down[3];
    float zoom[2];
    int taps, is_overlay;
} Warp;

long2 place_of(Warp warp, int2 at)
{
    return (long2)(warp.across[0] * at.x + warp.across[1] * at.y + warp.across[2],
                   warp.down[0] * at.x + warp.down[1] * at.y + warp.down[2]);
}

float2 fraction_of(long2 place)
{
    return convert_float2(convert_uint2(place)) / (float)FIXED_ONE;
}

__kernel void warp(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                   int4 area, Warp warp)
{
    int2 at = own_pixel(area);
    int2 corner = convert_int2(place_of(warp, at) >> 32);
    float2 fraction = fraction_of(place_of(warp, at));
    float4 sum = 0.0f;

#pragma unroll
    for (int j = -1; j < 3; j++) {
#pragma unroll
        for (int i = -1; i < 3; i++)
            sum += premultiply(src[nearest(src_rect, corner.x + i, corner.y + j)]) *
                   (catmull_rom(i - fraction.x) * catmull_rom(j - fraction.y));
    }
    if (within(area, at.x, at.y))
        dst[index_of(dst_rect, at.x, at.y)] = unpremultiply(sum);
}

/* Colour x alpha, from 0 to 1. */
float4 sample_overlay(__global const ushort4 *picture, int4 rect, long2 place, float2 zoom,
                      int taps)
{
    int2 corner = convert_int2(place >> 32);
    float2 fraction = fraction_of(place);
    float4 sum = 0.0f;
    float total = 0.0f;

    for (int j = 1 - taps / 2; j <= taps / 2; j++) {
        for (int i = 1 - taps / 2; i <= taps / 2; i++) {
            float2 apart = ((float2)(i, j) - fraction) * fmin(zoom, 1.0f);
            float weight = catmull_rom(apart.x) * catmull_rom(apart.y);
            float4 colour =
                convert_float4(picture[nearest(rect, corner.x + i, corner.y + j)]) * (1.0f / 65535);

            sum += (float4)(colour.xyz, 1.0f) * (colour.w * weight);
            total += weight;
        }
    }
    sum /= total;
    return clamp(sum, 0.0f, clamp(sum.w, 0.0f, 1.0f));
}

__kernel void overlay(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                      int4 area, Warp warp, __global const ushort4 *picture, int4 rect)
{
    int2 at = own_pixel(area);

    if (!within(area, at.x, at.y))
        return;

    long2 place = place_of(warp, at);
    long2 inside = min(place, convert_long2(rect.zw - 1) * FIXED_ONE - place) + FIXED_ONE / 2;
    float2 zoom = (float2)(warp.zoom[0], warp.zoom[1]);
    float2 cover = clamp(convert_float2(inside) * (zoom / (float)FIXED_ONE) + 0.5f, 0.0f, 1.0f);
    Pixel pixel = src[index_of(src_rect, at.x, at.y)];

    if (cover.x * cover.y > 0.0f) {
        float4 top = sample_overlay(picture, rect, place, zoom, warp.taps) * (cover.x * cover.y);

        pixel = unpremultiply(top * (float)WHITE + premultiply(pixel) * (1.0f - top.w));
    }
    dst[index_of(dst_rect, at.x, at.y)] = pixel;
}
