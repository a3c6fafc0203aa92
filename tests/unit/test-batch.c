/* Batches, the loops that their threads share, and a GPU's start in the middle of the work. */
#include "base/error.h"
#include "base/parallel.h"
#include "jobs/batch.h"
#include "support.h"

#include <glib/gstdio.h>
#include <pthread.h>

enum {
    FILES = 12,
    DAMAGED = 3,
    MISSING = 8,
    THREADS = 4,
    LOOP_COUNT = 50,
};

#define FILTERS "gaussian-blur:width=3 flip"

static const KlSize size = { 300, 200 };

typedef struct {
    char *folder;
    char *paths[FILES + 1];
    KlImage *expected[FILES];
    KlRecipe *recipe;
    KlProcessor *processor;
    pthread_t caller;
    int finished;
} Fixture;

static void on_progress(int index, double ahead, void *data)
{
    Fixture *fixture = data;

    g_assert_true(pthread_equal(pthread_self(), fixture->caller));
    g_assert_cmpint(index, ==, fixture->finished);
    g_assert_cmpfloat(index + ahead, <=, FILES);
}

static void on_finished(int index, const GError *error, const KlParts *left_out, void *data)
{
    Fixture *fixture = data;

    g_assert_true(pthread_equal(pthread_self(), fixture->caller));
    g_assert_cmpint(index, ==, fixture->finished++);
    g_assert_cmpuint(left_out->kinds, ==, 0);
    if (index == DAMAGED || index == MISSING) {
        test_assert_contains(error->message, fixture->paths[index]);
        return;
    }
    g_assert_null(error);

    g_autoptr(KlImage) result = kl_image_load(fixture->paths[index], NULL);

    test_assert_close(&result->pixels, &fixture->expected[index]->pixels, 0, "in place");
}

static void set_up(Fixture *fixture, const void *data)
{
    g_autoptr(KlDevice) cpu = kl_device_new((KlBackend){ KL_BACKEND_CPU }, NULL, NULL);

    fixture->folder = g_dir_make_tmp(NULL, NULL);
    fixture->recipe = test_recipe(FILTERS);
    fixture->processor = kl_processor_new((KlBackend){ KL_BACKEND_CPU }, NULL);
    fixture->caller = pthread_self();
    for (int i = 0; i < FILES; i++) {
        g_autoptr(KlImage) image = test_random_image(size, KL_FORMAT_OPAQUE8);

        fixture->paths[i] = g_strdup_printf("%s/%d.%s", fixture->folder, i, i % 2 ? "png" : "bmp");
        fixture->expected[i] = test_apply(cpu, image, FILTERS);
        if (i != MISSING)
            test_save(image, fixture->paths[i], NULL, NULL);
    }
    g_assert_cmpint(truncate(fixture->paths[DAMAGED], 5000), ==, 0);
}

static void tear_down(Fixture *fixture, const void *data)
{
    for (int i = 0; i < FILES; i++) {
        g_unlink(fixture->paths[i]);
        g_free(fixture->paths[i]);
        kl_image_unref(fixture->expected[i]);
    }
    g_assert_cmpint(g_rmdir(fixture->folder), ==, 0);
    g_free(fixture->folder);
    g_array_unref(fixture->recipe);
    kl_processor_free(fixture->processor);
}

/* In place. Returns the most files that were in hand at once. */
static int run(Fixture *fixture, gsize budget_bytes)
{
    KlBatch batch = { fixture->paths,     fixture->paths,
                      fixture->recipe,    .budget_bytes = budget_bytes,
                      .threads = THREADS, .progress = on_progress,
                      on_finished,        .data = fixture };
    KlBatchOutcome outcome = kl_batch_run(&batch, fixture->processor);

    g_assert_cmpint(fixture->finished, ==, FILES);
    g_assert_cmpint(outcome.failures, ==, 2);
    return outcome.most_in_hand;
}

static void test_too_large_go_alone(Fixture *fixture, const void *data)
{
    g_assert_cmpint(run(fixture, 1), ==, 1);
}

/* Each needs its file, its pixels and working space: more than three times its pixels. The damaged
 * and the missing file need less. */
static void test_budget(Fixture *fixture, const void *data)
{
    g_assert_cmpint(run(fixture, 7 * kl_rect_pixels(kl_rect_of(size)) * 4), <=, 3);
}

static void wait_for_a_reader(const KlFilter *filter, KlPacing pacing, void *data)
{
    const char **pipe = data;

    if (*pipe)
        g_assert_cmpint(fclose(fopen(g_steal_pointer(pipe), "w")), ==, 0);
}

/* The missing file becomes a pipe, which opens only when it has both ends. The first filtering
 * waits for that, so the batch ends only if a later file is read meanwhile. */
static void test_overlap(Fixture *fixture, const void *data)
{
    char *inputs[] = { fixture->paths[0], fixture->paths[MISSING], NULL };
    const char *pipe = inputs[1];
    KlWatch watch = { .kernels.data = &pipe, .stage = wait_for_a_reader };
    KlBatch batch = { inputs, inputs, fixture->recipe, .threads = 2 };

    g_assert_cmpint(mkfifo(pipe, 0600), ==, 0);
    kl_processor_set_watch(fixture->processor, &watch);
    g_assert_cmpint(kl_batch_run(&batch, fixture->processor).failures, ==, 1);
    g_assert_null(pipe);
}

