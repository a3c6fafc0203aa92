/* Loops that pass through linear light: for the blurs, and for showing a picture with a profile. */
#include "builtins/simd/block.h"

/* ---- sRGB's curve, as in kernels/filters/common.cl ----
 *
 * A power is slow, and has no good polynomial, as it bends sharply near 0. Of a root, it is far
 * straighter. Each of these Chebyshev fits is within 0.15 of a 16-bit level, so every stored value
 * comes back as it was. */

INLINE Floats polynomial(Floats x, const float *terms, int degree)
{
    Floats sum = x * terms[degree] + terms[degree - 1];

    UNROLLED
    for (int k = degree - 2; k >= 0; k--)
        sum = sum * x + terms[k];
    return sum;
}

INLINE Floats to_linear(Floats stored)
{
    static const float power_0_8[] = { 0.0322251995f, 1.37699625f,  -0.990348019f, 1.20659185f,
                                       -1.0130442f,   0.489484094f, -0.101906008f };
    Floats x = stored * (1 / 1.055f) + 0.055f / 1.055f;

    return choose(stored > 0.04045f, x * x * polynomial(square_root(x), power_0_8, 6),
                  stored * (1 / 12.92f));
}

INLINE Floats from_linear(Floats light)
{
    static const float of_fourth_root[] = { -0.0597390114f, 0.141958263f, 1.35457265f,
                                            -0.825280017f,  0.621002284f, -0.294247637f,
                                            0.0617343075f };

    return choose(light > 0.0031308f,
                  polynomial(square_root(square_root(light)), of_fourth_root, 6), light * 12.92f);
}

/* With one root less, and within 0.2 of an 8-bit level. */
INLINE Floats from_linear_for_screen(Floats light)
{
    static const float of_root[] = { -0.03832279f, 1.48291f,   -1.201528f,
                                     1.558409f,    -1.138398f, 0.3370288f };

    return choose(light > 0.0031308f, polynomial(square_root(light), of_root, 5), light * 12.92f);
}

/* ---- The blurs' way in and out ---- */

INLINE void load_linear_block(KlFormat format, KlFloat4 *dst, const void *src, int count)
{
    float max = (float)kl_format_max(format);
    Floats block[4];
    Ints raw[4];

    load_raw(raw, src, format, count);
    UNROLLED
    for (int i = 0; i < 4; i++) {
        Floats v = to_floats(raw[i]);

        block[i] = with_alpha(to_linear(v * (1 / max)) * SPREAD(v, 3), v);
    }
    store_block(dst, block, KL_FORMAT_FLOAT, count);
}

INLINE void load_linear_as(KlFormat format, KlFloat4 *dst, const guint8 *src, int count)
{
    gsize bytes = kl_format_pixel_bytes(format);
    int x = 0;

    for (; x + BLOCK_PIXELS <= count; x += BLOCK_PIXELS)
        load_linear_block(format, dst + x, src + x * bytes, BLOCK_PIXELS);
    if (x < count)
        load_linear_block(format, dst + x, src + x * bytes, count - x);
}

static void load_linear(KlFloat4 *dst, const void *src, KlFormat format, int count)
{
    if (kl_format_depth(format) == 8)
        load_linear_as(KL_FORMAT_ALPHA8, dst, src, count);
    else
        load_linear_as(KL_FORMAT_ALPHA16, dst, src, count);
}

/* Loads a block as planes of straight colour from 0 to 1, and of alpha as it was. No lane then
 * takes the roots of an alpha. */
INLINE void load_planes(Floats planes[4], const KlFloat4 *src, int count)
{
    load_block(planes, src, KL_FORMAT_FLOAT, count);
    transpose(planes);

    Floats factors = choose(planes[3] > LEAST_ALPHA, 1 / planes[3], (Floats){ 0 });

    UNROLLED
    for (int c = 0; c < 3; c++)
        planes[c] = at_most(planes[c] * factors, 1);
}

/* @format is an opaque one, as those store all four channels as they are. */
INLINE void store_linear_block(KlFormat format, void *dst, const KlFloat4 *src, int count)
{
    Floats planes[4];

    load_planes(planes, src, count);
    UNROLLED
    for (int c = 0; c < 3; c++)
        planes[c] = from_linear(planes[c]) * (float)kl_format_max(format);
    transpose(planes);
    store_block(dst, planes, format, count);
}

INLINE void store_linear_as(KlFormat format, guint8 *dst, const KlFloat4 *src, int count)
{
    gsize bytes = kl_format_pixel_bytes(format);
    int x = 0;

    for (; x + BLOCK_PIXELS <= count; x += BLOCK_PIXELS)
        store_linear_block(format, dst + x * bytes, src + x, BLOCK_PIXELS);
    if (x < count)
        store_linear_block(format, dst + x * bytes, src + x, count - x);
}

