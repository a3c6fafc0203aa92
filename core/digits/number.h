/* What was read from a drawing or a picture: a row of places, each with a digit or with none. */
#pragma once

#include "digits/classifier.h"

/* In the unit of the strokes, or in pixels of the picture. */
typedef struct {
    double x, y, width, height;
} KlDigitBox;

typedef struct {
    KlPrediction prediction; /* KL_NO_DIGIT with scores that are not all 0: it is no digit */
    KlDigitBox box;
} KlDigitPlace;

#define KL_MAX_PLACES 32 /* a longer row is one place, with no digit */

typedef struct {
    int count;                          /* 0 for a blank */
    int newest;                         /* the place of the last stroke; 0 for a picture */
    KlDigitPlace places[KL_MAX_PLACES]; /* from left to right */
} KlNumber;

/* How @digit is shown: KL_NO_DIGIT is a question mark. */
char kl_digit_symbol(int digit);

/* The digits as text, or NULL if there is no place, or one without a digit. Free with g_free(). */
char *kl_number_text(const KlNumber *self);
