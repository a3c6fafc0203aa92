/* What a window learns of a result besides its frames: histograms, single pixels, clipping and each
 * step's time. And where the screen's pixels are at a fractional scale. */
#include "image/generate.h"
#include "jobs/probe.h"
#include "support.h"

#include <math.h>

typedef struct {
    GString *stages; /* the ids of the filters that ran */
    double steps_ms[4];
    KlWatch watch;
    KlImage *image;
    KlPipeline *pipeline;
} Bench;

static void ignore_begin(const KlFilter *filter, const char *kernel, void *data)
{
}

static void ignore_end(const KlFilter *filter, const char *kernel, double elapsed_ms, void *data)
{
}

static void on_stage(const KlFilter *filter, KlPacing pacing, void *data)
{
    if (filter)
        g_string_append_printf(((Bench *)data)->stages, "%s ", filter->id);
}

static void on_spent(guint place, double elapsed_ms, void *data)
{
    ((Bench *)data)->steps_ms[place] += elapsed_ms;
}

/* Takes @image. */
static Bench *bench_new(KlDevice *device, KlImage *image)
{
    Bench *self = g_new0(Bench, 1);

    self->stages = g_string_new(NULL);
    self->watch = (KlWatch){ { ignore_begin, ignore_end, self }, on_stage, NULL, on_spent };
    self->image = image;
    self->pipeline = kl_pipeline_new(device, image);
    kl_pipeline_set_watch(self->pipeline, &self->watch);
    return self;
}

