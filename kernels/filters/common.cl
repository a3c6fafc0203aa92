/* What every kernel shares. This file is put in front of all the others, and the whole is compiled
 * once for each FORMAT of image (see core/image/pixels.h). With LINEAR, pixels become linear light
 * as they are read, and stored values again as they are written.
 *
 * A buffer comes with its rectangle (x, y, width, height) in the whole image, and all coordinates
 * are those of the whole image. A kernel fills the rectangle `area` of `dst`. */

#define OPAQUE8 0
#define ALPHA8 1
#define OPAQUE16 2
#define ALPHA16 3

#ifndef LINEAR
#define LINEAR 0
#endif

#define IS_OPAQUE (FORMAT == OPAQUE8 || FORMAT == OPAQUE16)

#if FORMAT == OPAQUE8 || FORMAT == ALPHA8
typedef uchar4 Pixel;
#define WHITE 255
#define to_pixel convert_uchar4
#else
typedef ushort4 Pixel;
#define WHITE 65535
#define to_pixel convert_ushort4
#endif

/* Converting between integers and floats is slow on GPUs. A float of 2^23 has a last bit worth
 * exactly one, so adding or subtracting it converts, and rounds to nearest, in one fast step. */
#define TWO_TO_23 8388608.0f

float4 small_to_float(uint4 value)
{
    return as_float4(value | as_uint(TWO_TO_23)) - TWO_TO_23;
}

uint4 round_small(float4 value)
{
    return as_uint4(value + TWO_TO_23) & 0x7fffffu;
}

/* sRGB's curve, from 0 to 1. core/builtins/simd/light-ops.c explains the polynomials. */
float3 to_linear(float3 stored)
{
    float3 x = stored * (1.0f / 1.055f) + 0.055f / 1.055f;
    float3 s = sqrt(x);
    float3 high = ((-0.101906008f * s + 0.489484094f) * s - 1.0130442f) * s + 1.20659185f;
    float3 power = ((high * s - 0.990348019f) * s + 1.37699625f) * s + 0.0322251995f;

    return select(stored * (1.0f / 12.92f), x * x * power, stored > 0.04045f);
}

float3 from_linear(float3 light)
{
    float3 s = sqrt(sqrt(light));
    float3 high = ((0.0617343075f * s - 0.294247637f) * s + 0.621002284f) * s - 0.825280017f;
    float3 stored = ((high * s + 1.35457265f) * s + 0.141958263f) * s - 0.0597390114f;

    return select(light * 12.92f, stored, light > 0.0031308f);
}

/* Colour x alpha, and alpha, all from 0 to WHITE. */
float4 premultiply(Pixel pixel)
{
    float4 colour = small_to_float(convert_uint4(pixel));

    if (LINEAR)
        colour.xyz = to_linear(colour.xyz * (1.0f / WHITE)) * (float)WHITE;
    if (!IS_OPAQUE)
        colour.xyz *= colour.w * (1.0f / WHITE);
    return colour;
}

Pixel unpremultiply(float4 colour)
{
    if (IS_OPAQUE)
        colour.w = WHITE;
    else
        colour.xyz = colour.w > 1e-20f ? colour.xyz * (WHITE / colour.w) : (float3)0.0f;
    if (LINEAR)
        colour.xyz = from_linear(colour.xyz * (1.0f / WHITE)) * (float)WHITE;
    return to_pixel(round_small(clamp(colour, 0.0f, (float)WHITE)));
}

/* The weight of a pixel at a distance of @x in Catmull and Rom's cubic. */
float catmull_rom(float x)
{
    x = fmin(fabs(x), 2.0f);
    return x < 1.0f ? (1.5f * x - 2.5f) * x * x + 1.0f : ((-0.5f * x + 2.5f) * x - 4.0f) * x + 2.0f;
}

int index_of(int4 rect, int x, int y)
{
    return (y - rect.y) * rect.z + (x - rect.x);
}

/* Edges repeat: outside the rectangle, this is the nearest pixel inside. */
int nearest(int4 rect, int x, int y)
{
    return clamp(y - rect.y, 0, rect.w - 1) * rect.z + clamp(x - rect.x, 0, rect.z - 1);
}

/* For a point that is known not to be left of the area or above it. */
bool within(int4 area, int x, int y)
{
    return x < area.x + area.z && y < area.y + area.w;
}

bool contains(int4 rect, int x, int y)
{
    return x >= rect.x && y >= rect.y && within(rect, x, y);
}

/* This work-item's pixel, where there is one item for each. */
int2 own_pixel(int4 area)
{
    return area.xy + (int2)((int)get_global_id(0), (int)get_global_id(1));
}

/* A GPU needs several reads under way for each work-item before memory runs at full speed. So a
 * kernel that does little else gives an item this many pixels of one column, and reads them all
 * before it writes any. */
#define COLUMN_ROWS 4

int2 own_column(int4 area)
{
    return area.xy + (int2)((int)get_global_id(0), (int)get_global_id(1) * COLUMN_ROWS);
}

/* Between the passes of a blur, an opaque 8-bit pixel is three times ten bits, in quarter levels.
 */
uint pack_quarters(uint4 quarters)
{
    return quarters.x | quarters.y << 10 | quarters.z << 20;
}

uint4 unpack_quarters(uint bits)
{
    return (uint4)(bits & 1023, bits >> 10 & 1023, bits >> 20, 0);
}
