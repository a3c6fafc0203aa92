/* Compiled once for each instruction set. The transforms are those of the points 0, 1, -1, 2,
 * -1/2 and ∞, which lose fewer digits than the usual ones with -2. */
#include "nn/simd/winograd.h"

#include "nn/simd/lanes.h"

#include <string.h>

enum {
    TILE = KL_WINOGRAD_TILE,
    SPAN = KL_WINOGRAD_SPAN,
    TERMS = KL_WINOGRAD_TERMS,
    BATCH_SUMS = 12,  /* the most tiles whose sums are in registers */
    LINE_FLOATS = 16, /* of the cache */
};

/* The tiles of a batch that lie side by side. */
typedef struct {
    int image, x, y; /* of its first output */
    int count;
} Strip;

static int vectors_for(int channels)
{
    return (channels + LANES - 1) / LANES;
}

static Strip strip_at(const KlWinograd *self, int tile, int end)
{
    int row = tile / self->tiles_across;
    int column = tile % self->tiles_across;

    return (Strip){ row / self->tiles_down, column * TILE, row % self->tiles_down * TILE,
                    MIN(end - tile, self->tiles_across - column) };
}

/* @channel is the first of a vector, if the features are blocked. */
INLINE float *address(const KlFeatures *f, int image, int channel, int x, int y)
{
    return f->data + ((gsize)image * f->channels + channel) * f->height * f->width +
           ((gsize)y * f->width + x) * (f->blocked ? LANES : 1);
}

/* ---- The weights ---- */

/* The vectors of outputs in the next panel, when @left remain. One alone would be slow. */
static int panel_vectors(int left)
{
    return left == 4 ? 2 : MIN(left, 3);
}

INLINE void spread_taps(Floats *to, gsize to_step, const Floats *g, gsize step)
{
    Floats ends = g[0] + g[2 * step];

    to[0] = g[0];
    to[to_step] = (ends + g[step]) / -3;
    to[2 * to_step] = (ends - g[step]) / 3;
    to[3 * to_step] = (g[0] + 2 * g[step] + 4 * g[2 * step]) / 15;
    to[4 * to_step] = (g[0] - 0.5f * g[step] + 0.25f * g[2 * step]) / -0.9375f;
    to[5 * to_step] = g[2 * step];
}

static void transform_weights(const KlWinograd *self, const float *kernels)
{
    gsize inputs = self->input.channels;
    int vectors = vectors_for(self->output.channels);
    gsize term = inputs * vectors;

    for (int first = 0, width; first < vectors; first += width) {
        width = panel_vectors(vectors - first);
        for (gsize i = 0; i < inputs * width; i++) {
            int output = (first + (int)(i % width)) * LANES;
            Floats taps[9] = { 0 }, rows[3][SPAN];

            transpose((float *)taps, LANES, kernels + (output * inputs + i / width) * 9, inputs * 9,
                      MIN(LANES, self->output.channels - output), 9);
            for (gsize y = 0; y < 3; y++)
                spread_taps(rows[y], 1, taps + 3 * y, 1);
            for (gsize x = 0; x < SPAN; x++)
                spread_taps((Floats *)self->weights + x * term + first * inputs + i, SPAN * term,
                            (Floats *)rows + x, SPAN);
        }
    }
}

/* ---- From pixels to terms ---- */

/* All but the second term are made of differences. They are exactly 0 where the picture is flat, so
 * it stays flat, and an instance norm finds no rounding errors there to magnify. */
INLINE void spread_inputs(Floats *to, gsize to_step, const Floats *from, gsize step)
{
    Floats d0 = from[0], d1 = from[step], d2 = from[2 * step];
    Floats d3 = from[3 * step], d4 = from[4 * step], d5 = from[5 * step];
    Floats even = d4 - d2, odd = d3 - d1;

    to[0] = even - (d2 - d0) - 1.5f * odd;
    to[to_step] = even + odd - 1.5f * (d3 + d2);
    to[2 * to_step] = even - odd - 1.5f * (d3 - d2);
    to[3 * to_step] = even + 0.5f * odd;
    to[4 * to_step] = even - 2 * odd;
    to[5 * to_step] = (d5 - d3) - odd - 1.5f * even;
}

