/* Models as filters in the pipeline: however it cuts their work, the result is the same.
 * tests/cli/test_models.py checks what that result is. */
#include "base/error.h"
#include "jobs/bench.h"
#include "nn-support.h"
#include "recipe/geometry.h"
#include "scripts/onnx/model-file.h"
#include "scripts/script.h"

#define WEIGHTS "random a [4,3,3,3]; random b [4,4,3,3]; random c [3,4,3,3];"
#define FIRST "p = Conv x a pads=[1,1,1,1]; q = Tanh p;"
#define LAST "u = Conv t c pads=[1,1,1,1]; y = Sigmoid u; out y"
#define FREE "in x [1,3,?,?];" WEIGHTS FIRST

#define BOUNDED                                                                                    \
    FREE "r = Conv q b pads=[1,1,1,1] strides=[2,2]; s = Tanh r;"                                  \
         "random d [4,4,4,4]; v = ConvTranspose s d pads=[1,1,1,1] strides=[2,2]; t = Add q "      \
         "v;" LAST
#define GLOBAL FREE "positive k [4]; t = InstanceNormalization q k k;" LAST

static const char *const models[] = {
    BOUNDED,
    GLOBAL,
    FREE "t = MaxPool q kernel_shape=[3,3] strides=[3,3];" LAST,
    "in x [1,3,24,32];" WEIGHTS FIRST "r = GlobalAveragePool q; t = Mul q r;" LAST,
    FREE "random e [12,4,1,1]; r = Conv q e; s = DepthToSpace r blocksize=2; y = Sigmoid s; out y",
};

/* The filters @before, and then the model in @text, whose overview is 40 pixels wide. */
static KlRecipe *recipe_with(const char *before, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = test_onnx(text);
    g_autoptr(KlFilterSource) source = kl_model_filter_source_new("test.onnx", bytes, &error);

    g_assert_no_error(error);

    g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(source, NULL);
    KlRecipe *recipe = test_recipe(before);
    KlStep step = kl_step_new(filter);

    g_assert_true(kl_step_set(&step, "size", "40", NULL, NULL));
    kl_recipe_append(recipe, &step);
    return recipe;
}

/* At 16 bits, a tile that saw its own edge is thousands of levels off. The flip makes the model
 * read a buffer that holds just what it asked for. */
static void test_cuts(const TestBackend *backend, const void *data)
{
    KlDeviceLimits limits = { .max_buffer_bytes = 60000, .launch_pixels = 3000 };
    g_autoptr(KlDevice) small = test_limited_device(backend, limits);
    g_autoptr(KlImage) image = test_random_image((KlSize){ 121, 80 }, KL_FORMAT_OPAQUE16);

    for (guint i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(KlRecipe) recipe = recipe_with("flip", models[i]);
        g_autoptr(KlImage) whole = test_apply_recipe(test_reference(), image, recipe);
        g_autoptr(KlImage) tiled = test_apply_recipe(small, image, recipe);
        g_autoptr(KlPipeline) pipeline = kl_pipeline_new(small, image);
        g_autoptr(KlImage) part = kl_image_new(19, 11, KL_FORMAT_ALPHA16, NULL);

        test_assert_close(&tiled->pixels, &whole->pixels, 16, models[i]);
        part->pixels.rect = (KlRect){ 51, 43, 19, 11 };
        g_assert_true(kl_pipeline_render(pipeline, recipe, &part->pixels, NULL, NULL, NULL));
        test_detect_opaque(part);
        test_assert_close(&part->pixels, &whole->pixels, 16, models[i]);
    }
}

static void test_upscale(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 11, 5 }, KL_FORMAT_ALPHA8);
    g_autoptr(KlImage) expected = test_apply(test_reference(), image, "upscale");
    g_autoptr(KlImage) actual = test_apply(test_device(backend), image, "upscale");

    g_assert_true(kl_size_equal(kl_image_size(actual), (KlSize){ 22, 10 }));
    test_assert_close(&actual->pixels, &expected->pixels, 2, "upscale");
}

static void ignore_piece(const KlFilter *filter, const char *kernel, void *data)
{
}

static void count_overviews(const KlFilter *filter, const char *kernel, double ms, void *count)
{
    *(int *)count += g_str_equal(kernel, "overview");
}

static void show(KlPipeline *pipeline, const KlRecipe *recipe, double x)
{
    guint32 pixels[16 * 16];
    KlView view = { { 16, 16 }, 1, x, 0.5 };
    KlFrameInfo frame;

    g_assert_true(kl_pipeline_render_view(pipeline, recipe, &view, KL_RENDER_EXACT, pixels, NULL,
                                          &frame, NULL));
    g_assert_cmpint(frame.cost.stages_run, >, 1);
}

static void test_pans_share_statistics(void)
{
    int passes = 0;
    KlWatch watch = { { ignore_piece, count_overviews, &passes } };
    g_autoptr(KlImage) image = test_random_image((KlSize){ 600, 40 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_reference(), image);
    g_autoptr(KlRecipe) recipe = recipe_with("box-blur", GLOBAL);

    kl_pipeline_set_watch(pipeline, &watch);
    show(pipeline, recipe, 0.1);
    show(pipeline, recipe, 0.9);
    g_assert_cmpint(passes, ==, 1);
    *kl_step_value(kl_recipe_step(recipe, 0), 0) = 2;
    show(pipeline, recipe, 0.9);
    g_assert_cmpint(passes, ==, 2);
}

typedef struct {
    GCancellable *cancel;
    double fraction;
} Canceller;

static void cancel_at_once(double fraction, void *data)
{
    Canceller *canceller = data;

    canceller->fraction = fraction;
    g_cancellable_cancel(canceller->cancel);
}

/* The image is one band, so only the model itself can stop early. */
static void test_progress_and_cancel(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GCancellable) cancel = g_cancellable_new();
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlImage) image = test_random_image((KlSize){ 1000, 700 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(cpu, image);
    g_autoptr(KlRecipe) recipe = test_recipe("upscale");
    Canceller canceller = { cancel };
    KlProgress progress = { cancel, cancel_at_once, &canceller, 0, 1 };

    g_assert_null(test_render(pipeline, image, recipe, &progress, &error));
    g_assert_true(kl_error_is_cancelled(error));
    g_assert_cmpfloat(canceller.fraction, >, 0);
    g_assert_cmpfloat(canceller.fraction, <, 0.25);
}

/* "Before" must line up with the result, and not be the result. */
static void test_before(void)
{
    g_autoptr(KlRecipe) recipe = recipe_with("upscale", models[G_N_ELEMENTS(models) - 1]);
    g_autoptr(KlRecipe) geometry = kl_recipe_geometry(recipe);
    g_autoptr(KlRecipe) expected = test_recipe("resize:percent=200 resize:percent=200");

    g_assert_true(kl_recipe_equal(geometry, expected));
}

static void test_reference_is_estimated(void)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 900, 700 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlRecipe) recipe = recipe_with("flip", GLOBAL);
    KlBenchOptions options = { .runs = 1, .short_reference = TRUE };
    KlBenchResult result;

    g_assert_true(kl_bench_run(test_reference(), image, recipe, &options, &result, NULL));
    g_assert_true(result.estimate);
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("models", "cuts", TRUE, test_cuts, NULL);
    test_add_for_backends("models", "upscale", FALSE, test_upscale, NULL);
    g_test_add_func("/models/pans", test_pans_share_statistics);
    g_test_add_func("/models/cancel", test_progress_and_cancel);
    g_test_add_func("/models/before", test_before);
    g_test_add_func("/models/estimate", test_reference_is_estimated);
    return g_test_run();
}
