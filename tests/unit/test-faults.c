/* Every client of the helper against every fault of the driver in tests/icd. */
#include "engine-support.h"
#include "engine/client/batch-export.h"
#include "engine/client/checker.h"
#include "engine/client/comparison.h"
#include "engine/client/device-report.h"
#include "engine/client/export.h"
#include "engine/client/preview.h"
#include "engine/client/recognizer.h"
#include "icd-support.h"
#include "image/generate.h"

#define FILTERS "box-blur:width=3 flip"
#define OPENCL_FILTER                                                                              \
    "__kernel void idle(__global const uchar4 *src, __global uchar4 *dst, int w, int h) {}"

static const KlBackend automatic = { KL_BACKEND_AUTO };
static const KlBackend cpu = { KL_BACKEND_CPU };
static const KlBackend opencl = { KL_BACKEND_OPENCL, KL_BEST_DEVICE };
static const KlView view = { { 120, 90 } };

typedef enum {
    LISTING,
    PREPARING,
    WORKING,
} Stage;

typedef struct {
    const char *name;
    Stage stage;
    const char *words; /* of the message */
} Fault;

static const Fault faults[] = {
    { "platform:error", LISTING, "No OpenCL device was found" },
    { "devices:error", LISTING, "No OpenCL device was found" },
    { "platform:abort", LISTING, "crashed while it was starting" },
    { "platform:exit", LISTING, "crashed while it was starting" },
    { "platform:hang", LISTING, "stopped responding while it was starting" },
    { "devices:abort", LISTING, "crashed while it was starting" },
    { "devices:hang", LISTING, "stopped responding while it was starting" },
    { "context:error", PREPARING, "Test GPU was lost" },
    { "context:hang", PREPARING, "stopped responding while it was starting" },
    { "build:error", PREPARING, "told to fail" },
    { "build:abort", PREPARING, "crashed while it was" },
    { "build:hang", PREPARING, "stopped responding" },
    { "alloc:error", WORKING, "Test GPU ran out of memory" },
    { "launch:error", WORKING, "Test GPU was lost" },
    { "launch:abort", WORKING, "The OpenCL driver crashed (" },
    { "launch:hang", WORKING, "stopped responding" },
    { "wait:error", WORKING, "Test GPU was lost" },
    { "wait:abort", WORKING, "The OpenCL driver crashed (" },
    { "wait:hang", WORKING, "stopped responding" },
};

typedef struct {
    KlImage *image;
    KlSharedMemory *file;
    gboolean done, gpu_missing;
    int warnings;
    char *message; /* the last one */
    char *backend; /* of the last answer */
    GBytes *result;
    int digit;
} Fixture;

static void set_up(Fixture *f, const void *data)
{
    const Fault *fault = data;

    f->image = kl_generate_test_pattern(view.viewport, NULL);
    f->file = test_share_image(f->image);
    test_icd_begin();
    test_icd_set_fault(fault ? fault->name : NULL);
}

static void tear_down(Fixture *f, const void *data)
{
    test_wait_for_helpers(0);
    test_icd_end();
    kl_image_unref(f->image);
    kl_shared_memory_unref(f->file);
    g_bytes_unref(f->result);
    g_free(f->message);
    g_free(f->backend);
}

static void keep(char **kept, const char *text)
{
    g_free(*kept);
    *kept = g_strdup(text);
}

static void wait_until_done(Fixture *f)
{
    WAIT_UNTIL(f->done);
    f->done = FALSE;
}

static gboolean is_error(const Fault *fault)
{
    return g_str_has_suffix(fault->name, ":error");
}

static gboolean hides_devices(const Fault *fault)
{
    return fault->stage == LISTING && is_error(fault);
}

/* The user was told why, once, and no second helper went near the driver. */
static void assert_fell_back(const Fixture *f, const Fault *fault)
{
    test_assert_contains(f->message, "Using the CPU instead");
    test_assert_contains(f->message, fault->words);
    g_assert_cmpint(f->warnings, ==, 1);
    g_assert_cmpint(test_icd_count("load"), ==, 1);
}

static void assert_filtered(const Fixture *f, KlImage *result)
{
    g_autoptr(KlImage) expected = test_apply(test_reference(), f->image, FILTERS);

    test_assert_close(&result->pixels, &expected->pixels, 1, "the result");
    kl_image_unref(result);
}

static void on_failed(const GError *error, void *data)
{
    g_assert_no_error(error);
}

