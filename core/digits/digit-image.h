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

/* The same as MNIST stores it, which is a quarter as much to send to a GPU. */
typedef struct {
    unsigned char values[KL_DIGIT_PIXELS]; /* from 0 to 255 */
} KlDigitLevels;

static inline void kl_levels_draw(const KlDigitLevels *restrict levels,
                                  KlDigitImage *restrict image)
{
    for (int p = 0; p < KL_DIGIT_PIXELS; p++)
        image->values[p] = levels->values[p] / 255.0f;
}
