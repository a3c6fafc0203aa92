/* Users' filters in the real helper process: those that work, and those that hang or crash. */
#include "base/error.h"
#include "engine-support.h"
#include "engine/client/checker.h"
#include "engine/client/comparison.h"
#include "engine/client/export.h"
#include "engine/client/preview.h"

#include <math.h>
#include <signal.h>

#define KERNEL(name, body)                                                                         \
    "__kernel void " name "(__global const uchar4 *src, __global uchar4 *dst, int w, int h)\n"     \
    "{\n"                                                                                          \
    "    if (get_global_id(0) >= w || get_global_id(1) >= h) return;\n"                            \
    "    " body "\n"                                                                               \
    "}\n"
#define PAINT KERNEL("paint", "dst[get_global_id(1) * w + get_global_id(0)].z = 77;")
#define SPIN KERNEL("spin", "while (w > 0) ((volatile __global uchar *)dst)[0]++;")
#define FAULT KERNEL("fault", "*(volatile __global int *)(size_t)(w * 4) = 1;")
#define MISSPELT KERNEL("typo", "dst[0] = nothing;")

/* 10^18 steps for each pixel. */
#define ENDLESS_MFG                                                                                \
    "def result_u8 |x, y| {\n"                                                                     \
    "  let sum = rsum(0..<1000000000) |i| { rsum(0..<1000000000) |j| { (i ^ j ^ x) % 7 } }\n"      \
    "  u8[sum, 0, 0, 255]\n"                                                                       \
    "}\n"

/* Minutes for a photo, though each pixel is soon done. */
#define SLOW_MFG                                                                                   \
    "def result_u8 |x, y| {\n"                                                                     \
    "  let n = reduce(init=i32(input_u8(x, y)).x + x + y, 0..<1000000) |i, a| { a * a + i }\n"     \
    "  u8[n & 255, 0, 0, 255]\n"                                                                   \
    "}\n"

enum {
    BLUE = 30 /* of the image */
};

typedef struct {
    KlSharedMemory *file;
    KlPreview *preview;
    KlView view;
    gboolean answered, drafted;
    int notices, answers;
    int stand_ins, stand_in_blue;
    KlFrameInfo stand_in;

    /* Of the last answer. */
    int blue, stages_run;
    GString *kernels;
    char *backend;
    const KlFilter *blamed;
    GError *error;
    KlDiagnostic diagnostic;
} Fixture;

static void on_failed(const GError *error, void *data)
{
    Fixture *f = data;

    f->answered = TRUE;
    g_clear_error(&f->error);
    f->error = error ? g_error_copy(error) : NULL;
}

static void on_opened(const KlPixels *shape, const GError *error, void *data)
{
    g_assert_no_error(error);
}

static void on_frame(const KlFrame *frame, void *data)
{
    Fixture *f = data;

    f->answered = frame->settled;
    f->drafted |= frame->info.draft;
    f->blue = *(const guint8 *)g_bytes_get_data(frame->pixels, NULL);
    f->stages_run = frame->info.cost.stages_run;
    g_free(f->backend);
    f->backend = g_strdup(frame->device.backend);
    g_string_truncate(f->kernels, 0);
    for (guint i = 0; i < frame->journal->kernels->len; i++) {
        const KlKernelTime *time = kl_journal_kernel(frame->journal, i);

        g_string_append_printf(f->kernels, "%s:%s ", time->filter->id, time->kernel);
    }
}

static void on_stand_in(GBytes *pixels, const KlFrameInfo *info, void *data)
{
    Fixture *f = data;

    g_assert_cmpuint(g_bytes_get_size(pixels), ==, kl_rect_pixels(info->layout.visible) * 4);
    f->stand_ins++;
    f->stand_in = *info;
    f->stand_in_blue = *(const guint8 *)g_bytes_get_data(pixels, NULL);
}

static void on_notice(const char *text, void *data)
{
    ((Fixture *)data)->notices++;
}

static void on_filter_failed(const KlFilter *filter, const GError *error, void *data)
{
    ((Fixture *)data)->blamed = filter;
    on_failed(error, data);
}

