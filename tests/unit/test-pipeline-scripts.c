/* What the pipeline does differently for filters that are made from text. */
#include "base/error.h"
#include "engine-support.h"
#include "jobs/bench.h"
#include "jobs/processor.h"
#include "render/pace.h"

#define COPY "def result_u8 |x, y| { input_u8(x, y) }\n"
#define CLEAR_GREEN "def result_u8 |x, y| { u8[0, 255, 0, 0] }\n"
#define WITH_LENGTH                                                                                \
    "# kernlens: halo=reach pixels=reach\n"                                                        \
    "@param_pos at(POINTER)\n"                                                                     \
    "@param_i32 reach(SLIDER, min=1, max=100, init=40)\n" COPY
#define TWO_PASSES                                                                                 \
    "@bounds(input_u8.extent(0), input_u8.extent(1))\n"                                            \
    "def kept |x, y| { input_u8(x, y) }\n"                                                         \
    "def result_u8 |x, y| { kept(x, y) }\n"

static const int red[] = { 200, 0, 0, 255 };

/* Half of opaque red and half of clear green is red, half transparent; and a blur must keep that.
 */
static void test_alpha_is_added(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) image = test_flat_image((KlSize){ 20, 9 }, KL_FORMAT_OPAQUE8, red);
    g_autoptr(KlImage) expected =
        test_flat_image((KlSize){ 20, 9 }, KL_FORMAT_ALPHA8, (int[]){ 200, 0, 0, 153 });
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.mfg", CLEAR_GREEN);
    KlStep blur = kl_step_new(kl_filter_find("box-blur", NULL));

    kl_recipe_step(recipe, 0)->opacity = 0.4;
    kl_recipe_append(recipe, &blur);

    g_autoptr(KlImage) result = test_apply_recipe(test_device(backend), image, recipe);

    g_assert_cmpint(result->pixels.format, ==, KL_FORMAT_ALPHA8);
    test_assert_close(&result->pixels, &expected->pixels, 0, "faded and blurred");
}

static void test_opaque_result_gains_no_alpha(void)
{
    g_autoptr(KlImage) image = test_flat_image((KlSize){ 20, 9 }, KL_FORMAT_OPAQUE16, red);
    g_autoptr(KlRecipe) recipe =
        test_script_recipe("a.mfg", "def result_u8 |x, y| { u8[1, 2, 3, 255] }");
    g_autoptr(KlImage) result = test_apply_recipe(test_reference(), image, recipe);

    g_assert_cmpint(result->pixels.format, ==, KL_FORMAT_OPAQUE16);
}

static gboolean gets_draft(const char *text)
{
    g_autoptr(KlImage) image = test_flat_image((KlSize){ 64, 64 }, KL_FORMAT_OPAQUE8, red);
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.mfg", text);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_reference(), image);
    guint32 memory[16 * 16];
    KlFrameInfo frame;

    g_assert_true(kl_pipeline_render_view(pipeline, recipe, &(KlView){ { 16, 16 } },
                                          KL_RENDER_DRAFT, memory, NULL, &frame, NULL));
    return frame.draft;
}

static void test_drafts_need_proof_or_hint(void)
{
    g_assert_true(gets_draft(COPY));
    g_assert_false(gets_draft("def result_u8 |x, y| { u8(vec4(x % 2 * 255)) }"));
    g_assert_true(gets_draft(WITH_LENGTH));
}

static void test_draft_scales_only_lengths(void)
{
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.mfg", WITH_LENGTH);
    g_autoptr(KlGraph) draft = kl_graph_new(recipe, &(KlPixels){ NULL, { 0, 0, 64, 64 } },
                                            &(KlGraphOptions){ .draft_scale = 0.25 }, NULL);
    const KlValue expected[] = { { { 0.5, 0.5 } }, { { 10 } } };

    g_assert_cmpmem(draft->result->step.values, sizeof expected, expected, sizeof expected);
}

static KlRoute *route_of_view(KlGraph *graph)
{
    kl_graph_add_view(graph, (KlSize){ 1600, 1600 }, (KlValue){ 0 });
    return kl_route_new(graph, graph->result, (KlRect){ 0, 0, 1600, 1600 }, NULL);
}

/* Pretends that a frame of a drag took @full_ms x scale^@power, and returns its scale as a share of
 * the view's. */
static double drag(KlPace *pace, const KlRecipe *recipe, double full_ms, int power)
{
    const double zoom = 0.4;
    KlPixels source = { NULL, { 0, 0, 4000, 4000 } };
    g_autoptr(KlGraph) exact = kl_graph_new(recipe, &source, NULL, NULL);
    g_autoptr(KlRoute) whole = route_of_view(exact);
    double scale = kl_pace_draft_scale(pace, whole, kl_graph_node(exact, 0), zoom, TRUE);
    g_autoptr(KlGraph) draft =
        kl_graph_new(recipe, &source, &(KlGraphOptions){ .draft_scale = scale }, NULL);
    g_autoptr(KlRoute) route = route_of_view(draft);

    for (int i = 0; i < power; i++)
        full_ms *= scale;
    kl_pace_note(pace, route, 2, full_ms, TRUE);
    return scale / zoom;
}

