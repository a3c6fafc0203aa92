/* Strokes to the image that a model sees. They are drawn afresh at that size, so the line has the
 * width that models know, however large or small the drawing was. Any thread may call these. */
#pragma once

#include "digits/digit-image.h"
#include "digits/strokes.h"

/* In pixels of a KlDigitImage. Has the layout of OpenCL's float4. */
typedef struct {
    float x, y;   /* where it starts */
    float dx, dy; /* from there to its end; zero for a dot */
} KlSegment;

/* Scales @strokes so that their ink fits KL_DIGIT_BOX, with the middle of their bounds at (0, 0).
 * Fills in one of @segments for each point: the line that ends there. */
void kl_strokes_fit(const KlStrokes *strokes, KlSegment *segments);

/* Fits, draws and centres by mass. No strokes give an image of zeros. */
void kl_strokes_draw(const KlStrokes *strokes, KlDigitImage *image);
