/* Moves pixels between the layouts of images and those that users' kernels ask for, and looks at
 * what those kernels wrote. The numbers and the structs are those of core/scripts/opencl. */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

enum {
    UCHAR,
    CHAR,
    USHORT,
    SHORT,
    UINT,
    INT,
    ULONG,
    LONG,
    HALF,
    FLOAT,
    DOUBLE
};
enum {
    RED,
    GREEN,
    BLUE,
    ALPHA,
    GRAY,
    RGB,
    RGBA,
    PLANAR
};

#define INLINE static inline __attribute__((always_inline))

/* Which part of the whole image a buffer holds, and how. */
typedef struct {
    int x, y, width, height;
    int scalar, channels, lanes, red_at;
    float white;
} Plane;

/* Beyond the right edge and the bottom one, they are repeated. */
INLINE size_t index_in(Plane plane, int2 at)
{
    int2 within = at - (int2)(plane.x, plane.y), last = (int2)(plane.width, plane.height) - 1;

    within = within > last ? last : within;
    return (size_t)within.y * (size_t)plane.width + (size_t)within.x;
}

/* Of a channel's scalar, counted from the start of the buffer. */
INLINE size_t place_of(Plane plane, size_t pixel, int channel)
{
    if (plane.channels == PLANAR)
        return (size_t)channel * (size_t)plane.width * (size_t)plane.height + pixel;

    int first = plane.red_at % 2; /* alpha may come before the colours */
    int lane =
        channel == ALPHA ? 3 - 3 * first : first + (plane.red_at < 2 ? channel : 2 - channel);

    return pixel * (size_t)plane.lanes + (size_t)lane;
}

/* From 0 to 1. A char holds the same bits as a uchar would. */
INLINE float load_channel(global const void *pixels, Plane plane, size_t pixel, int channel)
{
    size_t at = place_of(plane, pixel, channel);

    switch (plane.scalar) {
    case UCHAR:
    case CHAR:
        return (float)((global const uchar *)pixels)[at] / plane.white;
    case USHORT:
        return (float)((global const ushort *)pixels)[at] / plane.white;
    case SHORT:
        return (float)((global const short *)pixels)[at] / plane.white;
    case UINT:
        return (float)((global const uint *)pixels)[at] / plane.white;
    case INT:
        return (float)((global const int *)pixels)[at] / plane.white;
    case ULONG:
    case LONG:
        return (float)((global const long *)pixels)[at] / plane.white;
#ifdef cl_khr_fp64
    case DOUBLE:
        return (float)((global const double *)pixels)[at] / plane.white;
#endif
    default:
        return ((global const float *)pixels)[at] / plane.white;
    }
}

/* Integers are rounded to the nearest level, and a NaN becomes 0. */
INLINE void store_channel(global void *pixels, Plane plane, size_t pixel, int channel, float value)
{
    size_t at = place_of(plane, pixel, channel);
    int level = (int)(fmin(fmax(value, 0.0f), 1.0f) * plane.white + 0.5f);

    if (plane.scalar <= CHAR)
        ((global uchar *)pixels)[at] = (uchar)level;
    else if (plane.scalar <= SHORT)
        ((global ushort *)pixels)[at] = (ushort)level;
    else if (plane.scalar <= INT)
        ((global int *)pixels)[at] = level;
    else if (plane.scalar <= LONG)
        ((global long *)pixels)[at] = level;
#ifdef cl_khr_fp64
    else if (plane.scalar == DOUBLE)
        ((global double *)pixels)[at] = value * plane.white;
#endif
    else
        ((global float *)pixels)[at] = value * plane.white;
}

INLINE bool is_rgba(Plane plane, int scalar)
{
    return plane.scalar == scalar && plane.channels == RGBA && plane.red_at == 0;
}

