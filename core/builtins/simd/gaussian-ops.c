/* The Gaussian's loops. A fold is a convolution with symmetric weights: the two rows that share a
 * weight are added first, which halves the multiplying. */
#include "builtins/simd/block.h"

/* Calls @function with @radius as a constant first argument, if it is one that the slider gives, so
 * that the taps unroll. */
#define WITH_RADIUS(function, radius, ...)                                                         \
    ((radius) == 2    ? function(2, __VA_ARGS__)                                                   \
     : (radius) == 3  ? function(3, __VA_ARGS__)                                                   \
     : (radius) == 4  ? function(4, __VA_ARGS__)                                                   \
     : (radius) == 5  ? function(5, __VA_ARGS__)                                                   \
     : (radius) == 6  ? function(6, __VA_ARGS__)                                                   \
     : (radius) == 7  ? function(7, __VA_ARGS__)                                                   \
     : (radius) == 8  ? function(8, __VA_ARGS__)                                                   \
     : (radius) == 9  ? function(9, __VA_ARGS__)                                                   \
     : (radius) == 10 ? function(10, __VA_ARGS__)                                                  \
                      : function(radius, __VA_ARGS__))

/* ---- Opaque bytes, in 16-bit fixed point: a vector holds twice as many as of floats ---- */

enum {
    /* Two levels with this many bits after the point still add up within a signed short. */
    FRACTION_BITS = 6,
    SHORTS_PIXELS = 2 * VECTOR_PIXELS,
    STEP_PIXELS = 4 * SHORTS_PIXELS,
};

INLINE Ints load_some_bytes(const guint32 *from, int count)
{
    Ints v = { 0 };

    if (count >= (int)(sizeof v / sizeof *from)) {
        memcpy(&v, from, sizeof v);
        return v;
    }
    for (int i = 0; i < count; i++)
        v[i] = (int)from[i];
    return v;
}

INLINE void fold_bytes_step(guint64 *dst, const void *const *middle, const gint16 *weights,
                            int radius, int x, int count)
{
    Shorts sums[4] = { 0 };

    UNROLLED
    for (int k = 0; k <= radius; k++) {
        UNROLLED
        for (int i = 0; i < 4; i += 2) {
            int done = i * SHORTS_PIXELS;
            Shorts both[2];

            add_bytes(both, load_some_bytes((const guint32 *)middle[-k] + x + done, count - done),
                      load_some_bytes((const guint32 *)middle[k] + x + done, count - done),
                      FRACTION_BITS);
            sums[i] += times_fraction(both[0], weights[k]);
            sums[i + 1] += times_fraction(both[1], weights[k]);
        }
    }
    store_added_bytes(dst + x, sums);
    store_added_bytes(dst + x + 2 * (gsize)SHORTS_PIXELS, sums + 2);
}

/* The last step overlaps the one before, so only a very short row needs a partial one. */
INLINE void fold_bytes_with(int radius, guint64 *dst, const void *const *middle,
                            const gint16 *weights, int count, KlAhead ahead)
{
    for (int x = 0; x < count; x += STEP_PIXELS) {
        fetch_ahead(ahead, x);
        fold_bytes_step(dst, middle, weights, radius, MIN(x, count - STEP_PIXELS), STEP_PIXELS);
    }
}

static void fold_bytes(guint64 *dst, const void *const *middle, const gint16 *weights, int radius,
                       int count, KlAhead ahead)
{
    if (count < STEP_PIXELS)
        fold_bytes_step(dst, middle, weights, radius, 0, count);
    else
        WITH_RADIUS(fold_bytes_with, radius, dst, middle, weights, count, ahead);
}

INLINE void fold_shorts_step(guint32 *dst, const guint64 *src, const gint16 *weights, int radius)
{
    Shorts half = (Shorts){ 0 } + (1 << (FRACTION_BITS - 1));
    Shorts sums[4] = { half, half, half, half };

    UNROLLED
    for (int k = 0; k <= radius; k++) {
        UNROLLED
        for (gsize i = 0; i < 4; i++) {
            const guint64 *at = src + i * SHORTS_PIXELS;

            sums[i] +=
                times_fraction((Shorts)load_ints(at - k) + (Shorts)load_ints(at + k), weights[k]);
        }
    }
    UNROLLED
    for (gsize i = 0; i < 4; i += 2)
        store_ints(dst + i * SHORTS_PIXELS,
                   to_bytes(sums[i] >> FRACTION_BITS, sums[i + 1] >> FRACTION_BITS));
}

INLINE void fold_shorts_with(int radius, guint32 *dst, const guint64 *src, const gint16 *weights,
                             int count, KlAhead ahead)
{
    guint32 last[STEP_PIXELS] = { 0 };

    for (int x = 0; x < count; x += STEP_PIXELS) {
        fetch_ahead(ahead, x);
        fold_shorts_step(x + STEP_PIXELS <= count ? dst + x : last, src + x, weights, radius);
    }
    memcpy(dst + count - count % STEP_PIXELS, last, count % STEP_PIXELS * sizeof *dst);
}