static void on_fell_back(const char *notice, void *data)
{
    Fixture *f = data;

    f->warnings++;
    keep(&f->message, notice);
}

static void on_gpu_missing(void *data)
{
    ((Fixture *)data)->gpu_missing = TRUE;
}

/* ---- The preview ---- */

static void on_opened(const KlPixels *shape, const GError *error, void *data)
{
    g_assert_no_error(error);
}

static void on_frame(const KlFrame *frame, void *data)
{
    Fixture *f = data;

    g_assert_true(g_str_equal(frame->device.name, "Test GPU") == frame->device.is_gpu);
    f->done |= frame->settled;
    keep(&f->backend, frame->device.backend);
    g_bytes_unref(f->result);
    f->result = g_bytes_ref(frame->pixels);
}

static void on_filter_failed(const KlFilter *filter, const GError *error, void *data)
{
    Fixture *f = data;

    f->done = TRUE;
    keep(&f->message, error->message);
}

static KlPreview *preview_new(Fixture *f, KlBackend backend)
{
    static const KlPreviewCallbacks callbacks = {
        on_opened,
        on_frame,
        on_failed,
        .gpu_missing = on_gpu_missing,
        .filter_failed = on_filter_failed,
        .fell_back = on_fell_back,
    };
    KlPreview *preview = kl_preview_new(backend, &callbacks, f);

    kl_preview_open(preview, f->file);
    return preview;
}

static void show_recipe(Fixture *f, KlPreview *preview, const KlRecipe *recipe)
{
    f->done = FALSE;
    kl_preview_request(preview, recipe, &view, FALSE);
    wait_until_done(f);
}

static void assert_shows(Fixture *f, KlPreview *preview, const char *filters, const char *backend)
{
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_reference(), f->image);
    g_autoptr(KlRecipe) recipe = test_recipe(filters);
    g_autofree void *memory = g_malloc_n(kl_rect_pixels(kl_rect_of(view.viewport)), 4);
    KlPixels expected = { memory, kl_rect_of(view.viewport), KL_FORMAT_DISPLAY };
    KlPixels shown = expected;
    KlFrameInfo frame;

    show_recipe(f, preview, recipe);
    kl_pipeline_render_view(pipeline, recipe, &view, KL_RENDER_EXACT, memory, NULL, &frame, NULL);
    shown.data = (void *)g_bytes_get_data(f->result, NULL);
    test_assert_close(&shown, &expected, 1, filters);
    g_assert_cmpstr(f->backend, ==, backend);
}

/* A device that is lost has shown a frame before. The next one needs larger buffers. */
static void test_preview(Fixture *f, const void *data)
{
    const Fault *fault = data;
    g_autoptr(KlPreview) preview = preview_new(f, opencl);

    if (fault->stage == WORKING)
        assert_shows(f, preview, "flip", "opencl:0");
    test_icd_arm();
    assert_shows(f, preview, FILTERS, "cpu");
    assert_shows(f, preview, "grayscale", "cpu");
    assert_fell_back(f, fault);
    g_assert_cmpint(kl_preview_backend(preview).kind, ==, KL_BACKEND_CPU);
    g_assert_true(kl_preview_source(preview) == f->file);
}

static void test_auto(Fixture *f, const void *data)
{
    const Fault *fault = data;
    g_autoptr(KlPreview) preview = preview_new(f, automatic);
    g_autoptr(KlRecipe) flip = test_recipe("flip");

    if (fault->stage != WORKING)
        test_icd_arm();
    show_recipe(f, preview, flip);
    WAIT_UNTIL(f->warnings || f->gpu_missing || (f->done && !g_str_equal(f->backend, "cpu")));
    g_assert_cmpstr(f->backend, ==, fault->stage == WORKING ? "opencl:0" : "cpu");
    test_icd_arm();
    assert_shows(f, preview, FILTERS, "cpu");
    g_assert_cmpint(f->gpu_missing, ==, hides_devices(fault));
    if (!f->gpu_missing)
        assert_fell_back(f, fault);
}

/* The CPU cannot take it over, so it is refused, with no more tries. */
static void test_opencl_filter(Fixture *f, const void *data)
{
    const Fault *fault = data;
    g_autoptr(KlPreview) preview = preview_new(f, automatic);
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.cl", OPENCL_FILTER);

    test_icd_arm();
    show_recipe(f, preview, recipe);
    test_assert_contains(f->message, fault->words);
    keep(&f->message, NULL);
    kl_preview_request(preview, recipe, &(KlView){ { 50, 50 } }, FALSE);
    wait_until_done(f);
    test_assert_contains(f->message, fault->words);
    g_assert_cmpint(test_icd_count("load"), ==, 1);
    assert_shows(f, preview, FILTERS, "cpu");
}

