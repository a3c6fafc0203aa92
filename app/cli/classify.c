#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/classify-report.h"
#include "cli/cli.h"
#include "cli/guard.h"
#include "jobs/processor.h"

#include <glib/gi18n.h>

enum {
    /* For the time of one image: this many runs, unless that takes longer than this. */
    LATENCY_RUNS = 201,
    LATENCY_PATIENCE_MS = 100,
    /* Under auto, the CPU gets a GPU's help if all the inputs would take it longer than this. */
    GPU_START_MS = 2000,
};

/* How many inputs a rehearsal starts with, and how long one that tells enough takes. */
#define FIRST_SAMPLE 16U
#define SAMPLE_MS 10.0

typedef struct {
    KlModel *model;
    KlInputRange range;
    KlClassifyReport report;
} Session;

static gboolean time_one(Session *session, KlClassifier *classifier, GError **error)
{
    const KlClassifyInputs *inputs = session->report.inputs;
    const KlDigitInput *candidates = (const KlDigitInput *)inputs->candidates->data;
    double times_ms[LATENCY_RUNS];
    double spent_ms = 0;
    KlPrediction prediction;
    int runs = 0;

    for (int i = -1; i < LATENCY_RUNS && spent_ms < LATENCY_PATIENCE_MS; i++) {
        const KlClassifyItem *item =
            &g_array_index(inputs->items, KlClassifyItem, MAX(i, 0) % inputs->items->len);
        double start_ms = kl_now_ms();

        for (guint c = item->first_candidate; c < item->first_candidate + item->n_candidates; c++)
            if (!kl_classifier_run(classifier, &candidates[c], 1, &prediction, NULL, error))
                return FALSE;
        if (i >= 0) {
            times_ms[runs] = kl_now_ms() - start_ms;
            spent_ms += times_ms[runs++];
        }
    }
    session->report.median_us = 1000 * kl_median(times_ms, runs);
    return TRUE;
}

/* A device, ready for the model. */
typedef struct {
    KlBackend backend;
    KlDevice *device;
    KlClassifier *classifier;
} Runner;

