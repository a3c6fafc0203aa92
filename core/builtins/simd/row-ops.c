/* The loops that several filters share, and the table of them all. */
#include "builtins/simd/block.h"

#include <math.h>
#include <stdlib.h>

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

INLINE void mix_pixels(Mix mix, KlFormat to, KlFormat pixels)
{
    if (to == KL_FORMAT_FLOAT)
        mix_as(mix, KL_FORMAT_FLOAT, pixels);
    else
        mix_as(mix, pixels, KL_FORMAT_FLOAT);
}

/* Each case gets a loop of its own, with the conversions built in. */
static void mix(void *dst, KlFormat to, const void *const *rows, KlFormat from,
                const float *weights, int n_rows, int count)
{
    Mix job = { dst, rows, weights, n_rows, count };

    switch (to == KL_FORMAT_FLOAT ? from : to) {
    case KL_FORMAT_OPAQUE8:
        mix_pixels(job, to, KL_FORMAT_OPAQUE8);
        break;
    case KL_FORMAT_ALPHA8:
        mix_pixels(job, to, KL_FORMAT_ALPHA8);
        break;
    case KL_FORMAT_OPAQUE16:
        mix_pixels(job, to, KL_FORMAT_OPAQUE16);
        break;
    case KL_FORMAT_ALPHA16:
        mix_pixels(job, to, KL_FORMAT_ALPHA16);
        break;
    case KL_FORMAT_DISPLAY:
        mix_as(job, KL_FORMAT_DISPLAY, KL_FORMAT_FLOAT);
        break;
    default:
        mix_as(job, KL_FORMAT_FLOAT, KL_FORMAT_FLOAT);
        break;
    }
}

/* ---- The same for bytes, in fixed point ---- */

enum {
    WEIGHT_ONE = 1 << 14,
    BYTE_BLOCKS = 4, /* at a time */
};

/* What a level becomes in a sum. */
#define SUM_LEVEL (257.0f * WEIGHT_ONE / 65536)

/* The rows whose weights have one sign. */
typedef struct {
    int count;
    const guint32 *rows[KL_MAX_BYTE_ROWS];
    guint16 weights[KL_MAX_BYTE_ROWS];
} Lobes;

INLINE void add_lobes(Shorts sums[BYTE_BLOCKS][2], const Lobes *lobes, int x, int count)
{
    for (int k = 0; k < lobes->count; k++) {
        const guint32 *pixels = lobes->rows[k] + x;
        guint32 padded[BYTE_BLOCKS * BLOCK_PIXELS];

        if (count < BYTE_BLOCKS * BLOCK_PIXELS)
            pixels = memcpy(memset(padded, 0, sizeof padded), pixels, count * sizeof *pixels);
        UNROLLED
        for (gsize b = 0; b < BYTE_BLOCKS; b++) {
            Shorts halves[2];

            stretch_bytes(halves, load_ints(pixels + b * BLOCK_PIXELS));
            sums[b][0] += high_product(halves[0], lobes->weights[k]);
            sums[b][1] += high_product(halves[1], lobes->weights[k]);
        }
    }
}

INLINE void mix_byte_blocks(float *restrict dst, const Lobes *negative, const Lobes *positive,
                            int x, int count)
{
    Shorts sums[BYTE_BLOCKS][2] = { 0 };
    gint16 ordered[BYTE_BLOCKS * BLOCK_PIXELS * 4];

    add_lobes(sums, negative, x, count);
    /* Rounding down takes a half from the average product. */
    UNROLLED
    for (int i = 0; i < 2 * BYTE_BLOCKS; i++)
        sums[i / 2][i % 2] = (gint16)((positive->count - negative->count) / 2) - sums[i / 2][i % 2];
    add_lobes(sums, positive, x, count);
    UNROLLED
    for (gsize b = 0; b < BYTE_BLOCKS; b++)
        store_added_bytes(ordered + b * BLOCK_PIXELS * 4, sums[b]);
    for (int i = 0; i < 4 * count; i++)
        dst[i] = (float)ordered[i] * (1 / SUM_LEVEL);
}