static void set_up(Fixture *f, const void *data)
{
    static const KlPreviewCallbacks callbacks = { on_opened,
                                                  on_frame,
                                                  on_failed,
                                                  on_notice,
                                                  .filter_failed = on_filter_failed,
                                                  .stand_in = on_stand_in };
    g_autoptr(KlImage) image =
        test_flat_image((KlSize){ 32, 16 }, KL_FORMAT_OPAQUE8, (int[]){ 10, 20, BLUE, 255 });

    f->file = test_share_image(image);
    f->view = (KlView){ { 32, 16 } };
    f->kernels = g_string_new(NULL);
    f->preview = kl_preview_new((KlBackend){ GPOINTER_TO_INT(data) }, &callbacks, f);
    kl_preview_open(f->preview, f->file);
}

/* No helper outlives its client, whatever it was running. */
static void tear_down(Fixture *f, const void *data)
{
    kl_preview_free(f->preview);
    test_wait_for_helpers(0);
    kl_shared_memory_unref(f->file);
    g_string_free(f->kernels, TRUE);
    g_free(f->backend);
    g_clear_error(&f->error);
}

static void show(Fixture *f, const KlRecipe *recipe)
{
    f->answered = FALSE;
    f->blamed = NULL;
    g_clear_error(&f->error);
    kl_preview_request(f->preview, recipe, &f->view, FALSE);
    WAIT_UNTIL(f->answered);
}

static void assert_blames(const Fixture *f, const KlRecipe *recipe, const char *words)
{
    g_assert_true(f->blamed == kl_recipe_step(recipe, 0)->filter);
    test_assert_contains(f->error->message, words);
}

static void assert_recovers(Fixture *f)
{
    g_autoptr(KlRecipe) plain = test_recipe("flip");

    show(f, plain);
    g_assert_no_error(f->error);
    g_assert_cmpint(f->blue, ==, BLUE);
    g_assert_cmpint(f->notices, ==, 0);
}

static gboolean lacks_opencl(void)
{
    if (kl_cl_devices()->len == 0)
        test_skip("no OpenCL device");
    return kl_cl_devices()->len == 0;
}

static void test_unsaved_text_is_cached(Fixture *f, const void *data)
{
    g_autoptr(KlRecipe) recipe =
        test_script_recipe("caf\xe9.mfg", "@param_pos at(POINTER)\n"
                                          "@bounds(2)\ndef level |i| { i + i32(at.y * 200.0) }\n"
                                          "def result_u8 |x, y| { u8[level(0), 0, 0, 255] }\n");
    KlStep flip = kl_step_new(kl_filter_find("flip", NULL));

    kl_step_value(kl_recipe_step(recipe, 0), 0)[1] = 0.25;
    show(f, recipe);
    g_assert_no_error(f->error);
    g_assert_cmpint(f->blue, ==, 50);
    g_assert_cmpstr(f->kernels->str, ==, "caf\xe9.mfg:level caf\xe9.mfg:result_u8 ");

    kl_recipe_append(recipe, &flip);
    show(f, recipe);
    g_assert_cmpint(f->blue, ==, 50);
    g_assert_cmpint(f->stages_run, ==, 2);
    g_assert_cmpstr(f->kernels->str, ==, "");
}

/* More versions than a helper keeps, and then the first again. */
static void test_many_edits(Fixture *f, const void *data)
{
    g_autoptr(KlRecipe) first =
        test_script_recipe("a.mfg", "def result_u8 |x, y| { u8[99, 0, 0, 255] }");

    show(f, first);
    for (int blue = 0; blue < 12; blue++) {
        g_autofree char *text = g_strdup_printf("def result_u8 |x, y| { u8[%d, 0, 0, 255] }", blue);
        g_autoptr(KlRecipe) recipe = test_script_recipe("a.mfg", text);

        show(f, recipe);
        g_assert_cmpint(f->blue, ==, blue);
    }
    show(f, first);
    g_assert_cmpint(f->blue, ==, 99);
}