/* The channels that the plane lacks are those of `rest`. */
INLINE float4 load_pixel(global const void *pixels, Plane plane, int2 at, float4 rest)
{
    size_t pixel = index_in(plane, at);

    if (is_rgba(plane, UCHAR))
        return convert_float4(((global const uchar4 *)pixels)[pixel]) / plane.white;
    if (is_rgba(plane, FLOAT))
        return ((global const float4 *)pixels)[pixel] / plane.white;

    float first = load_channel(pixels, plane, pixel, RED);

    if (plane.channels <= ALPHA)
        return select(rest, (float4)first, (int4)plane.channels == (int4)(RED, GREEN, BLUE, ALPHA));
    if (plane.channels == GRAY)
        return (float4)(first, first, first, rest.w);
    return (float4)(first, load_channel(pixels, plane, pixel, GREEN),
                    load_channel(pixels, plane, pixel, BLUE),
                    plane.channels == RGBA ? load_channel(pixels, plane, pixel, ALPHA) : rest.w);
}

/* With the weights of the grayscale filter, in a way that keeps a gray exactly. */
INLINE float luminance(float4 colour)
{
    return colour.y + 0.2126f * (colour.x - colour.y) + 0.0722f * (colour.z - colour.y);
}

INLINE void store_pixel(global void *pixels, Plane plane, int2 at, float4 colour)
{
    size_t pixel = index_in(plane, at);

    if (is_rgba(plane, FLOAT)) {
        ((global float4 *)pixels)[pixel] = colour * plane.white;
        return;
    }
    if (is_rgba(plane, UCHAR)) {
        ((global uchar4 *)pixels)[pixel] =
            convert_uchar4(fmin(fmax(colour, 0.0f), 1.0f) * plane.white + 0.5f);
        return;
    }
    if (plane.channels <= ALPHA)
        colour.xyz = shuffle(colour, (uint4)plane.channels).xyz;
    if (plane.channels == GRAY)
        colour.xyz = luminance(colour);
    store_channel(pixels, plane, pixel, RED, colour.x);
    if (plane.lanes > 1) {
        store_channel(pixels, plane, pixel, GREEN, colour.y);
        store_channel(pixels, plane, pixel, BLUE, colour.z);
    }
    if (plane.lanes > 3)
        store_channel(pixels, plane, pixel, ALPHA, colour.w);
}

INLINE bool is_bytes(Plane plane)
{
    return plane.scalar == UCHAR && plane.red_at == 0 && plane.white == 255.0f &&
           (plane.channels == RGBA || (plane.channels == RGB && plane.lanes == 3));
}

#define OPAQUE 1
#define ALTERED 2 /* every channel gets a value that is far from its own */

/* `under` supplies the channels that `src` lacks. */
INLINE void convert(global const void *src, Plane from, global const void *under, Plane beneath,
                    global void *dst, Plane to, int4 area, int flags)
{
    int2 at = area.xy + (int2)((int)get_global_id(0), (int)get_global_id(1));

    if (at.x >= area.x + area.z || at.y >= area.y + area.w)
        return;

    /* Bytes to bytes needs no arithmetic. */
    if (is_bytes(from) && is_bytes(to) && (from.channels == RGBA || is_rgba(beneath, UCHAR)) &&
        !(flags & ALTERED)) {
        uchar4 pixel = from.channels == RGBA
                           ? ((global const uchar4 *)src)[index_in(from, at)]
                           : ((global const uchar4 *)under)[index_in(beneath, at)];

        if (from.channels == RGB)
            pixel.xyz = vload3(index_in(from, at), (global const uchar *)src);
        if (flags & OPAQUE)
            pixel.w = 255;
        if (to.channels == RGB)
            vstore3(pixel.xyz, index_in(to, at), (global uchar *)dst);
        else
            ((global uchar4 *)dst)[index_in(to, at)] = pixel;
        return;
    }

    float4 colour = from.channels == RGBA ? 1.0f : load_pixel(under, beneath, at, 1.0f);

    colour = load_pixel(src, from, at, colour);
    if (flags & OPAQUE)
        colour.w = 1.0f;
    if (flags & ALTERED)
        colour = step(to.channels == GRAY ? (float4)luminance(colour) : colour, 0.5f);
    store_pixel(dst, to, at, colour);
}

