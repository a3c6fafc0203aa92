#include "render/pace.h"

#include <math.h>

/* Guesses for a filter that has not run yet. */
#define GPU_MS_PER_PIXEL 0.1e-6
#define CPU_MS_PER_PIXEL 3e-6
#define MODEL_SLOWNESS 50
/* The quickest filter on a good device is this much faster than the guess. */
#define BEST_OVER_GUESS 10

/* A draft is halved when its scripts take longer than the first, and doubled when they would then
 * take less than the second. The gap keeps it steady, as each change shrinks the source anew. */
#define TOO_SLOW_MS 16.0
#define QUICK_ENOUGH_MS 11.0

enum {
    MAX_HALVINGS = 4,
    /* Times on a busy computer jump across any gap, so a halving stays for this many frames. */
    HOLD_FRAMES = 20,
};

typedef struct {
    double ms_per_pixel;
    double scale; /* 0 if there is no sample yet */
} Sample;

/* The quicker of the last two runs counts: one may have waited for a compiler, or for a core. */
typedef struct {
    Sample exact[2], draft[2];
    int runs;
} History;

struct KlPace {
    double guess_ms_per_pixel;
    GHashTable *histories; /* by id, so that a filter keeps its history while it is edited */
    int halvings;          /* of the last draft, beyond half the view's resolution */
    int hold_frames;
};

KlPace *kl_pace_new(gboolean is_gpu)
{
    KlPace *self = g_new0(KlPace, 1);

    self->guess_ms_per_pixel = is_gpu ? GPU_MS_PER_PIXEL : CPU_MS_PER_PIXEL;
    self->histories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return self;
}

void kl_pace_free(KlPace *self)
{
    g_hash_table_unref(self->histories);
    g_free(self);
}

/* The built-in filters take as long at any width. */
static gboolean slows_with_lengths(const KlFilter *filter)
{
    for (int i = 0; filter->source && i < filter->n_params; i++) {
        if (filter->params[i].unit == KL_UNIT_PIXELS)
            return TRUE;
    }
    return FALSE;
}

/* A pixel may cost as much as a length, or as its square. This assumes the worse. */
static double rate_at(const KlFilter *filter, Sample sample, double scale)
{
    double growth = slows_with_lengths(filter) ? scale / sample.scale : 1;

    return sample.ms_per_pixel * fmax(growth, growth * growth);
}

static double ms_per_pixel(const KlPace *self, const KlFilter *filter, double scale)
{
    const History *history = g_hash_table_lookup(self->histories, filter->id);

    if (!history)
        return self->guess_ms_per_pixel * (filter->work ? MODEL_SLOWNESS : 1);

    gboolean by_drafts = scale < 1 ? history->draft[0].scale > 0 : history->exact[0].scale == 0;
    const Sample *samples = by_drafts ? history->draft : history->exact;

    return fmin(rate_at(filter, samples[0], scale), rate_at(filter, samples[1], scale));
}

double kl_pace_predict_ms(const KlPace *self, const KlStage *stage, double scale)
{
    return ms_per_pixel(self, stage->step.filter, scale) * (double)kl_stage_pixels(stage);
}

/* A first run is always slow, so it counts for less. */
KlEstimate kl_pace_estimate(const KlPace *self, const KlChain *exact)
{
    KlEstimate total = { 0, TRUE };

    for (guint i = 0; i < exact->stages->len; i++) {
        const KlStage *stage = kl_chain_stage(exact, i);
        const History *history = g_hash_table_lookup(self->histories, stage->step.filter->id);

        total.known &= history != NULL;
        total.ms += history ? kl_pace_predict_ms(self, stage, 1) * history->runs / 2
                            : kl_pace_predict_ms(self, stage, 1) / BEST_OVER_GUESS;
    }
    return total;
}

void kl_pace_note(KlPace *self, const KlStage *stage, double scale, double elapsed_ms,
                  gboolean finished)
{
    const char *id = stage->step.filter->id;
    History *history = g_hash_table_lookup(self->histories, id);
    Sample sample = { elapsed_ms / (double)kl_stage_pixels(stage), scale };

    if (!finished && elapsed_ms < kl_pace_predict_ms(self, stage, scale))
        return;
    if (!history) {
        history = g_new0(History, 1);
        g_hash_table_insert(self->histories, g_strdup(id), history);
    }

    Sample *samples = scale < 1 ? history->draft : history->exact;

    samples[1] = finished && samples[0].scale > 0 ? samples[0] : sample;
    samples[0] = sample;
    history->runs = MIN(history->runs + (finished ? 1 : 2), 2);
}

/* A model that scales every picture to one size takes as long for any draft. */
static gboolean repays_coarsening(KlStage stage)
{
    stage.input = (KlSize){ 1, 1 };
    return stage.step.filter->run && kl_stage_overview_size(&stage).width <= 1;
}

/* Cached stages count too, or the scale would depend on which slider moves. */
static double scripts_ms(const KlPace *self, const KlChain *exact, double scale)
{
    double total_ms = 0;

    for (guint i = 0; i < exact->stages->len; i++) {
        if (repays_coarsening(*kl_chain_stage(exact, i)))
            total_ms += kl_pace_predict_ms(self, kl_chain_stage(exact, i), scale) * scale * scale;
    }
    return total_ms;
}

double kl_pace_draft_scale(KlPace *self, const KlChain *exact, double zoom, gboolean may_coarsen)
{
    /* From half of @zoom up to just below it, so that zooming seldom changes it. */
    double finest = fmin(1, exp2(ceil(log2(zoom)) - 1));

    for (guint i = 0; i < exact->stages->len; i++) {
        if (kl_chain_stage(exact, i)->step.filter->exact_only)
            return 1;
    }
    if (!may_coarsen || scripts_ms(self, exact, finest) == 0)
        return finest;
    self->hold_frames = MAX(self->hold_frames - 1, 0);
    while (self->hold_frames == 0 && self->halvings > 0 &&
           scripts_ms(self, exact, ldexp(finest, 1 - self->halvings)) < QUICK_ENOUGH_MS)
        self->halvings--;
    while (self->halvings < MAX_HALVINGS &&
           scripts_ms(self, exact, ldexp(finest, -self->halvings)) > TOO_SLOW_MS) {
        self->halvings++;
        self->hold_frames = HOLD_FRAMES;
    }
    return ldexp(finest, -self->halvings);
}