static void open_photo(Fixture *f, int blue)
{
    g_autoptr(KlImage) image =
        test_flat_image((KlSize){ 1200, 800 }, KL_FORMAT_OPAQUE8, (int[]){ 10, 20, blue, 255 });
    g_autoptr(KlSharedMemory) file = test_share_image(image);

    kl_preview_open(f->preview, file);
}

static void test_image_stands_in(Fixture *f, const void *data)
{
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.mfg", SLOW_MFG);
    KlStep rotate = kl_step_new(kl_filter_find("rotate", NULL));

    kl_recipe_append(recipe, &rotate);
    f->view.viewport = (KlSize){ 900, 900 };
    open_photo(f, 40);
    kl_preview_request(f->preview, recipe, &f->view, FALSE);
    WAIT_UNTIL(f->stand_ins > 0);
    g_assert_cmpint(f->stand_in_blue, ==, 40);
    g_assert_true(kl_size_equal(f->stand_in.result, (KlSize){ 800, 1200 }));

    f->view.zoom = 1;
    kl_preview_request(f->preview, recipe, &f->view, TRUE);
    WAIT_UNTIL(f->stand_in.layout.zoom == 1 || f->drafted); /* a coarser draft may be quick */

    open_photo(f, 50);
    WAIT_UNTIL(f->stand_in_blue == 50);
    kl_preview_set_backend(f->preview, (KlBackend){ KL_BACKEND_REFERENCE });
    f->stand_ins = 0;
    WAIT_UNTIL(f->stand_ins > 0);
    g_assert_no_error(f->error);
}

static void test_source_travels_whole(void)
{
    g_autoptr(KlFilterSource) source =
        kl_filter_source_new("\xff.MFG", "# 縦\n@bounds(2) def rows |y| { y }\n"
                                         "def result_u8 |x, y| { u8(vec4(rows(y))) }");

    g_hash_table_insert(source->files, g_strdup("a.png"), g_bytes_new("\0\1\0", 3));
    source->packaged = TRUE;

    g_autoptr(GBytes) packed = kl_pack_source(source, "rows");
    g_autoptr(KlFilterRef) filter = kl_unpack_filter(packed, NULL);
    const KlFilterSource *copy = filter->source;

    g_assert_cmpint(copy->language, ==, KL_LANGUAGE_MFG);
    g_assert_cmpstr(copy->path, ==, source->path);
    g_assert_cmpstr(copy->text, ==, source->text);
    g_assert_cmpstr(kl_script_shown_tensor(filter), ==, "rows");
    g_assert_true(copy->packaged);
    g_assert_true(g_bytes_equal(g_hash_table_lookup(copy->files, "a.png"),
                                g_hash_table_lookup(source->files, "a.png")));
}

static void test_auto_takes_opencl(Fixture *f, const void *data)
{
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.cl", PAINT);
    g_autoptr(KlRecipe) misspelt = test_script_recipe("a.cl", MISSPELT);

    if (lacks_opencl())
        return;
    show(f, recipe);
    g_assert_no_error(f->error);
    g_assert_cmpint(f->blue, ==, 77);
    g_assert_cmpstr(f->backend, ==, "opencl:0");
    g_assert_cmpstr(f->kernels->str, ==, "a.cl:paint ");

    show(f, misspelt);
    assert_blames(f, misspelt, "a.cl:4:");
    assert_recovers(f);

    kl_preview_set_backend(f->preview, (KlBackend){ KL_BACKEND_CPU });
    show(f, recipe);
    test_assert_contains(f->error->message, "a.cl needs OpenCL, so the cpu backend");
}

/* A loop that never ends would freeze a desktop's GPU for a while. */
static gboolean lacks_opencl_on_the_cpu(void)
{
    if (kl_cl_has_gpu())
        g_test_skip("not on a real GPU");
    return kl_cl_has_gpu() || lacks_opencl();
}

static void test_endless_kernel(Fixture *f, const void *data)
{
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.cl", SPIN);

    if (lacks_opencl_on_the_cpu())
        return;
    show(f, recipe);
    g_assert_cmpint(f->stand_in_blue, ==, BLUE); /* although the launch could not be stopped */
    assert_blames(f, recipe, "“spin” ran too long");
    assert_recovers(f);
}