#define CONVERSION(name)                                                                           \
    kernel void name(global const void *src, Plane from, global const void *under, Plane beneath,  \
                     global void *dst, Plane to, int4 area, int flags)

CONVERSION(convert_layout)
{
    convert(src, from, under, beneath, dst, to, area, flags);
}

/* Between an 8-bit picture and the commonest layouts, the compiler is told which they are. It then
 * leaves out all the choices above, which is several times as fast on a processor. */
INLINE Plane known(Plane plane, int scalar, int channels)
{
    plane.scalar = scalar;
    plane.channels = channels;
    plane.lanes = channels == GRAY ? 1 : channels == RGB ? 3 : 4;
    plane.red_at = 0;
    return plane;
}

#define BOTH_WAYS(name, scalar, channels)                                                          \
    CONVERSION(to_##name)                                                                          \
    {                                                                                              \
        convert(src, known(from, UCHAR, RGBA), under, beneath, dst, known(to, scalar, channels),   \
                area, flags &OPAQUE);                                                              \
    }                                                                                              \
    CONVERSION(from_##name)                                                                        \
    {                                                                                              \
        convert(src, known(from, scalar, channels), under, known(beneath, UCHAR, RGBA), dst,       \
                known(to, UCHAR, RGBA), area, flags &OPAQUE);                                      \
    }

BOTH_WAYS(uchar_gray, UCHAR, GRAY)
BOTH_WAYS(uchar_rgb, UCHAR, RGB)
BOTH_WAYS(uchar_rgba, UCHAR, RGBA)
BOTH_WAYS(float_gray, FLOAT, GRAY)
BOTH_WAYS(float_rgba, FLOAT, RGBA)

/* Each item of these two goes along one row of a grid of pixels that are `spacing` apart. */

/* Counts the pixels that differ between the planes in no channel, and those that do in all. */
kernel void compare_planes(global const void *one, Plane one_plane, global const void *other,
                           Plane other_plane, int4 area, int spacing, global uint *counts)
{
    int y = area.y + (int)get_global_id(0) * spacing;
    uint same = 0, apart = 0;

    for (int x = area.x; x < area.x + area.z && y < area.y + area.w; x += spacing) {
        float4 a = load_pixel(one, one_plane, (int2)(x, y), 0.0f);
        float4 b = load_pixel(other, other_plane, (int2)(x, y), 0.0f);
        int4 differs = isgreater(fabs(a - b), (float4)0.001f);

        same += !any(differs);
        apart += one_plane.channels <= ALPHA
                     ? any(differs)
                     : all(differs.xyz) && (differs.w || one_plane.channels != RGBA);
    }
    atomic_add(&counts[0], same);
    atomic_add(&counts[1], apart);
}

/* Sets the first count if any pixel's alpha would not round to zero. */
kernel void find_alpha(global const void *pixels, Plane plane, int4 area, int spacing,
                       global uint *counts)
{
    int y = area.y + (int)get_global_id(0) * spacing;

    for (int x = area.x; x < area.x + area.z && y < area.y + area.w; x += spacing) {
        if (load_pixel(pixels, plane, (int2)(x, y), 0.0f).w >= 0.5f / 255.0f) {
            atomic_or(&counts[0], 1u);
            return;
        }
    }
}

/* Sets `bit` of the first count if any byte from `start` on is not zero. An item takes 256. */
kernel void find_writes(global const uchar *memory, ulong start, ulong length, uint bit,
                        global uint *counts)
{
    ulong first = get_global_id(0) * 256;
    uchar found = 0;

    for (ulong i = first; i < min(first + 256, length); i++)
        found |= memory[start + i];
    if (found)
        atomic_or(&counts[0], bit);
}
