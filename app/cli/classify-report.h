/* What "classify" prints. */
#pragma once

#include "cli/classify-inputs.h"

typedef struct {
    const KlClassifyInputs *inputs;
    KlPrediction *predictions; /* for each of their candidates */
    char *backend;
    double median_us, batch_ms;
} KlClassifyReport;

void kl_classify_report_print(const KlClassifyReport *self);
void kl_classify_report_print_json(const KlClassifyReport *self);