/* MFG cannot crash a device, so the user's filter keeps its place. */
static void test_mfg_is_not_blamed(Fixture *f, const void *data)
{
    g_autoptr(KlPreview) preview = preview_new(f, opencl);
    g_autoptr(KlRecipe) recipe =
        test_script_recipe("a.mfg", "def result_u8 |x, y| { u8[99, 0, 0, 255] }");

    test_icd_arm();
    show_recipe(f, preview, recipe);
    assert_fell_back(f, data);
    g_assert_cmpint(*(const guint8 *)g_bytes_get_data(f->result, NULL), ==, 99);
}

/* ---- The cache of programs ---- */

static void launch_once(Fixture *f, const char *backend)
{
    g_autoptr(KlPreview) preview = preview_new(f, opencl);

    assert_shows(f, preview, "flip", backend);
}

static void damage_cache(void)
{
    g_autofree char *folder = test_icd_path("cache/kernlens/programs");
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_autofree char *path = g_build_filename(folder, g_dir_read_name(entries), NULL);
    g_autofree char *contents = NULL;
    gsize size_bytes = 0;

    g_assert_true(g_file_get_contents(path, &contents, &size_bytes, NULL));
    contents[size_bytes / 2] ^= 1;
    g_assert_true(g_file_set_contents(path, contents, (gssize)size_bytes, NULL));
}

/* With no fault, the entry is damaged; else it is whole, but stale for the driver. */
static void test_cache(Fixture *f, const void *data)
{
    const Fault *fault = data;
    gboolean fatal = fault && !is_error(fault);

    launch_once(f, "opencl:0");
    if (!fault)
        damage_cache();
    test_icd_arm();
    launch_once(f, fatal ? "cpu" : "opencl:0");
    g_assert_cmpint(test_icd_count("binary"), ==, fault ? 1 : 0);
    if (fatal) {
        test_assert_contains(f->message, fault->words);
        launch_once(f, "opencl:0");
    }
    test_icd_set_fault(NULL);
    launch_once(f, "opencl:0");
    g_assert_cmpint(test_icd_count("source"), ==, 2);
    g_assert_cmpint(test_icd_count("binary"), ==, fault ? 2 : 1);
    g_assert_cmpint(f->warnings, ==, fatal);
}

/* ---- Exports ---- */

static void on_progress(double fraction, void *data)
{
}

static void on_exported(GBytes *png, const KlParts *left_out, const GError *error, void *data)
{
    Fixture *f = data;

    g_assert_no_error(error);
    f->result = g_bytes_ref(png);
    f->done = TRUE;
}

static void test_export(Fixture *f, const void *data)
{
    static const KlExportCallbacks callbacks = { on_progress, on_exported, on_fell_back };
    g_autoptr(KlRecipe) recipe = test_recipe(FILTERS);

    test_icd_arm();

    KlExport *export =
        kl_export_start(&(KlExportRequest){ f->file, recipe, opencl }, &callbacks, f, NULL);

    wait_until_done(f);
    kl_export_free(export);
    assert_fell_back(f, data);
    assert_filtered(f, kl_image_decode(f->result, NULL));
}

static void on_batch_progress(const KlBatchReport *report, void *data)
{
}

static void on_batch_done(const KlBatchReport *report, const GError *error, void *data)
{
    g_assert_no_error(error);
    g_assert_cmpint(report->written, ==, report->total);
    g_assert_cmpuint(report->left_out.kinds, ==, KL_PART_BAD_PROFILE);
    on_fell_back(report->notice, data);
    ((Fixture *)data)->done = TRUE;
}