static void mix_bytes(KlFloat4 *dst, const void *const *rows, const float *weights, int n_rows,
                      int n_ahead, int count)
{
    const int step = BYTE_BLOCKS * BLOCK_PIXELS;
    Lobes negative = { 0 };
    Lobes positive = { 0 };
    double total = 0;
    int x = 0;

    /* It is their running total that is rounded, so that the weights still add up to one. */
    for (int k = 0; k < n_rows; k++) {
        long weight = lrint((total + weights[k]) * WEIGHT_ONE) - lrint(total * WEIGHT_ONE);
        Lobes *lobes = weight < 0 ? &negative : &positive;

        total += weights[k];
        lobes->rows[lobes->count] = rows[k];
        lobes->weights[lobes->count] = labs(weight);
        lobes->count += weight != 0;
    }
    for (; x + step <= count; x += step) {
        for (int k = n_rows; k < n_rows + n_ahead; k++) {
            for (int i = 0; i < step; i += 16)
                fetch_ahead((KlAhead){ rows[k], 4 }, x + i);
        }
        mix_byte_blocks((float *)(dst + x), &negative, &positive, x, step);
    }
    mix_byte_blocks((float *)(dst + x), &negative, &positive, x, count - x);
}

/* ---- Weighted sums along a row ---- */

INLINE void resample_with(KlFloat4 *restrict dst, const KlFloat4 *src, int origin,
                          const KlTaps *taps, int n_taps, int count)
{
    const float *weights = taps->weights;
    const int *first = taps->first;

    for (int i = 0; i < count; i++, weights += n_taps) {
        const KlFloat4 *in = src + (first[i] - origin);
        Floats sums[2] = { 0 };
        int k = 0;

        UNROLLED
        for (; k + 2 * VECTOR_PIXELS <= n_taps; k += 2 * VECTOR_PIXELS) {
            Floats pair[2];

            spread_weights(pair, weights + k);
            sums[0] += (Floats)load_ints(in + k) * pair[0];
            sums[1] += (Floats)load_ints(in + k + VECTOR_PIXELS) * pair[1];
        }

        KlFloat4 sum = k > 0 ? add_pixels(sums[0] + sums[1]) : (KlFloat4){ 0 };

        for (; k < n_taps; k++)
            sum += in[k] * weights[k];
        dst[i] = sum;
    }
}

static void resample(KlFloat4 *dst, const KlFloat4 *src, int origin, const KlTaps *taps, int count)
{
#define UNROLLED_FOR(n)                                                                            \
    case n:                                                                                        \
        resample_with(dst, src, origin, taps, n, count);                                           \
        break

    /* With few taps, a loop costs as much as they do. */
    switch (taps->taps) {
        UNROLLED_FOR(2);
        UNROLLED_FOR(3);
        UNROLLED_FOR(4);
        UNROLLED_FOR(5);
        UNROLLED_FOR(6);
        UNROLLED_FOR(8);
        UNROLLED_FOR(10);
        UNROLLED_FOR(12);
        UNROLLED_FOR(14);
        UNROLLED_FOR(16);
        UNROLLED_FOR(18);
        UNROLLED_FOR(20);
    default:
        resample_with(dst, src, origin, taps, taps->taps, count);
    }
}

/* ---- Plain loops, which the compiler turns into vectors ---- */

/* Detail below this share of a value is only the blur's rounding. Amplified, it could move a flat
 * 16-bit image by a level. As in kernels/filters/gaussian.cl. */
#define LEAST_DETAIL 0x1p-18f

static void unsharp(float *restrict row, const float *restrict blur, float amount, int count)
{
    for (int i = 0; i < 4 * count; i++) {
        float detail = row[i] - blur[i];

        row[i] += detail * (fabsf(detail) > row[i] * LEAST_DETAIL ? amount : 0);
    }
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

static void widen_row(guint16 *restrict dst, const guint8 *restrict src, int count)
{
    for (int i = 0; i < 4 * count; i++)
        dst[i] = src[i] * 257;
}

/* Divides by 257 without leaving 16 bits, so that twice as many values fit a vector. */
static void narrow_row(guint8 *restrict dst, const guint16 *restrict src, int count)
{
    for (int i = 0; i < 4 * count; i++) {
        guint16 rounded = MIN(src[i], G_MAXUINT16 - 128) + 128;

        dst[i] = (guint16)(rounded - (rounded >> 8)) >> 8;
    }
}

static void change_depth(void *dst, const void *src, KlFormat format, int count)
{
    if (kl_format_depth(format) == 8)
        widen_row(dst, src, count);
    else
        narrow_row(dst, src, count);
}

extern const KlBoxOps FOR_THIS_SET(kl_box_ops);
extern const KlGaussianOps FOR_THIS_SET(kl_gaussian_ops);
extern const KlLightOps FOR_THIS_SET(kl_light_ops);

const KlRowOps FOR_THIS_SET(kl_row_ops) = {
    mix,
    mix_bytes,
    resample,
    unsharp,
    grayscale,
    change_depth,
    &FOR_THIS_SET(kl_box_ops),
    &FOR_THIS_SET(kl_gaussian_ops),
    &FOR_THIS_SET(kl_light_ops),
};
