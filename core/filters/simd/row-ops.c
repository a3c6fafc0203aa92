/* Compiled once for each instruction set, with KL_ROW_OPS naming its table. */
#include "filters/simd/row-ops.h"

#include "filters/simd/vector.h"

#include <math.h>

/* ---- Blocks of pixels, to and from colour x alpha in floats ---- */

/* At the end of a row, @count is less than a block, and nothing after it may be touched. */
INLINE void load_raw(Ints block[4], const void *from, KlFormat format, int count)
{
    Ints padded[4] = { 0 };

    if (count < BLOCK_PIXELS)
        from = memcpy(padded, from, count * kl_format_pixel_bytes(format));
    if (format != KL_FORMAT_FLOAT) {
        widen(block, from, kl_format_depth(format));
        return;
    }
    UNROLLED
    for (gsize i = 0; i < 4; i++)
        block[i] = load_ints((const guint8 *)from + i * sizeof(Ints));
}

INLINE void load_block(Floats block[4], const void *from, KlFormat format, int count)
{
    Ints raw[4];

    load_raw(raw, from, format, count);
    UNROLLED
    for (int i = 0; i < 4; i++) {
        Floats v = format == KL_FORMAT_FLOAT ? (Floats)raw[i] : to_floats(raw[i]);

        if (format == KL_FORMAT_ALPHA8 || format == KL_FORMAT_ALPHA16)
            v = with_alpha(v * spread_alpha(v) * (1.0f / (float)kl_format_max(format)), v);
        block[i] = v;
    }
}

INLINE void store_block(void *to, Floats block[4], KlFormat format, int count)
{
    Ints padded[4];
    guint8 *out = count < BLOCK_PIXELS ? (void *)padded : to;
    Floats max = (Floats){ 0 } + (float)kl_format_max(format);

    UNROLLED
    for (gsize i = 0; i < 4; i++) {
        Floats v = block[i];

        if (format == KL_FORMAT_FLOAT) {
            store_ints(out + i * sizeof v, (Ints)v);
        } else if (format == KL_FORMAT_DISPLAY) {
            block[i] = swap_red_blue(v);
        } else if (!kl_format_is_opaque(format)) {
            Floats alpha = spread_alpha(v);
            Floats colour = choose(v < alpha, v * max / alpha, max);

            block[i] = with_alpha(choose((alpha > 0) & (v > 0), colour, (Floats){ 0 }), v);
        }
    }
    if (format != KL_FORMAT_FLOAT)
        narrow(out, block, kl_format_depth(format));
    if (count < BLOCK_PIXELS)
        memcpy(to, padded, count * kl_format_pixel_bytes(format));
}

/* ---- Weighted sums of rows ---- */

typedef struct {
    guint8 *dst;
    const void *const *rows;
    const float *weights;
    int n_rows, count;
} Mix;

/* Mixes one or two blocks. Two keep eight sums in flight, which hides the latency of adding. */
INLINE void mix_blocks(const Mix *mix, KlFormat to, KlFormat from, int x, int blocks, int count)
{
    Floats sums[2][4] = { 0 };

    for (int k = 0; k < mix->n_rows; k++) {
        const guint8 *row = (const guint8 *)mix->rows[k] + x * kl_format_pixel_bytes(from);

        UNROLLED
        for (gsize b = 0; b < (gsize)blocks; b++) {
            Floats block[4];

            load_block(block, row + b * BLOCK_PIXELS * kl_format_pixel_bytes(from), from, count);
            UNROLLED
            for (int i = 0; i < 4; i++)
                sums[b][i] += block[i] * mix->weights[k];
        }
    }
    UNROLLED
    for (int b = 0; b < blocks; b++)
        store_block(mix->dst + (x + b * BLOCK_PIXELS) * kl_format_pixel_bytes(to), sums[b], to,
                    count);
}

INLINE void mix_as(Mix mix, KlFormat to, KlFormat from)
{
    int x = 0;

    for (; x + 2 * BLOCK_PIXELS <= mix.count; x += 2 * BLOCK_PIXELS)
        mix_blocks(&mix, to, from, x, 2, BLOCK_PIXELS);
    for (; x < mix.count; x += BLOCK_PIXELS)
        mix_blocks(&mix, to, from, x, 1, MIN(mix.count - x, BLOCK_PIXELS));
}

INLINE void mix_pixels(Mix mix, KlFormat to, KlFormat from, KlFormat pixels)
{
    if (to == KL_FORMAT_FLOAT)
        mix_as(mix, KL_FORMAT_FLOAT, pixels);
    else if (from == KL_FORMAT_FLOAT)
        mix_as(mix, pixels, KL_FORMAT_FLOAT);
    else
        mix_as(mix, pixels, pixels);
}

