#include "engine/client/comparison.h"

#include "base/error.h"
#include "engine/client/supervisor.h"

#include <math.h>

enum {
    QUIET_MS = 400,
    TIMED_RUNS = 3
};

/* Above this, one run is steady enough, and more would keep the user waiting. */
#define SLOW_RUN_MS 100.0

typedef enum {
    TIMING,
    CHECKING,
    SWEEPING,
    DONE,
} Phase;

/* One call to the helper. */
typedef struct {
    Phase phase;
    KlComparisonRow *row;
} Task;

struct KlComparison {
    void (*changed)(void *data);
    void *data;
    gboolean of_digits;
    KlRecipe *recipe; /* keeps the filters that the work names */
    GVariant *work;   /* the first argument of a Measure call */
    GVariant *sweep;  /* an array of such, or NULL */
    double sweep_values[KL_SWEEP_POINTS];
    GArray *rows;
    char *failure;

    KlSupervisor *supervisor;
    Task running;      /* with no row while nothing runs */
    gboolean outdated; /* the running task's figure is not wanted */
    guint quiet_timer;
};

static void pump(KlComparison *self);

static Phase phase_of(const KlComparison *self, const KlComparisonRow *row)
{
    if (row->failure)
        return DONE;
    if (!row->timed)
        return TIMING;
    if (!row->checked)
        return CHECKING;
    return self->sweep && row->n_points < KL_SWEEP_POINTS ? SWEEPING : DONE;
}

/* The row that is furthest behind, so that all bars and all curves grow together. */
static Task next_task(const KlComparison *self)
{
    Task next = { DONE, NULL };

    for (guint i = 0; i < self->rows->len; i++) {
        KlComparisonRow *row = &g_array_index(self->rows, KlComparisonRow, i);
        Phase phase = phase_of(self, row);

        if (phase < next.phase ||
            (phase == SWEEPING && next.phase == SWEEPING && row->n_points < next.row->n_points))
            next = (Task){ phase, row };
    }
    return next;
}

static void record(KlComparison *self, Task task, const KlBenchResult *result)
{
    KlComparisonRow *row = task.row;

    if (task.phase == TIMING) {
        row->result = *result;
        row->timed = TRUE;
        row->checked = row == &g_array_index(self->rows, KlComparisonRow, KL_ROW_REFERENCE);
    } else if (task.phase == CHECKING) {
        row->result.max_difference = result->max_difference;
        row->checked = TRUE;
    } else {
        row->curve_estimated[row->n_points] = result->estimate;
        row->curve_ms[row->n_points++] = result->cost.compute_ms;
    }
}

static void on_measured(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlComparison *self = data;
    Task task = self->running;

    self->running.row = NULL;
    if (reply && !self->outdated) {
        g_autoptr(GVariant) packed = NULL;

        if (self->of_digits)
            kl_remote_call_measure_digits_finish(remote, &packed, reply, NULL);
        else
            kl_remote_call_measure_filters_finish(remote, &packed, reply, NULL);

        KlBenchResult result = kl_unpack_bench_result(packed);

        record(self, task, &result);
    } else if (!self->outdated) {
        task.row->failure = g_strdup(error->message);
    }
    /* A device that has failed may be of no more use. */
    if (g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE) &&
        task.row >= &g_array_index(self->rows, KlComparisonRow, KL_ROW_FIRST_OPENCL))
        kl_supervisor_drop(self->supervisor);
    pump(self);
    self->changed(self->data);
}

static void on_devices(KlRemote *remote, GAsyncResult *reply, const GError *error, void *data)
{
    KlComparison *self = data;
    g_autoptr(GVariant) list = NULL;

    kl_remote_call_list_devices_finish(remote, &list, reply, NULL); /* the call cannot fail */
    for (gsize i = 0; i < g_variant_n_children(list); i++) {
        g_autoptr(GVariant) packed = g_variant_get_child_value(list, i);
        KlComparisonRow row = { .device = kl_unpack_device(packed) };

        g_array_append_val(self->rows, row);
    }
    pump(self);
    self->changed(self->data);
}

