/* The box blur's running sums. They are whole numbers, held exactly, so sliding never drifts. */
#include "builtins/simd/block.h"

/* ---- In 32-bit integers ---- */

/* Colour x alpha in 16 bits would fill a sum by itself, so its low and high halves are summed
 * apart, in two planes. */
INLINE int count_planes(KlFormat format)
{
    return format == KL_FORMAT_ALPHA16 ? 2 : 1;
}

INLINE KlFloat4 *sums_at(const KlBoxSums *sums, int plane, int x)
{
    return (KlFloat4 *)sums->planes[plane] + x;
}

/* With alpha, these are colour x alpha and alpha x alpha's maximum. */
INLINE void load_terms(Uints planes[2][4], const void *from, KlFormat format, int count)
{
    Uints max = (Uints){ ALPHA_LANES } & kl_format_max(format);
    Ints raw[4];

    load_raw(raw, from, format, count);
    UNROLLED
    for (int i = 0; i < 4; i++) {
        Uints v = (Uints)raw[i];

        if (!kl_format_is_opaque(format))
            v = (v | max) * SPREAD(v, 3);
        planes[0][i] = count_planes(format) == 2 ? v & 0xffff : v;
        planes[1][i] = v >> 16;
    }
}

INLINE void slide_block(KlFormat format, const KlBoxSums *sums, int x, const void *entering,
                        const void *leaving, int count)
{
    Uints in[2][4];
    Uints out[2][4];

    load_terms(in, entering, format, count);
    load_terms(out, leaving, format, count);
    UNROLLED
    for (int p = 0; p < count_planes(format); p++) {
        UNROLLED
        for (int i = 0; i < 4; i++) {
            void *at = sums_at(sums, p, x + i * VECTOR_PIXELS);

            store_ints(at, (Ints)((Uints)load_ints(at) + in[p][i] - out[p][i]));
        }
    }
}

INLINE void slide_ints(KlFormat format, KlBoxSums sums, int first, const guint8 *entering,
                       const guint8 *leaving, int count, KlAhead ahead, KlAhead more)
{
    gsize bytes = kl_format_pixel_bytes(format);
    int x = 0;

    for (; x + BLOCK_PIXELS <= count; x += BLOCK_PIXELS) {
        fetch_ahead(ahead, x);
        fetch_ahead(more, x);
        slide_block(format, &sums, first + x, entering + x * bytes, leaving + x * bytes,
                    BLOCK_PIXELS);
    }
    if (x < count)
        slide_block(format, &sums, first + x, entering + x * bytes, leaving + x * bytes, count - x);
}

/* Processors convert only signed integers, so a @large sum, which may need the top bit, takes more.
 */
INLINE Floats sum_to_floats(Uints sum, gboolean large)
{
    Floats v = to_floats((Ints)sum);

    return large ? v + choose((Ints)sum < 0, (Floats){ 0 } + 0x1p32f, (Floats){ 0 }) : v;
}

/* Each pixel of a window is the sum of its own box. */
typedef struct {
    Uints planes[2];
    float scale;
    gboolean large;
} Window;

/* To move on by a vector, every pixel takes as many steps as the vector has pixels, so that none
 * waits for its neighbour. */
INLINE void mean_block(KlFormat format, Floats block[4], const KlBoxSums *sums, int x,
                       Window *window)
{
    UNROLLED
    for (int i = 0; i < 4; i++, x += VECTOR_PIXELS) {
        UNROLLED
        for (int p = 0; p < count_planes(format); p++) {
            UNROLLED
            for (int step = 1; step <= VECTOR_PIXELS; step++)
                window->planes[p] += (Uints)load_ints(sums_at(sums, p, x - step) + sums->side) -
                                     (Uints)load_ints(sums_at(sums, p, x - step));
        }
        block[i] = sum_to_floats(window->planes[0], window->large);
        if (count_planes(format) == 2)
            block[i] += sum_to_floats(window->planes[1], window->large) * 0x1p16f;
        block[i] *= window->scale;
    }
}

