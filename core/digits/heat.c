#include "digits/heat.h"

#include <math.h>

enum {
    PITCH = 2,     /* between the discs' centres, in pixels */
    LEAST_INK = 96 /* in the square of that side around a centre, in levels */
};

/* A disc is clean up to a pixel short of this, which cuts right through a line of the pen. */
#define RADIUS 3.5f

/* A smaller score counts as this one, since a float's may be 0. */
#define LEAST_SCORE 1e-30f

typedef struct {
    int x, y; /* a corner between pixels */
} Disc;

/* How much of pixel @p it rubs out, from 0 to 1. */
static float cover(Disc disc, int p)
{
    int row = p / KL_DIGIT_SIDE;
    float dx = (float)(p % KL_DIGIT_SIDE - disc.x) + 0.5f;
    float dy = (float)(row - disc.y) + 0.5f;
    float depth = RADIUS - sqrtf(dx * dx + dy * dy);

    return CLAMP(depth, 0, 1);
}

/* Returns how many there are. Rubbing out bare paper would tell nothing. */
static int place_discs(const KlDigitLevels *image, Disc *discs)
{
    int count = 0;

    for (int y = 1; y < KL_DIGIT_SIDE; y += PITCH) {
        for (int x = 1; x < KL_DIGIT_SIDE; x += PITCH) {
            const guint8 *below = &image->values[y * KL_DIGIT_SIDE + x];
            const guint8 *above = below - KL_DIGIT_SIDE;

            if (above[-1] + above[0] + below[-1] + below[0] >= LEAST_INK)
                discs[count++] = (Disc){ x, y };
        }
    }
    return count;
}

static void rub_out(const KlDigitLevels *image, Disc disc, KlDigitLevels *rest)
{
    for (int p = 0; p < KL_DIGIT_PIXELS; p++)
        rest->values[p] = image->values[p] ? (guint8)(image->values[p] * (1 - cover(disc, p))) : 0;
}

/* The others are added up, because 1 less a sure score has no digits left. */
static float log_odds(const KlPrediction *prediction, int digit)
{
    float others = 0;

    for (int d = 0; d < KL_N_DIGITS; d++)
        others += d == digit ? 0 : MAX(prediction->scores[d], LEAST_SCORE);
    return logf(MAX(prediction->scores[digit], LEAST_SCORE)) - logf(others);
}

/* Each pixel gets the mean of the discs that cover it, which fades where they end. */
static void spread(const Disc *discs, int count, const KlPrediction *whole,
                   const KlPrediction *without, KlHeat *heat)
{
    float weights[KL_DIGIT_PIXELS] = { 0 };

    memset(heat, 0, sizeof *heat);
    for (int i = 0; i < count; i++) {
        float falls[KL_N_DIGITS];

        for (int d = 0; d < KL_N_DIGITS; d++)
            falls[d] = log_odds(whole, d) - log_odds(&without[i], d);
        for (int p = 0; p < KL_DIGIT_PIXELS; p++) {
            float weight = cover(discs[i], p);

            weights[p] += weight;
            for (int d = 0; weight > 0 && d < KL_N_DIGITS; d++)
                heat->values[d][p] += weight * falls[d];
        }
    }
    for (int d = 0; d < KL_N_DIGITS; d++) {
        for (int p = 0; p < KL_DIGIT_PIXELS; p++)
            heat->values[d][p] /= MAX(weights[p], 1);
    }
}

gboolean kl_heat_measure(KlClassifier *classifier, const KlDigitLevels *image, int batch,
                         KlHeat *heat, GCancellable *cancel, GError **error)
{
    Disc discs[KL_HEAT_MAX_IMAGES - 1];
    int n_discs = place_discs(image, discs);
    /* Blanks fill the last batch, as one of another size would have to be planned. */
    int n_images = kl_ceil_div(1 + n_discs, batch) * batch;
    g_autofree KlDigitLevels *images = g_new0(KlDigitLevels, n_images);
    g_autofree KlDigitInput *inputs = g_new0(KlDigitInput, n_images);
    g_autofree KlPrediction *predictions = g_new0(KlPrediction, n_images);

    images[0] = *image;
    for (int i = 0; i < n_discs; i++)
        rub_out(image, discs[i], &images[1 + i]);
    for (int i = 0; i < n_images; i++)
        inputs[i].levels = &images[i];
    for (int first = 0; first < n_images; first += batch) {
        if (g_cancellable_set_error_if_cancelled(cancel, error) ||
            !kl_classifier_run(classifier, inputs + first, batch, predictions + first, NULL, error))
            return FALSE;
    }
    spread(discs, n_discs, &predictions[0], &predictions[1], heat);
    return TRUE;
}
