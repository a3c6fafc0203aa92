/* The picture that a digit model sees, laid out as in MNIST. */
#pragma once

/* kernels/digits/common.cl and data/models/digit_data.py repeat these numbers. */
enum {
    KL_DIGIT_SIDE = 28,
    KL_DIGIT_PIXELS = KL_DIGIT_SIDE * KL_DIGIT_SIDE,
    KL_DIGIT_BOX = 20, /* the longer side of the ink */
    KL_DIGIT_MARGIN = (KL_DIGIT_SIDE - KL_DIGIT_BOX) / 2,
};

#define KL_DIGIT_PEN_WIDTH 2.5f

/* Where the centre of mass goes on both axes: the middle of pixel 14, counting from 0. The box
 * moves by at most KL_DIGIT_MARGIN to bring it there, so that it stays inside the image. */
#define KL_DIGIT_CENTRE 14.5f

typedef struct {
    float values[KL_DIGIT_PIXELS]; /* by rows, from 0 for paper to 1 for ink */
} KlDigitImage;