static void test_batch(Fixture *f, const void *data)
{
    static const KlBatchCallbacks callbacks = { on_batch_progress, on_batch_done };
    g_autoptr(KlRecipe) recipe = test_recipe(FILTERS);
    g_autofree char *input = test_icd_path("in.png");
    g_autofree char *first = test_icd_path("1.bmp");
    g_autofree char *second = test_icd_path("2.bmp");
    char *inputs[] = { input, input, NULL };
    char *outputs[] = { first, second, NULL };
    g_autoptr(GBytes) bytes = kl_shared_memory_bytes(f->file);
    g_autoptr(KlImage) image = kl_image_decode(bytes, NULL);

    /* What there is to say of the files must not hide the change of device. */
    image->icc_profile = g_bytes_new_static("damaged", 7);
    g_assert_true(test_save(image, input, NULL, NULL));
    test_icd_arm();

    g_autoptr(GPtrArray) recipes = g_ptr_array_new();

    g_ptr_array_add(recipes, recipe);
    g_ptr_array_add(recipes, recipe);

    KlBatchExport *export =
        kl_batch_export_start(&(KlBatchRequest){ inputs, outputs, recipes, opencl }, &callbacks, f);

    wait_until_done(f);
    kl_batch_export_free(export);
    assert_fell_back(f, data);
    assert_filtered(f, kl_image_load(first, NULL));
    assert_filtered(f, kl_image_load(second, NULL));
}

/* ---- Digits ---- */

static void on_recognized(const KlRecognition *recognition, void *data)
{
    Fixture *f = data;

    f->digit = recognition->number.places[0].prediction.digit;
    keep(&f->backend, recognition->device.backend);
    f->done = TRUE;
}

static void recognize_seven(Fixture *f, KlBackend backend, const Fault *fault)
{
    static const KlRecognizerCallbacks callbacks = { on_recognized, on_failed,
                                                     .gpu_missing = on_gpu_missing,
                                                     .fell_back = on_fell_back };
    g_autoptr(KlRecognizer) recognizer = kl_recognizer_new(backend, &callbacks, f);
    g_autoptr(KlStrokes) strokes = kl_strokes_new();

    kl_strokes_add(strokes, 0, 0, TRUE);
    kl_strokes_add(strokes, 70, 0, FALSE);
    kl_strokes_add(strokes, 25, 100, FALSE);
    test_icd_arm();
    kl_recognizer_request(recognizer, &(KlRecognitionRequest){ strokes });
    WAIT_UNTIL(f->warnings || f->gpu_missing || !fault);
    f->done = FALSE;
    kl_recognizer_request(recognizer, &(KlRecognitionRequest){ strokes });
    wait_until_done(f);
    g_assert_cmpint(f->digit, ==, 7);
    g_assert_cmpstr(f->backend, ==, "cpu");
    if (fault && !f->gpu_missing)
        assert_fell_back(f, fault);
}

static void test_digits(Fixture *f, const void *data)
{
    recognize_seven(f, opencl, data);
}

static void test_digits_auto(Fixture *f, const void *data)
{
    recognize_seven(f, automatic, data);
    g_assert_cmpint(f->gpu_missing, ==, hides_devices(data));
}

/* ---- Those that only report ---- */

static void on_compared(void *data)
{
}

static void test_comparison(Fixture *f, const void *data)
{
    const Fault *fault = data;
    g_autoptr(KlRecipe) recipe = test_recipe("box-blur");

    test_icd_arm();

    KlComparison *comparison = kl_comparison_new(f->file, NULL, on_compared, f);
    const GArray *rows = kl_comparison_rows(comparison);

    for (int width = 2; width <= 3; width++) {
        *kl_step_value(kl_recipe_step(recipe, 0), 0) = width;
        kl_comparison_set_filters(comparison, recipe, -1, 0);
        WAIT_UNTIL(kl_comparison_is_done(comparison));
        g_assert_cmpint(rows->len, ==, KL_ROW_FIRST_OPENCL + (fault->stage != LISTING));
        g_assert_true(g_array_index(rows, KlComparisonRow, KL_ROW_CPU).checked);
        if (fault->stage != LISTING)
            test_assert_contains(g_array_index(rows, KlComparisonRow, KL_ROW_FIRST_OPENCL).failure,
                                 fault->words);
        else if (!is_error(fault))
            test_assert_contains(kl_comparison_failure(comparison), fault->words);
    }
    if (!is_error(fault))
        g_assert_cmpint(test_icd_count("fault"), ==, 1);
    kl_comparison_free(comparison);
}

static void on_checked(const KlFilter *filter, const KlDiagnostics *diagnostics, void *data)
{
    Fixture *f = data;
    const KlDiagnostic *error = kl_diagnostics_first_error(diagnostics);

    keep(&f->message, error ? error->message : NULL);
    f->done = TRUE;
}