static void fold_shorts(guint32 *dst, const guint64 *src, const gint16 *weights, int radius,
                        int count, KlAhead ahead)
{
    WITH_RADIUS(fold_shorts_with, radius, dst, src, weights, count, ahead);
}

/* ---- Any format, in floats ---- */

INLINE void load_as(KlFormat format, KlFloat4 *dst, const guint8 *src, int count)
{
    gsize bytes = kl_format_pixel_bytes(format);
    Floats block[4];
    int x = 0;

    for (; x + BLOCK_PIXELS <= count; x += BLOCK_PIXELS) {
        load_block(block, src + x * bytes, format, BLOCK_PIXELS);
        store_block(dst + x, block, KL_FORMAT_FLOAT, BLOCK_PIXELS);
    }
    if (x < count) {
        load_block(block, src + x * bytes, format, count - x);
        store_block(dst + x, block, KL_FORMAT_FLOAT, count - x);
    }
}

static void load(KlFloat4 *dst, const void *src, KlFormat format, int count)
{
    WITH_FORMAT(load_as, format, dst, src, count);
}

INLINE Floats vector_at(const KlFloat4 *row, int x, int i)
{
    return (Floats)load_ints(row + x + (gsize)i * VECTOR_PIXELS);
}

/* Taps a whole vector apart read mostly the same vectors. Taken one after the other, and unrolled,
 * they find those still in registers. */
INLINE void across_with(int radius, KlFloat4 *dst, const KlFloat4 *src, const float *weights,
                        int count, KlAhead ahead)
{
    for (int x = 0; x < count; x += BLOCK_PIXELS, src += BLOCK_PIXELS) {
        Floats sums[4];

        fetch_ahead(ahead, x);
        UNROLLED
        for (int i = 0; i < 4; i++)
            sums[i] = vector_at(src, 0, i) * weights[0];
        UNROLLED
        for (int first = VECTOR_PIXELS; first > 0; first--) {
            UNROLLED
            for (int k = first; k <= radius; k += VECTOR_PIXELS) {
                UNROLLED
                for (int i = 0; i < 4; i++)
                    sums[i] += (vector_at(src, -k, i) + vector_at(src, k, i)) * weights[k];
            }
        }
        store_block(dst + x, sums, KL_FORMAT_FLOAT, BLOCK_PIXELS);
    }
}

static void fold_across(KlFloat4 *dst, const KlFloat4 *src, const float *weights, int radius,
                        int count, KlAhead ahead)
{
    WITH_RADIUS(across_with, radius, dst, src, weights, count, ahead);
}

/* Two blocks at once, so that eight sums are in flight. */
INLINE void down_blocks(KlFormat format, guint8 *dst, const KlFloat4 *const *middle,
                        const float *weights, int radius, int x, int count)
{
    gsize bytes = kl_format_pixel_bytes(format);
    Floats sums[8];

    UNROLLED
    for (int i = 0; i < 8; i++)
        sums[i] = vector_at(middle[0], x, i) * weights[0];
    for (int k = 1; k <= radius; k++) {
        UNROLLED
        for (int i = 0; i < 8; i++)
            sums[i] += (vector_at(middle[-k], x, i) + vector_at(middle[k], x, i)) * weights[k];
    }
    store_block(dst + x * bytes, sums, format, count);
    if (count > BLOCK_PIXELS)
        store_block(dst + (x + BLOCK_PIXELS) * bytes, sums + 4, format, count - BLOCK_PIXELS);
}

INLINE void down_as(KlFormat format, void *dst, const KlFloat4 *const *middle, const float *weights,
                    int radius, int count, KlAhead ahead)
{
    int x = 0;

    for (; x + 2 * BLOCK_PIXELS <= count; x += 2 * BLOCK_PIXELS) {
        fetch_ahead(ahead, x);
        fetch_ahead(ahead, x + BLOCK_PIXELS);
        down_blocks(format, dst, middle, weights, radius, x, 2 * BLOCK_PIXELS);
    }
    if (x < count)
        down_blocks(format, dst, middle, weights, radius, x, count - x);
}

static void fold_down(void *dst, KlFormat format, const KlFloat4 *const *middle,
                      const float *weights, int radius, int count, KlAhead ahead)
{
    WITH_FORMAT(down_as, format, dst, middle, weights, radius, count, ahead);
}

/* ---- To the coarse image and back ---- */

