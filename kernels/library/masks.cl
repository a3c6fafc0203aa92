/* As in core/builtins/masks/; to the bit, but for the kernels that use floats. A mask has one
 * ushort for each pixel. */

#define FULL 65535u

enum {
    READ_ALPHA,
    READ_GRAY,
    READ_GRAY_OVER,
};

enum {
    ADD,
    SUBTRACT,
    INTERSECT,
};

uint times(uint a, uint b)
{
    return (a * b + FULL / 2) / FULL;
}

uint4 widen(Pixel pixel)
{
    return convert_uint4(pixel) * (FULL / WHITE);
}

uint mask_at(__global const ushort *mask, int4 rect, int2 at)
{
    return contains(rect, at.x, at.y) ? mask[index_of(rect, at.x, at.y)] : 0;
}

__kernel void read_mask(__global const Pixel *src, int4 src_rect, __global ushort *dst,
                        int4 dst_rect, int4 area, __global const Pixel *input, int4 input_rect,
                        int reading)
{
    int2 at = own_pixel(area);

    if (!within(area, at.x, at.y))
        return;

    uint4 pixel = widen(src[index_of(src_rect, at.x, at.y)]);
    uint gray = (pixel.x * 13933u + pixel.y * 46871u + pixel.z * 4732u + 32768u) >> 16;
    uint had = reading == READ_GRAY_OVER ? widen(input[index_of(input_rect, at.x, at.y)]).w : FULL;

    if (pixel.w < had)
        gray = gray * pixel.w / had;
    dst[index_of(dst_rect, at.x, at.y)] = reading == READ_ALPHA ? pixel.w : gray;
}

__kernel void weigh(__global const Pixel *src, int4 src_rect, __global ushort4 *dst, int4 dst_rect,
                    int4 area, __global const ushort *mask, int4 mask_rect, int alone)
{
    int2 at = own_pixel(area);

    if (!within(area, at.x, at.y))
        return;

    uint4 pixel = widen(src[index_of(src_rect, at.x, at.y)]);

    pixel.w = times(mask_at(mask, mask_rect, at), alone ? FULL : pixel.w);
    dst[index_of(dst_rect, at.x, at.y)] = convert_ushort4(pixel);
}

__kernel void combine(__global const ushort *src, int4 src_rect, __global ushort *dst,
                      int4 dst_rect, int4 area, __global const ushort *masks, int4 masks_rect,
                      int how, int invert, uint opacity, int is_first)
{
    int2 at = own_pixel(area);

    if (!within(area, at.x, at.y))
        return;

    uint own = times(mask_at(src, src_rect, at) ^ (invert ? FULL : 0), opacity);
    uint before = !is_first ? mask_at(masks, masks_rect, at) : how == ADD ? 0 : FULL;

    dst[index_of(dst_rect, at.x, at.y)] = how == ADD
                                              ? FULL - times(FULL - before, FULL - own)
                                              : times(before, how == SUBTRACT ? FULL - own : own);
}

float between(__global const ushort *src, int4 rect, int x, int y, float share)
{
    return mix((float)src[nearest(rect, x, y)], (float)src[nearest(rect, x + 1, y)], share);
}

/* Places have 32 bits of fraction. */
__kernel void sample_mask(__global const ushort *src, int4 src_rect, __global ushort *dst,
                          int4 dst_rect, int4 area, long4 across, long4 down)
{
    int2 at = own_pixel(area);

    if (!within(area, at.x, at.y))
        return;

    long2 place = (long2)(across.x * at.x + across.y * at.y + across.z,
                          down.x * at.x + down.y * at.y + down.z);
    float value = 0.0f;

    if (contains(src_rect, (int)(place.x >> 32), (int)(place.y >> 32))) {
        place -= 1L << 31;

        int2 first = convert_int2(place >> 32);
        float2 share = convert_float2(convert_uint2(place & 0xffffffffL)) * 0x1p-32f;

        value = mix(between(src, src_rect, first.x, first.y, share.x),
                    between(src, src_rect, first.x, first.y + 1, share.x), share.y);
    }
    dst[index_of(dst_rect, at.x, at.y)] = (ushort)(value + 0.5f);
}

/* ---- Shapes ---- */

enum {
    RECTANGLE,
    ELLIPSE,
    GRADIENT,
};

/* Each row of the area has one span. */
__kernel void fill_spans(__global ushort *dst, int4 dst_rect, int4 area, __global const int4 *spans)
{
    int2 at = own_pixel(area);

    if (within(area, at.x, at.y))
        dst[index_of(dst_rect, at.x, at.y)] = contains(spans[at.y - area.y], at.x, at.y) ? FULL : 0;
}

float ease(float x)
{
    return smoothstep(0.0f, 1.0f, x);
}

/* core/builtins/simd/shape-tiles.c explains it. */
float distance_from_ellipse(float2 place, float2 radii)
{
    float2 unit = place / radii;
    float level = sqrt(unit.x * unit.x + unit.y * unit.y);
    float depth = fmax(1.0f - level, 0.0f);
    float3 slopes = (float3)(unit / radii, depth / fmin(radii.x, radii.y));
    float radius = sqrt((level * level + depth * depth) / dot(slopes, slopes));

    return fmax((level - 1.0f) * radius, fmax(place.x - radii.x, place.y - radii.y));
}

/* The @frame has a KlFade's origin, its steps across and down, and half of its sides. */
__kernel void fade(__global ushort *dst, int4 dst_rect, int4 area, int kind, float8 frame,
                   float steepness)
{
    int2 at = own_pixel(area);
    float2 offset = convert_float2(at) + 0.5f - frame.s01;
    float2 place = offset.x * frame.s23 + offset.y * frame.s45;
    float2 inside = 0.5f + steepness * (frame.s67 - fabs(place));
    float share = kind == GRADIENT ? clamp(1.0f - place.x, 0.0f, 1.0f)
                  : kind == ELLIPSE
                      ? ease(0.5f - steepness * distance_from_ellipse(fabs(place), frame.s67))
                      : ease(inside.x) * ease(inside.y);

    if (within(area, at.x, at.y))
        dst[index_of(dst_rect, at.x, at.y)] = (ushort)(share * FULL + 0.5f);
}