static void test_draft_scale_settles(void)
{
    g_autoptr(KlRecipe) script = test_script_recipe("a.mfg", WITH_LENGTH);
    g_autoptr(KlRecipe) built_in = test_recipe("box-blur");

    for (int power = 2; power <= 4; power++) {
        KlPace *pace = kl_pace_new(FALSE);
        double full_ms = 1e9;

        for (int frame = 0; frame < 8; frame++) {
            double share = drag(pace, script, full_ms, power);

            if (frame >= 1) /* however slow it is */
                g_assert_cmpfloat(share, ==, 0.25);
        }
        g_assert_cmpfloat(drag(pace, built_in, full_ms, power), ==, 0.625);
        for (int frame = 0; frame < 5; frame++)
            g_assert_cmpfloat(drag(pace, script, 1, power), ==, 0.25);
        for (int frame = 0; frame < 25; frame++)
            drag(pace, script, 1, power);
        for (int frame = 0; frame < 4; frame++) /* and one slow frame does not move it */
            g_assert_cmpfloat(drag(pace, script, frame == 1 ? full_ms : 1, power), ==, 0.625);
        kl_pace_free(pace);
    }
}

static void test_whole_image_too_large(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 60, 40 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlRecipe) recipe =
        test_script_recipe("a.mfg", "let unseen = input_u8.sum |_, _, c| { i32(c.x) } >> 30\n"
                                    "def result_u8 |x, y| { input_u8(x + unseen, y) }");
    g_autoptr(KlProcessor) processor = kl_processor_new_with(
        (KlBackend){ KL_BACKEND_AUTO },
        (KlProcessorOptions){ test_limited_device(backend, (KlDeviceLimits){ 5000 }) }, NULL);

    g_autoptr(KlImage) result = test_process(processor, image, recipe, NULL, NULL);
    g_autofree char *notice = kl_processor_take_notice(processor);

    test_assert_contains(notice, "a.mfg needs the whole image at once");
    test_assert_close(&result->pixels, &image->pixels, 0, "on the CPU");
}

static void count_stage(const KlFilter *filter, KlPacing pacing, void *data)
{
    *(int *)data += filter != NULL;
}

static void ignore_begin(const KlFilter *filter, const char *kernel, void *data)
{
}

static void ignore_end(const KlFilter *filter, const char *kernel, double elapsed_ms, void *data)
{
}

/* Each patch would add up the whole image again. */
static void test_bench_checks_a_cutting(void)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 300, 120 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlRecipe) recipe = test_script_recipe(
        "a.mfg", "@bounds(1) def total |_| { input_u8.sum |_, _, c| { i32(c.y) } }\n"
                 "def result_u8 |x, y| { u8(i32(input_u8(x, y)) + total(0)) }");
    int stages = 0;
    KlWatch watch = { { ignore_begin, ignore_end, &stages }, count_stage };
    KlBenchOptions options = { .runs = 1, .check = TRUE, .watch = &watch };
    KlBenchResult result;

    g_assert_true(kl_bench_run(cpu, image, recipe, &options, &result, NULL));
    g_assert_cmpfloat(result.max_difference, ==, 0);
    g_assert_cmpint(stages, ==, 4); /* a warm-up, a run, and the cutting on both */
}

static void count_begin(const KlFilter *filter, const char *kernel, void *data)
{
    ((int *)data)[0]++;
}

static void count_end(const KlFilter *filter, const char *kernel, double elapsed_ms, void *data)
{
    ((int *)data)[1]++;
}

/* A kernel's time is the sum of its pieces'. */
static void test_pieces_end_once(void)
{
    g_autoptr(KlImage) image = test_flat_image((KlSize){ 4, 4 }, KL_FORMAT_OPAQUE8, red);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_reference(), image);
    g_autoptr(KlRecipe) recipe = test_script_recipe("a.mfg", TWO_PASSES);
    int counts[2] = { 0 };
    KlWatch watch = { { count_begin, count_end, counts } };

    kl_pipeline_set_watch(pipeline, &watch);
    kl_image_unref(test_render(pipeline, image, recipe, NULL, NULL));
    g_assert_cmpint(counts[0], >=, 2);
    g_assert_cmpint(counts[1], ==, counts[0]);
}

/* A new filter may well get the address of one that was freed. */
static void test_cache_outlives_filters(void)
{
    g_autoptr(KlImage) image = test_flat_image((KlSize){ 4, 4 }, KL_FORMAT_OPAQUE8, red);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_reference(), image);

    for (int blue = 0; blue < 20; blue++) {
        g_autofree char *text = g_strdup_printf("def result_u8 |x, y| { u8[%d, 0, 0, 255] }", blue);
        g_autoptr(KlRecipe) recipe = test_script_recipe("a.mfg", text);
        guint32 memory[4 * 4];
        KlFrameInfo frame;

        g_assert_true(kl_pipeline_render_view(pipeline, recipe, &(KlView){ { 4, 4 } },
                                              KL_RENDER_EXACT, memory, NULL, &frame, NULL));
        g_assert_cmpint(*(guint8 *)memory, ==, blue);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("alpha", "is-added", TRUE, test_alpha_is_added, NULL);
    test_add_for_opencl("whole-image", "too-large", test_whole_image_too_large, NULL);
    g_test_add_func("/alpha/opaque-result-gains-none", test_opaque_result_gains_no_alpha);
    g_test_add_func("/draft/needs-a-hint", test_drafts_need_proof_or_hint);
    g_test_add_func("/draft/scales-only-lengths", test_draft_scales_only_lengths);
    g_test_add_func("/draft/scale-settles", test_draft_scale_settles);
    g_test_add_func("/bench/checks-a-cutting", test_bench_checks_a_cutting);
    g_test_add_func("/watch/pieces-end-once", test_pieces_end_once);
    g_test_add_func("/cache/outlives-filters", test_cache_outlives_filters);
    return g_test_run();
}
