/* bench-digits [BACKEND]: prints the digits' row of docs/performance.md. */
#include "base/clock.h"
#include "digits/digit-bench.h"
#include "engine/recognizer.h"

enum {
    POINTS = 400,
    WARM_UP_POINTS = 20,
    BATCH = 10000
};

typedef struct {
    gboolean answered;
    GError **error;
} Watch;

static void on_recognized(const KlRecognition *recognition, void *data)
{
    ((Watch *)data)->answered = TRUE;
}

static void on_failed(const GError *error, void *data)
{
    g_propagate_error(((Watch *)data)->error, g_error_copy(error));
}

/* Draws a line point by point as the canvas does, and times each answer from the helper. */
static gboolean time_moves(KlBackend backend, double *median_ms, double *high_ms, GError **error)
{
    static const KlRecognizerCallbacks callbacks = { on_recognized, on_failed };
    Watch watch = { .error = error };
    g_autoptr(KlRecognizer) recognizer = kl_recognizer_new(backend, &callbacks, &watch);
    g_autoptr(KlStrokes) whole = kl_digit_bench_scribble(2, POINTS);
    g_autoptr(KlStrokes) drawn = kl_strokes_new();
    double times_ms[POINTS];

    for (int i = 0; i < POINTS && !*error; i++) {
        double start_ms = kl_now_ms();

        kl_strokes_add(drawn, whole->points[i].x, whole->points[i].y, i == 0);
        watch.answered = FALSE;
        kl_recognizer_request(recognizer, drawn, NULL, FALSE);
        while (!watch.answered && !*error)
            g_main_context_iteration(NULL, TRUE);
        times_ms[i] = kl_now_ms() - start_ms;
    }
    if (*error)
        return FALSE;
    *median_ms = kl_median(times_ms + WARM_UP_POINTS, POINTS - WARM_UP_POINTS);
    *high_ms = times_ms[WARM_UP_POINTS + (POINTS - WARM_UP_POINTS) * 95 / 100];
    return TRUE;
}

static gboolean print_row(const char *name, GError **error)
{
    KlBackend backend;

    if (!kl_backend_parse(name, &backend, error))
        return FALSE;
    if (backend.kind == KL_BACKEND_AUTO)
        backend.kind = KL_BACKEND_CPU;

    g_autoptr(KlModel) model = kl_digit_model_bundled(NULL);
    g_autoptr(KlDevice) device = kl_device_new(backend, NULL, error);
    KlDigitBenchOptions single = { .batch = 1, .runs = 201 };
    KlDigitBenchOptions many = { .batch = BATCH, .runs = 3, .check = TRUE };
    KlBenchResult one;
    KlBenchResult batch;
    double move_ms = 0;
    double high_ms = 0;

    if (!device || !kl_digit_bench_run(model, KL_RANGE_UNIT, device, &single, &one, error) ||
        !kl_digit_bench_run(model, KL_RANGE_UNIT, device, &many, &batch, error) ||
        !time_moves(backend, &move_ms, &high_ms, error))
        return FALSE;
    g_print(
        "| Device | One image | Pointer move | 95th percentile | Images a second | Difference |\n"
        "|---|--:|--:|--:|--:|--:|\n"
        "| %s | %.2f | %.2f | %.2f | %.0f | %.1g |\n",
        kl_device_info(device)->name, kl_cost_total_ms(&one.cost), move_ms, high_ms,
        BATCH / kl_cost_total_ms(&batch.cost) * 1000, batch.max_difference / 100);
    return TRUE;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (print_row(argc > 1 ? argv[1] : "cpu", &error))
        return 0;
    g_printerr("%s\n", error->message);
    return 1;
}
