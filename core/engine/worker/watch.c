/* Follows the running call: for the client's watchdog, the journal, the times of steps, and the
 * progress. */
#include "base/clock.h"
#include "engine/worker/worker-private.h"

#define PROGRESS_PERIOD_MS 200

/* A filter that was made here from a user's, to be studied, is blamed on that one. */
static guint64 handle_of(const KlWorker *self, const KlFilter *filter)
{
    GHashTableIter iter;
    void *handle = NULL;
    void *shared = NULL;
    guint64 alike = 0;

    g_hash_table_iter_init(&iter, self->shared.filters);
    while (g_hash_table_iter_next(&iter, &handle, &shared)) {
        if (shared == filter)
            return *(guint64 *)handle;
        if (filter && kl_filter_is_users(filter) &&
            g_str_equal(((const KlFilter *)shared)->id, filter->id))
            alike = *(guint64 *)handle;
    }
    return alike;
}

static void check_trial(KlTrial *trial)
{
    if (!trial->cancel)
        return;

    double now_ms = kl_device_now_ms(trial->device);

    if (trial->start_ms == 0)
        trial->start_ms = now_ms;
    if (now_ms - trial->start_ms > trial->limit_ms)
        g_cancellable_cancel(trial->cancel);
}

static void on_stage(const KlFilter *filter, KlPacing pacing, void *data)
{
    KlWorker *self = data;

    if (filter)
        check_trial(&self->trial);
    if (self->progress_due_ms == 0)
        self->progress_due_ms = kl_now_ms() + PROGRESS_PERIOD_MS;
    self->pulse->sure_to_end = pacing == KL_PACING_OWN;
    kl_pulse_set_filter(self->pulse, handle_of(self, filter));
}

static void on_piece_begun(const KlFilter *filter, const char *kernel, void *data)
{
    KlPulse *pulse = ((KlWorker *)data)->pulse;

    if (kl_filter_is_native(filter))
        kl_worker_collect_printing(data, NULL);
    /* A model's kernels are ours, so a launch that hangs is the driver's fault. */
    kl_pulse_set_kernel(pulse, pulse->sure_to_end ? "" : kernel);
}

static void on_piece_ended(const KlFilter *filter, const char *kernel, double elapsed_ms,
                           void *data)
{
    KlWorker *self = data;

    kl_pulse_set_kernel(self->pulse, "");
    check_trial(&self->trial);
    kl_journal_enter_kernel(self->journal, filter, kernel)->elapsed_ms += elapsed_ms;
    if (kl_filter_is_native(filter))
        kl_worker_collect_printing(self, filter);
}

/* The time of a whole stage is among those of the steps. */
static void on_heard(const KlFilter *filter, const KlNews *news, void *data)
{
    if (news->kind != KL_NEWS_STAGE)
        kl_journal_hear(((KlWorker *)data)->journal, filter, news);
}

/* A render that is soon done reports nothing. */
static void on_progress(double fraction, void *data)
{
    KlWorker *self = data;
    double now_ms = kl_now_ms();

    if (fraction < 1)
        check_trial(&self->trial);
    if (now_ms < self->progress_due_ms)
        return;
    kl_remote_emit_progress(KL_REMOTE(self), fraction);
    self->progress_due_ms = now_ms + PROGRESS_PERIOD_MS;
}

static void on_spent(guint place, double elapsed_ms, void *data)
{
    GArray *times = ((KlWorker *)data)->steps_ms;

    g_array_set_size(times, MAX(times->len, place + 1));
    g_array_index(times, double, place) += elapsed_ms;
}

void kl_worker_init_watch(KlWorker *self)
{
    self->watch = (KlWatch){
        { on_piece_begun, on_piece_ended, self, on_heard }, on_stage, on_progress, on_spent
    };
    self->journal = kl_journal_new();
    self->steps_ms = g_array_new(FALSE, TRUE, sizeof(double));
    self->untold.journal = kl_journal_new();
    self->untold.steps_ms = g_array_new(FALSE, TRUE, sizeof(double));
}

static void add_untold_times(KlWorker *self)
{
    const KlUntoldTimes *untold = &self->untold;

    for (guint i = 0; i < untold->steps_ms->len; i++) {
        if (g_array_index(self->steps_ms, double, i) == 0)
            g_array_index(self->steps_ms, double, i) = g_array_index(untold->steps_ms, double, i);
    }
    kl_journal_complete(self->journal, untold->journal);
}

void kl_worker_settle_times(KlWorker *self, KlRecipe *recipe, gboolean was_cancelled)
{
    KlUntoldTimes *untold = &self->untold;

    g_array_set_size(self->steps_ms, recipe->len);
    if (untold->recipe && kl_recipe_equal(untold->recipe, recipe))
        add_untold_times(self);
    g_clear_pointer(&untold->recipe, g_array_unref);
    if (!was_cancelled)
        return;

    KlUntoldTimes spare = *untold;

    *untold = (KlUntoldTimes){ g_array_ref(recipe), self->journal, self->steps_ms };
    self->journal = spare.journal;
    self->steps_ms = spare.steps_ms;
}

void kl_worker_forget_times(KlWorker *self)
{
    kl_journal_empty(self->journal);
    g_array_set_size(self->steps_ms, 0);
}

void kl_worker_reset_watch(KlWorker *self)
{
    self->pulse->sure_to_end = FALSE;
    self->progress_due_ms = 0;
    kl_pulse_set_filter(self->pulse, 0);
    kl_worker_forget_times(self);
}
