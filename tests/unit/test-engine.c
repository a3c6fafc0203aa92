/* The clients of the helper that work on a photo, against the real helper process. */
#include "base/error.h"
#include "engine-support.h"
#include "engine/client/comparison.h"
#include "engine/client/device-report.h"
#include "engine/client/export.h"
#include "engine/client/preview.h"
#include "image/generate.h"

#include <glib/gstdio.h>

static const KlBackend cpu = { KL_BACKEND_CPU };
static const KlView view = { { 200, 150 } };

/* An open preview, and all that it has reported. */
typedef struct {
    KlImage *image;
    KlSharedMemory *file;
    KlPreview *preview;
    int opens, frames, notices, glimpses, probes;
    gboolean settled, finished;
    GBytes *pixels, *before, *png;
    GError *error;
} Fixture;

static void keep_error(const GError *error, void *data)
{
    Fixture *f = data;

    g_clear_error(&f->error);
    f->error = error ? g_error_copy(error) : NULL;
}

static void on_opened(const KlPixels *shape, const GError *error, void *data)
{
    ((Fixture *)data)->opens++;
    keep_error(error, data);
}

static void on_frame(const KlFrame *frame, void *data)
{
    Fixture *f = data;
    GBytes **kept = frame->before ? &f->before : &f->pixels;

    f->frames++;
    f->settled |= frame->settled;
    g_bytes_unref(*kept);
    *kept = g_bytes_ref(frame->pixels);
}

static void on_notice(const char *text, void *data)
{
    ((Fixture *)data)->notices++;
}

static void on_probed(const KlProbe *probe, void *data)
{
    ((Fixture *)data)->probes += probe ? 1 : -1;
}

static void on_glimpsed(const KlProbe *probe, void *data)
{
    Fixture *f = data;

    g_assert_cmpfloat(probe->clipped[KL_CLIPPED_BLACK], ==, 1);
    g_assert_false(f->settled);
    f->glimpses++;
}

static void set_up(Fixture *f, const void *data)
{
    static const KlPreviewCallbacks callbacks = { on_opened,           on_frame,
                                                  keep_error,          on_notice,
                                                  .probed = on_probed, .glimpsed = on_glimpsed };

    f->image = kl_generate_test_pattern((KlSize){ 800, 600 }, NULL);
    f->file = test_share_image(f->image);
    f->preview = kl_preview_new(cpu, &callbacks, f);
    kl_preview_open(f->preview, f->file);
    WAIT_UNTIL(f->opens == 1);
    g_assert_no_error(f->error);
}

/* No helper outlives its client. */
static void tear_down(Fixture *f, const void *data)
{
    kl_preview_free(f->preview);
    test_wait_for_helpers(0);
    kl_image_unref(f->image);
    kl_shared_memory_unref(f->file);
    g_bytes_unref(f->pixels);
    g_bytes_unref(f->before);
    g_bytes_unref(f->png);
    g_clear_error(&f->error);
}

static void request(Fixture *f, const char *filters, gboolean before)
{
    g_autoptr(KlRecipe) recipe = test_recipe(filters);

    f->settled = FALSE;
    kl_preview_request(f->preview, recipe, &view, before);
}

static void assert_shows(const Fixture *f, GBytes *pixels, const char *filters)
{
    g_autoptr(KlDevice) device = kl_device_new(cpu, NULL, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, f->image);
    g_autoptr(KlRecipe) recipe = test_recipe(filters);
    g_autofree void *expected = g_malloc_n(kl_rect_pixels(kl_rect_of(view.viewport)), 4);
    KlFrameInfo frame;

    kl_pipeline_render_view(pipeline, recipe, &view, KL_RENDER_EXACT, expected, NULL, &frame, NULL);
    g_assert_cmpmem(g_bytes_get_data(pixels, NULL), g_bytes_get_size(pixels), expected,
                    kl_rect_pixels(frame.layout.visible) * 4);
}