static void test_checker(Fixture *f, const void *data)
{
    const Fault *fault = data;
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.cl", OPENCL_FILTER);
    const KlFilter *filter = kl_recipe_step(recipe, 0)->filter;
    KlChecker *checker = kl_checker_new(on_checked, f);

    test_icd_arm();
    for (int edit = 0; edit < 3; edit++) {
        kl_checker_check(checker, filter, automatic);
        wait_until_done(f);
        test_assert_contains(f->message, fault->words);
    }
    if (!is_error(fault))
        g_assert_cmpint(test_icd_count("fault"), ==, 1);

    test_icd_set_fault(NULL);
    kl_checker_check(checker, filter, opencl);
    wait_until_done(f);
    g_assert_cmpstr(f->message, ==, NULL);
    kl_checker_free(checker);
}

static void on_reported(GObject *source, GAsyncResult *result, void *data)
{
    Fixture *f = data;

    g_free(f->message);
    f->message = kl_device_report_finish(result, NULL);
    f->done = TRUE;
}

static void test_report(Fixture *f, const void *data)
{
    const Fault *fault = data;
    g_autoptr(GCancellable) cancel = g_cancellable_new();

    test_icd_arm();
    kl_device_report_async(NULL, on_reported, f);
    wait_until_done(f);
    test_assert_contains(f->message, "faulty.icd");
    if (!hides_devices(fault))
        test_assert_contains(f->message, fault->words);

    kl_device_report_async(cancel, on_reported, f);
    g_cancellable_cancel(cancel);
    wait_until_done(f);
    g_assert_null(f->message);
}

static void test_cpu_loads_no_driver(Fixture *f, const void *data)
{
    g_autoptr(KlPreview) preview = preview_new(f, cpu);

    assert_shows(f, preview, FILTERS, "cpu");
    recognize_seven(f, cpu, NULL);
    g_assert_cmpint(test_icd_count("load"), ==, 0);
    kl_preview_set_backend(preview, opencl);
    assert_shows(f, preview, "flip", "opencl:0");
    g_assert_cmpint(test_icd_count("load"), ==, 1);
}

static void test_nothing_to_wrap(void)
{
    test_skip("no OpenCL device");
}

typedef void TestFunc(Fixture *f, const void *data);

static void add(const char *client, TestFunc *test, const Fault *fault)
{
    g_autofree char *path = g_strdup_printf("/%s/%s", client, fault ? fault->name : "plain");

    g_test_add(path, Fixture, fault, set_up, test, tear_down);
}

/* The faults up to the @last stage; unless the run is a slow one, only the @usual. */
static void add_faults(const char *client, TestFunc *test, Stage last, const char *usual)
{
    for (const Fault *fault = faults; fault < faults + G_N_ELEMENTS(faults); fault++) {
        if (fault->stage <= last && (test_is_slow() || strstr(usual, fault->name)))
            add(client, test, fault);
    }
}

int main(int argc, char **argv)
{
    static const Fault refused = { "binary:error" };
    static const Fault fatal = { "binary:abort", PREPARING, "crashed while it was compiling" };
    static const Fault at_start = { "platform:abort", LISTING, "crashed while it was starting" };
    static const Fault at_work = { "launch:abort", WORKING, "The OpenCL driver crashed (" };

    test_init(&argc, &argv);
    if (kl_cl_devices()->len == 0) {
        g_test_add_func("/faults", test_nothing_to_wrap);
        return g_test_run();
    }
    add_faults("preview", test_preview, WORKING,
               "platform:error devices:error platform:abort platform:exit platform:hang "
               "build:error alloc:error wait:error launch:abort wait:hang");
    add_faults("auto", test_auto, WORKING, "platform:error platform:hang build:error launch:abort");
    add_faults("export", test_export, WORKING, "platform:abort alloc:error");
    add_faults("batch", test_batch, WORKING, "platform:abort alloc:error");
    add_faults("digits", test_digits, WORKING, "platform:abort alloc:error");
    add_faults("digits-auto", test_digits_auto, WORKING, "platform:abort");
    add_faults("comparison", test_comparison, WORKING, "platform:abort build:abort");
    add_faults("checker", test_checker, LISTING, "platform:abort");
    add_faults("report", test_report, LISTING, "platform:abort");
    add("opencl-filter", test_opencl_filter, &at_start);
    add("mfg-is-not-blamed", test_mfg_is_not_blamed, &at_work);
    add("cpu-loads-no-driver", test_cpu_loads_no_driver, NULL);
    add("cache", test_cache, NULL);
    add("cache", test_cache, &fatal);
    if (test_is_slow())
        add("cache", test_cache, &refused);
    return g_test_run();
}
