/* A picture of a digit to the image that a model sees. Any thread may call these. */
#pragma once

#include "digits/digit-image.h"
#include "digits/plane.h"
#include "image/image.h"

/* The digit alone, lifted off its paper, and how it maps to a KlDigitImage. */
typedef struct {
    KlPlane *coverage; /* from 0 to 1, and 0 outside; at most some 600 pixels a side */
    float left, top;   /* the corner of the digit image, in pixels of @coverage */
    float step;        /* the side of one of its pixels, likewise */
} KlInk;

/* Finds one digit of any size, dark on light, light on dark, or of any colour on a transparent
 * background. Shading, grain and specks are left out, and thin lines are widened to about
 * KL_DIGIT_PEN_WIDTH. Returns NULL if @picture is blank. */
KlInk *kl_ink_find(const KlImage *picture);
void kl_ink_free(KlInk *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlInk, kl_ink_free)

/* Scales by averaging areas. If @self is NULL, the image is all zeros. */
void kl_ink_draw(const KlInk *self, KlDigitImage *image);