static void runner_clear(Runner *self)
{
    g_clear_pointer(&self->classifier, kl_classifier_free);
    g_clear_pointer(&self->device, kl_device_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runner, runner_clear)

static gboolean start(const Session *session, Runner *runner, GError **error)
{
    runner->device = kl_device_new(runner->backend, NULL, error);
    if (runner->device)
        runner->classifier =
            kl_classifier_new(session->model, session->range, runner->device, error);
    return runner->classifier != NULL;
}

/* The first @count candidates. */
static gboolean time_batch(Session *session, const Runner *runner, guint count, double *elapsed_ms,
                           GError **error)
{
    double start_ms = kl_device_now_ms(runner->device);
    gboolean done = kl_classifier_run(
        runner->classifier, (const KlDigitInput *)session->report.inputs->candidates->data,
        (int)count, session->report.predictions, NULL, error);

    *elapsed_ms = kl_device_now_ms(runner->device) - start_ms;
    return done;
}

static gboolean classify_on(Session *session, const Runner *runner, GError **error)
{
    if (!time_one(session, runner->classifier, error) ||
        !time_batch(session, runner, session->report.inputs->candidates->len,
                    &session->report.batch_ms, error))
        return FALSE;
    session->report.backend = kl_backend_name(runner->backend);
    return TRUE;
}

/* For all the inputs, from ever more of them. */
static gboolean rehearse(Session *session, const Runner *runner, KlEstimate *estimate,
                         GError **error)
{
    guint total = session->report.inputs->candidates->len;

    for (guint count = MIN(FIRST_SAMPLE, total);; count = MIN(4 * count, total)) {
        double elapsed_ms = 0;

        for (int run = 0; run < 2; run++) { /* the first one plans */
            if (!time_batch(session, runner, count, &elapsed_ms, error))
                return FALSE;
        }
        *estimate = (KlEstimate){ elapsed_ms * total / count, TRUE };
        if (elapsed_ms >= SAMPLE_MS || count == total)
            return TRUE;
    }
}

/* Leaves the predictions out if the CPU would finish sooner. */
static gboolean try_gpu(Session *session, KlEstimate cpu_time, GError **error)
{
    g_auto(Runner) gpu = { { KL_BACKEND_OPENCL, KL_BEST_DEVICE } };
    KlEstimate gpu_time;

    if (cpu_time.ms <= GPU_START_MS || !kl_cl_has_gpu())
        return TRUE;
    return start(session, &gpu, error) && rehearse(session, &gpu, &gpu_time, error) &&
           (!kl_choose_gpu(cpu_time, gpu_time, FALSE) || classify_on(session, &gpu, error));
}

static gboolean classify(Session *session, KlBackend backend, GError **error)
{
    gboolean automatic = backend.kind == KL_BACKEND_AUTO;
    g_auto(Runner) runner = { automatic ? (KlBackend){ KL_BACKEND_CPU } : backend };
    g_autoptr(GError) cause = NULL;
    KlEstimate cpu_time;

    if (!start(session, &runner, error) ||
        (automatic && !rehearse(session, &runner, &cpu_time, error)))
        return FALSE;
    if (automatic && !try_gpu(session, cpu_time, &cause)) {
        g_autofree char *notice = kl_fallback_notice(cause);

        kl_cli_say(notice);
    }
    return session->report.backend || classify_on(session, &runner, error);
}

static int classify_and_print(Session *session, KlBackend backend, const char *model_path,
                              gboolean json)
{
    g_autoptr(GError) error = NULL;
    g_autofree KlPrediction *predictions =
        g_new(KlPrediction, session->report.inputs->candidates->len);

    session->report.predictions = predictions;
    if (session->report.inputs->candidates->len == 0)
        return KL_EXIT_FAILED;
    if (!classify(session, backend, &error)) {
        if (model_path && error->code != KL_ERROR_DEVICE)
            kl_file_prefix_error(&error, model_path);
        return kl_cli_fail(error);
    }
    (json ? kl_classify_report_print_json : kl_classify_report_print)(&session->report);
    g_free(session->report.backend);
    return session->report.inputs->failures > 0 ? KL_EXIT_FAILED : KL_EXIT_OK;
}

static int run(char ***argv)
{
    g_autofree char *strokes = NULL;
    g_autofree char *model_path = NULL;
    g_autofree char *range_name = NULL;
    g_autofree char *backend_name = NULL;
    gboolean idx = FALSE;
    gboolean json = FALSE;
    const GOptionEntry entries[] = {
        { "strokes", 0, 0, G_OPTION_ARG_FILENAME, &strokes,
          N_("Read drawings from a text file, one on each line"), N_("FILE") },
        { "idx", 0, 0, G_OPTION_ARG_NONE, &idx,
          N_("The two files are images and labels in MNIST’s format"), NULL },
        { "model", 'm', 0, G_OPTION_ARG_FILENAME, &model_path,
          N_("Use this ONNX model instead of the bundled one"), N_("FILE") },
        { "input-range", 0, 0, G_OPTION_ARG_STRING, &range_name,
          N_("What the model expects: 1 (the default), 255 or mnist"), N_("RANGE") },
        KL_OPTION_BACKEND(&backend_name),
        KL_OPTION_JSON(&json),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    KlBackend backend = { KL_BACKEND_AUTO };
    KlInputRange range = KL_RANGE_UNIT;

    if (!kl_cli_parse(&kl_command_classify, entries, argv, &error) ||
        (backend_name && !kl_backend_parse(backend_name, &backend, &error)) ||
        (range_name && !kl_input_range_parse(range_name, &range, &error)))
        return kl_cli_fail(error);
    if (!kl_guard_fork_for(backend, &error) && !kl_guard_fall_back(&backend, &error))
        return kl_cli_fail(error);

    g_autoptr(KlClassifyInputs) inputs = kl_classify_inputs_read(*argv + 1, strokes, idx, &error);

    if (!inputs)
        return kl_cli_fail(error);

    g_autoptr(KlModel) model =
        model_path ? kl_model_load(model_path, &error) : kl_digit_model_bundled(&error);

    if (!model)
        return kl_cli_fail(error);
    return classify_and_print(&(Session){ model, range, { inputs } }, backend, model_path, json);
}

const KlCommand kl_command_classify = {
    .name = "classify",
    .arguments = N_("(IMAGE... | --strokes FILE | --idx IMAGES LABELS)"),
    .summary = N_("Read handwritten digits and numbers"),
    .examples = "  kernlens-cli classify seven.png\n"
                "  kernlens-cli classify --strokes drawings.txt --json\n"
                "  kernlens-cli classify --idx images.gz labels.gz --model mine.onnx "
                "--input-range mnist\n",
    .run = run,
};
