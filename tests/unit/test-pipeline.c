/* Views, drafts, the stage cache, cancelling, falling back, and benchmarks. */
#include "base/error.h"
#include "image/generate.h"
#include "jobs/bench.h"
#include "jobs/processor.h"
#include "support.h"

#include <math.h>

static KlImage *render_view(KlPipeline *pipeline, const char *filters, const KlView *view,
                            KlRenderMode mode, KlFrameInfo *frame)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = test_recipe(filters);
    KlImage *shown =
        kl_image_new(view->viewport.width, view->viewport.height, KL_FORMAT_DISPLAY, NULL);

    kl_pipeline_render_view(pipeline, recipe, view, mode, shown->pixels.data, NULL, frame, &error);
    g_assert_no_error(error);
    shown->pixels.rect = frame->layout.visible;
    return shown;
}

/* One channel of a screen pixel: the mean of colour x alpha over the part of @image under it. */
static double scaled_channel(const KlImage *image, KlSize scaled, int x, int y, int channel)
{
    double step_x = (double)image->pixels.rect.width / scaled.width;
    double step_y = (double)image->pixels.rect.height / scaled.height;
    double max = kl_format_max(image->pixels.format);
    double sum = 0;

    for (int j = (int)(y * step_y); j < (y + 1) * step_y - 1e-9; j++) {
        for (int i = (int)(x * step_x); i < (x + 1) * step_x - 1e-9; i++) {
            double area = (fmin(i + 1, (x + 1) * step_x) - fmax(i, x * step_x)) *
                          (fmin(j + 1, (y + 1) * step_y) - fmax(j, y * step_y));
            double colour = channel == 3 ? 1 : test_channel(image, i, j, channel) / max;

            sum += area * colour * test_channel(image, i, j, 3) / max;
        }
    }
    return sum * 255 / step_x / step_y;
}

static void assert_shows(const KlImage *shown, const KlLayout *layout, const KlImage *export)
{
    static const int display_order[] = { 2, 1, 0, 3 };
    KlRect visible = layout->visible;

    for (int y = visible.y; y < kl_rect_bottom(visible); y++) {
        for (int x = visible.x; x < kl_rect_right(visible); x++) {
            for (int c = 0; c < 4; c++)
                g_assert_cmpfloat_with_epsilon(
                    test_channel(shown, x, y, display_order[c]),
                    scaled_channel(export, kl_rect_size(layout->placed), x, y, c), 0.51);
        }
    }
}

/* A view of several filters comes from their 16 bits. */
static KlImage *export_unrounded(KlDevice *device, KlImage *image, const char *filters)
{
    g_autoptr(KlImage) deep = test_widen(image);

    return test_apply(device, deep, filters);
}

static void check_settled_views(KlDevice *device)
{
    static const char filters[] = "gaussian-blur:width=12 rotate box-blur:width=2,opacity=0.5";
    static const double zooms[] = { KL_ZOOM_FIT, 0.5, 0.77, 1, 2.5, 32 };

    for (KlFormat format = KL_FORMAT_OPAQUE8; format <= KL_FORMAT_ALPHA16; format++) {
        g_autoptr(KlImage) image = test_random_image((KlSize){ 333, 201 }, format);
        g_autoptr(KlImage) export = export_unrounded(device, image, filters);
        g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);

        for (guint i = 0; i < G_N_ELEMENTS(zooms); i++) {
            KlView view = { { 90, 70 }, zooms[i], g_test_rand_double(), g_test_rand_double() };
            KlFrameInfo frame;
            g_autoptr(KlImage) shown =
                render_view(pipeline, filters, &view, KL_RENDER_EXACT, &frame);

            g_assert_false(frame.draft);
            g_assert_true(kl_size_equal(frame.result, (KlSize){ 201, 333 }));
            assert_shows(shown, &frame.layout, export);
        }
    }
}

static void test_settled_view_is_the_export(const TestBackend *backend, const void *data)
{
    g_autoptr(KlDevice) small =
        test_limited_device(backend, (KlDeviceLimits){ .max_buffer_bytes = 150000 });

    check_settled_views(test_device(backend));
    check_settled_views(small);
}

static void test_tiny_view(const TestBackend *backend, const void *data)
{
    for (KlFormat format = KL_FORMAT_OPAQUE8; format <= KL_FORMAT_ALPHA16; format++) {
        g_autoptr(KlImage) image = test_random_image((KlSize){ 31, 17 }, format);
        g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_device(backend), image);
        KlFrameInfo frame;
        g_autoptr(KlImage) shown =
            render_view(pipeline, "", &(KlView){ { 9, 9 } }, KL_RENDER_EXACT, &frame);

        assert_shows(shown, &frame.layout, image);
    }
}

