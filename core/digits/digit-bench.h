/* Timing a digit model on a device. */
#pragma once

#include "digits/classifier.h"

typedef struct {
    int batch;          /* images in each run */
    int runs;           /* after one more to warm up */
    gboolean check;     /* fill in max_difference */
    double patience_ms; /* a batch that would take longer is timed on a part; 0 for no limit */
} KlDigitBenchOptions;

/* The images are drawn beforehand, in 8 bits, so that upload is only that. */
gboolean kl_digit_bench_run(KlModel *model, KlInputRange range, KlDevice *device,
                            const KlDigitBenchOptions *options, KlBenchResult *result,
                            GError **error);

/* A looping line of @points points, different for each @seed. */
KlStrokes *kl_digit_bench_scribble(int seed, int points);
