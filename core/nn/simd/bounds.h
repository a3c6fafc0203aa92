/* The activations that a product applies to its sums while they are in registers. */
#pragma once

#include "nn/arithmetic.h"

typedef struct {
    float low, high;
} KlBounds;

#define KL_NO_BOUNDS ((KlBounds){ -INFINITY, INFINITY })

static inline gboolean kl_activation_only_bounds(KlActivation activation)
{
    return activation.kind == KL_ACTIVATION_NONE || activation.kind == KL_ACTIVATION_RELU ||
           activation.kind == KL_ACTIVATION_CLIP;
}

/* Any other activation gets bounds that change nothing. */
static inline KlBounds kl_activation_bounds(KlActivation activation)
{
    if (activation.kind == KL_ACTIVATION_CLIP)
        return (KlBounds){ activation.alpha, activation.beta };
    return activation.kind == KL_ACTIVATION_RELU ? (KlBounds){ 0, INFINITY } : KL_NO_BOUNDS;
}