static void bench_free(Bench *self)
{
    kl_pipeline_free(self->pipeline);
    kl_image_unref(self->image);
    g_string_free(self->stages, TRUE);
    g_free(self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bench, bench_free)

static KlImage *show(Bench *self, const char *filters, KlView view)
{
    g_autoptr(KlRecipe) recipe = test_recipe(filters);
    KlImage *shown =
        kl_image_new(view.viewport.width, view.viewport.height, KL_FORMAT_DISPLAY, NULL);
    KlFrameInfo frame;

    g_assert_true(kl_pipeline_render_view(self->pipeline, recipe, &view, KL_RENDER_EXACT,
                                          shown->pixels.data, NULL, &frame, NULL));
    shown->pixels.rect = frame.layout.visible;
    g_string_truncate(self->stages, 0);
    return shown;
}

static gboolean ask(Bench *self, const char *filters, KlProbeQuestion question, KlProbe *probe)
{
    g_autoptr(KlRecipe) recipe = test_recipe(filters);

    return kl_probe_run(self->pipeline, self->image, recipe, question, NULL, probe, NULL);
}

/* In the file's own depth, and from the frame's cache. */
static void test_pixel_is_the_exports(const TestBackend *backend, const void *data)
{
    static const char filters[] = "box-blur:width=3 rotate grayscale";
    static const KlFormat formats[] = { KL_FORMAT_OPAQUE8, KL_FORMAT_ALPHA16 };

    for (guint f = 0; f < G_N_ELEMENTS(formats); f++) {
        g_autoptr(Bench) bench =
            bench_new(test_device(backend), test_random_image((KlSize){ 40, 30 }, formats[f]));
        g_autoptr(KlImage) export = test_apply(test_device(backend), bench->image, filters);

        kl_image_unref(show(bench, filters, (KlView){ { 15, 20 } }));
        for (int i = 0; i < 30; i++) {
            int x = i, y = i * 39 / 29;
            KlProbeQuestion question = { KL_PROBE_PIXEL, { (x + 0.9) / 30, (y + 0.1) / 40 } };
            KlProbe probe;

            g_assert_true(ask(bench, filters, question, &probe));
            g_assert_cmpint(probe.reading.x, ==, x);
            g_assert_cmpint(probe.reading.y, ==, y);
            for (int c = 0; c < 4; c++) {
                g_assert_cmpint(probe.reading.after[c], ==, test_channel(export, x, y, c));
                g_assert_cmpint(probe.reading.before[c], ==,
                                test_channel(bench->image, y, 29 - x, c));
            }
        }
        g_assert_null(strstr(bench->stages->str, "box-blur"));
    }
}

static void test_histogram_is_the_exports(const TestBackend *backend, const void *data)
{
    static const char filters[] = "box-blur:width=3 exposure:stops=2";
    g_autoptr(Bench) bench =
        bench_new(test_device(backend), test_random_image((KlSize){ 90, 70 }, KL_FORMAT_OPAQUE8));
    g_autoptr(KlImage) export = test_apply(test_device(backend), bench->image, filters);
    float counts[3][KL_HISTOGRAM_BINS] = { 0 };
    int white = 0;
    KlProbe probe;

    for (int i = 0; i < 90 * 70; i++) {
        const guint8 *pixel = export->pixels.data + 4 * i;

        for (int c = 0; c < 3; c++)
            counts[c][pixel[c]] += 255;
        white += pixel[0] == 255 || pixel[1] == 255 || pixel[2] == 255;
    }
    /* It is of the whole result, though the view has only a corner. */
    kl_image_unref(show(bench, filters, (KlView){ { 16, 16 }, 8 }));
    g_assert_true(ask(bench, filters, (KlProbeQuestion){ KL_PROBE_HISTOGRAM }, &probe));
    g_assert_cmpmem(probe.histogram, sizeof probe.histogram, counts, sizeof counts);
    g_assert_cmpint(white, >, 50);
    g_assert_cmpfloat_with_epsilon(probe.clipped[KL_CLIPPED_WHITE], white / 6300.0, 1e-9);
    g_assert_cmpfloat(probe.clipped[KL_CLIPPED_BLACK], ==, 0);
}

static gboolean sample(Bench *self, const char *filters, KlSampling sampling, GError **error)
{
    g_autoptr(KlRecipe) recipe = test_recipe(filters);
    g_autoptr(KlImage) image = kl_pipeline_sample(self->pipeline, recipe, sampling, NULL, error);

    if (image)
        g_assert_cmpint(image->pixels.rect.width, ==, sampling.long_side);
    return image != NULL;
}

/* A budget of nothing allows just what is cached. */
static void test_samples_keep_their_budget(void)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    g_autoptr(Bench) bench = bench_new(cpu, kl_generate_test_pattern((KlSize){ 512, 256 }, NULL));
    g_autoptr(KlRecipe) other = test_recipe("box-blur:width=9");
    KlView view = { { 64, 64 } };
    g_autoptr(GError) error = NULL;

    kl_image_unref(show(bench, "box-blur", view));

    double expected_ms = kl_pipeline_estimate_view(bench->pipeline, other, &view).ms;

    g_assert_true(sample(bench, "box-blur", (KlSampling){ 32 }, NULL));
    g_assert_cmpstr(bench->stages->str, ==, "resize ");

    g_assert_false(sample(bench, "box-blur:width=9", (KlSampling){ 32 }, &error));
    g_assert_error(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT);
    g_assert_true(sample(bench, "box-blur:width=9", (KlSampling){ 32, .insists = TRUE }, NULL));
    g_assert_true(sample(bench, "box-blur:width=9", (KlSampling){ 32, G_MAXDOUBLE }, NULL));
    g_assert_cmpstr(bench->stages->str, ==, "resize resize box-blur box-blur resize ");

    g_assert_true(sample(bench, "resize:percent=400", (KlSampling){ 32, .insists = TRUE }, NULL));

    /* None of that has changed what the frames expect, or what they have kept. */
    g_assert_cmpfloat(kl_pipeline_estimate_view(bench->pipeline, other, &view).ms, ==, expected_ms);
    g_assert_true(sample(bench, "box-blur", (KlSampling){ 32 }, NULL));
}

static void test_view_marks_clipping(const TestBackend *backend, const void *data)
{
    static const struct {
        int stored[4], shown[3];
    } cases[] = {
        { { 0, 128, 0, 65535 }, { 0, 96, 255 } },
        { { 0, 129, 0, 65535 }, { 0, 1, 0 } },
        { { 0, 65406, 257, 65535 }, { 0, 254, 1 } },
        { { 0, 257, 65407, 65535 }, { 255, 0, 0 } },
    };

    for (int depth = 8; depth <= 16; depth += 8) {
        g_autoptr(Bench) bench =
            bench_new(test_device(backend), kl_image_new(4, 1, kl_format_for(depth, TRUE), NULL));

        for (int i = 0; i < 16; i++) {
            int value = cases[i / 4].stored[i % 4];

            kl_pixel_set_channel(kl_pixels_at(&bench->image->pixels, i / 4, 0),
                                 bench->image->pixels.format, i % 4,
                                 depth == 16 ? value : (int)lround(value / 257.0));
        }

        g_autoptr(KlImage) shown =
            show(bench, "flip:axis=vertical", (KlView){ { 4, 1 }, .marks_clipping = TRUE });

        for (int i = 0; i < 12; i++)
            g_assert_cmpint(test_channel(shown, i / 3, 0, 2 - i % 3), ==,
                            cases[i / 3].shown[i % 3]);
    }
}

