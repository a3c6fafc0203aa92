/* What differs from one OpenCL device to the next: groups, memory and speed. */
#include "compute/chooser.h"
#include "compute/slicer.h"
#include "digits/classifier.h"
#include "digits/digit-bench.h"
#include "render/bands.h"
#include "support.h"

static KlDevice *imitate(const TestBackend *backend, KlClOptions options)
{
    return kl_device_new(backend->backend, &(KlDeviceOptions){ .cl = options }, NULL);
}

static void check_filters(KlDevice *device, const char *filters, KlSize size)
{
    g_autoptr(KlImage) image = test_random_image(size, KL_FORMAT_ALPHA8);
    g_autoptr(KlImage) actual = test_apply(device, image, filters);
    g_autoptr(KlImage) expected = test_apply(test_reference(), image, filters);

    test_assert_close(&actual->pixels, &expected->pixels, 1.5, filters);
}

static KlPrediction classify(KlDevice *device)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlModel) model = kl_digit_model_bundled(NULL);
    g_autoptr(KlClassifier) classifier = kl_classifier_new(model, 0, device, &error);
    g_autoptr(KlStrokes) strokes = kl_digit_bench_scribble(1, 30);
    KlPrediction prediction = { 0 };

    g_assert_no_error(error);
    kl_classifier_run(classifier, &(KlDigitInput){ strokes }, 1, &prediction, NULL, &error);
    g_assert_no_error(error);
    return prediction;
}

static void check_networks(KlDevice *device)
{
    KlPrediction actual = classify(device);
    KlPrediction expected = classify(test_reference());

    for (int d = 0; d < KL_N_DIGITS; d++)
        g_assert_cmpfloat_with_epsilon(actual.scores[d], expected.scores[d], 1e-4);
    check_filters(device, "upscale", (KlSize){ 21, 13 });
}

static void test_small_groups(const TestBackend *backend, const void *items)
{
    static const char *const filters[] = { "box-blur:width=9", "gaussian-blur:width=3",
                                           "gaussian-blur:width=25", "rotate", "invert" };
    g_autoptr(KlDevice) device = imitate(backend, (KlClOptions){ GPOINTER_TO_INT(items) });

    g_assert_cmpint(
        kl_cl_group_limit(kl_device_cl(device), &(KlLaunch){ .format = KL_FORMAT_ALPHA8 }, NULL),
        <=, GPOINTER_TO_INT(items));
    for (gsize i = 0; i < G_N_ELEMENTS(filters); i++)
        check_filters(device, filters[i], (KlSize){ 301, 139 });
    check_networks(device);
}

/* As if the device had taken a very long time for each of these. */
static void test_slow_device(const TestBackend *backend, const void *data)
{
    static const char *const kernels[] = { "conv_8x1",      "conv_8x4", "conv_16x4", "matmul",
                                           "matmul_shared", "pool",     "reduce",    "upscale" };
    g_autoptr(KlDevice) device = imitate(backend, (KlClOptions){ 0 });
    KlSlicer bands =
        kl_slicer_start(device, kl_hash_mix(g_str_hash("box-blur"), KL_FORMAT_ALPHA8), 1);

    for (gsize i = 0; i < G_N_ELEMENTS(kernels); i++) {
        KlSlicer slicer = kl_slicer_start(device, g_str_hash(kernels[i]), 1);

        kl_slicer_note(&slicer, 1, 1e6);
    }
    kl_slicer_note(&bands, 1, 1e6);
    check_networks(device);
    check_filters(device, "box-blur:width=9", (KlSize){ 301, 139 });
    /* These have been timed since, so the work was cut up by them. */
    g_assert_cmpfloat(kl_slicer_start(device, bands.kind, 1).work, >, 1);
    g_assert_cmpfloat(kl_slicer_start(device, g_str_hash("matmul_shared"), 1).work, >, 1);
}

/* The whole is several chunks of the staging memory. */
static void test_transfers(const TestBackend *backend, const void *own_memory)
{
    static const KlRect rects[] = { { 0, 0, 2100, 2100 }, { 0, 7, 2100, 3 }, { 5, 9, 1900, 1300 } };
    g_autoptr(KlDevice) device =
        imitate(backend, (KlClOptions){ .own_memory = own_memory != NULL });
    g_autoptr(KlImage) image = test_random_image(kl_rect_size(rects[0]), KL_FORMAT_ALPHA8);

    for (gsize i = 0; i < G_N_ELEMENTS(rects); i++) {
        g_autoptr(KlImage) back =
            test_flat_image(kl_image_size(image), KL_FORMAT_ALPHA8, (int[4]){ 0 });
        g_autoptr(KlImage) expected =
            test_flat_image(kl_image_size(image), KL_FORMAT_ALPHA8, (int[4]){ 0 });
        g_autoptr(KlBuffer) buffer = kl_buffer_upload(device, &image->pixels, rects[i], NULL);

        g_assert_true(kl_buffer_download(buffer, &back->pixels, NULL));
        kl_pixels_copy(&expected->pixels, &image->pixels, rects[i]);
        g_assert_cmpmem(back->pixels.data, kl_pixels_size_bytes(&back->pixels),
                        expected->pixels.data, kl_pixels_size_bytes(&expected->pixels));
    }
}

