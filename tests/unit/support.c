#include "support.h"

#include "base/file.h"

#include <stdio.h>

typedef struct {
    const TestBackend *backend;
    BackendTestFunc func;
    const void *data;
} BackendTest;

static const TestBackend reference = { "reference", { KL_BACKEND_REFERENCE } };

/* Our programs are kept apart from the user's, but PoCL's slow builds stay where they were. */
static void use_own_cache(void)
{
    const char *usual = g_getenv("XDG_CACHE_HOME");
    g_autofree char *pocl = usual ? g_build_filename(usual, "pocl/kcache", NULL)
                                  : g_build_filename(g_get_home_dir(), ".cache/pocl/kcache", NULL);
    g_autofree char *beside = g_test_build_filename(G_TEST_BUILT, "cache", NULL);
    g_autofree char *ours = g_canonicalize_filename(beside, NULL);

    g_setenv("POCL_CACHE_DIR", pocl, FALSE);
    g_setenv("XDG_CACHE_HOME", ours, TRUE);
}

void test_init(int *argc, char ***argv)
{
    g_test_init(argc, argv, NULL);
    g_setenv("LANGUAGE", "C", TRUE);
    g_setenv("KERNLENS_NATIVE", "1", FALSE); /* or our small images would only be interpreted */
    use_own_cache();
}

gboolean test_is_slow(void)
{
    return g_test_slow() || g_getenv("KERNLENS_SLOW");
}

void test_skip(const char *reason)
{
    if (g_getenv("KERNLENS_NO_SKIPS"))
        g_test_fail_printf("%s", reason);
    else
        g_test_skip(reason);
}

char *test_data_file(const char *name)
{
    const char *folder = g_getenv("KERNLENS_TEST_DATA");

    if (folder && *folder)
        return g_build_filename(folder, name, NULL);
    test_skip("no test data; see docs/testing.md");
    return NULL;
}

void test_assert_contains(const char *text, const char *words)
{
    if (!text || !strstr(text, words))
        g_error("“%s” lacks “%s”", text ? text : "", words);
}

void test_remove_folder(const char *path)
{
    g_assert_true(kl_folder_remove(path, NULL));
}

static const GPtrArray *all_backends(void)
{
    static const TestBackend baseline = { "cpu-baseline", { KL_BACKEND_CPU }, TRUE };
    static const TestBackend avx2 = { "cpu-avx2", { KL_BACKEND_CPU } };
    static GPtrArray *backends;

    if (backends)
        return backends;
    backends = g_ptr_array_new();
    g_ptr_array_add(backends, (void *)&reference);
    g_ptr_array_add(backends, (void *)&baseline);
    g_ptr_array_add(backends, (void *)&avx2);
    for (int i = 0; i < MAX((int)kl_cl_devices()->len, 1); i++) {
        TestBackend opencl = { g_strdup_printf("opencl-%d", i), { KL_BACKEND_OPENCL, i } };

        g_ptr_array_add(backends, g_memdup2(&opencl, sizeof opencl));
    }
    return backends;
}

static void run_backend_test(const void *data)
{
    const BackendTest *test = data;
    KlBackendKind kind = test->backend->backend.kind;

    if (kind == KL_BACKEND_OPENCL && kl_cl_devices()->len == 0)
        test_skip("no OpenCL device");
    else if (kind == KL_BACKEND_CPU && !test->backend->baseline_cpu &&
             kl_cpu_best_level() < KL_CPU_AVX2)
        g_test_skip("this processor has no AVX2");
    else
        test->func(test->backend, test->data);
}

static void add_backend_test(const char *group, const char *name, BackendTest test)
{
    static GSList *kept; /* GLib frees a test's data only if the test runs */
    g_autofree char *path = g_strdup_printf("/%s/%s/%s", group, test.backend->name, name);

    kept = g_slist_prepend(kept, g_memdup2(&test, sizeof test));
    g_test_add_data_func(path, kept->data, run_backend_test);
}

void test_add_for_backends(const char *group, const char *name, gboolean with_reference,
                           BackendTestFunc func, const void *data)
{
    for (guint i = with_reference ? 0 : 1; i < all_backends()->len; i++)
        add_backend_test(group, name, (BackendTest){ all_backends()->pdata[i], func, data });
}

