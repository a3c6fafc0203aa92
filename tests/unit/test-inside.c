/* Seeing inside a script: its tensors, what it prints, and its kernels with other work-groups. */
#include "jobs/inspection.h"
#include "jobs/lap.h"
#include "jobs/recorder.h"
#include "mfg-support.h"
#include "scripts/regroup.h"
#include "scripts/tensors.h"

static const char stages[] =
    "let [w, h] = input_u8.extent()\n"
    "@bounds(w, h) def ramp |x, y| { 100.0 + f32(x) + f32(y) / 8.0 }\n"
    "@bounds(w, h) def pair |x, y| { [rsum(0..<3) |i| { i32(ramp(x, y + i)) }, -y] }\n"
    "@bounds(w / 2, 2) def small |x, y| { u8(10 * x + y) }\n"
    "@bounds(4) def steps |i| { i - 1 }\n"
    "def result_u8 |x, y| { u8[pair(x, y).x / 3, small(x / 2, 0), steps(3), 255] }\n";

static KlImage *plain_image(int width, int height)
{
    return test_flat_image((KlSize){ width, height }, KL_FORMAT_OPAQUE8, (int[]){ 1, 2, 3, 255 });
}

static void assert_element(const KlJournal *journal, guint index, const char *expected)
{
    const KlTensorFacts *facts = kl_journal_tensor(journal, index);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%s %s %dx%d (%d, %d)", facts->name, facts->type, facts->size.width,
                    facts->size.height, facts->x, facts->y);
    for (int lane = 0; lane < facts->lanes; lane++)
        g_string_append_printf(text, " %g", facts->element[lane]);
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_pixel_in_each_tensor(const TestBackend *backend, const void *data)
{
    g_autoptr(KlFilterRef) filter = test_mfg_compile(stages);
    g_autoptr(KlImage) image = plain_image(8, 8);
    g_autoptr(GError) error = NULL;
    KlStep step = kl_step_new(filter);
    g_autoptr(KlJournal) journal = kl_inspection_run(
        test_device(backend), image, &step, (KlPoint){ 5.5 / 8, 4.5 / 8 }, NULL, NULL, &error);

    g_assert_no_error(error);
    g_assert_cmpuint(journal->tensors->len, ==, 6);
    assert_element(journal, 0, "Input RGBA8 8x8 (5, 4) 1 2 3 255");
    assert_element(journal, 1, "ramp f32 8x8 (5, 4) 105.5");
    assert_element(journal, 2, "pair i32v2 8x8 (5, 4) 315 -4");
    assert_element(journal, 3, "small u8 4x2 (2, 1) 21");
    assert_element(journal, 4, "steps i32 4x1 (2, 0) 1");
    assert_element(journal, 5, "Result RGBA8 8x8 (5, 4) 2 20 105 255");
    g_assert_cmpmem(kl_journal_tensor(journal, 4)->plot, 4 * sizeof(float),
                    ((float[]){ -1, 0, 1, 2 }), 4 * sizeof(float));
}

static KlImage *render(KlDevice *device, const KlFilter *filter, KlImage *image, KlJournal *journal)
{
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);
    g_autoptr(KlRecipe) recipe = test_mfg_recipe(filter, NULL);
    g_autoptr(GError) error = NULL;
    KlRecorder recorder;

    kl_recorder_init(&recorder, NULL, NULL);
    recorder.journal = journal;
    kl_pipeline_set_watch(pipeline, &recorder.watch);

    KlImage *result = test_render(pipeline, image, recipe, NULL, &error);

    g_assert_no_error(error);
    return result;
}

static void test_scaled_to_its_range(const TestBackend *backend, const void *data)
{
    g_autoptr(KlFilterRef) whole = test_mfg_compile(stages);
    g_autoptr(KlFilterRef) filter = kl_script_show_tensor(whole, "ramp");
    g_autoptr(KlImage) image = plain_image(5, 9);
    g_autoptr(KlJournal) journal = kl_journal_new();
    g_autoptr(KlImage) shown = render(test_device(backend), filter, image, journal);

    g_assert_cmpfloat(kl_journal_tensor(journal, 0)->range.min, ==, 100);
    g_assert_cmpfloat(kl_journal_tensor(journal, 0)->range.max, ==, 105);
    g_assert_cmpint(test_channel(shown, 0, 0, 0), ==, 0);
    g_assert_cmpint(test_channel(shown, 1, 0, 1), ==, 51);
    g_assert_cmpint(test_channel(shown, 4, 8, 2), ==, 255);
}

