/* What the graph makes of several filters: one rounding, fused formulas, and drafts. */
#include "base/path.h"
#include "image/generate.h"
#include "mfg/backends/native.h"
#include "support.h"

#define SIX_COLOURS                                                                                \
    "levels:black=0,white=255,gamma=0.4 white-balance hue-saturation brightness-contrast "         \
    "sepia:amount=20 levels:black=0,white=200,gamma=2.5"

static KlImage *render(KlDevice *device, KlImage *image, const char *filters, int depth_bits,
                       KlCost *cost)
{
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);
    g_autoptr(KlRecipe) recipe = test_recipe(filters);
    KlSize size = kl_image_size(image);
    KlImage *result =
        kl_image_new(size.width, size.height,
                     kl_format_for(depth_bits, kl_format_is_opaque(image->pixels.format)), NULL);

    g_assert_true(kl_pipeline_render(pipeline, recipe, &result->pixels, NULL, cost, NULL));
    return result;
}

static void test_rounds_once(const TestBackend *backend, const void *data)
{
    for (KlFormat format = KL_FORMAT_OPAQUE8; format <= KL_FORMAT_ALPHA8; format++) {
        g_autoptr(KlImage) image = test_random_image((KlSize){ 131, 67 }, format);
        g_autoptr(KlImage) copy = test_widen(image);
        g_autoptr(KlImage) expected = render(test_reference(), copy, SIX_COLOURS, 16, NULL);
        g_autoptr(KlImage) deep = render(test_device(backend), image, SIX_COLOURS, 16, NULL);
        g_autoptr(KlImage) shallow = render(test_device(backend), image, SIX_COLOURS, 8, NULL);
        g_autoptr(KlImage) widened = test_widen(shallow);

        test_assert_close(&deep->pixels, &expected->pixels, 64, "in 16 bits");
        test_assert_close(&widened->pixels, &expected->pixels, 257, "in 8 bits");
    }
}

static void test_fuses(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 131, 67 }, KL_FORMAT_OPAQUE8);
    KlCost colours = { 0 };
    KlCost parted = { 0 };
    KlCost many = { 0 };
    g_autofree char *module = kl_path_of_companion(KL_GENERATOR_FILE);

    if (backend->backend.kind == KL_BACKEND_CPU && !g_file_test(module, G_FILE_TEST_EXISTS)) {
        test_skip("There is no module for native code");
        return;
    }
    kl_image_unref(render(test_device(backend), image, SIX_COLOURS, 8, &colours));
    kl_image_unref(
        render(test_device(backend), image, "levels sepia box-blur invert grayscale", 8, &parted));
    kl_image_unref(
        render(test_device(backend), image, SIX_COLOURS " " SIX_COLOURS " " SIX_COLOURS, 8, &many));
    g_assert_cmpint(colours.stages_run, ==, 1);
    g_assert_cmpint(parted.stages_run, ==, 3);
    g_assert_cmpint(many.stages_run, ==, 2); /* with more parameters than one filter can have */
}

static void test_every_level_changes_depth(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) deep = kl_image_new(128, 128, KL_FORMAT_ALPHA16, NULL);

    for (int i = 0; i < 128 * 128; i++)
        test_set_pixel(deep, i % 128, i / 128, (int[]){ i, i + 16384, i + 32768, i + 49152 });

    g_autoptr(KlImage) shallow = render(test_device(backend), deep, "", 8, NULL);
    g_autoptr(KlImage) again = render(test_device(backend), shallow, "", 16, NULL);

    for (int level = 0; level <= G_MAXUINT16; level++) {
        int i = level % 16384;
        int nearest = (level + 128) / 257;

        g_assert_cmpint(test_channel(shallow, i % 128, i / 128, level / 16384), ==, nearest);
        g_assert_cmpint(test_channel(again, i % 128, i / 128, level / 16384), ==, nearest * 257);
    }
}

/* ---- Views ---- */

/* A filter that changes nothing, and notes how it was run. */
static struct {
    int runs, width;
} spy;

static void plan_spy(const KlJob *job, KlFilterPlan *plan)
{
    plan->coarsest_draft = 0.25;
    plan->cost = kl_job_number(job, 0);
}

static gboolean run_spy(const KlJob *job, GError **error)
{
    spy.runs++;
    spy.width = job->output.width;
    kl_pixels_copy(&job->dst->pixels, &job->src->pixels, job->area);
    return TRUE;
}