static void test_newest_request_wins(Fixture *f, const void *data)
{
    for (int width = 2; width <= 100; width++) {
        g_autofree char *filter = g_strdup_printf("box-blur:width=%d", width);

        request(f, filter, FALSE);
    }
    WAIT_UNTIL(f->settled);
    /* The first, the last, and the last again if that was a draft. */
    g_assert_cmpint(f->frames, <=, 3);
    assert_shows(f, f->pixels, "box-blur:width=100");
}

/* The first request would take the reference many minutes. */
static void test_slow_render_is_cancelled(Fixture *f, const void *data)
{
    kl_preview_set_backend(f->preview, (KlBackend){ KL_BACKEND_REFERENCE });
    request(f, "sharpen:width=1000 sharpen:width=1000 sharpen:width=1000 sharpen:width=1000",
            FALSE);
    request(f, "flip", FALSE);
    WAIT_UNTIL(f->settled);
    g_assert_no_error(f->error);
    g_assert_cmpint(f->frames, <=, 2);
}

static void test_shown_frame_is_not_reused(Fixture *f, const void *data)
{
    request(f, "flip", FALSE);
    WAIT_UNTIL(f->settled);

    g_autoptr(GBytes) held = g_bytes_ref(f->pixels);

    for (int i = 0; i < 6; i++) {
        request(f, i % 2 ? "grayscale" : "box-blur", FALSE);
        WAIT_UNTIL(f->settled);
    }
    assert_shows(f, held, "flip");
}

static void test_before_keeps_geometry(Fixture *f, const void *data)
{
    request(f, "box-blur rotate grayscale", TRUE);
    WAIT_UNTIL(f->settled && f->before);
    assert_shows(f, f->before, "rotate");
    assert_shows(f, f->pixels, "box-blur rotate grayscale");
}

static void test_survives_a_kill(Fixture *f, const void *data)
{
    test_kill_helpers();
    request(f, "gaussian-blur:width=30", FALSE);
    WAIT_UNTIL(f->settled);
    g_assert_cmpint(f->notices, ==, 1);
    g_assert_no_error(f->error);
    assert_shows(f, f->pixels, "gaussian-blur:width=30");
}

static void test_no_crash_loop(Fixture *f, const void *data)
{
    int kills = 0;

    /* Each dies before it answers, so none lives long even on a slow computer. */
    kl_preview_set_backend(f->preview, cpu);
    request(f, "flip", FALSE);
    for (; !f->error; kills++) {
        test_kill_helpers();
        WAIT_UNTIL(f->notices > kills || f->error);
    }
    g_assert_error(f->error, KL_ERROR, KL_ERROR_HELPER);
    g_assert_cmpint(kills, ==, 3);

    request(f, "grayscale", FALSE);
    WAIT_UNTIL(f->settled);
    assert_shows(f, f->pixels, "grayscale");
}

static void test_auto_leaves_a_crashing_gpu(Fixture *f, const void *data)
{
    kl_preview_set_backend(f->preview, (KlBackend){ KL_BACKEND_AUTO });
    request(f, "flip", FALSE);
    for (int kills = 1; kills <= 2; kills++) {
        test_kill_helpers();
        WAIT_UNTIL(f->notices == kills);
    }
    WAIT_UNTIL(f->settled);
    g_assert_cmpint(kl_preview_backend(f->preview).kind, ==, KL_BACKEND_CPU);
    assert_shows(f, f->pixels, "flip");
}

static void test_bad_file_keeps_the_image(Fixture *f, const void *data)
{
    g_autoptr(GBytes) text = g_bytes_new_static("no image", 8);
    g_autoptr(KlSharedMemory) file = kl_shared_memory_new_sealed(text, NULL);

    kl_preview_open(f->preview, file);
    WAIT_UNTIL(f->opens == 2);
    g_assert_error(f->error, KL_ERROR, KL_ERROR_FILE);
    g_assert_cmpstr(f->error->message, ==, "Not a PNG, JPEG or other image that Kernlens reads");
    g_assert_true(kl_preview_source(f->preview) == f->file);
    request(f, "flip", FALSE);
    WAIT_UNTIL(f->settled);
    assert_shows(f, f->pixels, "flip");
}