static void add_host_rows(KlComparison *self)
{
    for (KlBackendKind kind = KL_BACKEND_REFERENCE; kind <= KL_BACKEND_CPU; kind++) {
        g_autoptr(KlDevice) host = kl_device_new((KlBackend){ kind }, NULL, NULL);
        KlComparisonRow row = { .device = { kl_backend_name((KlBackend){ kind }),
                                            g_strdup(kl_device_info(host)->name) } };

        g_array_append_val(self->rows, row);
    }
}

/* The device that was being timed takes the blame, and the others go on in a new helper. */
static void on_died(const GError *error, void *data)
{
    KlComparison *self = data;
    KlComparisonRow *row = self->running.row;
    gboolean of_driver = g_error_matches(error, KL_ERROR, KL_ERROR_DEVICE);

    if (self->rows->len == 0) {
        self->failure = g_strdup(error->message);
        if (of_driver)
            add_host_rows(self);
    } else if (row && (of_driver || !self->outdated)) {
        row->failure = g_strdup(error->message);
        row->broken = of_driver;
    }
    self->running.row = NULL;
    pump(self);
    self->changed(self->data);
}

static void send_listing(KlCall *call, void *data)
{
    kl_remote_call_list_devices(call->remote, KL_REPLY_TO(call));
}

/* If the work has changed since the task began, the figure is outdated, and any work will do. */
static void send_task(KlCall *call, void *data)
{
    const KlComparison *self = data;
    const KlComparisonRow *row = self->running.row;
    g_autoptr(GVariant) work = self->running.phase == SWEEPING && !self->outdated
                                   ? g_variant_get_child_value(self->sweep, row->n_points)
                                   : g_variant_ref(self->work);
    gboolean check = self->running.phase == CHECKING;
    gboolean slow = row->timed && row->result.cost.compute_ms > SLOW_RUN_MS;
    int runs = slow || check ? 1 : TIMED_RUNS;

    if (self->of_digits) {
        kl_remote_call_measure_digits(call->remote, g_variant_get_int32(work), row->device.backend,
                                      runs, check, KL_REPLY_TO(call));
    } else {
        kl_call_share_filters(call, self->recipe);
        kl_remote_call_measure_filters(call->remote, work, row->device.backend, runs, check,
                                       KL_REPLY_TO(call));
    }
}

static void pump(KlComparison *self)
{
    Task task = next_task(self);

    if (self->running.row || self->quiet_timer || !self->work || !task.row)
        return;
    self->running = task;
    self->outdated = FALSE;
    kl_supervisor_call(self->supervisor, send_task, on_measured);
}

static void clear_row(void *data)
{
    KlComparisonRow *row = data;

    kl_device_label_clear(&row->device);
    g_free(row->failure);
}

KlComparison *kl_comparison_new(KlSharedMemory *source, const KlModelSource *model,
                                void (*changed)(void *data), void *data)
{
    static const KlClient client = { .failed = on_died };
    KlComparison *self = g_new0(KlComparison, 1);

    self->changed = changed;
    self->data = data;
    self->of_digits = model != NULL;
    self->rows = g_array_new(FALSE, FALSE, sizeof(KlComparisonRow));
    g_array_set_clear_func(self->rows, clear_row);
    self->supervisor =
        kl_supervisor_new((KlBackend){ KL_BACKEND_CPU }, &client, self, (KlAudience){ 0 });
    /* The rows need not wait until a large photo is decoded. */
    kl_supervisor_call(self->supervisor, send_listing, on_devices);
    if (model)
        kl_supervisor_keep_model(self->supervisor, model);
    else
        kl_supervisor_keep_image(self->supervisor, source);
    kl_supervisor_tell_state(self->supervisor);
    return self;
}

void kl_comparison_free(KlComparison *self)
{
    g_clear_handle_id(&self->quiet_timer, g_source_remove);
    kl_supervisor_free(self->supervisor);
    g_clear_pointer(&self->recipe, g_array_unref);
    g_clear_pointer(&self->work, g_variant_unref);
    g_clear_pointer(&self->sweep, g_variant_unref);
    g_array_unref(self->rows);
    g_free(self->failure);
    g_free(self);
}

static void on_quiet(void *data)
{
    KlComparison *self = data;

    self->quiet_timer = 0;
    pump(self);
}