static void transform_inputs(Floats *terms, gsize term, const Floats *pixels, gsize stride,
                             int count)
{
    for (int tile = 0; tile < count; tile++, terms++, pixels += TILE) {
        Floats rows[SPAN * SPAN];
        Floats *to = terms;

        for (gsize y = 0; y < SPAN; y++)
            spread_inputs(rows + y * SPAN, 1, pixels + y * stride, 1);
        for (gsize x = 0; x < SPAN; x++, to += term)
            spread_inputs(to, SPAN * term, rows + x, SPAN);
    }
}

/* Copies the inputs under @strip, with the padding. Where its tiles jut out of the output, the last
 * input that matters is repeated, so that a flat picture stays flat there too. */
static void copy_inputs(const KlWinograd *self, Floats *patch, Strip strip, int channel)
{
    const KlFeatures *input = &self->input;
    int width = strip.count * TILE + 2;
    int needed = MIN(width, self->output.width + 2 - strip.x);
    int left = strip.x - self->left;
    int first = MAX(-left, 0), end = MIN(needed, input->width - left);
    int lanes = MIN(LANES, input->channels - channel);

    for (int row = 0; row < SPAN; row++, patch += width) {
        int y = MIN(strip.y + row, self->output.height + 1) - self->top;

        if (y < 0 || y >= input->height || first >= end) {
            memset(patch, 0, width * sizeof *patch);
            continue;
        }

        const float *from = address(input, strip.image, channel, left + first, y);

        if (first > 0 || end < needed || lanes < LANES)
            memset(patch, 0, width * sizeof *patch);
        if (input->blocked)
            memcpy(patch + first, from, (end - first) * sizeof *patch);
        else
            transpose((float *)(patch + first), LANES, from, (gsize)input->height * input->width,
                      lanes, end - first);
        for (int x = needed; x < width; x++)
            patch[x] = patch[needed - 1];
    }
}

static void read_strip(const KlWinograd *self, Strip strip, Floats *terms, gsize term,
                       Floats *patch)
{
    const KlFeatures *input = &self->input;
    int width = strip.count * TILE + 2;
    int x = strip.x - self->left, y = strip.y - self->top;
    gboolean in_place = input->blocked && x >= 0 && y >= 0 && x + width <= input->width &&
                        y + SPAN <= input->height;

    for (int channel = 0; channel < input->channels; channel += LANES, terms += self->batch) {
        if (in_place) {
            transform_inputs(terms, term, (Floats *)address(input, strip.image, channel, x, y),
                             input->width, strip.count);
        } else {
            copy_inputs(self, patch, strip, channel);
            transform_inputs(terms, term, patch, width, strip.count);
        }
    }
}

/* ---- The products. A term is [channel / LANES][tile], of vectors. ---- */

INLINE void multiply_tiles(const KlWinograd *self, Floats *results, const Floats *term,
                           const Floats *weights, int tiles, int vectors)
{
    Floats sums[BATCH_SUMS][3];
    gsize batch = self->batch;

    UNROLLED
    for (int t = 0; t < tiles; t++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sums[t][v] = (Floats){ 0 };
    }
    for (int left = self->input.channels; left > 0; left -= LANES, term += batch) {
        const float *input = (const float *)term, *end = input + MIN(left, LANES);

        _Pragma("GCC unroll 1") do
        {
            UNROLLED
            for (gsize t = 0; t < (gsize)tiles; t++) {
                UNROLLED
                for (int v = 0; v < vectors; v++)
                    sums[t][v] += input[t * LANES] * weights[v];
            }
            weights += vectors;
        }
        while (++input < end)
            ;
    }
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        UNROLLED
        for (int t = 0; t < tiles; t++)
            results[v * batch + t] = sums[t][v];
    }
}

