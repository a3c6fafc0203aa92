/* In the cosine transform of a small block, a picture is a few strong waves, and noise is a little
 * of every wave. So take the weak waves away. This is the sliding transform of Yaroslavsky, in the
 * two rounds of Yu and Sapiro and of BM3D:
 *
 * 1. Remove the waves below a threshold. The result is only a guide.
 * 2. Remove from each wave the share that Wiener's rule takes for noise, by its strength in the
 *    guide.
 *
 * Both work on brightness and two colour differences, which have far less detail. Each row of the
 * image starts a row of blocks, shifted to the side, so a pixel is in eight. They have the more say
 * the fewer waves they keep. */
#pragma once

#include "builtins/backends.h"

/* All as in kernels/library/denoise.cl. */
enum {
    KL_BLOCK = 8,
    KL_BLOCK_SHIFT = 3,
    KL_BLOCK_REACH = KL_BLOCK - 1, /* of one round */
};

/* In standard deviations of the noise. */
#define KL_DENOISE_THRESHOLD 2.85f

/* A pixel counts in full from the inverse of this alpha on. */
#define KL_DENOISE_COVER 8

/* From red, green and blue. The rows are orthonormal, so noise keeps its strength. */
static const float kl_denoise_axes[3][3] = {
    { 0.57735027f, 0.57735027f, 0.57735027f },
    { 0.70710678f, 0, -0.70710678f },
    { 0.40824829f, -0.81649658f, 0.40824829f },
};

/* One over the variance of the noise along an axis, where white is 1. */
float kl_denoise_precision(const KlJob *job, int axis);

/* The first column from @x on where a block of row @y starts. */
static inline int kl_block_start(int x, int y)
{
    return x + ((KL_BLOCK_SHIFT * y - x) & (KL_BLOCK - 1));
}

KL_DECLARE_TILE_FUNC(kl_denoise_tile);
