#include "engine/comparison.h"

#include "base/error.h"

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
    KlSharedMemory *source;
    KlRecipe *recipe;
    KlSweep sweep;
    GArray *rows;
    char *failure;

    KlHelper *helper;
    Task running;      /* with no row while nothing runs */
    gboolean outdated; /* the running task's figure is not wanted */
    guint quiet_timer;
};

static void pump(KlComparison *self);

double kl_sweep_value(const KlParam *param, int index)
{
    KlRange range = param->slider;
    double value = range.min + (range.max - range.min) * index / (KL_SWEEP_POINTS - 1);

    return param->type == KL_PARAM_INTEGER ? round(value) : value;
}

static Phase phase_of(const KlComparison *self, const KlComparisonRow *row)
{
    if (row->failure)
        return DONE;
    if (!row->timed)
        return TIMING;
    if (!row->checked)
        return CHECKING;
    return self->sweep.step >= 0 && row->n_points < KL_SWEEP_POINTS ? SWEEPING : DONE;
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
        row->curve_ms[row->n_points++] = result->cost.compute_ms;
    }
}

static void on_measured(GVariant *reply, const GError *error, void *data)
{
    KlComparison *self = data;
    Task task = self->running;

    self->running.row = NULL;
    if (reply && !self->outdated) {
        g_autoptr(GVariant) packed = g_variant_get_child_value(reply, 0);
        KlBenchResult result = kl_unpack_bench_result(packed);

        record(self, task, &result);
    } else if (!self->outdated) {
        task.row->failure = g_strdup(error->message);
    }
    pump(self);
    self->changed(self->data);
}

static void on_devices(GVariant *reply, const GError *error, void *data)
{
    KlComparison *self = data;
    g_autoptr(GVariant) list = g_variant_get_child_value(reply, 0); /* the call cannot fail */

    for (gsize i = 0; i < g_variant_n_children(list); i++) {
        g_autoptr(GVariant) packed = g_variant_get_child_value(list, i);
        KlComparisonRow row = { .device = kl_unpack_device(packed) };

        g_array_append_val(self->rows, row);
    }
    pump(self);
    self->changed(self->data);
}

/* The device that was being timed takes the blame, and the others go on in a new helper. */
static void on_died(const GError *error, void *data)
{
    KlComparison *self = data;

    g_clear_pointer(&self->helper, kl_helper_free);
    if (self->rows->len == 0)
        self->failure = g_strdup(error->message);
    else if (self->running.row && !self->outdated)
        self->running.row->failure = g_strdup(error->message);
    self->running.row = NULL;
    pump(self);
    self->changed(self->data);
}

static void ensure_helper(KlComparison *self)
{
    static const KlHelperCallbacks callbacks = { on_died };

    if (self->helper)
        return;
    self->helper = kl_helper_new((KlBackend){ KL_BACKEND_CPU }, &callbacks, self);
    if (self->rows->len == 0)
        kl_helper_call(self->helper, "ListDevices", NULL, -1, on_devices);
    kl_helper_open(self->helper, self->source, NULL);
}

static void pump(KlComparison *self)
{
    Task task = next_task(self);

    if (self->running.row || self->quiet_timer || !self->recipe || !task.row)
        return;

    g_autoptr(KlRecipe) recipe = kl_recipe_copy(self->recipe);
    gboolean slow = task.row->timed && task.row->result.cost.compute_ms > SLOW_RUN_MS;

    if (task.phase == SWEEPING) {
        KlStep *step = kl_recipe_step(recipe, self->sweep.step);

        step->values[self->sweep.param] =
            kl_sweep_value(&step->filter->params[self->sweep.param], task.row->n_points);
    }
    ensure_helper(self);
    self->running = task;
    self->outdated = FALSE;
    kl_helper_call(self->helper, "Measure",
                   g_variant_new("(@ssib)", kl_pack_recipe(recipe), task.row->device.backend,
                                 slow || task.phase == CHECKING ? 1 : TIMED_RUNS,
                                 task.phase == CHECKING),
                   -1, on_measured);
}

static void clear_row(void *data)
{
    KlComparisonRow *row = data;

    kl_device_label_clear(&row->device);
    g_free(row->failure);
}

KlComparison *kl_comparison_new(KlSharedMemory *source, void (*changed)(void *data), void *data)
{
    KlComparison *self = g_new0(KlComparison, 1);

    self->changed = changed;
    self->data = data;
    self->source = source ? kl_shared_memory_ref(source) : NULL;
    self->rows = g_array_new(FALSE, FALSE, sizeof(KlComparisonRow));
    g_array_set_clear_func(self->rows, clear_row);
    ensure_helper(self);
    return self;
}

void kl_comparison_free(KlComparison *self)
{
    g_clear_handle_id(&self->quiet_timer, g_source_remove);
    g_clear_pointer(&self->helper, kl_helper_free);
    g_clear_pointer(&self->source, kl_shared_memory_unref);
    g_clear_pointer(&self->recipe, g_array_unref);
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
    if (self->running.row && !self->outdated)
        kl_helper_call(self->helper, "Cancel", NULL, -1, NULL);
    self->outdated = TRUE;
    g_clear_handle_id(&self->quiet_timer, g_source_remove);
    self->quiet_timer = g_timeout_add_once(QUIET_MS, on_quiet, self);
}

/* Whether the curves still hold: they do while only the swept slider itself moves. */
static gboolean same_curves(const KlComparison *self, const KlRecipe *recipe, KlSweep sweep)
{
    if (!self->recipe || self->recipe->len != recipe->len || sweep.step != self->sweep.step ||
        sweep.param != self->sweep.param)
        return FALSE;

    g_autoptr(KlRecipe) moved = kl_recipe_copy(self->recipe);

    if (sweep.step >= 0)
        kl_recipe_step(moved, sweep.step)->values[sweep.param] =
            kl_recipe_step(recipe, sweep.step)->values[sweep.param];
    return kl_recipe_equal(moved, recipe);
}

void kl_comparison_set(KlComparison *self, const KlRecipe *recipe, KlSweep sweep)
{
    gboolean keep_bars = self->recipe && kl_recipe_equal(self->recipe, recipe);
    gboolean keep_curves = same_curves(self, recipe, sweep);

    if (keep_bars && keep_curves)
        return;
    for (guint i = 0; i < self->rows->len; i++) {
        KlComparisonRow *row = &g_array_index(self->rows, KlComparisonRow, i);

        row->timed &= keep_bars;
        row->checked &= keep_bars;
        if (!keep_curves)
            row->n_points = 0;
        g_clear_pointer(&row->failure, g_free);
    }
    g_clear_pointer(&self->recipe, g_array_unref);
    self->recipe = kl_recipe_copy(recipe);
    self->sweep = sweep;
    kl_comparison_give_way(self);
    self->changed(self->data);
}

const GArray *kl_comparison_rows(const KlComparison *self)
{
    return self->rows;
}

const char *kl_comparison_failure(const KlComparison *self)
{
    return self->failure;
}

gboolean kl_comparison_is_done(const KlComparison *self)
{
    return self->failure || (self->rows->len > 0 && next_task(self).phase == DONE);
}
