/* The harness: every filter in the registry, on every backend, against the reference. */
#include "support.h"

#include <math.h>

enum {
    GUARD_BYTES = 256,
    GUARD_VALUE = 0xa5,
    RANDOM_SETTINGS = 3
};

static const KlFormat formats[] = { KL_FORMAT_OPAQUE8, KL_FORMAT_ALPHA8, KL_FORMAT_OPAQUE16,
                                    KL_FORMAT_ALPHA16 };

/* The accuracy that docs/filters.md promises. */
static double tolerance_of(const KlStep *step, KlFormat format)
{
    gboolean sharpen = g_str_equal(step->filter->id, "sharpen");
    gboolean gaussian = sharpen || g_str_equal(step->filter->id, "gaussian-blur");
    double levels = kl_format_depth(format) == 8 ? 1 : gaussian ? 128 : 2;

    if (g_str_equal(step->filter->id, "rotate") || g_str_equal(step->filter->id, "flip"))
        return step->opacity < 1 ? 1 : 0;
    return levels * (sharpen ? ceil(1 + step->values[1]) : 1) + (step->opacity < 1 ? 1 : 0);
}

static double random_value(const KlParam *param)
{
    double value = g_test_rand_double_range(param->slider.min, param->slider.max);

    return param->type == KL_PARAM_INTEGER ? round(value) : value;
}

/* The defaults; each parameter at every choice, or at its extremes; and random mixtures. */
static KlRecipe *settings_to_try(const KlFilter *filter)
{
    KlRecipe *steps = kl_recipe_new();
    KlStep step = kl_step_new(filter);

    g_array_append_val(steps, step);
    for (int p = 0; p < filter->n_params; p++) {
        const KlParam *param = &filter->params[p];
        double extremes[] = { param->valid.min, param->valid.max, param->slider.min,
                              param->slider.max };

        step = kl_step_new(filter);
        for (guint i = 0;
             param->choices ? param->choices[i].id != NULL : i < G_N_ELEMENTS(extremes); i++) {
            step.values[p] = param->choices ? i : extremes[i];
            g_array_append_val(steps, step);
        }
    }
    for (int i = 0; i < RANDOM_SETTINGS; i++) {
        step = kl_step_new(filter);
        for (int p = 0; p < filter->n_params; p++) {
            if (!filter->params[p].choices)
                step.values[p] = random_value(&filter->params[p]);
        }
        if (i == 0 && !filter->output_size)
            step.opacity = g_test_rand_double_range(0.1, 0.9);
        g_array_append_val(steps, step);
    }
    return steps;
}

/* Renders @rect of the result between guard bytes, and compares it with @expected. */
static void check_rect(KlDevice *device, KlImage *image, const char *filters, KlRect rect,
                       const KlImage *expected, double tolerance)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlRecipe) recipe = test_recipe(filters);
    g_autoptr(KlPipeline) pipeline = kl_pipeline_new(device, image);
    KlPixels out = { .rect = rect, .format = image->pixels.format };
    gsize size_bytes = kl_pixels_size_bytes(&out);
    g_autofree guint8 *memory = g_malloc(size_bytes + 2 * (gsize)GUARD_BYTES);

    memset(memory, GUARD_VALUE, size_bytes + 2 * (gsize)GUARD_BYTES);
    out.data = memory + GUARD_BYTES;
    kl_pipeline_render(pipeline, recipe, &out, NULL, NULL, &error);
    g_assert_no_error(error);
    for (int i = 0; i < GUARD_BYTES; i++) {
        g_assert_cmpint(memory[i], ==, GUARD_VALUE);
        g_assert_cmpint(out.data[size_bytes + i], ==, GUARD_VALUE);
    }
    test_assert_close(&out, &expected->pixels, tolerance, filters);
}

static void check_step(KlDevice *device, const KlStep *step, KlSize size, KlFormat format)
{
    g_autofree char *text = kl_step_format(step);
    g_autoptr(KlImage) image = test_random_image(size, format);
    g_autoptr(KlImage) expected = test_apply(test_reference(), image, text);

    check_rect(device, image, text, expected->pixels.rect, expected, tolerance_of(step, format));
}

/* The reference takes every tap, so the widest blurs get only the small images. */
static gboolean affordable(const KlStep *step, KlSize size)
{
    double reach = step->filter->n_params && step->filter->params[0].unit == KL_UNIT_PIXELS
                       ? 4 * step->values[0]
                       : 1;

    return size.height * (size.width + reach) * reach < 5e7 * (test_is_slow() ? 10 : 1) / 4 ||
           size.height == 1;
}