static const KlFilter spy_filter = {
    .id = "spy",
    KL_PARAMS({ .id = "cost", .type = KL_PARAM_NUMBER }),
    .plan = plan_spy,
    .run = run_spy,
};

static KlFrameInfo show(KlPipeline *pipeline, const char *before, double cost, const char *after,
                        KlRenderMode mode)
{
    static guint32 memory[200 * 200];
    g_autoptr(KlRecipe) recipe = test_recipe(before);
    g_autoptr(KlRecipe) rest = test_recipe(after);
    KlStep step = kl_step_new(&spy_filter);
    KlFrameInfo frame;

    *kl_step_value(&step, 0) = cost;
    kl_recipe_insert(recipe, (int)recipe->len, &step);
    for (guint i = 0; i < rest->len; i++)
        kl_recipe_insert(recipe, (int)recipe->len, kl_recipe_step(rest, i));
    g_assert_true(kl_pipeline_render_view(pipeline, recipe, &(KlView){ { 200, 200 } }, mode, memory,
                                          NULL, &frame, NULL));
    return frame;
}

/* The formulas before the dragged one run once more, to leave their result in the cache. */
static void test_dragged_input_is_cached(void)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlImage) image = test_random_image((KlSize){ 90, 70 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);

    spy.runs = 0;
    for (int amount = 10; amount <= 40; amount += 10) {
        g_autofree char *rest = g_strdup_printf("levels invert sepia:amount=%d", amount);
        KlFrameInfo frame = show(pipeline, "", 1, rest, KL_RENDER_EXACT);

        g_assert_cmpint(spy.runs, ==, 1);
        g_assert_true(amount < 30 || frame.cost.stages_run == 2); /* sepia, and the view */
    }
}

static void test_draft_starts_from_what_is_exact(void)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 800, 400 }, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);

    show(pipeline, "", 1, "levels", KL_RENDER_EXACT);
    show(pipeline, "", 1, "levels:gamma=2", KL_RENDER_EXACT);
    spy.runs = 0;
    g_assert_true(show(pipeline, "", 1, "levels:gamma=3", KL_RENDER_DRAFT).draft);
    g_assert_cmpint(spy.runs, ==, 0);
}

/* Until a filter has run, its time is guessed from its cost. */
static void test_slowest_draft_is_a_quarter(void)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 1600, 800 }, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);

    g_assert_true(show(pipeline, "levels", 1e9, "", KL_RENDER_QUICK).draft);
    g_assert_cmpint(spy.width, ==, 200 / 4);
}

/* The cost of a pixel that takes a second. */
#define HOPELESS (1000 / KL_MS_PER_COST)

static void test_finer_drafts(void)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 1600, 800 }, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);
    g_autoptr(KlRecipe) recipe = test_recipe("");
    KlFilter filters[4]; /* each unknown to the pipeline, so that it goes by their cost */
    static const int widths[] = { 50, 100, 200, 1600 };
    static guint32 memory[200 * 200];

    for (int i = 0; i < 4; i++) {
        KlFrameInfo frame;

        filters[i] = spy_filter;
        filters[i].id = &"spy"[i];

        KlStep step = kl_step_new(&filters[i]);

        *kl_step_value(&step, 0) = HOPELESS;
        g_array_set_size(recipe, 0);
        kl_recipe_insert(recipe, 0, &step);
        g_assert_true(kl_pipeline_render_view(pipeline, recipe, &(KlView){ { 200, 200 } },
                                              i ? KL_RENDER_FINER : KL_RENDER_QUICK, memory, NULL,
                                              &frame, NULL));
        g_assert_cmpint(spy.width, ==, widths[i]);
        g_assert_cmpint(frame.draft, ==, i < 3);
    }
    g_clear_pointer(&pipeline, kl_pipeline_free); /* while its filters last */
    g_array_set_size(recipe, 0);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("depth", "rounds-once", TRUE, test_rounds_once, NULL);
    test_add_for_backends("depth", "every-level", TRUE, test_every_level_changes_depth, NULL);
    test_add_for_backends("fusion", "stages", FALSE, test_fuses, NULL);
    g_test_add_func("/view/dragged-input-is-cached", test_dragged_input_is_cached);
    g_test_add_func("/draft/starts-from-what-is-exact", test_draft_starts_from_what_is_exact);
    g_test_add_func("/draft/slowest-is-a-quarter", test_slowest_draft_is_a_quarter);
    g_test_add_func("/draft/finer", test_finer_drafts);
    return g_test_run();
}
