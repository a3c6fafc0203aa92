#include "digits/digit-bench.h"

#include "digits/draw.h"

#include <math.h>

enum {
    KINDS = 4,
    SCRIBBLE_POINTS = 40
};

KlStrokes *kl_digit_bench_scribble(int seed, int points)
{
    KlStrokes *strokes = kl_strokes_new();

    for (int i = 0; i < points; i++) {
        double angle = 2 * G_PI * i / points;

        kl_strokes_add(strokes, 0.6 * sin(angle * (1 + seed / 2.0) + seed), -cos(angle), i == 0);
    }
    return strokes;
}

static KlDigitLevels draw_scribble(int seed)
{
    g_autoptr(KlStrokes) strokes = kl_digit_bench_scribble(seed, SCRIBBLE_POINTS);
    KlDigitImage image;
    KlDigitLevels levels;

    kl_strokes_draw(strokes, &image);
    for (int p = 0; p < KL_DIGIT_PIXELS; p++)
        levels.values[p] = (guint8)lrintf(image.values[p] * 255);
    return levels;
}

static gboolean find_difference(KlModel *model, KlInputRange range, const KlDigitInput *inputs,
                                const KlPrediction *predictions, int count, double *points,
                                GError **error)
{
    g_autoptr(KlDevice) device = kl_device_new((KlBackend){ KL_BACKEND_REFERENCE }, NULL, NULL);
    g_autoptr(KlClassifier) reference = kl_classifier_new(model, range, device, error);
    KlPrediction expected[KINDS];

    if (!reference ||
        !kl_classifier_run(reference, inputs, MIN(count, KINDS), expected, NULL, error))
        return FALSE;
    for (int i = 0; i < count; i++) {
        for (int d = 0; d < KL_N_DIGITS; d++)
            *points = fmax(*points,
                           100 * fabsf(predictions[i].scores[d] - expected[i % KINDS].scores[d]));
    }
    return TRUE;
}

/* Times ever larger parts of the batch, until the next would try our patience. */
static gboolean choose_part(KlClassifier *classifier, const KlDigitInput *inputs,
                            KlPrediction *predictions, const KlDigitBenchOptions *options,
                            int *part, GError **error)
{
    *part = options->patience_ms > 0 ? 1 : options->batch;
    while (*part < options->batch) {
        int next = MIN(*part * 4, options->batch);
        KlCost cost;

        /* The first time may include building a kernel. */
        for (int i = 0; i < 2; i++) {
            if (!kl_classifier_run(classifier, inputs, *part, predictions, &cost, error))
                return FALSE;
        }
        if (kl_cost_total_ms(&cost) * next / *part > options->patience_ms)
            break;
        *part = next;
    }
    return TRUE;
}

gboolean kl_digit_bench_run(KlModel *model, KlInputRange range, KlDevice *device,
                            const KlDigitBenchOptions *options, KlBenchResult *result,
                            GError **error)
{
    g_autoptr(KlClassifier) classifier = kl_classifier_new(model, range, device, error);
    g_autofree KlDigitLevels *images = g_new(KlDigitLevels, options->batch);
    g_autofree KlDigitInput *inputs = g_new0(KlDigitInput, options->batch);
    g_autofree KlPrediction *predictions = g_new0(KlPrediction, options->batch);
    g_autofree KlCost *costs = g_new(KlCost, options->runs + 1);
    int part = 0;

    for (int i = 0; i < options->batch; i++) {
        images[i] = i < KINDS ? draw_scribble(i) : images[i % KINDS];
        inputs[i].levels = &images[i];
    }
    if (!classifier || !choose_part(classifier, inputs, predictions, options, &part, error))
        return FALSE;
    for (int i = 0; i <= options->runs; i++) {
        if (!kl_classifier_run(classifier, inputs, part, predictions, &costs[i], error))
            return FALSE;
    }

    KlCost cost = kl_cost_median(costs + 1, options->runs);
    double scale = (double)options->batch / part;

    *result = (KlBenchResult){
        .cost = { cost.upload_ms * scale, cost.compute_ms * scale, cost.download_ms * scale },
        .estimate = part < options->batch,
    };
    return !options->check ||
           find_difference(model, range, inputs, predictions, part, &result->max_difference, error);
}