INLINE void multiply_panel(const KlWinograd *self, Floats *results, const Floats *term,
                           const Floats *weights, int tiles, int vectors)
{
    int most = MIN(SUMS / vectors, BATCH_SUMS), t = 0;

    for (; t + most <= tiles; t += most)
        multiply_tiles(self, results + t, term + t, weights, most, vectors);
    for (; most > 4 && t + 4 <= tiles; t += 4)
        multiply_tiles(self, results + t, term + t, weights, 4, vectors);
    for (; t + 2 <= tiles; t += 2)
        multiply_tiles(self, results + t, term + t, weights, 2, vectors);
    if (t < tiles)
        multiply_tiles(self, results + t, term + t, weights, 1, vectors);
}

static void multiply_term(const KlWinograd *self, Floats *results, const Floats *term, int index,
                          int tiles)
{
    gsize inputs = self->input.channels;
    int vectors = vectors_for(self->output.channels);
    const Floats *weights = (const Floats *)self->weights + index * inputs * vectors;

    for (int width; vectors > 0; vectors -= width) {
        width = panel_vectors(vectors);
        if (width == 3)
            multiply_panel(self, results, term, weights, tiles, 3);
        else if (width == 2)
            multiply_panel(self, results, term, weights, tiles, 2);
        else
            multiply_panel(self, results, term, weights, tiles, 1);
        weights += inputs * width;
        results += (gsize)self->batch * width;
    }
}

/* ---- From sums to pixels ---- */

INLINE void collect_sums(Floats to[TILE], const Floats *from, gsize step)
{
    Floats sum = from[step] + from[2 * step], gap = from[step] - from[2 * step];
    Floats at_two = from[3 * step], at_half = from[4 * step];

    to[0] = from[0] + sum + (at_two + at_half);
    to[1] = gap + 2 * at_two - 0.5f * at_half;
    to[2] = sum + 4 * at_two + 0.25f * at_half;
    to[3] = gap + from[5 * step] + 8 * at_two - 0.125f * at_half;
}

/* Applies the activation too, if it is leaky or only sets bounds. */
INLINE void transform_sums(const KlWinograd *self, Floats *pixels, gsize stride, const Floats *sums,
                           gsize term, int count, int channel, gboolean leaky)
{
    KlBounds bounds = kl_activation_bounds(self->activation);
    Floats bias = *(const Floats *)(self->bias + channel);
    Floats slopes = *(const Floats *)(self->slopes + channel);

    for (int tile = 0; tile < count; tile++, sums++, pixels += TILE) {
        Floats columns[SPAN * TILE];

        for (gsize x = 0; x < SPAN; x++)
            collect_sums(columns + x * TILE, sums + x * term, SPAN * term);
        for (gsize y = 0; y < TILE; y++) {
            Floats row[TILE];

            collect_sums(row, columns + y, TILE);
            for (int x = 0; x < TILE; x++) {
                Floats v = row[x] + bias;

                pixels[y * stride + x] = leaky ? choose(v < 0, v * slopes, v)
                                               : clip(v, repeat(bounds.low), repeat(bounds.high));
            }
        }
    }
}

static void finish_tiles(const KlWinograd *self, Floats *pixels, gsize stride, const Floats *sums,
                         gsize term, int count, int channel)
{
    if (self->activation.kind == KL_ACTIVATION_LEAKY_RELU) {
        transform_sums(self, pixels, stride, sums, term, count, channel, TRUE);
        return;
    }
    transform_sums(self, pixels, stride, sums, term, count, channel, FALSE);
    for (int y = 0; y < TILE && !kl_activation_only_bounds(self->activation); y++) {
        float *row = (float *)(pixels + y * stride);

        self->element_ops->activate(row, row, count * TILE * LANES, 1, 0, self->activation);
    }
}