static int helper_kb(const char *field)
{
    g_autoptr(GArray) pids = test_running_helpers();

    g_assert_cmpint(pids->len, ==, 1);
    return test_process_kb(g_array_index(pids, int, 0), field);
}

/* What the files in memory that we have open take, whoever has touched them. */
static int shared_kb(void)
{
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    int total_kb = 0;

    for (const char *name = NULL; (name = g_dir_read_name(descriptors));) {
        g_autofree char *path = g_build_filename("/proc/self/fd", name, NULL);
        g_autofree char *target = g_file_read_link(path, NULL);
        GStatBuf status;

        if (target && g_str_has_prefix(target, "/memfd:") && g_stat(path, &status) == 0)
            total_kb += (int)(status.st_blocks / 2);
    }
    return total_kb;
}

static void show_file(Fixture *f, KlSharedMemory *file, KlSize viewport)
{
    static const char *const stacks[] = { "box-blur flip grayscale", "gaussian-blur sharpen" };
    int opens = f->opens;

    kl_preview_open(f->preview, file);
    WAIT_UNTIL(f->opens > opens);
    g_assert_no_error(f->error);
    for (guint i = 0; i < G_N_ELEMENTS(stacks); i++) {
        g_autoptr(KlRecipe) recipe = test_recipe(stacks[i]);

        f->settled = FALSE;
        kl_preview_request(f->preview, recipe, &(KlView){ viewport }, FALSE);
        WAIT_UNTIL(f->settled);
    }
}

static void test_memory_is_given_back(Fixture *f, const void *data)
{
    enum {
        IMAGE_KB = 4000 * 3000 * 4 / 1024,
    };
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 4000, 3000 }, NULL);
    g_autoptr(KlSharedMemory) large = test_share_image(image);

    show_file(f, f->file, view.viewport);

    int small_kb = helper_kb("VmRSS");
    int small_shared_kb = shared_kb();

    show_file(f, large, (KlSize){ 2400, 1600 });
    g_assert_cmpint(helper_kb("VmRSS"), >, small_kb + IMAGE_KB);
    request(f, "flip", FALSE); /* so that the next image gets no frame in that view */
    WAIT_UNTIL(f->settled);
    show_file(f, f->file, view.viewport);
    g_test_message("from %d kB to %d kB", small_kb, helper_kb("VmRSS"));
    g_assert_cmpint(shared_kb(), <, small_shared_kb + IMAGE_KB / 8);
    g_assert_cmpint(helper_kb("RssShmem"), <, IMAGE_KB / 8);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) /* they keep freed memory */
    g_assert_cmpint(helper_kb("VmRSS"), <, small_kb + IMAGE_KB * 3 / 4);
#endif
}

static void test_named_backend_does_not_fall_back(Fixture *f, const void *data)
{
    kl_preview_set_backend(f->preview, (KlBackend){ KL_BACKEND_OPENCL, 99 });
    request(f, "flip", FALSE);
    WAIT_UNTIL(f->error);
    g_assert_error(f->error, KL_ERROR, KL_ERROR_DEVICE);
    g_assert_cmpint(f->frames, ==, 0);
}

static void on_progress(double fraction, void *data)
{
    g_assert_true(fraction > 0 && fraction <= 1);
    ((Fixture *)data)->notices++;
}

static void on_exported(GBytes *png, const KlParts *left_out, const GError *error, void *data)
{
    Fixture *f = data;

    f->finished = TRUE;
    f->png = png ? g_bytes_ref(png) : NULL;
    keep_error(error, f);
}

static const KlExportCallbacks export_callbacks = { on_progress, on_exported };

static void test_export_to_memory(Fixture *f, const void *data)
{
    const char *filters = "rotate resize:percent=300";
    g_autoptr(KlRecipe) recipe = test_recipe(filters);
    KlExport *export =
        kl_export_start(&(KlExportRequest){ f->file, recipe }, &export_callbacks, f, NULL);

    WAIT_UNTIL(f->finished);
    kl_export_free(export);
    g_assert_no_error(f->error);
    g_assert_cmpint(f->notices, >, 0);

    g_autoptr(KlImage) result = kl_image_decode(f->png, NULL);
    g_autoptr(KlDevice) device = kl_device_new(cpu, NULL, NULL);
    g_autoptr(KlImage) expected = test_apply(device, f->image, filters);

    test_assert_close(&result->pixels, &expected->pixels, 0, "export");
}