static void test_endless_mfg(Fixture *f, const void *data)
{
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.mfg", ENDLESS_MFG);

    assert_recovers(f);
    f->stand_ins = 0;
    show(f, recipe);
    g_assert_cmpint(f->stand_ins, ==, 0); /* the last frame stays instead */
    assert_blames(f, recipe, "“result_u8” ran too long");
    assert_recovers(f);
}

static void test_newer_recipe_does_not_wait(Fixture *f, const void *data)
{
    g_autoptr(KlRecipe) good = test_script_recipe("a.cl", PAINT);
    g_autoptr(KlRecipe) endless = test_script_recipe("a.cl", SPIN);

    if (lacks_opencl_on_the_cpu())
        return;
    show(f, good);
    kl_preview_request(f->preview, endless, &f->view, FALSE);
    g_usleep(G_USEC_PER_SEC / 5);
    assert_recovers(f);
}

static int only_helper(void)
{
    test_wait_for_helpers(1);

    g_autoptr(GArray) pids = test_running_helpers();

    g_assert_cmpint(pids->len, ==, 1);
    return g_array_index(pids, int, 0);
}

/* More often than auto would put up with, if the helper were to blame. */
static void test_crashing_kernel(Fixture *f, const void *data)
{
    if (lacks_opencl_on_the_cpu())
        return;
    for (int i = 0; i < 3; i++) {
        g_autoptr(KlRecipe) recipe = test_script_recipe("a.cl", FAULT);

        show(f, recipe);
        assert_blames(f, recipe, "“fault” crashed");

        int helper = only_helper();

        f->view.viewport.width++;
        show(f, recipe);
        assert_blames(f, recipe, "“fault” crashed");
        g_assert_cmpint(only_helper(), ==, helper);
    }
    g_assert_cmpint(kl_preview_backend(f->preview).kind, ==, KL_BACKEND_AUTO);
    assert_recovers(f);
}

/* The helper that comes last finds no driver. */
static void test_auto_has_no_cpu_for_opencl(Fixture *f, const void *data)
{
    g_autoptr(KlRecipe) plain = test_recipe("flip");
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.cl", PAINT);
    g_autofree char *vendors = g_strdup(g_getenv("OCL_ICD_VENDORS"));

    show(f, plain);
    kl_cl_devices(); /* this process must find its own first */
    for (int kills = 1; kl_preview_backend(f->preview).kind == KL_BACKEND_AUTO; kills++) {
        kill(only_helper(), SIGKILL);
        WAIT_UNTIL(f->notices >= kills);
        show(f, plain);
    }
    g_setenv("OCL_ICD_VENDORS", "/nonexistent", TRUE);
    show(f, recipe);
    if (vendors)
        g_setenv("OCL_ICD_VENDORS", vendors, TRUE);
    else
        g_unsetenv("OCL_ICD_VENDORS");
    test_assert_contains(f->error->message, "a.cl needs OpenCL. No OpenCL device");
    g_assert_cmpint(kl_preview_backend(f->preview).kind, ==, KL_BACKEND_AUTO);
}

static void on_progress(double fraction, void *data)
{
}

static void on_exported(GBytes *png, const KlParts *left_out, const GError *error, void *data)
{
    on_failed(error, data);
}

static void on_compared(void *data)
{
}

static void check_export_and_comparison(Fixture *f, const char *text, const char *words)
{
    static const KlExportCallbacks callbacks = { on_progress, on_exported };
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.cl", text);
    KlExport *export = kl_export_start(&(KlExportRequest){ f->file, recipe }, &callbacks, f, NULL);
    KlComparison *comparison = kl_comparison_new(f->file, NULL, on_compared, f);

    f->answered = FALSE;
    kl_comparison_set_filters(comparison, recipe, -1, 0);
    WAIT_UNTIL(f->answered && kl_comparison_is_done(comparison));

    const KlComparisonRow *rows = (void *)kl_comparison_rows(comparison)->data;

    test_assert_contains(rows[KL_ROW_REFERENCE].failure, "the reference backend cannot run it");
    test_assert_contains(rows[KL_ROW_CPU].failure, "the cpu backend cannot run it");
    if (words) {
        test_assert_contains(f->error->message, words);
        test_assert_contains(rows[KL_ROW_FIRST_OPENCL].failure, words);
    } else {
        g_assert_no_error(f->error);
        g_assert_null(rows[KL_ROW_FIRST_OPENCL].failure);
        g_assert_true(isnan(rows[KL_ROW_FIRST_OPENCL].result.max_difference));
    }
    kl_export_free(export);
    kl_comparison_free(comparison);
}