/* The bars are -1, 0, 1 and 2, and each unit is 30 rows below a margin of 5. */
static void test_graph(const TestBackend *backend, const void *data)
{
    g_autoptr(KlFilterRef) whole = test_mfg_compile(stages);
    g_autoptr(KlFilterRef) filter = kl_script_show_tensor(whole, "steps");
    g_autoptr(KlImage) image = plain_image(4, 100);
    g_autoptr(KlImage) shown = test_mfg_apply(test_device(backend), filter, image, NULL);
    g_autoptr(GString) picture = g_string_new(NULL);

    for (int y = 20; y < 100; y += 30) {
        for (int x = 0; x < 4; x++)
            g_string_append_c(picture, test_channel(shown, x, y, 0) > 128 ? '#' : '.');
        g_string_append_c(picture, ' ');
    }
    g_assert_cmpstr(picture->str, ==, "...# ..## #... ");
}

static void test_prints(const TestBackend *backend, const void *data)
{
    g_autoptr(KlFilterRef) filter = test_mfg_compile("@print_expr(input_u8.extent(0))\n"
                                                     "@print_expr(input_u8(1, 1))\n"
                                                     "@print_expr([0.5, -2])\n"
                                                     "def result_u8 |x, y| { input_u8(x, y) }\n");
    g_autoptr(KlImage) image = plain_image(5, 3);
    g_autoptr(KlJournal) journal = kl_journal_new();

    kl_image_unref(render(test_device(backend), filter, image, journal));
    g_assert_cmpstr(kl_journal_enter_remarks(journal, filter)->printed->str, ==,
                    "input_u8.extent(0) = 5\n"
                    "input_u8(1, 1) = [3, 2, 1, 255]\n"
                    "[0.5, -2] = [0.5, -2]\n");
}

/* The same 16 bytes, as a buffer of each kind has them at its second element. */
static void test_buffers(const TestBackend *backend, const void *data)
{
    static const guint16 words[] = { 0x3c00, 0xc100, 0xfffe, 0x0001, 0, 0x3fc0, 7, 0 };
    static const struct {
        KlOfferedBuffer buffer;
        const char *expected;
    } cases[] = {
        { { .number_bytes = 2, .is_float = TRUE, .lanes = 1 }, "t t 2x1 (1, 0) -2.5" },
        { { .number_bytes = 2, .is_signed = TRUE, .lanes = 2 }, "t t 2x1 (1, 0) -2 1" },
        { { .number_bytes = 2, .lanes = 3, .step = 4 }, "t t 2x1 (1, 0) 0 16320 7" },
        { { .number_bytes = 1, .lanes = 3, .is_planar = TRUE }, "t t 2x1 (1, 0) 60 193 255" },
        { { .number_bytes = 4, .is_float = TRUE, .lanes = 1, .offset_bytes = 4 },
          "t t 2x1 (1, 0) 1.5" },
    };
    g_autoptr(KlFilterRef) whole = test_mfg_compile(stages);
    g_autoptr(KlFilterRef) filter = kl_script_show_tensor(whole, "ramp");
    g_autoptr(KlJournal) journal = kl_journal_new();
    KlWishes wishes = { .point = &(KlPoint){ 0.75, 0.5 } };
    KlRecorder recorder;
    KlJob job = { filter, test_device(backend), .watch = &recorder.watch.kernels };

    kl_recorder_init(&recorder, NULL, &wishes);
    recorder.journal = journal;
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        KlOfferedBuffer buffer = cases[i].buffer;

        buffer.name = buffer.type = "t";
        buffer.size = (KlSize){ 2, 1 };
        buffer.memory = kl_cl_table(kl_device_cl(job.device), words, sizeof words, NULL);
        g_assert_true(kl_job_offer_buffer(&job, &buffer, NULL));
        assert_element(journal, i, cases[i].expected);
    }
}

static void test_other_group(const TestBackend *backend, const void *data)
{
    g_autoptr(KlFilterRef) filter =
        test_mfg_compile("def result_u8 |x, y| { input_u8(x, y).zyxw }");
    g_autoptr(KlRecipe) recipe = test_mfg_recipe(filter, NULL);
    g_autoptr(KlImage) image = test_random_image((KlSize){ 37, 21 }, KL_FORMAT_ALPHA8);
    g_autoptr(KlImage) expected = test_apply_recipe(test_reference(), image, recipe);
    g_auto(KlLap) lap = { 0 };

    g_assert_true(kl_lap_run(test_device(backend), image, recipe, (KlSize){ 4, 2 },
                             (KlBenchOptions){ .runs = 2 }, &lap, NULL));

    const KlKernelTime *time = kl_journal_kernel(lap.journal, 0);

    g_assert_cmpuint(lap.journal->kernels->len, ==, 1);
    g_assert_true(kl_size_equal(time->launch.group, (KlSize){ 4, 2 }));
    g_assert_cmpfloat(time->launch.moved_bytes, ==, 37 * 21 * 4 * 2);
    test_mfg_assert_same(lap.picture, expected, "in groups of 4 x 2");
}

