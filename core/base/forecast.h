/* One progress bar for several parts of some work, whose lengths are only guessed. Each part's own
 * pace soon replaces its guess, so the bar moves evenly in time, and never back. The parts may run
 * one after another, or take turns. One thread at a time. */
#pragma once

#include "base/progress.h"

typedef struct KlForecast KlForecast;

/* Copies @whole, which may be NULL, and the @count @guesses_ms. */
KlForecast *kl_forecast_new(const KlProgress *whole, const double *guesses_ms, int count);
void kl_forecast_free(KlForecast *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlForecast, kl_forecast_free)

/* For part @index to report to. The time since the last report of any part counts as its own. */
const KlProgress *kl_forecast_part(KlForecast *self, int index);
