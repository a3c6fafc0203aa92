/* Follows the running call: for the client's watchdog, the times of kernels and steps, and the
 * progress. */
#include "base/clock.h"
#include "engine/worker/worker-private.h"

#define PROGRESS_PERIOD_MS 200

static guint64 handle_of(const KlWorker *self, const KlFilter *filter)
{
    GHashTableIter iter;
    void *handle = NULL;
    void *shared = NULL;

    g_hash_table_iter_init(&iter, self->shared.filters);
    while (g_hash_table_iter_next(&iter, &handle, &shared)) {
        if (shared == filter)
            return *(guint64 *)handle;
    }
    return 0;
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

    /* A model's kernels are ours, so a launch that hangs is the driver's fault. */
    kl_pulse_set_kernel(pulse, pulse->sure_to_end ? "" : kernel);
}

static void on_piece_ended(const KlFilter *filter, const char *kernel, double elapsed_ms,
                           void *data)
{
    KlWorker *self = data;
    KlKernelTime first = { filter, kernel, elapsed_ms };

    kl_pulse_set_kernel(self->pulse, "");
    check_trial(&self->trial);
    for (guint i = 0; i < self->kernel_times->len; i++) {
        KlKernelTime *time = &g_array_index(self->kernel_times, KlKernelTime, i);

        if (time->filter == filter && g_str_equal(time->kernel, kernel)) {
            time->elapsed_ms += elapsed_ms;
            return;
        }
    }
    first.kernel = g_strdup(kernel);
    g_array_append_val(self->kernel_times, first);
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
    self->watch =
        (KlWatch){ { on_piece_begun, on_piece_ended, self }, on_stage, on_progress, on_spent };
    self->kernel_times = kl_kernel_times_new();
    self->steps_ms = g_array_new(FALSE, TRUE, sizeof(double));
    self->untold.kernel_times = kl_kernel_times_new();
    self->untold.steps_ms = g_array_new(FALSE, TRUE, sizeof(double));
}

static gboolean has_times_of(const GArray *times, guint count, const KlFilter *filter)
{
    for (guint i = 0; i < count; i++) {
        if (g_array_index(times, KlKernelTime, i).filter == filter)
            return TRUE;
    }
    return FALSE;
}

static void add_untold_times(KlWorker *self)
{
    const KlUntoldTimes *untold = &self->untold;
    guint n_own = self->kernel_times->len;

    for (guint i = 0; i < untold->steps_ms->len; i++) {
        if (g_array_index(self->steps_ms, double, i) == 0)
            g_array_index(self->steps_ms, double, i) = g_array_index(untold->steps_ms, double, i);
    }
    for (guint i = 0; i < untold->kernel_times->len; i++) {
        KlKernelTime time = g_array_index(untold->kernel_times, KlKernelTime, i);

        if (has_times_of(self->kernel_times, n_own, time.filter))
            continue;
        time.kernel = g_strdup(time.kernel);
        g_array_append_val(self->kernel_times, time);
    }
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

    *untold = (KlUntoldTimes){ g_array_ref(recipe), self->kernel_times, self->steps_ms };
    self->kernel_times = spare.kernel_times;
    self->steps_ms = spare.steps_ms;
}

void kl_worker_forget_times(KlWorker *self)
{
    g_array_set_size(self->kernel_times, 0);
    g_array_set_size(self->steps_ms, 0);
}

void kl_worker_reset_watch(KlWorker *self)
{
    self->pulse->sure_to_end = FALSE;
    self->progress_due_ms = 0;
    kl_pulse_set_filter(self->pulse, 0);
    kl_worker_forget_times(self);
}