static void write_strip(const KlWinograd *self, Strip strip, const Floats *sums, gsize term,
                        Floats *patch)
{
    const KlFeatures *output = &self->output;
    gsize stride = (gsize)strip.count * TILE;
    int width = MIN(strip.count * TILE, output->width - strip.x);
    int rows = MIN(TILE, output->height - strip.y);

    for (int channel = 0; channel < output->channels; channel += LANES, sums += self->batch) {
        if (output->blocked && width == strip.count * TILE && rows == TILE) {
            finish_tiles(self, (Floats *)address(output, strip.image, channel, strip.x, strip.y),
                         output->width, sums, term, strip.count, channel);
            continue;
        }
        finish_tiles(self, patch, stride, sums, term, strip.count, channel);
        for (int y = 0; y < rows; y++) {
            float *to = address(output, strip.image, channel, strip.x, strip.y + y);

            if (output->blocked)
                memcpy(to, patch + y * stride, width * sizeof *patch);
            else
                transpose(to, (gsize)output->height * output->width, (float *)(patch + y * stride),
                          LANES, width, MIN(LANES, output->channels - channel));
        }
    }
}

/* ---- Prefetching. A batch touches more rows than the processor can follow by itself, so they are
 * asked for bit by bit during the products, which leave the memory idle. ---- */

typedef struct {
    const float *row;
    gsize row_stride, plane_stride;
    int floats, rows, row_index; /* in a plane */
    int left, each;              /* rows in all, and for each term */
} Fetcher;

static Fetcher fetcher_for(const KlFeatures *f, Strip strip, int x, int y, int side)
{
    int depth = f->blocked ? LANES : 1;
    gsize plane = (gsize)f->height * f->width;

    x = CLAMP(x, 0, f->width - 1);
    y = CLAMP(y, 0, f->height - 1);

    int rows = MIN(side, f->height - y);
    int all = f->width > 2 * LINE_FLOATS ? f->channels / depth * rows : 0;

    return (Fetcher){ address(f, strip.image, 0, x, y),
                      (gsize)f->width * depth,
                      plane * depth,
                      MIN((strip.count - 1) * TILE + side, f->width - x) * depth,
                      rows,
                      .left = all,
                      .each = (all + TERMS - 1) / TERMS };
}

INLINE void fetch_some(Fetcher *f)
{
    for (int i = 0; i < f->each && f->left > 0; i++, f->left--) {
        if (f->row_index == f->rows) {
            f->row += f->plane_stride;
            f->row_index = 0;
        }

        const float *row = f->row + f->row_index++ * f->row_stride;

        for (int x = 0; x < f->floats; x += LINE_FLOATS)
            __builtin_prefetch(row + x, 0, 2);
        __builtin_prefetch(row + f->floats - 1, 0, 2);
    }
}

/* The sums of each term take the place of the term before it, which halves the memory. */
static void convolve(const KlWinograd *self, int first, float *scratch)
{
    gsize term = kl_winograd_term_floats(self, LANES) / LANES;
    Floats *sums = (Floats *)scratch, *terms = sums + term, *patch = terms + TERMS * term;
    int end = MIN(first + self->batch, self->tiles);
    Strip strip = strip_at(self, first, end);
    Strip next = end < self->tiles ? strip_at(self, end, end + self->batch) : strip;
    Fetcher outputs = fetcher_for(&self->output, strip, strip.x, strip.y, TILE);
    Fetcher inputs = fetcher_for(&self->input, next, next.x - self->left, next.y - self->top, SPAN);

    for (int tile = first; tile < end; tile += strip.count) {
        strip = strip_at(self, tile, end);
        read_strip(self, strip, terms + (tile - first), term, patch);
    }
    for (int i = 0; i < TERMS; i++) {
        fetch_some(&outputs);
        fetch_some(&inputs);
        multiply_term(self, sums + i * term, terms + i * term, i, end - first);
    }
    for (int tile = first; tile < end; tile += strip.count) {
        strip = strip_at(self, tile, end);
        write_strip(self, strip, sums + (tile - first), term, patch);
    }
}

const KlWinogradOps FOR_THIS_SET(kl_winograd_ops) = { transform_weights, convolve };