static void add_for_kind(KlBackendKind kind, const char *group, const char *name,
                         BackendTestFunc func, const void *data)
{
    for (guint i = 0; i < all_backends()->len; i++) {
        const TestBackend *backend = all_backends()->pdata[i];

        if (backend->backend.kind == kind)
            add_backend_test(group, name, (BackendTest){ backend, func, data });
    }
}

void test_add_for_cpus(const char *group, const char *name, BackendTestFunc func, const void *data)
{
    add_for_kind(KL_BACKEND_CPU, group, name, func, data);
}

void test_add_for_opencl(const char *group, const char *name, BackendTestFunc func,
                         const void *data)
{
    add_for_kind(KL_BACKEND_OPENCL, group, name, func, data);
}

KlDevice *test_limited_device(const TestBackend *backend, KlDeviceLimits limits)
{
    g_autoptr(GError) error = NULL;
    KlDevice *device = kl_device_new(backend->backend,
                                     &(KlDeviceOptions){ backend->baseline_cpu, limits }, &error);

    g_assert_no_error(error);
    return device;
}

KlDevice *test_device(const TestBackend *backend)
{
    static GHashTable *devices;

    if (!devices)
        devices = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(devices, backend)) {
        KlDevice *device = test_limited_device(backend, (KlDeviceLimits){ 0 });

        g_test_message("%s is %s", backend->name, kl_device_info(device)->name);
        g_hash_table_insert(devices, (void *)backend, device);
    }
    return g_hash_table_lookup(devices, backend);
}

KlDevice *test_reference(void)
{
    return test_device(&reference);
}

void test_set_pixel(KlImage *image, int x, int y, const int rgba[4])
{
    for (int c = 0; c < 4; c++)
        kl_pixel_set_channel(kl_pixels_at(&image->pixels, x, y), image->pixels.format, c, rgba[c]);
}

int test_channel(const KlImage *image, int x, int y, int channel)
{
    return kl_pixel_channel(kl_pixels_at(&image->pixels, x, y), image->pixels.format, channel);
}

GBytes *test_encode(KlImage *image, const KlCodec *codec)
{
    char *data = NULL;
    size_t size_bytes = 0;
    FILE *stream = open_memstream(&data, &size_bytes);

    g_autoptr(KlRows) rows = kl_rows_of_image(image);

    g_assert_true(kl_rows_encode(rows, codec, stream, (KlEncodeOptions){ 0 }, NULL, NULL, NULL));
    fclose(stream);
    return g_bytes_new_take(data, size_bytes);
}

KlImage *test_random_image(KlSize size, KlFormat format)
{
    KlImage *image = kl_image_new(size.width, size.height, format, NULL);
    int max = kl_format_max(format);

    for (int y = 0; y < size.height; y++) {
        for (int x = 0; x < size.width; x++) {
            int rgba[4];
            int alpha = g_test_rand_int_range(-max / 2, max * 3 / 2);

            for (int c = 0; c < 3; c++)
                rgba[c] = g_test_rand_int_range(0, max + 1);
            rgba[3] = kl_format_is_opaque(format) ? max : CLAMP(alpha, 0, max);
            test_set_pixel(image, x, y, rgba);
        }
    }
    return image;
}

KlImage *test_flat_image(KlSize size, KlFormat format, const int rgba[4])
{
    KlImage *image = kl_image_new(size.width, size.height, format, NULL);

    for (int y = 0; y < size.height; y++) {
        for (int x = 0; x < size.width; x++)
            test_set_pixel(image, x, y, rgba);
    }
    return image;
}

KlRecipe *test_recipe(const char *filters)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = g_strsplit(filters, " ", -1);
    KlRecipe *recipe = kl_recipe_from_arguments(words, NULL, &error);

    g_assert_no_error(error);
    return recipe;
}

KlImage *test_apply_recipe(KlDevice *device, KlImage *image, const KlRecipe *recipe)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);
    KlImage *result = test_render(pipeline, image, recipe, NULL, &error);

    g_assert_no_error(error);
    return result;
}

KlImage *test_apply(KlDevice *device, KlImage *image, const char *filters)
{
    g_autoptr(KlRecipe) recipe = test_recipe(filters);

    return test_apply_recipe(device, image, recipe);
}

