#include "base/forecast.h"

#include "base/clock.h"

/* A guess weighs as much as having timed this share of its part. */
#define TRUST 0.02
/* A bar that has run ahead cannot go back, so a part counts as no shorter until it has begun. */
#define LEAST_GUESS_MS 1000.0

typedef struct {
    KlProgress progress;
    KlForecast *forecast;
    double guess_ms, spent_ms, done;
} Part;

struct KlForecast {
    KlProgress whole;
    double fraction, reported_ms;
    int count;
    Part parts[];
};

static double left_ms(const KlForecast *self)
{
    double total_ms = 0;

    for (const Part *part = self->parts; part < self->parts + self->count; part++) {
        if (part->spent_ms == 0 && part->guess_ms > 0)
            total_ms += MAX(part->guess_ms, LEAST_GUESS_MS);
        else
            total_ms +=
                (1 - part->done) * (part->spent_ms + TRUST * part->guess_ms) / (part->done + TRUST);
    }
    return total_ms;
}

/* What is left of the bar is shared out over what is left of the time. */
static void report(double done, void *data)
{
    Part *part = data;
    KlForecast *self = part->forecast;
    double elapsed_ms = kl_now_ms() - self->reported_ms;

    self->reported_ms += elapsed_ms;
    part->spent_ms += elapsed_ms + 1e-9;
    part->done = MIN(done, 1);

    /* In this form, no rounding keeps the bar from its end or takes it beyond. */
    double remaining_ms = left_ms(self);
    double rest = (1 - self->fraction) * remaining_ms / MAX(elapsed_ms + remaining_ms, 1e-9);

    self->fraction = MAX(self->fraction, 1 - rest);
    kl_progress_update(&self->whole, self->fraction, NULL);
}

KlForecast *kl_forecast_new(const KlProgress *whole, const double *guesses_ms, int count)
{
    KlForecast *self = g_malloc0(sizeof *self + count * sizeof(Part));

    self->whole = kl_progress_part(whole, 0, 1);
    self->reported_ms = kl_now_ms();
    self->count = count;
    for (int i = 0; i < count; i++) {
        KlProgress own = { self->whole.cancel, report, &self->parts[i], 0, 1 };

        self->parts[i] = (Part){ own, self, guesses_ms[i] };
    }
    return self;
}

void kl_forecast_free(KlForecast *self)
{
    g_free(self);
}

const KlProgress *kl_forecast_part(KlForecast *self, int index)
{
    return &self->parts[index].progress;
}