static void test_defines(void)
{
#define SIZE(x, y) "\nreqd_work_group_size( " #x ", " #y ", 1)"
    static const struct {
        const char *text;
        KlSize group;
        const char *expected;
    } cases[] = {
        { "#define N 8" SIZE(N, N), { 4, 4 }, "#define N 4" SIZE(N, N) },
        { "#define N 8" SIZE(N, N), { 8, 8 }, NULL },
        { "#define N 8" SIZE(N, N), { 8, 4 }, NULL },
        { " # define N (8u) // é" SIZE(N, 1), { 8, 4 }, " # define N (32u) // é" SIZE(N, 1) },
        { "#define W 1\n#define WH 1\n#define H 1" SIZE(W, H),
          { 8, 4 },
          "#define W 8\n#define WH 1\n#define H 4" SIZE(W, H) },
        { "#define W 2" SIZE(W, 4), { 8, 4 }, "#define W 8" SIZE(W, 4) },
        { "#define W 2" SIZE(W, 4), { 8, 8 }, NULL },
        { "#define N 8 * 2" SIZE(N, N), { 4, 4 }, NULL },
        { "#define N 8" SIZE(8, 8), { 4, 4 }, NULL },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = kl_opencl_text_with_group(cases[i].text, cases[i].group);

        g_assert_cmpstr(text, ==, cases[i].expected);
    }
}

static void test_remarks(void)
{
    g_autoptr(KlJournal) journal = kl_journal_new();
    g_autofree char *flood = g_strnfill(KL_MAX_PRINTED_BYTES, 'x');
    KlRecorder recorder;
    KlJob job = { kl_filter_find("flip", NULL), .watch = &recorder.watch.kernels };

    kl_recorder_init(&recorder, NULL, NULL);
    recorder.journal = journal;
    for (int i = 0; i < 4; i++)
        kl_job_warn(&job, "%d%%", i % 2 ? 3 : 33);
    kl_journal_add_output(journal, job.filter, "a\xff", 2);

    const KlRemarks *remarks = kl_journal_enter_remarks(journal, job.filter);

    g_assert_cmpstr(remarks->warnings->str, ==, "33%\n3%\n");
    g_assert_cmpstr(remarks->printed->str, ==, "a\uFFFD");
    g_assert_false(remarks->is_cut);
    kl_journal_add_output(journal, job.filter, flood, KL_MAX_PRINTED_BYTES);
    g_assert_cmpuint(remarks->printed->len, ==, KL_MAX_PRINTED_BYTES);
    g_assert_true(remarks->is_cut);
}

/* One pixel of a large picture still shows in the small map. */
static void test_difference(void)
{
    g_autoptr(KlImage) a = plain_image(2 * KL_DIFFERENCE_MAP_SIDE, 4);
    g_autoptr(KlImage) b = plain_image(2 * KL_DIFFERENCE_MAP_SIDE, 4);
    g_autoptr(KlImage) narrow = plain_image(4, 4);
    g_autoptr(KlImage) map = NULL;

    g_assert_cmpfloat(kl_pictures_compare(a, b, &map), ==, 0);
    g_assert_true(isinf(kl_pictures_compare(a, narrow, &map)));
    g_assert_null(map);
    test_set_pixel(b, 7, 3, (int[]){ 1, 202, 3, 255 });
    test_set_pixel(b, 0, 0, (int[]){ 0, 2, 3, 255 });
    g_assert_cmpfloat(kl_pictures_compare(a, b, &map), ==, 200);
    g_assert_true(kl_size_equal(kl_image_size(map), (KlSize){ KL_DIFFERENCE_MAP_SIDE, 2 }));
    g_assert_cmpint(test_channel(map, 3, 1, 0), ==, 255);
    g_assert_cmpint(test_channel(map, 0, 0, 0), ==, 64);
    g_assert_cmpint(test_channel(map, 1, 0, 0), ==, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add_func("/groups/defines", test_defines);
    g_test_add_func("/journal/remarks", test_remarks);
    g_test_add_func("/race/difference", test_difference);
    test_add_for_backends("tensors", "pixel", TRUE, test_pixel_in_each_tensor, NULL);
    test_add_for_backends("tensors", "range", TRUE, test_scaled_to_its_range, NULL);
    test_add_for_backends("tensors", "graph", TRUE, test_graph, NULL);
    test_add_for_backends("prints", "vectors", TRUE, test_prints, NULL);
    test_add_for_opencl("tensors", "buffers", test_buffers, NULL);
    test_add_for_opencl("groups", "other", test_other_group, NULL);
    return g_test_run();
}