static void test_compiling_is_set_apart(const TestBackend *backend, const void *data)
{
    g_autoptr(KlDevice) device = imitate(backend, (KlClOptions){ 0 });
    KlCl *cl = kl_device_cl(device);
    g_autoptr(KlBuffer) buffer =
        kl_buffer_new(device, (KlRect){ 0, 0, 8, 1 }, KL_FORMAT_ALPHA8, NULL);
    KlLaunch launch = {
        "count",
        .items = { 8, 1 },
        .group = { 8, 1 },
        .built = kl_cl_build(cl, "kernel void count(global int *to) { to[get_global_id(0)] = 1; }",
                             "", NULL),
    };
    double compiling_ms[3] = { kl_cl_compiling_ms(cl) };

    for (int i = 1; i <= 2; i++) {
        g_assert_true(kl_cl_run(cl, &launch, NULL, KL_ARG(buffer->memory)) &&
                      kl_cl_finish(cl, NULL));
        compiling_ms[i] = kl_cl_compiling_ms(cl);
    }
    g_assert_cmpfloat(compiling_ms[0], >, 0);
    g_assert_cmpfloat(compiling_ms[1], >, compiling_ms[0]);
    g_assert_cmpfloat(compiling_ms[2], ==, compiling_ms[1]);
}

/* Every band works through its halo again. */
static void test_wide_halo(const TestBackend *backend, const void *data)
{
    g_autoptr(KlDevice) device = imitate(backend, (KlClOptions){ 0 });
    g_autoptr(KlRecipe) recipe = test_recipe("gaussian-blur:width=300");
    KlJob job = kl_step_job(kl_recipe_step(recipe, 0), (KlSize){ 100, 9000 }, KL_FORMAT_ALPHA8);
    KlSlicer bands =
        kl_slicer_start(device, kl_hash_mix(g_str_hash("gaussian-blur"), job.format), 1);

    job.device = device;
    kl_slicer_note(&bands, 1, 1e6);
    g_assert_cmpint(kl_job_band_rows(&job), >, 1200);
    g_assert_cmpint(kl_job_band_rows(&job), <=, 4500);
}

static void test_slices_follow_the_time(void)
{
    g_autoptr(KlDevice) device = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);
    KlSlicer slicer = kl_slicer_start(device, 7, 1000);

    kl_slicer_note(&slicer, 1000, 0.1);
    g_assert_cmpfloat(slicer.work, ==, 4000); /* however quick it was */
    kl_slicer_note(&slicer, 10, 0.1);
    g_assert_cmpfloat(slicer.work, ==, 4000); /* the last rows */
    kl_slicer_note(&slicer, 4000, 250);
    g_assert_cmpfloat(slicer.work, ==, 400);
    g_assert_cmpfloat(kl_slicer_start(device, 7, 1000).work, ==, 400);
    g_assert_cmpfloat(kl_slicer_start(device, 8, 1000).work, ==, 1000);
}

/* The two take turns at 20 runs of one job, as the chooser says. Returns how many the GPU got. */
static int count_gpu_runs(double cpu_ms, double gpu_ms)
{
    KlRecord records[2] = { 0 };
    gboolean on_gpu = FALSE;
    int count = 0;

    kl_record_note(&records[0], cpu_ms, 1);
    for (int run = 0; run < 20; run++) {
        on_gpu = kl_choose_gpu(kl_record_estimate(&records[0], 1),
                               kl_record_estimate(&records[1], 1), on_gpu);

        double cold = records[on_gpu].runs == 0 ? 2 : 1;

        kl_record_note(&records[on_gpu], cold * (on_gpu ? gpu_ms : cpu_ms), 1);
        count += on_gpu;
    }
    return count;
}

static void test_the_faster_is_chosen(void)
{
    g_unsetenv("KERNLENS_PREFER_GPU");
    g_assert_cmpint(count_gpu_runs(10, 1), ==, 20);
    g_assert_cmpint(count_gpu_runs(10, 7), >=, 19);
    g_assert_cmpint(count_gpu_runs(10, 14), ==, 1);
    g_assert_cmpint(count_gpu_runs(10, 500), ==, 1);
    g_assert_true(kl_choose_gpu((KlEstimate){ 1 }, (KlEstimate){ 2 }, FALSE));
}

static void test_a_total_is_of_one_run(void)
{
    KlCost runs[] = { { 1, 9, 1 }, { 9, 1, 9 }, { 5, 5, 0 } };
    KlCost median = kl_cost_median(runs, G_N_ELEMENTS(runs));

    g_assert_true(median.upload_ms == 1 && median.compute_ms == 9 && median.download_ms == 1);
}

int main(int argc, char **argv)
{
    static const int group_sizes[] = { 64, 8, 200, 32, 16, 2, 1 };

    test_init(&argc, &argv);
    for (gsize i = 0; i < (test_is_slow() ? G_N_ELEMENTS(group_sizes) : 2); i++) {
        g_autofree char *name = g_strdup_printf("%d", group_sizes[i]);

        test_add_for_opencl("groups", name, test_small_groups, GINT_TO_POINTER(group_sizes[i]));
    }
    test_add_for_opencl("slices", "slow-device", test_slow_device, NULL);
    test_add_for_opencl("slices", "wide-halo", test_wide_halo, NULL);
    test_add_for_opencl("transfers", "usual", test_transfers, NULL);
    test_add_for_opencl("transfers", "staged", test_transfers, "");
    test_add_for_opencl("clock", "compiling", test_compiling_is_set_apart, NULL);
    g_test_add_func("/slices/time", test_slices_follow_the_time);
    g_test_add_func("/chooser", test_the_faster_is_chosen);
    g_test_add_func("/total", test_a_total_is_of_one_run);
    return g_test_run();
}