void kl_comparison_give_way(KlComparison *self)
{
    if (self->running.row && !self->outdated) {
        kl_supervisor_cancel(self->supervisor);
        kl_supervisor_set_impatient(self->supervisor, TRUE);
    }
    self->outdated = TRUE;
    g_clear_handle_id(&self->quiet_timer, g_source_remove);
    self->quiet_timer = g_timeout_add_once(QUIET_MS, on_quiet, self);
}

static gboolean same(GVariant *a, GVariant *b)
{
    return a && b ? g_variant_equal(a, b) : a == b;
}

/* Consumes @work and the KL_SWEEP_POINTS @points, which may be NULL. */
static void set_work(KlComparison *self, GVariant *work, GVariant *const *points)
{
    GVariant *sweep =
        points ? g_variant_ref_sink(g_variant_new_array(NULL, points, KL_SWEEP_POINTS)) : NULL;
    gboolean keep_bars = same(self->work, work);
    gboolean keep_curves = same(self->sweep, sweep); /* as while the swept slider itself moves */

    g_clear_pointer(&self->work, g_variant_unref);
    g_clear_pointer(&self->sweep, g_variant_unref);
    self->work = g_variant_ref_sink(work);
    self->sweep = sweep;
    if (keep_bars && keep_curves)
        return;
    for (guint i = 0; i < self->rows->len; i++) {
        KlComparisonRow *row = &g_array_index(self->rows, KlComparisonRow, i);

        row->timed &= keep_bars;
        row->checked &= keep_bars;
        if (!keep_curves)
            row->n_points = 0;
        if (!row->broken)
            g_clear_pointer(&row->failure, g_free);
    }
    kl_comparison_give_way(self);
    self->changed(self->data);
}

void kl_comparison_set_filters(KlComparison *self, const KlRecipe *recipe, int step, int param)
{
    g_autoptr(KlRecipe) swept = kl_recipe_copy(recipe);
    GVariant *points[KL_SWEEP_POINTS];

    g_clear_pointer(&self->recipe, g_array_unref);
    self->recipe = kl_recipe_copy(recipe);
    for (int i = 0; step >= 0 && i < KL_SWEEP_POINTS; i++) {
        const KlParam *slider = &kl_recipe_step(recipe, step)->filter->params[param];
        KlRange range = slider->slider;
        double value = range.min + (range.max - range.min) * i / (KL_SWEEP_POINTS - 1);

        self->sweep_values[i] = slider->type == KL_PARAM_INTEGER ? round(value) : value;
        kl_recipe_step(swept, step)->values[param] = (KlValue){ { self->sweep_values[i] } };
        points[i] = kl_pack_recipe(swept);
    }
    set_work(self, kl_pack_recipe(recipe), step >= 0 ? points : NULL);
}

void kl_comparison_set_digits(KlComparison *self, int batch)
{
    GVariant *points[KL_SWEEP_POINTS];

    /* 1, 3, 10, 32, and on to 10,000. */
    for (int i = 0; i < KL_SWEEP_POINTS; i++) {
        self->sweep_values[i] = round(pow(10, i / 2.0));
        points[i] = g_variant_new_int32((int)self->sweep_values[i]);
    }
    set_work(self, g_variant_new_int32(batch), points);
}

const double *kl_comparison_sweep(const KlComparison *self)
{
    return self->sweep ? self->sweep_values : NULL;
}

const GArray *kl_comparison_rows(const KlComparison *self)
{
    return self->rows;
}

const char *kl_comparison_failure(const KlComparison *self)
{
    return self->failure;
}

double kl_comparison_progress(const KlComparison *self)
{
    int each = 2 + (self->sweep ? KL_SWEEP_POINTS : 0);
    int done = 0;

    if (self->rows->len == 0)
        return self->failure ? 1 : 0;
    for (guint i = 0; i < self->rows->len; i++) {
        const KlComparisonRow *row = &g_array_index(self->rows, KlComparisonRow, i);

        done += phase_of(self, row) == DONE ? each : row->timed + row->checked + row->n_points;
    }
    return (double)done / (each * self->rows->len);
}

gboolean kl_comparison_is_done(const KlComparison *self)
{
    return kl_comparison_progress(self) == 1;
}