static char *describe_pixel(const KlPixels *pixels, KlRect at)
{
    const void *pixel = kl_pixels_at(pixels, at.x, at.y);

    return g_strdup_printf("(%d, %d, %d, %d)", kl_pixel_channel(pixel, pixels->format, 0),
                           kl_pixel_channel(pixel, pixels->format, 1),
                           kl_pixel_channel(pixel, pixels->format, 2),
                           kl_pixel_channel(pixel, pixels->format, 3));
}

double test_mean_difference(const KlImage *a, const KlImage *b)
{
    gsize count = kl_pixels_size_bytes(&a->pixels);
    double sum = 0;

    for (gsize i = 0; i < count; i++)
        sum += abs(a->pixels.data[i] - b->pixels.data[i]);
    return sum / (double)count;
}

void test_assert_close(const KlPixels *actual, const KlPixels *expected, double tolerance,
                       const char *context)
{
    g_assert_cmpint(actual->format, ==, expected->format);
    g_assert_true(kl_rect_contains(expected->rect, actual->rect));

    double worst = kl_pixels_difference(actual, expected, actual->rect);

    if (worst <= tolerance)
        return;
    for (gint64 i = 0;; i++) {
        KlRect at = { actual->rect.x + (int)(i % actual->rect.width),
                      actual->rect.y + (int)(i / actual->rect.width), 1, 1 };

        if (kl_pixels_difference(actual, expected, at) == worst)
            g_error("%s, format %d, %dx%d: pixel (%d, %d) is %s, not %s within %g", context,
                    actual->format, expected->rect.width, expected->rect.height, at.x, at.y,
                    describe_pixel(actual, at), describe_pixel(expected, at), tolerance);
    }
}

KlFilterPlan test_outline(const KlFilter *filter)
{
    KlStep step = kl_step_new(filter);

    return kl_step_outline(&step);
}

KlImage *test_widen(const KlImage *image)
{
    KlFormat format = image->pixels.format;
    KlSize size = kl_image_size(image);
    KlImage *deep =
        kl_image_new(size.width, size.height, kl_format_for(16, kl_format_is_opaque(format)), NULL);

    for (int i = 0; i < 4 * size.width * size.height; i++)
        ((guint16 *)deep->pixels.data)[i] =
            kl_pixel_channel(image->pixels.data, format, i) * (G_MAXUINT16 / kl_format_max(format));
    return deep;
}

void test_detect_opaque(KlImage *image)
{
    KlFormat format = image->pixels.format;

    if (kl_pixels_have_alpha(&image->pixels, kl_format_max(format)))
        image->pixels.format = kl_format_for(kl_format_depth(format), TRUE);
}

KlImage *test_render(KlPipeline *pipeline, const KlImage *image, const KlRecipe *recipe,
                     const KlProgress *progress, GError **error)
{
    g_autoptr(KlGraph) graph = kl_graph_new(recipe, &image->pixels, NULL, error);
    g_autoptr(KlImage) result =
        graph ? kl_image_new_like(kl_node_shape(graph->result), error) : NULL;

    if (!result || !kl_pipeline_render(pipeline, recipe, &result->pixels, progress, NULL, error))
        return NULL;
    if (result->pixels.format != image->pixels.format)
        test_detect_opaque(result);
    kl_image_inherit_metadata(result, image);
    return g_steal_pointer(&result);
}

KlImage *test_process(KlProcessor *processor, KlImage *image, const KlRecipe *recipe,
                      const KlProgress *progress, GError **error)
{
    g_autoptr(KlRows) source = kl_rows_of_image(image);
    g_autoptr(KlRows) result =
        kl_result_new(source, &(KlFiltering){ recipe, 0, processor, progress }, error);

    return result ? kl_rows_load(result, error) : NULL;
}

gboolean test_save(KlImage *image, const char *path, const KlProgress *progress, GError **error)
{
    g_autoptr(KlRows) rows = kl_rows_of_image(image);

    if (kl_rows_save(rows, kl_codec_for_path(path, NULL), path, (KlEncodeOptions){ 0 }, progress,
                     NULL, error))
        return TRUE;
    kl_file_prefix_error(error, path);
    return FALSE;
}