static void test_export_of_sample(Fixture *f, const void *data)
{
    g_autoptr(KlRecipe) recipe = test_recipe("resize:percent=10");
    KlExport *export =
        kl_export_start(&(KlExportRequest){ NULL, recipe, cpu }, &export_callbacks, f, NULL);

    WAIT_UNTIL(f->finished);
    kl_export_free(export);
    g_assert_no_error(f->error);

    g_autoptr(KlImage) result = kl_image_decode(f->png, NULL);
    g_autoptr(KlImage) sample = kl_generate_sample(NULL);
    g_autoptr(KlDevice) device = kl_device_new(cpu, NULL, NULL);
    g_autoptr(KlImage) expected = test_apply(device, sample, "resize:percent=10");

    test_assert_close(&result->pixels, &expected->pixels, 0, "export");
}

static void test_export_of_bad_file(Fixture *f, const void *data)
{
    g_autoptr(GBytes) text = g_bytes_new_static("no image", 8);
    g_autoptr(KlSharedMemory) file = kl_shared_memory_new_sealed(text, NULL);
    g_autoptr(KlRecipe) recipe = test_recipe("flip");
    KlExport *export =
        kl_export_start(&(KlExportRequest){ file, recipe, cpu }, &export_callbacks, f, NULL);

    WAIT_UNTIL(f->finished);
    kl_export_free(export);
    g_assert_error(f->error, KL_ERROR, KL_ERROR_FILE);
    g_assert_null(f->png);
}

static void test_cancelled_export_keeps_old_file(Fixture *f, const void *data)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "old.png", NULL);
    g_autofree char *contents = NULL;
    g_autoptr(KlRecipe) recipe = test_recipe("resize:percent=800");

    g_file_set_contents(path, "old", -1, NULL);

    KlExport *export = kl_export_start(&(KlExportRequest){ f->file, recipe, cpu, path },
                                       &export_callbacks, f, NULL);

    WAIT_UNTIL(f->notices >= 3); /* by now it is writing */
    kl_export_free(export);
    tear_down(f, NULL);
    g_file_get_contents(path, &contents, NULL, NULL);
    g_assert_cmpstr(contents, ==, "old");
    g_assert_false(f->finished);
    g_assert_cmpint(g_unlink(path), ==, 0);
    g_assert_cmpint(g_rmdir(folder), ==, 0); /* so nothing else was left in it */
}

static void on_compared(void *data)
{
    ((Fixture *)data)->notices++;
}

static void test_comparison(Fixture *f, const void *data)
{
    KlComparison *comparison = kl_comparison_new(f->file, NULL, on_compared, f);
    g_autoptr(KlRecipe) recipe = test_recipe("box-blur:width=1000");
    const GArray *rows = kl_comparison_rows(comparison);

    kl_comparison_set_filters(comparison, recipe, 0, 0);
    WAIT_UNTIL(rows->len > 0 && g_array_index(rows, KlComparisonRow, KL_ROW_REFERENCE).timed);
    g_assert_true(g_array_index(rows, KlComparisonRow, KL_ROW_REFERENCE).result.estimate);

    *kl_step_value(kl_recipe_step(recipe, 0), 0) = 4;
    kl_comparison_set_filters(comparison, recipe, 0, 0);
    g_assert_false(g_array_index(rows, KlComparisonRow, KL_ROW_REFERENCE).timed);
    WAIT_UNTIL(kl_comparison_is_done(comparison));
    g_assert_cmpint(rows->len, ==, KL_ROW_FIRST_OPENCL + kl_cl_devices()->len);
    for (guint i = 0; i < rows->len; i++) {
        const KlComparisonRow *row = &g_array_index(rows, KlComparisonRow, i);

        g_assert_null(row->failure);
        g_assert_true(row->timed && row->checked);
        g_assert_cmpfloat(row->result.max_difference, <=, 1);
        g_assert_true((row->result.cost.upload_ms > 0) == (i >= KL_ROW_FIRST_OPENCL));
        g_assert_cmpint(row->n_points, ==, KL_SWEEP_POINTS);
    }
    kl_comparison_free(comparison);
}