static void test_matches_reference(const TestBackend *backend, const void *filter)
{
    static const KlSize sizes[] = { { 1, 1 }, { 17, 3 }, { 1, 40 }, { 64, 64 }, { 283, 131 } };
    g_autoptr(KlRecipe) steps = settings_to_try(filter);

    for (guint i = 0; i < steps->len; i++) {
        for (guint s = 0; s < G_N_ELEMENTS(sizes); s++) {
            for (guint f = 0; f < G_N_ELEMENTS(formats); f++) {
                if (affordable(kl_recipe_step(steps, i), sizes[s]))
                    check_step(test_device(backend), kl_recipe_step(steps, i), sizes[s],
                               formats[f]);
            }
        }
    }
}

/* Wide enough for several strips, so that the joins between threads are checked too. */
static void test_across_strips(const TestBackend *backend, const void *filter)
{
    KlStep step = kl_step_new(filter);

    for (guint f = 0; f < G_N_ELEMENTS(formats); f++)
        check_step(test_device(backend), &step, (KlSize){ 2 * KL_STRIP_WIDTH + 19, 23 },
                   formats[f]);
}

/* The slow widths, and the faults, lie where one method hands over to the next. */
static void test_every_width(const TestBackend *backend, const void *filter)
{
    KlStep step = kl_step_new(filter);

    for (int width = 1; width <= 170; width++) {
        step.values[0] = width;
        check_step(test_device(backend), &step, (KlSize){ 45, 7 }, formats[width % 4]);
    }
}

/* The flips change nothing, but make the filter read from a buffer that holds just what it asked
 * for, even on the host. */
static void test_tiled_equals_untiled(const TestBackend *backend, const void *filter)
{
    static const KlSize size = { 431, 307 };
    g_autoptr(KlDevice) small = test_limited_device(
        backend, (KlDeviceLimits){ .max_buffer_bytes = 400000, .launch_pixels = 9000 });

    for (guint f = 0; f < G_N_ELEMENTS(formats); f++) {
        KlStep step = kl_step_new(filter);

        if (step.filter->n_params > 0 && step.filter->params[0].choices)
            step.values[0] = f % 2;
        else if (step.filter->n_params > 0)
            step.values[0] = step.filter->output_size ? 37 + 45 * f : 3 + 9 * f;
        if (f == 1 && !step.filter->output_size)
            step.opacity = 0.5;

        g_autofree char *text = kl_step_format(&step);
        g_autofree char *chain = g_strconcat("flip flip ", text, NULL);
        g_autoptr(KlImage) image = test_random_image(size, formats[f]);
        g_autoptr(KlImage) whole = test_apply(test_device(backend), image, text);
        KlRect part = kl_rect_intersect((KlRect){ 71, 53, 39, 21 }, whole->pixels.rect);

        check_rect(small, image, chain, whole->pixels.rect, whole, 0);
        check_rect(test_device(backend), image, chain, part, whole, 0);
    }
}

/* Few enough pixels for oclgrind, yet every kernel runs, in every format. */
static void test_tiny(const TestBackend *backend, const void *filter)
{
    for (guint f = 0; f < G_N_ELEMENTS(formats); f++) {
        KlStep step = kl_step_new(filter);

        check_step(test_device(backend), &step, (KlSize){ 131, 18 }, formats[f]);
        step.opacity = step.filter->output_size ? 1 : 0.5;
        if (step.filter->n_params > 0)
            step.values[0] = step.filter->params[0].choices ? 1
                             : step.filter->output_size     ? 130
                                                            : 17;
        check_step(test_device(backend), &step, (KlSize){ 17, 3 }, formats[f]);
    }
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    for (const KlFilter *const *each = kl_filters(); *each; each++) {
        const KlFilter *filter = *each;

        test_add_for_backends("tiny", filter->id, FALSE, test_tiny, filter);
        test_add_for_backends("reference", filter->id, FALSE, test_matches_reference, filter);
        test_add_for_backends("strips", filter->id, FALSE, test_across_strips, filter);
        test_add_for_backends("tiles", filter->id, TRUE, test_tiled_equals_untiled, filter);
        if (filter->n_params > 0 && filter->params[0].unit == KL_UNIT_PIXELS)
            test_add_for_backends("widths", filter->id, FALSE, test_every_width, filter);
    }
    return g_test_run();
}