static void store_linear(void *dst, KlFormat format, const KlFloat4 *src, int count)
{
    if (kl_format_depth(format) == 8)
        store_linear_as(KL_FORMAT_OPAQUE8, dst, src, count);
    else
        store_linear_as(KL_FORMAT_OPAQUE16, dst, src, count);
}

/* ---- Through a colour table to the screen ---- */

/* A block's whole way is a chain too long for a processor to overlap with the next block's. So each
 * step is a loop of its own, over a stretch of blocks that stays in the nearest cache. */
enum {
    STRETCH_BLOCKS = 32,
};

static void look_up_curves(Floats (*planes)[4], const KlColourCurves *table, int blocks)
{
    float black[4], primaries[3][4];

    for (int c = 0; c < 3; c++) {
        for (int b = 0; b < blocks; b++)
            planes[b][c] =
                look_up(table->curves[c], to_ints(planes[b][c] * (KL_CURVE_POINTS - 1) + 0.5f));
    }
    memcpy(black, table->black, sizeof black);
    memcpy(primaries, table->primaries, sizeof primaries);
    for (int b = 0; b < blocks; b++) {
        Floats red = planes[b][0], green = planes[b][1], blue = planes[b][2];

        UNROLLED
        for (int c = 0; c < 3; c++)
            planes[b][c] =
                black[c] + red * primaries[0][c] + green * primaries[1][c] + blue * primaries[2][c];
    }
}

INLINE KlFloat4 between(KlFloat4 a, KlFloat4 b, float share)
{
    return a + (b - a) * share;
}

/* In the square of green and blue that starts at @corner. */
INLINE KlFloat4 within_square(const KlFloat4 *corner, float green, float blue)
{
    return between(between(corner[0], corner[1], blue),
                   between(corner[KL_GRID_POINTS], corner[KL_GRID_POINTS + 1], blue), green);
}

INLINE void look_up_grid(Floats planes[3], const KlColourGrid *table)
{
    KlFloat4 colours[BLOCK_PIXELS];
    Floats shares[3];
    Floats block[4];
    Ints cells = { 0 };

    UNROLLED
    for (int c = 0; c < 3; c++) {
        Floats place = planes[c] * (KL_GRID_POINTS - 1);
        Ints point = to_ints(at_most(place, KL_GRID_POINTS - 2));

        shares[c] = place - to_floats(point);
        cells = cells * KL_GRID_POINTS + point;
    }
    UNROLLED
    for (int i = 0; i < BLOCK_PIXELS; i++) {
        int lane = i % VECTOR_PIXELS * 4 + i / VECTOR_PIXELS;
        const KlFloat4 *near = (const KlFloat4 *)table + cells[lane];
        const KlFloat4 *far = near + (gsize)KL_GRID_POINTS * KL_GRID_POINTS;

        colours[i] = between(within_square(near, shares[1][lane], shares[2][lane]),
                             within_square(far, shares[1][lane], shares[2][lane]), shares[0][lane]);
    }
    load_block(block, colours, KL_FORMAT_FLOAT, BLOCK_PIXELS);
    transpose(block);
    memcpy(planes, block, 3 * sizeof *planes);
}

INLINE void show_block(guint32 *dst, const Floats light[4], float depth_scale, int count)
{
    Floats block[4];

    block[3] = light[3] * depth_scale;
    UNROLLED
    for (int c = 0; c < 3; c++)
        block[2 - c] = from_linear_for_screen(at_most(light[c], 1)) * block[3];
    transpose(block);
    store_block(dst, block, KL_FORMAT_OPAQUE8, count);
}

INLINE void show_stretch(guint32 *dst, const KlFloat4 *src, float depth_scale,
                         const KlColourTable *table, int blocks, int block_pixels)
{
    Floats planes[STRETCH_BLOCKS][4];

    for (int b = 0; b < blocks; b++)
        load_planes(planes[b], src + (gsize)b * block_pixels, block_pixels);
    for (int b = 0; table->grid && b < blocks; b++)
        look_up_grid(planes[b], table->grid);
    if (table->curves)
        look_up_curves(planes, table->curves, blocks);
    for (int b = 0; b < blocks; b++)
        show_block(dst + (gsize)b * block_pixels, planes[b], depth_scale, block_pixels);
}

static void show(guint32 *dst, const KlFloat4 *src, float depth_scale, const KlColourTable *table,
                 int count)
{
    int whole = count - count % BLOCK_PIXELS;

    for (int x = 0; x < whole; x += STRETCH_BLOCKS * BLOCK_PIXELS)
        show_stretch(dst + x, src + x, depth_scale, table,
                     MIN(STRETCH_BLOCKS, (whole - x) / BLOCK_PIXELS), BLOCK_PIXELS);
    if (whole < count)
        show_stretch(dst + whole, src + whole, depth_scale, table, 1, count - whole);
}

const KlLightOps FOR_THIS_SET(kl_light_ops) = { load_linear, store_linear, show };