/* A draft looks like the exact frame of the same values, and unlike that of other values. */
static void test_draft_uses_new_values(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) image = kl_generate_test_pattern((KlSize){ 1200, 800 }, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_device(backend), image);
    KlView view = { { 330, 330 } };
    KlFrameInfo frame;
    g_autoptr(KlImage) old =
        render_view(pipeline, "gaussian-blur:width=20", &view, KL_RENDER_DRAFT, &frame);
    g_autoptr(KlImage) exact =
        render_view(pipeline, "gaussian-blur:width=60", &view, KL_RENDER_EXACT, &frame);
    g_autoptr(KlImage) draft =
        render_view(pipeline, "gaussian-blur:width=60", &view, KL_RENDER_DRAFT, &frame);

    g_assert_true(frame.draft);
    g_assert_cmpfloat(test_mean_difference(draft, exact), <, 0.5);
    g_assert_cmpfloat(test_mean_difference(draft, old), >, 3);
}

/* Bars two screen pixels wide are the finest that half the view's resolution can show. They are
 * enlarged smoothly, so each pixel is a quarter of the way to the next bar. */
static void test_draft_resolution(void)
{
    g_autoptr(KlImage) image = kl_image_new(512, 8, KL_FORMAT_OPAQUE8, NULL);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_reference(), image);
    KlFrameInfo frame;

    for (int i = 0; i < 512 * 8; i++)
        test_set_pixel(image, i % 512, i / 512, (int[]){ 0, i / 8 % 2 * 255, 0, 255 });

    g_autoptr(KlImage) draft =
        render_view(pipeline, "flip flip", &(KlView){ { 128, 8 } }, KL_RENDER_DRAFT, &frame);

    g_assert_true(frame.draft);
    for (int x = 1; x < 127; x++)
        g_assert_cmpint(test_channel(draft, x, 0, 1), ==, x / 2 % 2 ? 191 : 64);
}

static void test_cache(const TestBackend *backend, const void *data)
{
    static const struct {
        const char *filters;
        double centre;
        int stages_run; /* with the view's own */
    } steps[] = {
        { "box-blur grayscale sharpen", 0.5, 5 }, /* the first widens */
        { "box-blur grayscale sharpen", 0.5, 1 },
        { "box-blur grayscale sharpen:amount=2", 0.5, 2 },
        { "box-blur grayscale:opacity=0.5 sharpen:amount=2", 0.5, 3 }, /* with the same gray */
        { "box-blur:width=6 grayscale:opacity=0.5 sharpen:amount=2", 0.5, 5 },
        { "box-blur:width=6 grayscale:opacity=0.5", 0.5, 1 },
        { "box-blur:width=6 grayscale:opacity=0.5", 0.51, 1 },
        { "box-blur:width=6 grayscale:opacity=0.5", 1, 5 },
    };
    g_autoptr(KlImage) image = test_random_image((KlSize){ 700, 90 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_device(backend), image);

    for (guint i = 0; i < G_N_ELEMENTS(steps); i++) {
        KlView view = { { 100, 60 }, 1, steps[i].centre, 0.5 };
        KlFrameInfo frame;
        g_autoptr(KlImage) shown =
            render_view(pipeline, steps[i].filters, &view, KL_RENDER_EXACT, &frame);
        g_autoptr(KlImage) export = export_unrounded(test_device(backend), image, steps[i].filters);

        g_assert_cmpint(frame.cost.stages_run, ==, steps[i].stages_run);
        g_assert_true(i == 0 || frame.cost.upload_ms == 0);
        assert_shows(shown, &frame.layout, export);
    }
}

/* Half a stage must not stay in the cache. */
static void test_cancel(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 80, 60 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlImage) export = test_apply(test_device(backend), image, "box-blur:width=3");
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_device(backend), image);
    g_autoptr(KlRecipe) recipe = test_recipe("box-blur:width=3");
    g_autoptr(GCancellable) cancel = g_cancellable_new();
    g_autoptr(GError) error = NULL;
    KlView view = { { 40, 30 } };
    guint32 memory[40 * 30];
    KlFrameInfo frame;

    g_cancellable_cancel(cancel);
    kl_pipeline_render_view(pipeline, recipe, &view, KL_RENDER_EXACT, memory, cancel, &frame,
                            &error);
    g_assert_true(kl_error_is_cancelled(error));

    g_autoptr(KlImage) shown =
        render_view(pipeline, "box-blur:width=3", &view, KL_RENDER_EXACT, &frame);

    g_assert_cmpint(frame.cost.stages_run, ==, 2);
    assert_shows(shown, &frame.layout, export);
}

