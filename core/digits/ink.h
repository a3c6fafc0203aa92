/* A digit from a picture to the image that a model sees. Any thread may call these. */
#pragma once

#include "digits/digit-image.h"
#include "digits/plane.h"
#include "image/image.h"

/* The digit alone, lifted off its paper, and how it maps to a KlDigitImage. */
typedef struct {
    KlPlane *coverage; /* from 0 to 1, and 0 outside; of at most some 300,000 pixels */
    float left, top;   /* the corner of the digit image, in pixels of @coverage */
    float step;        /* the side of one of its pixels, likewise */
} KlInk;

/* @coverage has ink that reaches its four sides. Thin lines are widened to KL_DIGIT_PEN_WIDTH. */
KlInk *kl_ink_new(const KlPlane *coverage);
void kl_ink_free(KlInk *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlInk, kl_ink_free)

/* Scales by averaging areas. If @self is NULL, the image is all zeros. */
void kl_ink_draw(const KlInk *self, KlDigitImage *image);

/* The mean width of the lines, in pixels. */
float kl_ink_line_width(const KlPlane *coverage);