static void test_export_and_comparison(Fixture *f, const void *data)
{
    if (lacks_opencl_on_the_cpu())
        return;
    check_export_and_comparison(f, PAINT, NULL);
    check_export_and_comparison(f, FAULT, "“fault” crashed");
    if (test_is_slow())
        check_export_and_comparison(f, SPIN, "“spin” ran too long");
}

static void on_checked(const KlFilter *filter, const KlDiagnostics *diagnostics, void *data)
{
    Fixture *f = data;
    const KlDiagnostic *error = kl_diagnostics_first_error(diagnostics);

    f->answers++;
    f->blamed = filter;
    f->diagnostic = error ? *error : (KlDiagnostic){ 0 };
}

static void test_checker(Fixture *f, const void *data)
{
    if (lacks_opencl())
        return;

    g_autoptr(KlRecipe) good = test_script_recipe("a.cl", PAINT);
    g_autoptr(KlRecipe) bad = test_script_recipe("a.cl", MISSPELT);
    KlChecker *checker = kl_checker_new(on_checked, f);

    kl_checker_check(checker, kl_recipe_step(good, 0)->filter, (KlBackend){ KL_BACKEND_CPU });
    kl_checker_check(checker, kl_recipe_step(bad, 0)->filter, (KlBackend){ KL_BACKEND_AUTO });
    WAIT_UNTIL(f->answers == 1);
    g_assert_true(f->blamed == kl_recipe_step(bad, 0)->filter);
    g_assert_cmpint(f->diagnostic.line, ==, 4);
    g_assert_cmpint(f->diagnostic.column, ==, 14);

    kl_checker_check(checker, kl_recipe_step(good, 0)->filter,
                     (KlBackend){ KL_BACKEND_OPENCL, 99 });
    WAIT_UNTIL(f->answers == 2);
    g_assert_cmpint(f->diagnostic.line, ==, 1);

    kl_checker_check(checker, kl_recipe_step(good, 0)->filter, (KlBackend){ KL_BACKEND_AUTO });
    WAIT_UNTIL(f->answers == 3);
    g_assert_cmpint(f->diagnostic.line, ==, 0);
    kl_checker_free(checker);
}

static void add(const char *path, KlBackendKind backend, void (*test)(Fixture *, const void *))
{
    g_test_add(path, Fixture, GINT_TO_POINTER(backend), set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/protocol/source-travels-whole", test_source_travels_whole);
    add("/mfg/unsaved-text-is-cached", KL_BACKEND_CPU, test_unsaved_text_is_cached);
    add("/mfg/many-edits", KL_BACKEND_CPU, test_many_edits);
    add("/mfg/image-stands-in", KL_BACKEND_CPU, test_image_stands_in);
    add("/mfg/endless", KL_BACKEND_CPU, test_endless_mfg);
    add("/opencl/auto-takes-opencl", KL_BACKEND_AUTO, test_auto_takes_opencl);
    add("/opencl/endless", KL_BACKEND_AUTO, test_endless_kernel);
    add("/opencl/newer-recipe-does-not-wait", KL_BACKEND_AUTO, test_newer_recipe_does_not_wait);
    add("/opencl/crash", KL_BACKEND_AUTO, test_crashing_kernel);
    add("/opencl/auto-has-no-cpu-for-it", KL_BACKEND_AUTO, test_auto_has_no_cpu_for_opencl);
    add("/opencl/export-and-comparison", KL_BACKEND_CPU, test_export_and_comparison);
    add("/opencl/checker", KL_BACKEND_CPU, test_checker);
    return g_test_run();
}