static void test_times_go_to_their_steps(void)
{
    g_autoptr(Bench) bench =
        bench_new(test_reference(), kl_generate_test_pattern((KlSize){ 128, 128 }, NULL));
    KlView view = { { 64, 64 }, .marks_clipping = TRUE };

    kl_image_unref(show(bench, "box-blur flip:opacity=0 box-blur:width=3", view));
    g_assert_cmpfloat(bench->steps_ms[0], >, 0);
    g_assert_cmpfloat(bench->steps_ms[1], ==, 0);
    g_assert_cmpfloat(bench->steps_ms[2], >, 0);

    memset(bench->steps_ms, 0, sizeof bench->steps_ms);
    kl_image_unref(show(bench, "box-blur flip:opacity=0 box-blur:width=5", view));
    g_assert_cmpfloat(bench->steps_ms[0], ==, 0);
    g_assert_cmpfloat(bench->steps_ms[2], >, 0);

    memset(bench->steps_ms, 0, sizeof bench->steps_ms);
    kl_image_unref(show(bench, "box-blur flip:opacity=0 box-blur:width=5", view));
    g_assert_cmpfloat(bench->steps_ms[2], ==, 0);
}

/* At 100%, each edge of the picture is an edge of the screen's pixels, one pixel for each. */
static void test_screen_grid(void)
{
    static const double scales[] = { 1, 1.1, 1.25, 1.5, 1.75, 2 };
    KlScreenGrid known = kl_screen_grid_new((KlPoint){ 61, 47 }, (KlSize){ 100, 50 }, 1.25);

    /* From 76.25 to 201.25 across, and from 58.75 to 121.25 down. */
    g_assert_true(kl_size_equal(known.size, (KlSize){ 124, 62 }));
    g_assert_cmpfloat_with_epsilon(known.corner.x, 0.6, 1e-9);
    g_assert_cmpfloat_with_epsilon(known.corner.y, 0.2, 1e-9);
    g_assert_cmpint(kl_screen_grid_new((KlPoint){ 10, 10 }, (KlSize){ 90, 90 }, 1.1).size.width, ==,
                    99);

    for (guint i = 0; i < 8 * G_N_ELEMENTS(scales); i++) {
        double scale = scales[i / 8];
        KlPoint origin = { 60 + i % 8, 47 };
        KlScreenGrid grid = kl_screen_grid_new(origin, (KlSize){ 801, 603 }, scale);
        KlRect placed =
            kl_view_layout(&(KlView){ grid.size, 1, 0.5, 0.5 }, (KlSize){ 301, 201 }).placed;
        KlPoint from = kl_screen_grid_to_widget(&grid, (KlPoint){ placed.x, placed.y });
        KlPoint to = kl_screen_grid_to_widget(
            &grid, (KlPoint){ kl_rect_right(placed), kl_rect_bottom(placed) });

        g_assert_cmpfloat_with_epsilon(remainder((origin.x + from.x) * scale, 1), 0, 1e-9);
        g_assert_cmpfloat_with_epsilon(remainder((origin.y + from.y) * scale, 1), 0, 1e-9);
        g_assert_cmpfloat_with_epsilon((to.x - from.x) * scale, 301, 1e-9);
        g_assert_cmpfloat_with_epsilon((to.y - from.y) * scale, 201, 1e-9);
        g_assert_cmpfloat_with_epsilon(kl_screen_grid_from_widget(&grid, from).x, placed.x, 1e-9);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    test_add_for_backends("peek", "pixel", TRUE, test_pixel_is_the_exports, NULL);
    test_add_for_backends("peek", "histogram", TRUE, test_histogram_is_the_exports, NULL);
    test_add_for_backends("tiny", "marks-clipping", TRUE, test_view_marks_clipping, NULL);
    g_test_add_func("/peek/budget", test_samples_keep_their_budget);
    g_test_add_func("/view/times-of-steps", test_times_go_to_their_steps);
    g_test_add_func("/view/screen-grid", test_screen_grid);
    return g_test_run();
}
