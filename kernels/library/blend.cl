/* Blend modes, opacity and masks. core/builtins/blend.h has the terms. Here colours run from 0 to
 * 1, and are not multiplied by alpha. */

enum {
    NORMAL,
    DARKEN,
    MULTIPLY,
    COLOR_BURN,
    LIGHTEN,
    SCREEN,
    COLOR_DODGE,
    OVERLAY,
    SOFT_LIGHT,
    HARD_LIGHT,
    DIFFERENCE,
    EXCLUSION,
    HUE,
    SATURATION,
    COLOR,
    LUMINOSITY,
};

enum {
    TOP_LIKE_BASE,
    TOP_ADDS_ALPHA,
    TOP_OPAQUE_MEAN,
    TOP_COVERED_MEAN,
};

/* Less than any stored value but zero. */
#define TINY 1e-6f

#define LEAST_COVER (1.0f / 128)

float3 hard_light(float3 b, float3 s)
{
    return select(1.0f - 2.0f * (1.0f - b) * (1.0f - s), 2.0f * b * s, s <= 0.5f);
}

float3 soft_light(float3 b, float3 s)
{
    float3 lifted = select(sqrt(b), ((16.0f * b - 12.0f) * b + 4.0f) * b, b <= 0.25f);

    return b + (2.0f * s - 1.0f) * select(lifted - b, b * (1.0f - b), s <= 0.5f);
}

/* The difference of two stored values, without the error that a division by it would magnify. */
float3 in_levels(float3 difference)
{
    return floor(difference * 65535.0f + 0.5f);
}

/* @part over @whole, up to one; and nothing of nothing. */
float3 share_of(float3 part, float3 whole)
{
    return fmin(in_levels(part) / fmax(in_levels(whole), TINY), 1.0f);
}

float luminosity(float3 c)
{
    return 0.3f * c.x + 0.59f * c.y + 0.11f * c.z;
}

float lowest(float3 c)
{
    return fmin(c.x, fmin(c.y, c.z));
}

float highest(float3 c)
{
    return fmax(c.x, fmax(c.y, c.z));
}

/* A colour that would not fit loses saturation. */
float3 compose(float3 hue, float3 vivid, float3 light)
{
    float3 levels = in_levels(hue - lowest(hue));
    float3 stretched = levels / fmax(highest(levels), 1.0f);
    float gray = luminosity(stretched);
    float wanted = luminosity(light);
    float room = fmin(wanted / fmax(gray, TINY), (1.0f - wanted) / (1.0f - gray));

    return wanted + (stretched - gray) * fmin(highest(vivid) - lowest(vivid), room);
}

/* All work-items take the same branch, so it costs next to nothing. */
float3 apply_mode(int mode, float3 b, float3 s)
{
    if (mode >= HUE)
        return compose(mode == HUE || mode == COLOR ? s : b,
                       mode == SATURATION || mode == COLOR ? s : b, mode == LUMINOSITY ? s : b);
    switch (mode) {
    case DARKEN:
        return fmin(b, s);
    case MULTIPLY:
        return b * s;
    case COLOR_BURN:
        return 1.0f - share_of(1.0f - b, s);
    case LIGHTEN:
        return fmax(b, s);
    case SCREEN:
        return b + s - b * s;
    case COLOR_DODGE:
        return share_of(b, 1.0f - s);
    case OVERLAY:
        return hard_light(s, b);
    case SOFT_LIGHT:
        return soft_light(b, s);
    case HARD_LIGHT:
        return hard_light(b, s);
    case DIFFERENCE:
        return fabs(b - s);
    default:
        return b + s - 2.0f * b * s;
    }
}

float4 to_fractions(Pixel pixel)
{
    return small_to_float(convert_uint4(pixel)) * (1.0f / WHITE);
}

float4 read_mean(__global const Pixel *mean, int index)
{
    return small_to_float(convert_uint4(((__global const ushort4 *)mean)[index])) * (1.0f / 65535);
}

/* With a @slope of zero, there is no mask. */
__kernel void blend(__global const Pixel *src, int4 src_rect, __global Pixel *dst, int4 dst_rect,
                    int4 area, __global const Pixel *tops, int4 top_rect,
                    __global const ushort *mask, int4 mask_rect, __global const Pixel *covers,
                    int4 cover_rect, int4 shown, int mode, int kind, float opacity, float least,
                    float slope)
{
    int2 at = own_pixel(area);

    if (!within(area, at.x, at.y))
        return;

    Pixel pixel = src[index_of(src_rect, at.x, at.y)];
    float share = contains(shown, at.x, at.y) ? 1.0f : 0.0f;

    if (share > 0.0f && slope > 0.0f)
        share = (mask[index_of(mask_rect, at.x, at.y)] - least) * slope;
    if (share > 0.0f) {
        int index = index_of(top_rect, at.x, at.y);
        float4 base = to_fractions(pixel);
        float4 top = kind >= TOP_OPAQUE_MEAN ? read_mean(tops, index) : to_fractions(tops[index]);

        if (kind == TOP_COVERED_MEAN) {
            float cover = read_mean(covers, index_of(cover_rect, at.x, at.y)).w;
            float lacking = fmax(LEAST_COVER - cover, 0.0f);

            top.w = fmin((top.w + lacking * base.w) / (cover + lacking), 1.0f);
        }
        if (mode != NORMAL)
            top.xyz = mix(top.xyz, apply_mode(mode, base.xyz, top.xyz), base.w);
        if (!IS_OPAQUE) {
            top.xyz *= top.w;
            base.xyz *= base.w;
        }
        share = (share > 1.0f - TINY ? 1.0f : share) * opacity;
        pixel = unpremultiply((top * share + base * (1.0f - share)) * (float)WHITE);
    }
    dst[index_of(dst_rect, at.x, at.y)] = pixel;
}
