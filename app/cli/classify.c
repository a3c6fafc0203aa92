#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/classify-inputs.h"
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
    const KlClassifyInputs *inputs;
    KlPrediction *predictions;
    char *backend;
    double median_us, batch_ms;
} Session;

static gboolean time_one(Session *session, KlClassifier *classifier, GError **error)
{
    const GArray *inputs = session->inputs->inputs;
    double times_ms[LATENCY_RUNS];
    double spent_ms = 0;
    KlPrediction prediction;
    int runs = 0;

    for (int i = -1; i < LATENCY_RUNS && spent_ms < LATENCY_PATIENCE_MS; i++) {
        const KlDigitInput *input = &g_array_index(inputs, KlDigitInput, MAX(i, 0) % inputs->len);
        double start_ms = kl_now_ms();

        if (!kl_classifier_run(classifier, input, 1, &prediction, NULL, error))
            return FALSE;
        if (i >= 0) {
            times_ms[runs] = kl_now_ms() - start_ms;
            spent_ms += times_ms[runs++];
        }
    }
    session->median_us = 1000 * kl_median(times_ms, runs);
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

/* The first @count inputs. */
static gboolean time_batch(Session *session, const Runner *runner, guint count, double *elapsed_ms,
                           GError **error)
{
    double start_ms = kl_device_now_ms(runner->device);
    gboolean done =
        kl_classifier_run(runner->classifier, (const KlDigitInput *)session->inputs->inputs->data,
                          (int)count, session->predictions, NULL, error);

    *elapsed_ms = kl_device_now_ms(runner->device) - start_ms;
    return done;
}

static gboolean classify_on(Session *session, const Runner *runner, GError **error)
{
    if (!time_one(session, runner->classifier, error) ||
        !time_batch(session, runner, session->inputs->inputs->len, &session->batch_ms, error))
        return FALSE;
    session->backend = kl_backend_name(runner->backend);
    return TRUE;
}

/* For all the inputs, from ever more of them. */
static gboolean rehearse(Session *session, const Runner *runner, KlEstimate *estimate,
                         GError **error)
{
    guint total = session->inputs->inputs->len;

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
    return session->backend || classify_on(session, &runner, error);
}

/* Returns how many inputs have a label. */
static int count_right(const Session *session, int *right)
{
    int labelled = 0;

    *right = 0;
    for (guint i = 0; i < session->inputs->labels->len; i++) {
        int label = g_array_index(session->inputs->labels, int, i);

        labelled += label != KL_NO_LABEL;
        *right += label != KL_NO_LABEL && label == session->predictions[i].digit;
    }
    return labelled;
}

static void add_result(JsonBuilder *json, const KlPrediction *prediction, const char *name)
{
    json_builder_begin_object(json);
    if (name)
        kl_json_add_string(json, "file", name);
    if (prediction->digit == KL_NO_DIGIT)
        json_builder_add_null_value(json_builder_set_member_name(json, "digit"));
    else
        kl_json_add_int(json, "digit", prediction->digit);
    json_builder_begin_array(json_builder_set_member_name(json, "scores"));
    for (int d = 0; d < KL_N_DIGITS; d++)
        json_builder_add_double_value(json, prediction->scores[d]);
    json_builder_end_object(json_builder_end_array(json));
}

static const char *name_of(const Session *session, guint index)
{
    return index < session->inputs->names->len ? session->inputs->names->pdata[index] : NULL;
}

static void print_json(const Session *session)
{
    g_autoptr(JsonBuilder) json = json_builder_begin_object(json_builder_new());
    int right = 0;
    int labelled = count_right(session, &right);

    json_builder_begin_array(json_builder_set_member_name(json, "results"));
    for (guint i = 0; i < session->inputs->inputs->len; i++)
        add_result(json, &session->predictions[i], name_of(session, i));
    json_builder_end_array(json);
    if (labelled > 0)
        kl_json_add_number(json, "accuracy", (double)right / labelled);
    kl_json_add_number(json, "median_us", session->median_us);
    kl_json_add_number(json, "batch_ms", session->batch_ms);
    kl_json_add_string(json, "backend", session->backend);
    kl_cli_print_json(json_builder_end_object(json));
}

static void print_lines(const Session *session)
{
    int right = 0;
    int labelled = count_right(session, &right);

    for (guint i = 0; i < session->inputs->inputs->len; i++) {
        const KlPrediction *prediction = &session->predictions[i];
        g_autofree char *number = g_strdup_printf("%u", i + 1);
        const char *name = name_of(session, i) ? name_of(session, i) : number;

        if (prediction->digit == KL_NO_DIGIT)
            g_print("%s: %s\n", name, _("blank"));
        else
            g_print("%s: %d (%.1f%%)\n", name, prediction->digit,
                    100 * prediction->scores[prediction->digit]);
    }
    if (labelled > 0)
        g_print(_("Accuracy: %.2f%% (%d of %d)\n"), 100.0 * right / labelled, right, labelled);
}

static int classify_and_print(Session *session, KlBackend backend, const char *model_path,
                              gboolean json)
{
    g_autoptr(GError) error = NULL;
    g_autofree KlPrediction *predictions = g_new(KlPrediction, session->inputs->inputs->len);

    session->predictions = predictions;
    if (session->inputs->inputs->len == 0)
        return KL_EXIT_FAILED;
    if (!classify(session, backend, &error)) {
        if (model_path && error->code != KL_ERROR_DEVICE)
            kl_file_prefix_error(&error, model_path);
        return kl_cli_fail(error);
    }
    (json ? print_json : print_lines)(session);
    g_free(session->backend);
    return session->inputs->failures > 0 ? KL_EXIT_FAILED : KL_EXIT_OK;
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
    return classify_and_print(&(Session){ model, range, inputs }, backend, model_path, json);
}

const KlCommand kl_command_classify = {
    .name = "classify",
    .arguments = N_("(IMAGE... | --strokes FILE | --idx IMAGES LABELS)"),
    .summary = N_("Recognize handwritten digits"),
    .examples = "  kernlens-cli classify seven.png\n"
                "  kernlens-cli classify --strokes drawings.txt --json\n"
                "  kernlens-cli classify --idx images.gz labels.gz --model mine.onnx "
                "--input-range mnist\n",
    .run = run,
};