/* Each case gets a loop of its own, with the conversions built in. */
static void mix(void *dst, KlFormat to, const void *const *rows, KlFormat from,
                const float *weights, int n_rows, int count)
{
    Mix job = { dst, rows, weights, n_rows, count };

    switch (to == KL_FORMAT_FLOAT ? from : to) {
    case KL_FORMAT_OPAQUE8:
        mix_pixels(job, to, from, KL_FORMAT_OPAQUE8);
        break;
    case KL_FORMAT_ALPHA8:
        mix_pixels(job, to, from, KL_FORMAT_ALPHA8);
        break;
    case KL_FORMAT_OPAQUE16:
        mix_pixels(job, to, from, KL_FORMAT_OPAQUE16);
        break;
    case KL_FORMAT_ALPHA16:
        mix_pixels(job, to, from, KL_FORMAT_ALPHA16);
        break;
    case KL_FORMAT_DISPLAY:
        mix_as(job, KL_FORMAT_DISPLAY, KL_FORMAT_FLOAT);
        break;
    case KL_FORMAT_FLOAT:
        mix_as(job, KL_FORMAT_FLOAT, KL_FORMAT_FLOAT);
        break;
    }
}

/* ---- Weighted sums along a row ---- */

INLINE void resample_with(KlFloat4 *restrict dst, const KlFloat4 *src, int origin,
                          const KlTaps *taps, int n_taps, int count)
{
    const float *weights = taps->weights;
    const int *first = taps->first;

    for (int i = 0; i < count; i++, weights += n_taps) {
        const KlFloat4 *in = src + (first[i] - origin);
        KlFloat4 even = { 0 };
        KlFloat4 odd = { 0 };

        for (int k = 0; k + 1 < n_taps; k += 2) {
            even += in[k] * weights[k];
            odd += in[k + 1] * weights[k + 1];
        }
        if (n_taps % 2)
            even += in[n_taps - 1] * weights[n_taps - 1];
        dst[i] = even + odd;
    }
}

static void resample(KlFloat4 *dst, const KlFloat4 *src, int origin, const KlTaps *taps, int count)
{
    /* Enlarging makes the most pixels from the fewest taps, so it is worth unrolling. */
    if (taps->taps == 2)
        resample_with(dst, src, origin, taps, 2, count);
    else if (taps->taps == 4)
        resample_with(dst, src, origin, taps, 4, count);
    else
        resample_with(dst, src, origin, taps, taps->taps, count);
}

/* ---- The box blur of opaque 8-bit pixels, in integers ---- */

INLINE void slide_int_block(KlFloat4 *sums, const guint32 *entering, const guint32 *leaving,
                            int count)
{
    Ints in[4];
    Ints out[4];

    load_raw(in, entering, KL_FORMAT_OPAQUE8, count);
    load_raw(out, leaving, KL_FORMAT_OPAQUE8, count);
    UNROLLED
    for (int i = 0; i < 4; i++, sums += VECTOR_PIXELS)
        store_ints(sums, load_ints(sums) + in[i] - out[i]);
}

static void box_int_columns(KlFloat4 *sums, const guint32 *entering, const guint32 *leaving,
                            int count)
{
    int x = 0;

    for (; x + BLOCK_PIXELS <= count; x += BLOCK_PIXELS)
        slide_int_block(sums + x, entering + x, leaving + x, BLOCK_PIXELS);
    if (x < count)
        slide_int_block(sums + x, entering + x, leaving + x, count - x);
}

/* Each pixel of @window is the sum of its own box. To move on by a vector, every one takes as many
 * steps as the vector has pixels, so no pixel waits for its neighbour. */
INLINE Ints mean_int_block(guint32 *dst, const KlFloat4 *sums, Ints window, int side, float scale,
                           int count)
{
    Floats block[4];

    UNROLLED
    for (int i = 0; i < 4; i++, sums += VECTOR_PIXELS) {
        Ints change = { 0 };

        UNROLLED
        for (int step = 1; step <= VECTOR_PIXELS; step++)
            change += load_ints(sums + side - step) - load_ints(sums - step);
        window += change;
        block[i] = to_floats(window) * scale;
    }
    store_block(dst, block, KL_FORMAT_OPAQUE8, count);
    return window;
}

static void box_int_row(guint32 *dst, const KlFloat4 *sums, int side, int count)
{
    float scale = 1.0f / (float)(side * side);
    Ints window = { 0 };
    int x = 0;

    for (int k = 0; k < side; k++)
        window += load_ints(sums + k - VECTOR_PIXELS);
    for (; x + BLOCK_PIXELS <= count; x += BLOCK_PIXELS)
        window = mean_int_block(dst + x, sums + x, window, side, scale, BLOCK_PIXELS);
    if (x < count)
        mean_int_block(dst + x, sums + x, window, side, scale, count - x);
}

/* ---- The box blur of the other formats, whose sums need up to 54 bits, in doubles ---- */

typedef double Double4 __attribute__((vector_size(32), aligned(16)));