static void test_layout(void)
{
    static const struct {
        KlView view;
        KlSize result;
        KlRect placed, visible;
    } cases[] = {
        { { { 1920, 1080 } }, { 6000, 4000 }, { 150, 0, 1620, 1080 }, { 0, 0, 1620, 1080 } },
        { { { 100, 100 } }, { 10, 20 }, { 45, 40, 10, 20 }, { 0, 0, 10, 20 } },
        { { { 100, 100 } }, { 60000, 1 }, { 0, 49, 100, 1 }, { 0, 0, 100, 1 } },
        { { { 100, 100 }, 2, 0.5, 1 },
          { 300, 200 },
          { -250, -300, 600, 400 },
          { 250, 300, 100, 100 } },
    };

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        KlLayout layout = kl_view_layout(&cases[i].view, cases[i].result);

        g_assert_cmpmem(&layout.placed, sizeof(KlRect), &cases[i].placed, sizeof(KlRect));
        g_assert_cmpmem(&layout.visible, sizeof(KlRect), &cases[i].visible, sizeof(KlRect));
    }
}

static void test_refusals(void)
{
    static const struct {
        const char *filters;
        KlError code;
    } cases[] = {
        { "resize:opacity=0.5", KL_ERROR_USAGE },
        { "rotate:opacity=0", KL_ERROR_USAGE },
        { "resize:percent=800 resize:percent=800 resize:percent=800", KL_ERROR_TOO_LARGE },
    };
    g_autoptr(KlImage) image = test_random_image((KlSize){ 200, 3 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(test_reference(), image);

    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(KlRecipe) recipe = test_recipe(cases[i].filters);
        g_autoptr(GError) error = NULL;

        g_assert_null(test_render(pipeline, image, recipe, NULL, &error));
        g_assert_error(error, KL_ERROR, (int)cases[i].code);
    }
}

static void test_only_auto_falls_back(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 30, 20 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlImage) expected = test_apply(test_reference(), image, "flip flip");
    g_autoptr(KlRecipe) recipe = test_recipe("flip flip");

    for (int named = 0; named <= 1; named++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(KlProcessor) processor = kl_processor_new_with(
            named ? backend->backend : (KlBackend){ KL_BACKEND_AUTO },
            (KlProcessorOptions){ test_limited_device(backend, (KlDeviceLimits){ 1 }) }, NULL);

        g_autoptr(KlImage) result = test_process(processor, image, recipe, NULL, &error);
        g_autofree char *notice = kl_processor_take_notice(processor);

        if (named || backend->backend.kind != KL_BACKEND_OPENCL) {
            g_assert_error(error, KL_ERROR, KL_ERROR_DEVICE);
            g_assert_null(notice);
        } else {
            test_assert_contains(notice, "too little memory");
            test_assert_close(&result->pixels, &expected->pixels, 0, "after falling back");
        }
    }
}

static const KlFilter *sound_filter;

/* Wrong by 40 levels, in the very last pixel only. */
static gboolean run_faulty(const KlJob *job, GError **error)
{
    sound_filter->run(job, error);
    if (kl_device_info(job->device)->backend.kind == KL_BACKEND_CPU)
        *(guint8 *)kl_pixels_at(&job->dst->pixels, job->output.width - 1, job->output.height - 1) +=
            40;
    return TRUE;
}

static void test_bench_finds_a_wrong_pixel(void)
{
    g_autoptr(KlImage) image =
        test_flat_image((KlSize){ 500, 90 }, KL_FORMAT_OPAQUE8, (int[]){ 9, 9, 9, 255 });
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(KlRecipe) recipe = test_recipe("grayscale");
    KlBenchOptions options = { .runs = 1, .check = TRUE };
    KlFilter faulty = *kl_recipe_step(recipe, 0)->filter;
    KlBenchResult result;

    g_assert_true(kl_bench_run(cpu, image, recipe, &options, &result, NULL));
    g_assert_cmpfloat(result.max_difference, ==, 0);
    sound_filter = kl_recipe_step(recipe, 0)->filter;
    faulty.run = run_faulty;
    kl_recipe_step(recipe, 0)->filter = &faulty;
    g_assert_true(kl_bench_run(cpu, image, recipe, &options, &result, NULL));
    g_assert_cmpfloat(result.max_difference, ==, 40);
    kl_recipe_step(recipe, 0)->filter = sound_filter;
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("view", "settled-is-the-export", TRUE, test_settled_view_is_the_export,
                          NULL);
    test_add_for_backends("tiny", "view", FALSE, test_tiny_view, NULL);
    test_add_for_backends("view", "draft-uses-new-values", FALSE, test_draft_uses_new_values, NULL);
    test_add_for_backends("pipeline", "cache", TRUE, test_cache, NULL);
    test_add_for_backends("pipeline", "cancel", TRUE, test_cancel, NULL);
    test_add_for_backends("pipeline", "only-auto-falls-back", FALSE, test_only_auto_falls_back,
                          NULL);
    g_test_add_func("/view/draft-resolution", test_draft_resolution);
    g_test_add_func("/view/layout", test_layout);
    g_test_add_func("/pipeline/refusals", test_refusals);
    g_test_add_func("/bench/finds-a-wrong-pixel", test_bench_finds_a_wrong_pixel);
    return g_test_run();
}
