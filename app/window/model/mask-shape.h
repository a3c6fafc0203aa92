/* A rectangle, an ellipse, an image or a gradient as something to take hold of. All places are in
 * pixels of its step's input. A gradient runs along the diagonal of a shape that is not turned. */
#pragma once

#include "builtins/masks/masks.h"
#include "recipe/recipe.h"

typedef struct {
    const KlFilter *filter;
    KlFigure shape;
    double feather;
} KlMaskShape;

typedef enum {
    KL_GRIP_MIDDLE,
    KL_GRIP_SIZE, /* the first of four; a gradient has two, at its ends */
    KL_GRIP_ANGLE = KL_GRIP_SIZE + 4,
    KL_GRIP_FEATHER,
    KL_N_GRIPS,
} KlGrip;

KlMaskShape kl_mask_shape_of(const KlStep *mask, KlSize input);

/* With no more decimals than tell pixels apart. */
void kl_mask_shape_store(KlMaskShape self, KlSize input, KlStep *mask);

/* Translated; or NULL if it has no such grip. */
const char *kl_mask_shape_name_grip(KlMaskShape self, KlGrip grip);

/* Those for the angle and the feather keep @gap away from the others. */
KlPoint kl_mask_shape_place_grip(KlMaskShape self, KlGrip grip, double gap);

/* What it becomes when that grip moves @by so much. */
KlMaskShape kl_mask_shape_drag(KlMaskShape self, KlGrip grip, double gap, KlPoint by);

/* The same kind between two places. */
KlMaskShape kl_mask_shape_redraw(KlMaskShape self, KlPoint from, KlPoint to);

gboolean kl_mask_shape_contains(KlMaskShape self, KlPoint place);