static void test_measure(void)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 31, 7 }, KL_FORMAT_OPAQUE16);

    for (const KlCodec *const *codec = kl_codecs; *codec; codec++) {
        g_autoptr(GBytes) whole = test_encode(image, *codec);
        gsize size_bytes = 0;
        const void *file = g_bytes_get_data(whole, &size_bytes);

        for (gsize length = 0; length <= size_bytes; length++) {
            g_autoptr(GBytes) bytes = g_bytes_new(file, length);
            KlPixels shape = kl_image_measure(bytes);
            gsize promised = kl_pixels_size_bytes(&shape);

            if (promised > 0 || length == size_bytes)
                g_assert_cmpint(promised, ==, 31 * 7 * (*codec)->max_depth / 2);
        }
    }
}

static void count_visit(int index, void *visits)
{
    ((int *)visits)[index]++;
}

static void *run_loops(void *unused)
{
    int visits[LOOP_COUNT] = { 0 };

    for (int count = 0; count <= LOOP_COUNT; count++)
        (count % 3 ? kl_parallel_for_in_series : kl_parallel_for)(count, count_visit, visits);
    for (int i = 0; i < LOOP_COUNT; i++)
        g_assert_cmpint(visits[i], ==, LOOP_COUNT - i);
    return NULL;
}

static void test_loops_at_once(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_loops, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

typedef struct {
    KlProcessor *processor;
    int stages_begun;
} Race;

static void on_piece(const KlFilter *filter, const char *kernel, void *data)
{
}

static void let_the_gpu_win(const KlFilter *filter, const char *kernel, double ms, void *data)
{
    while (kl_processor_is_starting_gpu(((Race *)data)->processor))
        g_usleep(G_TIME_SPAN_MILLISECOND);
}

static void count_stage(const KlFilter *filter, KlPacing pacing, void *data)
{
    ((Race *)data)->stages_begun += filter != NULL;
}

static void test_gpu_overtakes(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 70, 9 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlImage) expected = test_apply(test_reference(), image, "invert");
    g_autoptr(KlRecipe) recipe = test_recipe("invert");
    g_autoptr(KlProcessor) processor = kl_processor_new_with(
        (KlBackend){ KL_BACKEND_AUTO }, (KlProcessorOptions){ .gpu_ms_per_pixel = 1e-12 }, NULL);
    Race race = { processor };
    KlWatch watch = { { on_piece, let_the_gpu_win, &race }, count_stage };

    kl_processor_set_watch(processor, &watch);
    /* The first image is begun on the CPU and then again; the second only on the GPU. */
    for (int stages = 2; stages <= 3; stages++) {
        g_autoptr(KlImage) result = test_process(processor, image, recipe, NULL, NULL);

        test_assert_close(&result->pixels, &expected->pixels, 0, "on the GPU");
        g_assert_cmpint(race.stages_begun, ==, stages);
        g_assert_null(kl_processor_take_notice(processor));
    }
}

static void test_slow_gpu_is_passed_over(const TestBackend *backend, const void *data)
{
    g_autoptr(KlImage) image = test_random_image((KlSize){ 70, 9 }, KL_FORMAT_OPAQUE8);
    g_autoptr(KlRecipe) recipe = test_recipe("invert");
    g_autoptr(KlProcessor) processor = kl_processor_new_with(
        (KlBackend){ KL_BACKEND_AUTO }, (KlProcessorOptions){ .gpu_ms_per_pixel = 1e9 }, NULL);
    Race race = { processor };
    KlWatch watch = { { on_piece, let_the_gpu_win, &race }, count_stage };

    kl_processor_set_watch(processor, &watch);
    /* No image is begun twice. */
    for (int stages = 1; stages <= 3; stages++) {
        g_autoptr(KlImage) result = test_process(processor, image, recipe, NULL, NULL);

        g_assert_nonnull(result);
        g_assert_cmpint(race.stages_begun, ==, stages);
    }
}

static void test_auto_can_be_cancelled(void)
{
    g_autoptr(KlImage) image = test_random_image(size, KL_FORMAT_OPAQUE8);
    g_autoptr(KlRecipe) recipe = test_recipe(FILTERS);
    g_autoptr(KlProcessor) processor = kl_processor_new((KlBackend){ KL_BACKEND_AUTO }, NULL);
    g_autoptr(GCancellable) cancel = g_cancellable_new();
    g_autoptr(GError) error = NULL;

    g_cancellable_cancel(cancel);
    g_assert_null(test_process(processor, image, recipe, &(KlProgress){ cancel }, &error));
    g_assert_true(kl_error_is_cancelled(error));
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_test_add("/batch/too-large-go-alone", Fixture, NULL, set_up, test_too_large_go_alone,
               tear_down);
    g_test_add("/batch/budget", Fixture, NULL, set_up, test_budget, tear_down);
    g_test_add("/batch/overlap", Fixture, NULL, set_up, test_overlap, tear_down);
    g_test_add_func("/batch/measure", test_measure);
    g_test_add_func("/batch/loops-at-once", test_loops_at_once);
    g_test_add_func("/auto/can-be-cancelled", test_auto_can_be_cancelled);
    test_add_for_opencl("auto", "gpu-overtakes", test_gpu_overtakes, NULL);
    test_add_for_opencl("auto", "slow-gpu", test_slow_gpu_is_passed_over, NULL);
    return g_test_run();
}