/* With a newer request always waiting, as in a drag, only a glimpse gets a turn. */
static void test_glimpse_between_frames(Fixture *f, const void *data)
{
    g_autoptr(KlRecipe) black = test_recipe("fill:color=#000000");
    g_autoptr(KlRecipe) plain = kl_recipe_new();

    request(f, "fill:color=#000000", FALSE);
    kl_preview_probe(f->preview, plain, (KlProbeQuestion){ KL_PROBE_HISTOGRAM });
    for (int frames = 0; f->glimpses == 0; frames = f->frames) {
        KlView moved = { { 40 + frames % 50, 40 } };

        kl_preview_request(f->preview, black, &moved, FALSE);
        kl_preview_glimpse(f->preview, black);
        WAIT_UNTIL(f->frames > frames || f->glimpses > 0);
    }
    g_assert_cmpint(f->probes, ==, 0);
    kl_preview_withdraw_probe(f->preview);
    g_assert_cmpint(f->probes, ==, -1);
}

static void test_comparison_of_digits(Fixture *f, const void *data)
{
    KlComparison *comparison = kl_comparison_new(NULL, &(KlModelSource){ 0 }, on_compared, f);
    const GArray *rows = kl_comparison_rows(comparison);

    kl_comparison_set_digits(comparison, 2);
    WAIT_UNTIL(rows->len > 0);

    const KlComparisonRow *row = &g_array_index(rows, KlComparisonRow, KL_ROW_CPU);

    WAIT_UNTIL(row->timed || row->failure);
    g_assert_cmpstr(row->failure, ==, NULL);
    g_assert_cmpfloat(row->result.cost.compute_ms, >, 0);
    kl_comparison_free(comparison);
}

static void on_listed(GObject *source, GAsyncResult *result, void *devices)
{
    *(GArray **)devices = kl_device_list_finish(result, NULL);
}

static void test_device_list(Fixture *f, const void *data)
{
    g_autoptr(GArray) devices = NULL;

    kl_device_list_async(NULL, on_listed, &devices);
    WAIT_UNTIL(devices);
    g_assert_cmpint(devices->len, ==, KL_ROW_FIRST_OPENCL + kl_cl_devices()->len);
    g_assert_cmpstr(g_array_index(devices, KlDeviceLabel, KL_ROW_CPU).backend, ==, "cpu");
}

static void add(const char *path, void (*test)(Fixture *, const void *))
{
    g_test_add(path, Fixture, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    add("/preview/newest-request-wins", test_newest_request_wins);
    add("/preview/slow-render-is-cancelled", test_slow_render_is_cancelled);
    add("/preview/shown-frame-is-not-reused", test_shown_frame_is_not_reused);
    add("/preview/before-keeps-geometry", test_before_keeps_geometry);
    add("/preview/glimpse-between-frames", test_glimpse_between_frames);
    add("/preview/survives-a-kill", test_survives_a_kill);
    add("/preview/no-crash-loop", test_no_crash_loop);
    add("/preview/auto-leaves-a-crashing-gpu", test_auto_leaves_a_crashing_gpu);
    add("/preview/bad-file-keeps-the-image", test_bad_file_keeps_the_image);
    add("/preview/memory-is-given-back", test_memory_is_given_back);
    add("/preview/named-backend-does-not-fall-back", test_named_backend_does_not_fall_back);
    add("/export/to-memory", test_export_to_memory);
    add("/export/sample", test_export_of_sample);
    add("/export/bad-file", test_export_of_bad_file);
    g_test_add("/export/cancel-keeps-old-file", Fixture, NULL, set_up,
               test_cancelled_export_keeps_old_file, NULL);
    add("/comparison/every-backend", test_comparison);
    add("/comparison/digits", test_comparison_of_digits);
    add("/devices/list", test_device_list);
    return g_test_run();
}