INLINE void mean_ints(KlFormat format, guint8 *dst, KlBoxSums sums, gboolean large, int count,
                      KlAhead ahead)
{
    gsize bytes = kl_format_pixel_bytes(format);
    double unit = kl_format_is_opaque(format) ? 1 : kl_format_max(format);
    Window window = { .scale = (float)(1 / (unit * sums.side * sums.side)), .large = large };
    Floats block[4];
    int x = 0;

    for (int k = 0; k < sums.side; k++) {
        for (int p = 0; p < count_planes(format); p++)
            window.planes[p] += (Uints)load_ints(sums_at(&sums, p, k - VECTOR_PIXELS));
    }
    /* Each block is stored a turn late, so that its slow division has other work beside it. */
    mean_block(format, block, &sums, 0, &window);
    for (; x + BLOCK_PIXELS < count; x += BLOCK_PIXELS) {
        Floats factors = find_factors(block, format);
        Floats next[4];

        fetch_ahead(ahead, x);
        mean_block(format, next, &sums, x + BLOCK_PIXELS, &window);
        store_with_factors(dst + x * bytes, block, factors, format, BLOCK_PIXELS);
        UNROLLED
        for (int i = 0; i < 4; i++)
            block[i] = next[i];
    }
    store_block(dst + x * bytes, block, format, count - x);
}

/* ---- In doubles, for the widest boxes, whose sums need up to 54 bits, and for floats ---- */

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

/* Floats have fractions of any length. Being added to this cuts them to 25 bits, which a double
 * has room for beside the sum of a column. */
#define FLOAT_TERM 0x1p27

static void slide_floats(Double4 *sums, const KlFloat4 *entering, const KlFloat4 *leaving,
                         int count)
{
    for (int x = 0; x < count; x++)
        sums[x] += (__builtin_convertvector(entering[x], Double4) + FLOAT_TERM) -
                   (__builtin_convertvector(leaving[x], Double4) + FLOAT_TERM);
}

INLINE void slide_doubles(KlFormat format, Double4 *sums, const guint8 *entering,
                          const guint8 *leaving, int count)
{
    gsize pixel_bytes = kl_format_pixel_bytes(format);

    for (int x = 0; x < count; x += BLOCK_PIXELS) {
        add_whole(sums + x, entering + x * pixel_bytes, format, 1, count - x);
        add_whole(sums + x, leaving + x * pixel_bytes, format, -1, count - x);
    }
}

INLINE void mean_doubles(KlFormat format, guint8 *dst, const Double4 *sums, int side, int count)
{
    /* Past 2^53 a double would round, so the rare box that could get there loses two low bits of
     * each column first, by being added to a number too large to have them. */
    double coarse = side > 1400 ? 0x1p54 : 0;
    double scale = 1.0 / side / side / kl_format_max(format);
    Double4 window = { 0 };

    /* Any box of floats could, but the bits that it loses are far below the faintest pixel's. */
    if (format == KL_FORMAT_FLOAT) {
        coarse = 2.0 * G_MAXUINT16 * side * side;
        scale = 1.0 / side / side;
    }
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

static void slide(const KlBoxSums *sums, int first, const void *entering, const void *leaving,
                  int count, const KlAhead ahead[2])
{
    if (sums->format == KL_FORMAT_FLOAT)
        slide_floats((Double4 *)sums->planes[0] + first, entering, leaving, count);
    else if (!kl_box_needs_doubles(sums))
        WITH_FORMAT(slide_ints, sums->format, *sums, first, entering, leaving, count, ahead[0],
                    ahead[1]);
    else
        WITH_FORMAT(slide_doubles, sums->format, (Double4 *)sums->planes[0] + first, entering,
                    leaving, count);
}

static void mean(void *dst, const KlBoxSums *sums, int count, KlAhead ahead)
{
    gint64 most = (gint64)sums->side * sums->side *
                  (sums->format == KL_FORMAT_OPAQUE8 ? G_MAXUINT8 : G_MAXUINT16);

    if (kl_box_needs_doubles(sums))
        WITH_FORMAT(mean_doubles, sums->format, dst, sums->planes[0], sums->side, count);
    else if (most <= G_MAXINT32)
        WITH_FORMAT(mean_ints, sums->format, dst, *sums, FALSE, count, ahead);
    else
        WITH_FORMAT(mean_ints, sums->format, dst, *sums, TRUE, count, ahead);
}

const KlBoxOps FOR_THIS_SET(kl_box_ops) = { slide, mean };