/* Colour x alpha and alpha x alpha's maximum: whole numbers, which doubles add without error. */
INLINE void add_whole(Double4 *sums, const void *from, KlFormat format, double sign, int count)
{
    Ints raw[4];
    gint32 channels[BLOCK_PIXELS][4];
    double max = kl_format_max(format);

    load_raw(raw, from, format, count);
    memcpy(channels, raw, sizeof raw);
    UNROLLED
    for (int i = 0; i < BLOCK_PIXELS; i++) {
        Double4 v = { channels[i][0], channels[i][1], channels[i][2], channels[i][3] };
        Double4 alpha = __builtin_shufflevector(v, v, 3, 3, 3, 3);

        sums[i] += __builtin_shufflevector(v, (Double4){ 0 } + max, 0, 1, 2, 7) * alpha * sign;
    }
}

INLINE void box_double_columns(Double4 *sums, const guint8 *entering, const guint8 *leaving,
                               KlFormat format, int count)
{
    gsize pixel_bytes = kl_format_pixel_bytes(format);

    for (int x = 0; x < count; x += BLOCK_PIXELS) {
        add_whole(sums + x, entering + x * pixel_bytes, format, 1, count - x);
        add_whole(sums + x, leaving + x * pixel_bytes, format, -1, count - x);
    }
}

INLINE void box_double_row(guint8 *dst, const Double4 *sums, KlFormat format, int side, int count)
{
    /* Past 2^53 a double would round, so the rare box that could get there loses two low bits of
     * each column first, by being added to a number too large to have them. */
    double coarse = side > 1400 ? 0x1p54 : 0;
    double scale = 1.0 / side / side / kl_format_max(format);
    Double4 window = { 0 };

    for (int k = 0; k < side - 1; k++)
        window += sums[k] + coarse - coarse;
    for (int x = 0; x < count; x += BLOCK_PIXELS) {
        KlFloat4 means[BLOCK_PIXELS];
        Floats block[4];

        UNROLLED
        for (int i = 0; i < BLOCK_PIXELS; i++) {
            window += (sums[x + i + side - 1] + coarse) - (sums[x + i - 1] + coarse);
            means[i] = __builtin_convertvector(window * scale, KlFloat4);
        }
        memcpy(block, means, sizeof block);
        store_block(dst + x * kl_format_pixel_bytes(format), block, format, count - x);
    }
}

static void box_columns(void *sums, const void *entering, const void *leaving, KlFormat format,
                        int count)
{
    if (format == KL_FORMAT_OPAQUE8)
        box_int_columns(sums, entering, leaving, count);
    else if (format == KL_FORMAT_ALPHA8)
        box_double_columns(sums, entering, leaving, KL_FORMAT_ALPHA8, count);
    else
        box_double_columns(sums, entering, leaving, KL_FORMAT_ALPHA16, count);
}

static void box_row(void *dst, const void *sums, KlFormat format, int side, int count)
{
    if (format == KL_FORMAT_OPAQUE8)
        box_int_row(dst, sums, side, count);
    else if (format == KL_FORMAT_ALPHA8)
        box_double_row(dst, sums, KL_FORMAT_ALPHA8, side, count);
    else if (format == KL_FORMAT_OPAQUE16)
        box_double_row(dst, sums, KL_FORMAT_OPAQUE16, side, count);
    else
        box_double_row(dst, sums, KL_FORMAT_ALPHA16, side, count);
}

/* ---- Plain loops, which the compiler turns into vectors ---- */

/* Detail below this share of a value is only the blur's rounding. Amplified, it could move a flat
 * 16-bit image by a level. As in kernels/gaussian.cl. */
#define LEAST_DETAIL 0x1p-18f

static void unsharp(float *restrict row, const float *restrict blur, float amount, int count)
{
    for (int i = 0; i < 4 * count; i++) {
        float detail = row[i] - blur[i];

        row[i] += detail * (fabsf(detail) > row[i] * LEAST_DETAIL ? amount : 0);
    }
}

/* Rec. 709's weights in 65536ths. They add up to exactly one. */
INLINE guint32 luma(guint32 red, guint32 green, guint32 blue)
{
    return (red * 13933 + green * 46871 + blue * 4732 + 32768) >> 16;
}

static void grayscale8(guint32 *restrict dst, const guint32 *restrict src, int count)
{
    for (int x = 0; x < count; x++) {
        guint32 p = GUINT32_FROM_LE(src[x]);
        guint32 gray = luma(p & 0xff, (p >> 8) & 0xff, (p >> 16) & 0xff);

        dst[x] = GUINT32_TO_LE(gray * 0x010101 | (p & 0xff000000));
    }
}

static void grayscale16(guint16 *restrict dst, const guint16 *restrict src, int count)
{
    for (int i = 0; i < 4 * count; i += 4) {
        dst[i] = dst[i + 1] = dst[i + 2] = luma(src[i], src[i + 1], src[i + 2]);
        dst[i + 3] = src[i + 3];
    }
}

static void grayscale(void *dst, const void *src, KlFormat format, int count)
{
    if (kl_format_depth(format) == 8)
        grayscale8(dst, src, count);
    else
        grayscale16(dst, src, count);
}

const KlRowOps KL_ROW_OPS = { mix, resample, box_columns, box_row, unsharp, grayscale };
