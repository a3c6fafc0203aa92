/* Which parts of an image speak for each digit, and which against it. It rubs out one small disc of
 * ink at a time and asks the classifier again, so it needs nothing of a model but its scores. */
#pragma once

#include "digits/classifier.h"

#include <gio/gio.h>

/* For each digit and pixel: how far the digit's log-odds fall without the ink around that pixel.
 * Above 0 the ink speaks for the digit, and far from any ink it is 0. A score would not do: that of
 * a sure digit stays near 1 whatever is taken away. */
typedef struct {
    float values[KL_N_DIGITS][KL_DIGIT_PIXELS];
} KlHeat;

/* The most images that one map takes. A digit needs about 50. */
#define KL_HEAT_MAX_IMAGES (1 + KL_DIGIT_PIXELS / 4)

/* Runs @batch images at a time, from 1 to KL_HEAT_MAX_IMAGES, and heeds @cancel between those. */
gboolean kl_heat_measure(KlClassifier *classifier, const KlDigitLevels *image, int batch,
                         KlHeat *heat, GCancellable *cancel, GError **error);