/* Four rows of sums fill the registers with only half a block, from vector @first on. */
INLINE void shrink_half(KlFormat format, const KlShrink *job, int x, int first, int count)
{
    gsize offset = x * kl_format_pixel_bytes(format);
    Floats sums[4][2] = { 0 };

    UNROLLED
    for (int j = 0; j < 3; j++) {
        sums[j][0] = vector_at(job->sums[j], x, first);
        sums[j][1] = vector_at(job->sums[j], x, first + 1);
    }
    for (int k = 0; k < job->factor; k++) {
        Floats block[4];

        if (first == 0)
            __builtin_prefetch((const guint8 *)job->rows[k + job->factor] + offset);
        load_block(block, (const guint8 *)job->rows[k] + offset, format, count);
        UNROLLED
        for (int j = 0; j < 4; j++) {
            sums[j][0] += block[first] * job->weights[k][j];
            sums[j][1] += block[first + 1] * job->weights[k][j];
        }
    }
    UNROLLED
    for (int j = 0; j < 4; j++) {
        store_ints(job->sums[j] + x + (gsize)first * VECTOR_PIXELS, (Ints)sums[j][0]);
        store_ints(job->sums[j] + x + (gsize)(first + 1) * VECTOR_PIXELS, (Ints)sums[j][1]);
    }
}

INLINE void shrink_as(KlFormat format, KlShrink job, int count)
{
    int x = 0;

    for (; x + BLOCK_PIXELS <= count; x += BLOCK_PIXELS) {
        shrink_half(format, &job, x, 0, BLOCK_PIXELS);
        shrink_half(format, &job, x, 2, BLOCK_PIXELS);
    }
    if (x < count) {
        shrink_half(format, &job, x, 0, count - x);
        shrink_half(format, &job, x, 2, count - x);
    }
}

static void shrink_down(const KlShrink *job, KlFormat format, int count)
{
    WITH_FORMAT(shrink_as, format, *job, count);
}

/* A vector takes neighbouring taps of one output, and its pixels are added up at the end. */
static void shrink_across(KlFloat4 *dst, const KlFloat4 *src, const KlFloat4 *weights, int factor,
                          int count)
{
    for (int x = 0; x < count; x += 8) {
        Floats sums[8] = { 0 };

        for (int k = 0; k < 4 * factor; k += VECTOR_PIXELS) {
            UNROLLED
            for (int i = 0; i < 8; i++)
                sums[i] += vector_at(src + k, (x + i) * factor, 0) * vector_at(weights, k, 0);
        }
        UNROLLED
        for (int i = 0; i < 8; i++)
            dst[x + i] = add_pixels(sums[i]);
    }
}

/* A vector takes neighbouring outputs, which are all made from the same four coarse pixels. With an
 * odd factor it makes one too many, which the next overwrites. */
static void enlarge_across(KlFloat4 *dst, const KlFloat4 *src, const KlFloat4 *spline, int factor,
                           int count)
{
    for (int i = (factor - 1) / VECTOR_PIXELS * VECTOR_PIXELS; i >= 0; i -= VECTOR_PIXELS) {
        Floats all = vector_at(spline, i, 0);
        Floats weights[4] = { SPREAD(all, 0), SPREAD(all, 1), SPREAD(all, 2), SPREAD(all, 3) };
        Floats a = repeat_pixel(src);
        Floats b = repeat_pixel(src + 1);
        Floats c = repeat_pixel(src + 2);

        UNROLLED
        for (gsize x = 0; x < (gsize)count; x++) {
            Floats d = repeat_pixel(src + x + 3);

            store_ints(dst + x * factor + i,
                       (Ints)(a * weights[0] + b * weights[1] + c * weights[2] + d * weights[3]));
            a = b;
            b = c;
            c = d;
        }
    }
}

INLINE void enlarge_block(KlFormat format, guint8 *dst, const KlFloat4 *const *rows,
                          KlFloat4 weights, int x, int count)
{
    Floats sums[4] = { 0 };

    UNROLLED
    for (int k = 0; k < 4; k++) {
        UNROLLED
        for (int i = 0; i < 4; i++)
            sums[i] += vector_at(rows[k], x, i) * weights[k];
    }
    store_block(dst + x * kl_format_pixel_bytes(format), sums, format, count);
}

INLINE void enlarge_as(KlFormat format, void *dst, const KlFloat4 *const *from, KlFloat4 weights,
                       int count, KlAhead ahead)
{
    const KlFloat4 *rows[4] = { from[0], from[1], from[2], from[3] };
    int x = 0;

    for (; x + BLOCK_PIXELS <= count; x += BLOCK_PIXELS) {
        fetch_ahead(ahead, x);
        enlarge_block(format, dst, rows, weights, x, BLOCK_PIXELS);
    }
    if (x < count)
        enlarge_block(format, dst, rows, weights, x, count - x);
}

static void enlarge_down(void *dst, KlFormat format, const KlFloat4 *const *rows, KlFloat4 weights,
                         int count, KlAhead ahead)
{
    WITH_FORMAT(enlarge_as, format, dst, rows, weights, count, ahead);
}

const KlGaussianOps FOR_THIS_SET(kl_gaussian_ops) = {
    fold_bytes,  fold_shorts,   load,           fold_across,  fold_down,
    shrink_down, shrink_across, enlarge_across, enlarge_down,
};
