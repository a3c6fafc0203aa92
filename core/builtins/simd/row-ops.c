/* The loops that several filters share, and the table of them all. */
#include "builtins/simd/block.h"

#include <math.h>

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
    resample,
    unsharp,
    grayscale,
    change_depth,
    &FOR_THIS_SET(kl_box_ops),
    &FOR_THIS_SET(kl_gaussian_ops),
    &FOR_THIS_SET(kl_light_ops),
};
