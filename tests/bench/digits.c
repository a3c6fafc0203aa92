/* bench-digits [BACKEND] [--model FILE] [--json]: prints the digits' row of docs/performance.md, or
 * times only the network and prints that as JSON. */
#include "base/clock.h"
#include "digits/digit-bench.h"
#include "engine/client/recognizer.h"

#include <math.h>

enum {
    DIGITS = 5,
    DIGIT_POINTS = 100,
    MOVES = 4 * DIGIT_POINTS,
    BATCH = 10000
};

typedef struct {
    int places; /* in the answer; 0 until that comes */
    GError **error;
} Watch;

static void on_recognized(const KlRecognition *recognition, void *data)
{
    ((Watch *)data)->places = recognition->number.count;
}

static void on_explained(const KlHeat *heat, void *data)
{
}

static void on_failed(const GError *error, void *data)
{
    g_propagate_error(((Watch *)data)->error, g_error_copy(error));
}

/* The next point of a row of threes. */
static void move_pen(KlStrokes *strokes)
{
    int place = strokes->count / DIGIT_POINTS;
    int point = strokes->count % DIGIT_POINTS;
    double down = (double)point / (DIGIT_POINTS - 1);

    kl_strokes_add(strokes, place + 0.55 * fabs(sin(2 * G_PI * down)), down, point == 0);
}

/* Draws the last of five digits point by point as the canvas does, several times over, and times
 * each answer from the helper. The first time is to warm up. */
static gboolean time_moves(KlBackend backend, double *median_ms, double *high_ms, GError **error)
{
    static const KlRecognizerCallbacks callbacks = { on_recognized, on_failed,
                                                     .explained = on_explained };
    Watch watch = { .error = error };
    g_autoptr(KlRecognizer) recognizer = kl_recognizer_new(backend, &callbacks, &watch);
    double times_ms[DIGIT_POINTS + MOVES];

    for (int first = 0; first < DIGIT_POINTS + MOVES; first += DIGIT_POINTS) {
        g_autoptr(KlStrokes) drawn = kl_strokes_new();

        while (drawn->count < (DIGITS - 1) * DIGIT_POINTS)
            move_pen(drawn);
        for (int i = first; i < first + DIGIT_POINTS && !*error; i++) {
            double start_ms = kl_now_ms();

            move_pen(drawn);
            watch.places = 0;
            kl_recognizer_request(
                recognizer,
                &(KlRecognitionRequest){ drawn, .place = KL_NEWEST_PLACE, .with_heat = TRUE });
            while (!watch.places && !*error)
                g_main_context_iteration(NULL, TRUE);
            times_ms[i] = kl_now_ms() - start_ms;
        }
    }
    if (*error)
        return FALSE;
    g_assert(watch.places == DIGITS);
    *median_ms = kl_median(times_ms + DIGIT_POINTS, MOVES);
    *high_ms = times_ms[DIGIT_POINTS + MOVES * 95 / 100];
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
