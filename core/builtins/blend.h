/* Lays the result of a step over its input: first by a blend mode, then by opacity and mask. */
#pragma once

#include "builtins/backends.h"

/* Those of W3C Compositing and Blending Level 1. kernels/library/blend.cl repeats the order. */
typedef enum {
    KL_BLEND_NORMAL,
    KL_BLEND_DARKEN,
    KL_BLEND_MULTIPLY,
    KL_BLEND_COLOR_BURN,
    KL_BLEND_LIGHTEN,
    KL_BLEND_SCREEN,
    KL_BLEND_COLOR_DODGE,
    KL_BLEND_OVERLAY,
    KL_BLEND_SOFT_LIGHT,
    KL_BLEND_HARD_LIGHT,
    KL_BLEND_DIFFERENCE,
    KL_BLEND_EXCLUSION,
    KL_BLEND_HUE, /* from here on, the channels of a colour depend on each other */
    KL_BLEND_SATURATION,
    KL_BLEND_COLOR,
    KL_BLEND_LUMINOSITY,
    KL_N_BLEND_MODES,
} KlBlendMode;

/* Its inputs are the base, the top, and perhaps a mask and a cover. The top need only be there
 * where the mask is not zero. */
extern const KlFilter kl_filter_blend;

/* Its further inputs. */
enum {
    KL_BLEND_INPUT_TOP,
    KL_BLEND_INPUT_MASK,
    KL_BLEND_INPUT_COVER,
};

/* Its values. */
enum {
    KL_BLENDING_OPACITY,
    KL_BLENDING_MODE,
    KL_BLENDING_RAMP, /* the values of the mask, from 0 to 1, at which none and all of the top
                       * shows; or zeros, for no mask */
    KL_BLENDING_TOP,
};

/* A top that is a mean under a mask has 16 bits, and the mask has thinned its alpha. */
typedef enum {
    KL_TOP_LIKE_BASE,
    KL_TOP_ADDS_ALPHA,
    KL_TOP_OPAQUE_MEAN,
    KL_TOP_COVERED_MEAN, /* the cover's alpha is the same mean of the mask alone */
} KlTopKind;

/* A thinner cover has too few bits to divide by, so the base's own alpha makes up the rest. */
#define KL_LEAST_COVER (1.0f / 128)

/* What follows is for the backends. */

typedef struct {
    KlBlendMode mode;
    KlTopKind top;
    gboolean has_mask;
    float opacity;
    float least, slope; /* the ramp, on the scale of KL_FORMAT_MASK */
    KlRect shown;       /* the rest of the area is the base alone */
} KlBlending;

/* Its data is a KlBlending. */
KL_DECLARE_TILE_FUNC(kl_blend_tile);

/* The W3C's function B for colours from 0 to 1. It replaces @top. */
void kl_blend_reference(KlBlendMode mode, const double base[3], double top[3]);
