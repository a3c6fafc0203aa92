/* 3 x 3 convolution by Winograd's F(4 x 4, 3 x 3), with a quarter of the multiplications.
 *
 * The output is cut into tiles of 4 x 4. The 6 x 6 inputs under a tile, and each kernel, are
 * transformed into 36 terms. Convolving is then multiplying term by term, which over all channels
 * and several tiles is a matrix product for each term. A last transform turns 36 sums into a tile.
 *
 * A vector holds neighbouring channels of one pixel, so the size of the picture does not matter. */
#pragma once

#include "nn/simd/bounds.h"
#include "nn/simd/element-ops.h"

#define KL_WINOGRAD_TILE 4
#define KL_WINOGRAD_SPAN 6
#define KL_WINOGRAD_TERMS (KL_WINOGRAD_SPAN * KL_WINOGRAD_SPAN)

/* A stack of pictures. It is [image][channel][y][x], or if it is @blocked,
 * [image][channel / lanes][y][x][channel % lanes]. */
typedef struct {
    float *data;
    int channels, height, width;
    gboolean blocked;
} KlFeatures;

typedef struct {
    KlFeatures input, output;
    int left, top;                       /* the padding */
    int tiles_across, tiles_down, tiles; /* the last is through all images */
    int batch;                           /* the tiles that are multiplied at once */
    /* For the outputs, rounded up to whole vectors. */
    float *weights; /* [term][panel of outputs][input][output in the panel] */
    float *bias;
    float *slopes; /* if the activation is leaky */
    KlActivation activation;
    const KlElementOps *element_ops;
} KlWinograd;

/* The floats from one term of a batch to the next. An odd number of cache lines spreads the terms
 * over the cache's sets. */
static inline gsize kl_winograd_term_floats(const KlWinograd *self, int lanes)
{
    gsize vectors = (MAX(self->input.channels, self->output.channels) + lanes - 1) / lanes;

    return ((vectors * lanes * self->batch + 15) / 16 | 1) * 16;
}

/* The terms, room for one more, and the pixels of one vector of channels. */
static inline gsize kl_winograd_scratch_floats(const KlWinograd *self, int lanes)
{
    return (KL_WINOGRAD_TERMS + 1) * kl_winograd_term_floats(self, lanes) +
           (gsize)KL_WINOGRAD_SPAN * (KL_WINOGRAD_TILE * self->batch + 2) * lanes;
}

typedef struct {
    /* Fills self->weights from those of a Conv. */
    void (*transform_weights)(const KlWinograd *self, const float *kernels);
    /* Computes the batch of tiles that starts with @first. */
    void (*convolve)(const KlWinograd *self, int first, float *scratch);
} KlWinogradOps;

extern const KlWinogradOps kl_winograd_ops_baseline, kl_winograd_ops_avx2, kl_winograd_ops_avx512;
