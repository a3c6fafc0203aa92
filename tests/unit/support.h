/* What the unit tests share. */
#pragma once

#include "codecs/codec.h"
#include "jobs/result.h"
#include "recipe/arguments.h"

/* g_test_init(), and the same surroundings for every test. */
void test_init(int *argc, char ***argv);

/* Whether to try many more cases, as "./dev test --full" does. */
gboolean test_is_slow(void);

/* Skips the test; or fails it if KERNLENS_NO_SKIPS is set, as it is in CI. */
void test_skip(const char *reason);

/* The path of @name in the public test data. Without those it skips the test, and returns NULL. */
char *test_data_file(const char *name);

/* @text may be NULL, which fails. */
void test_assert_contains(const char *text, const char *words);

/* With all that is in it. */
void test_remove_folder(const char *path);

typedef struct {
    const char *name;
    KlBackend backend;
    gboolean baseline_cpu;
} TestBackend;

typedef void (*BackendTestFunc)(const TestBackend *backend, const void *data);

/* Adds /GROUP/BACKEND/@name for the reference (if @with_reference), each level of SIMD, and each
 * OpenCL device. One that this computer lacks is a visible skip. */
void test_add_for_backends(const char *group, const char *name, gboolean with_reference,
                           BackendTestFunc func, const void *data);

/* The same for the levels of SIMD alone. */
void test_add_for_cpus(const char *group, const char *name, BackendTestFunc func, const void *data);

/* The same for the OpenCL devices alone. */
void test_add_for_opencl(const char *group, const char *name, BackendTestFunc func,
                         const void *data);

/* Borrowed: one device for each backend serves all tests, as building kernels is slow. */
KlDevice *test_device(const TestBackend *backend);
KlDevice *test_reference(void);

/* A new device that has other limits. */
KlDevice *test_limited_device(const TestBackend *backend, KlDeviceLimits limits);

/* Seeded noise; with alpha, a good share of it is fully transparent or fully opaque. */
KlImage *test_random_image(KlSize size, KlFormat format);
KlImage *test_flat_image(KlSize size, KlFormat format, const int rgba[4]);

/* A copy in 16 bits. */
KlImage *test_widen(const KlImage *image);

void test_set_pixel(KlImage *image, int x, int y, const int rgba[4]);
int test_channel(const KlImage *image, int x, int y, int channel);
GBytes *test_encode(KlImage *image, const KlCodec *codec);

/* From filters as on the command line, with a space between them. */
KlRecipe *test_recipe(const char *filters);

/* What @filter plans at its defaults. */
KlFilterPlan test_outline(const KlFilter *filter);

static inline gboolean test_adds_alpha(const KlFilter *filter)
{
    return !kl_format_is_opaque(test_outline(filter).format);
}

static inline gboolean test_has_drafts(const KlFilter *filter)
{
    return test_outline(filter).coarsest_draft > 0;
}

/* The whole result, which has alpha only if it needs it. */
KlImage *test_render(KlPipeline *pipeline, const KlImage *image, const KlRecipe *recipe,
                     const KlProgress *progress, GError **error);

/* The same as an export makes it. */
KlImage *test_process(KlProcessor *processor, KlImage *image, const KlRecipe *recipe,
                      const KlProgress *progress, GError **error);

gboolean test_save(KlImage *image, const char *path, const KlProgress *progress, GError **error);
void test_detect_opaque(KlImage *image);

KlImage *test_apply(KlDevice *device, KlImage *image, const char *filters);
KlImage *test_apply_recipe(KlDevice *device, KlImage *image, const KlRecipe *recipe);

/* Of the bytes of two images of one size and format. */
double test_mean_difference(const KlImage *a, const KlImage *b);

/* On failure it prints @context and the worst pixel; GLib prints the seed. */
void test_assert_close(const KlPixels *actual, const KlPixels *expected, double tolerance,
                       const char *context);
