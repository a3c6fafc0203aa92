/* bench-digits [BACKEND] [--model FILE] [--json]: prints the digits' row of docs/performance.md, or
 * times only the network and prints that as JSON. */
#include "base/clock.h"
#include "digits/digit-bench.h"
#include "engine/client/recognizer.h"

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

static gboolean measure(const char *backend_name, const char *model_path, gboolean json,
                        GError **error)
{
    KlBackend backend;

    if (!kl_backend_parse(backend_name, &backend, error))
        return FALSE;
    if (backend.kind == KL_BACKEND_AUTO)
        backend.kind = KL_BACKEND_CPU;

    g_autoptr(KlModel) model =
        model_path ? kl_model_load(model_path, error) : kl_digit_model_bundled(error);
    g_autoptr(KlDevice) device = model ? kl_device_new(backend, NULL, error) : NULL;
    KlDigitBenchOptions single = { .batch = 1, .runs = 201 };
    KlDigitBenchOptions many = { .batch = BATCH, .runs = 3, .check = TRUE };
    KlBenchResult one;
    KlBenchResult batch;
    double move_ms = 0;
    double high_ms = 0;

    if (!device || !kl_digit_bench_run(model, KL_RANGE_UNIT, device, &single, &one, error) ||
        !kl_digit_bench_run(model, KL_RANGE_UNIT, device, &many, &batch, error))
        return FALSE;

    double one_ms = kl_cost_total_ms(&one.cost);
    double batch_ms = kl_cost_total_ms(&batch.cost);

    if (json) {
        g_print("{\"one_us\": %.1f, \"batch\": %d, \"batch_ms\": %.3f, \"difference\": %.1e}\n",
                one_ms * 1000, BATCH, batch_ms, batch.max_difference / 100);
        return TRUE;
    }
    if (!time_moves(backend, &move_ms, &high_ms, error))
        return FALSE;
    g_print(
        "| Device | One image | Pointer move | 95th percentile | Images a second | Difference |\n"
        "|---|--:|--:|--:|--:|--:|\n"
        "| %s | %.2f | %.2f | %.2f | %.0f | %.1g |\n",
        kl_device_info(device)->name, one_ms, move_ms, high_ms, BATCH / batch_ms * 1000,
        batch.max_difference / 100);
    return TRUE;
}

int main(int argc, char **argv)
{
    g_autofree char *model_path = NULL;
    gboolean json = FALSE;
    const GOptionEntry entries[] = {
        { "model", 0, 0, G_OPTION_ARG_FILENAME, &model_path,
          "Time this model; pointer moves always use the bundled one", "FILE" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print the network's times as JSON", NULL },
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new("[BACKEND]");
    g_autoptr(GError) error = NULL;

    g_option_context_add_main_entries(context, entries, NULL);
    if (g_option_context_parse(context, &argc, &argv, &error) &&
        measure(argc > 1 ? argv[1] : "cpu", model_path, json, &error))
        return 0;
    g_printerr("%s\n", error->message);
    return 1;
}
